import { expect, test } from "vitest";
import { selectEntry } from "../../src/driver/entries.js";
import { loadShader } from "../../src/driver/load.js";
import { assembleObject } from "../../tools/corpus/containers.js";
import { execute } from "../../tools/corpus/programs.js";
import { expectFailure } from "../support/failures.js";
import { compileOpenCl, wordsOf } from "../support/toolchain.js";

const KERNELS = `
  kernel __attribute__((reqd_work_group_size(16, 2, 1))) void first(global int *out, short bias) {
    local int tile[32];
    tile[get_local_id(0)] = bias;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = tile[get_local_id(1)];
  }
  kernel void second(local int *scratch, global int *out) { *out = *scratch; }`;

test("kernels are where LLVM's tools say, with their descriptors and arguments", () => {
  const { bytes, path } = compileOpenCl(KERNELS, { waveSize: 32 });
  const shader = loadShader(bytes);
  const symbols = execute("llvm-nm-19", [path]).toString();
  for (const { name, offset } of shader.entries)
    expect(symbols).toContain(`${offset.toString(16).padStart(16, "0")} T ${name}`);
  const { state, assumptions } = selectEntry(shader, "first");
  expect(state).toMatchObject({
    isa: "rdna2",
    stage: "compute",
    waveSize: 32,
    workgroupSize: [16, 2, 1],
    sharedBytes: 128,
  });
  expect(state.kernel.registers.at(-1)).toEqual({ kind: "kernargPointer", first: 4, count: 2 });
  expect(state.kernel.arguments.slice(0, 2)).toMatchObject([
    { kind: "global_buffer", offset: 0, size: 8 },
    { kind: "by_value", offset: 8, size: 2, typeName: "short" },
  ]);
  expect(assumptions).toEqual([]);
  expect(selectEntry(shader, "second").assumptions).toMatchObject([{ field: "sharedBytes" }]);
  expectFailure(() => selectEntry(shader), 2, /has 2 entries/);
  expectFailure(() => selectEntry(shader, "secnd"), 2, /the nearest is "second"/);
});

test("an object's relocations are applied for the address that it is loaded at", () => {
  const source = `
    s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, table@rel32@lo+4
    s_mov_b32 s2, table@abs32@hi
    s_add_u32 s4, s0, table@gotpcrel32@lo+4
    s_endpgm
    .section .rodata
    .p2align 6
    .globl table
    table: .long 0x12345678
    .data
    .quad table+4`;
  const { code } = loadShader(assembleObject(source), "", { state: { codeAddress: 0x5_0000_1000 } });
  const words = wordsOf(code);
  const view = new DataView(code.buffer);
  // Each distance counts from the instruction that holds it.
  const table = 4 + words[2];
  expect(words[table / 4]).toBe(0x12345678);
  expect(words[4]).toBe(5);
  expect(view.getBigUint64(20 + words[6], true)).toBe(0x5_0000_1000n + BigInt(table));
  expect(view.getBigUint64(table + 4, true)).toBe(0x5_0000_1004n + BigInt(table));
});

test("PAL metadata gives the stages of a pipeline", () => {
  const source = `
    define amdgpu_ps float @pixel(i32 inreg %mask, <2 x float> %ij) {
      %i = extractelement <2 x float> %ij, i32 0
      ret float %i
    }`;
  const flags = ["-mtriple=amdgcn-amd-amdpal", "-mcpu=gfx1030", "-mattr=+wavefrontsize64", "-filetype=obj"];
  const metadata = `
    !amdgpu.pal.metadata.msgpack = !{!0}
    !0 = !{!"\\81\\B0amdpal.pipelines\\91\\80"}`;
  const [entry] = loadShader(execute("llc-19", flags, { input: source + metadata })).entries;
  expect(entry).toMatchObject({ name: "pixel", state: { stage: "fragment", psInputEna: 1 } });
});

test("what cannot be loaded says why", () => {
  expectFailure(() => loadShader(assembleObject("s_endpgm", "gfx900")), 3, /another AMD GPU than RDNA2/);
  expectFailure(
    () => loadShader(assembleObject("s_mov_b32 s0, helper@abs32@lo")),
    1,
    /uses "helper" and does not define it/,
  );
  const { bytes } = compileOpenCl(KERNELS, { waveSize: 32 });
  for (const length of [4, 19, 63, 1000, bytes.length - 1]) {
    expectFailure(() => loadShader(bytes.subarray(0, length)), 1, /truncated/);
  }
});
