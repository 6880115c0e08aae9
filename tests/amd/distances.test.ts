import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { floatsOf } from "../../tools/corpus/bytes.js";
import { assemble, disassembleSpirv } from "../support/toolchain.js";

/** Distances 0 and 5 clip and 6 culls, but only the first four are exported. Distance 0 is x. */
const VERTEX = {
  code: assemble(`
    v_lshrrev_b32 v1, 1, v0
    v_and_b32 v0, 1, v0
    v_cvt_f32_u32 v0, v0
    v_cvt_f32_u32 v1, v1
    v_fma_f32 v0, v0, 4.0, -1.0
    v_fma_f32 v1, v1, 4.0, -1.0
    v_mov_b32 v2, 1.0
    exp pos0 v0, v1, v2, v2
    exp pos1 v0, off, off, off done
    s_endpgm`),
  state: { isa: "rdna2", stage: "vertex", ngg: false, vsOutCntl: 0x21 | (0x40 << 8) | (1 << 22) },
};

test("a distance that is enabled and never exported is 0, which neither clips nor culls", () => {
  const text = disassembleSpirv(compile(VERTEX.code, VERTEX).spirv);
  expect(new Set(text.match(/%C\w+Distance %uint_\d/g)).size).toBe(3);
  const code = assemble("v_mov_b32 v0, 1.0\n exp mrt0 v0, v0, v0, v0 done vm\n s_endpgm");
  const target = { dimension: "2d", format: "R32_SFLOAT", size: [2, 1, 1], clear: [9, 9, 9, 9] };
  const shaders = [VERTEX, { code, state: { isa: "rdna2", stage: "fragment" } }];
  const { contents } = runJob({ shaders, draw: { count: 3, targets: [target] } }, lavapipe());
  expect([...floatsOf(contents.get(target))]).toEqual([9, 1]);
});
