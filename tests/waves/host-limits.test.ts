/** Compute shaders and dispatches that are larger than a host takes. */
import { describe, expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { bufferDescriptor } from "../../tools/corpus/aco/bind.js";
import { assemble, wordsOf } from "../support/toolchain.js";
import { runAssembly } from "./assembly.js";

describe("shared memory", () => {
  const EXCHANGE = `ds_write_b32 v1, v0 offset:65024
    s_barrier
    v_xor_b32 v3, 4 * 127, v1
    ds_read_b32 v2, v3 offset:65024`;
  const within = (sharedBytes) => ({ sharedBytes: 65536, host: { profile: { sharedBytes } } });

  const mirrored = Array.from({ length: 128 }, (_, thread) => 127 - thread);

  test("takes no more room than the code can reach", () => {
    expect(runAssembly(EXCHANGE, within(512)).words).toEqual(mirrored);
    expect(runAssembly(EXCHANGE, { sharedBytes: 65536, device: lavapipe() }).words).toEqual(mirrored);
  });

  test("beyond the host's goes to a buffer", () => {
    expect(runAssembly(EXCHANGE, { ...within(64), device: lavapipe() }).words).toEqual(mirrored);
  });

  test("beyond a limit that nobody stated is reported", () => {
    const state = { isa: "rdna2", stage: "compute", sharedBytes: 65536 };
    const { assumptions } = compile(assemble("v_mov_b32 v1, s0\nds_write_b32 v1, v0\ns_endpgm"), { state });
    expect(assumptions).toContainEqual(expect.objectContaining({ field: "host.profile.sharedBytes", value: 65536 }));
  });
});

describe("a dispatch with more workgroups than the device takes", () => {
  /** Each workgroup adds its own number, plus 1, to the word of that number. */
  function counts(device, groups) {
    const code = assemble(`s_mul_i32 s6, s6, ${groups[1]}
      s_add_u32 s5, s5, s6
      s_mul_i32 s5, s5, ${groups[0]}
      s_add_u32 s4, s4, s5
      v_lshlrev_b32 v1, 2, s4
      v_add_nc_u32 v2, 1, s4
      buffer_atomic_add v2, v1, s[0:3], 0 offen
      s_endpgm`);
    const region = { address: 0x10000, bytes: new Uint8Array(4 * groups[0] * groups[1] * groups[2] + 4) };
    const userData = bufferDescriptor(region.address, region.bytes.length);
    const state = { isa: "rdna2", workgroupSize: [1, 1, 1], rsrc2: (7 << 7) | (4 << 1), userData };
    return wordsOf(runJob({ shaders: [{ code, state }], memory: [region], groups }, device).contents.get(region));
  }
  const isEachOnce = (words) => words.every((word, index) => word === (index + 1) % words.length);

  test("runs each of them once, along every axis", () => {
    expect(isEachOnce(counts({ ...interpreter(64), maxGroups: [3, 2, 4] }, [7, 4, 5]))).toBe(true);
    expect(isEachOnce(counts(lavapipe(), [lavapipe().maxGroups[0] + 9, 1, 1]))).toBe(true);
  });

  test("has a limit", () => {
    expect(() => counts({ ...interpreter(64), maxGroups: [1, 1, 1] }, [40, 40, 1])).toThrow(
      "more than 1024 dispatches",
    );
  });
});
