/** Code and tables that the front end reads from guest memory are built in, and `stale` must see them change. */
import { expect, test } from "vitest";
import { compile, resolveBindings } from "../../src/index.js";
import { assemble, bytesOf } from "../support/toolchain.js";

const CODE = 0x8000;
const callee = (value) => assemble(`v_mov_b32 v4, ${value}\n s_setpc_b64 s[20:21]`);

/** Compiles a vertex shader, and gives what is stale after a change to its state or its memory. */
function compiled(source, userData, regions, more = {}) {
  const code = assemble(`${source}\n exp pos0 v4, v4, v4, v4 done\n s_endpgm`);
  const reads = [];
  const stateWith = (changes = {}, patches = {}) => {
    const memory = new Uint8Array(0x10000);
    for (const [at, contents] of Object.entries({ ...regions, ...patches })) {
      memory.set(Array.isArray(contents) ? bytesOf(Uint32Array.from(contents)) : contents, Number(at));
    }
    const readMemory = (at, size) => {
      reads.push(at);
      return at + size <= memory.length ? memory.slice(at, at + size) : undefined;
    };
    const fixed = { isa: "rdna2", stage: "vertex", waveSize: 64, ngg: false, codeAddress: CODE };
    return { ...fixed, userData, readMemory, ...more, ...changes };
  };
  const { reflection } = compile(code, { state: stateWith() });
  const staleAfter = (...change) => {
    reads.length = 0;
    return resolveBindings(reflection, stateWith(...change)).stale.join();
  };
  expect(staleAfter()).toBe("");
  return { staleAfter, reads };
}

test.each([
  ["a legacy", [], { ngg: false }],
  ["a primitive", Array(8).fill(0), { ngg: true }],
])("the fetch shader of %s vertex shader, and nothing else", (_, system, state) => {
  const pointer = `s[${system.length + 2}:${system.length + 3}]`;
  const userData = (other, fetch) => [...system, other, 0, fetch, 0];
  const regions = { 4096: callee(0x12345), 8192: callee(0x12345) };
  const { staleAfter, reads } = compiled(`s_swappc_b64 s[20:21], ${pointer}`, userData(5, 4096), regions, state);
  expect(reads).toEqual([4096]);
  expect(staleAfter({ userData: userData(6, 4096), codeAddress: 0x9000 })).toBe("");
  expect(staleAfter({ userData: userData(5, 8192) })).toMatch(/jump target of s\d+ is 0x2000, not 0x1000/);
  expect(staleAfter({}, { 4096: callee(0x12346) })).toMatch(/code of \[0x1004\]/);
  expect(staleAfter({ readMemory: () => undefined })).toMatch(/missing/);
});

test("a table may move, but its entries may not change", () => {
  const source = `v_readfirstlane_b32 s8, v0\n s_and_b32 s8, s8, 8\n s_load_dwordx2 s[8:9], s[0:1], s8
    s_load_dword s10, s[0:1], 16\n s_swappc_b64 s[20:21], s[8:9]`;
  const table = [4096, 0, 8192, 0];
  const { staleAfter } = compiled(source, [256, 0], { 256: table, 512: table, 4096: callee(1), 8192: callee(2) });
  expect(staleAfter({ userData: [512, 0] }, { 528: [7] })).toBe("");
  expect(staleAfter({}, { 264: [4096] })).toMatch(/jump target of \[s0 \+ 0x8\]/);
  expect(staleAfter({}, { 8192: callee(3) })).toMatch(/code/);
});

test("a target is followed through arithmetic and a spill", () => {
  const source = `s_add_u32 s8, s0, s2\n v_writelane_b32 v40, s8, 3\n s_mov_b64 s[8:9], 0\n v_readlane_b32 s8, v40, 3
    s_swappc_b64 s[20:21], s[8:9]`;
  const { staleAfter } = compiled(source, [4000, 1, 96], { 4096: callee(1) });
  expect(staleAfter({ userData: [4000, 2, 96] })).toBe("");
  expect(staleAfter({ userData: [4000, 1, 100] })).toMatch(/of s2/);
});

test.each([
  ["a relative call out of the file", "s_call_b64 s[20:21], 1023", { [CODE + 4096]: callee(1) }],
  ["an absolute jump into it", `s_mov_b64 s[8:9], ${CODE + 12}\n s_setpc_b64 s[8:9]`, {}],
  [
    "a callee that finds itself",
    "s_swappc_b64 s[20:21], s[0:1]",
    { 4096: assemble("s_getpc_b64 s[8:9]\n v_mov_b32 v4, s8\n s_setpc_b64 s[20:21]") },
  ],
])("%s ties the output to the code's address", (_, source, regions) => {
  expect(compiled(source, [4096, 0], regions).staleAfter({ codeAddress: 0x9000 })).toMatch(/code address/);
});
