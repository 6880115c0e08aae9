import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { parseState } from "../../src/driver/state-file.js";
import { execute } from "../../tools/corpus/programs.js";
import { expectFailure } from "../support/failures.js";
import { TEXT_FORMS } from "../support/text-forms.js";
import { assemble, bytesOf, compileOpenCl } from "../support/toolchain.js";

const SOURCE = "v_mov_b32 v1, 0x12345678\ns_cbranch_execz 1\nv_add_f32_e64 v1, -v1, s0\ns_endpgm";
const CODE = assemble(SOURCE);
const MC = ["-triple=amdgcn", "-mcpu=gfx1030"];
const codeOf = (text) => [...loadShader(Buffer.from(text)).code];

const objdump = (input) => execute("llvm-objdump-19", ["-d", "-"], { input }).toString();

const listed = (source) => objdump(execute("llvm-mc-19", [...MC, "-filetype=obj"], { input: source }));

const LISTINGS = {
  "llvm-objdump": listed(SOURCE),
  "llvm-mc": execute("llvm-mc-19", [...MC, "-show-encoding"], { input: SOURCE }).toString(),
  RGA: `shader main\n  asic(GFX10)\n${listed(SOURCE).replace(/^.*<.text>:/s, "_amdgpu_cs_main:")}end\n`,
  Mesa: `BB0:\n${listed(SOURCE)
    .replace(/^.*<.text>:/s, "")
    .replace(/\/\/ \w+:((?: \w{8})+).*/g, (_, words) => `;${words.toLowerCase()}`)}`,
};

test.each(Object.entries(LISTINGS))("%s's listing gives the code, however it was saved", (_, text) => {
  for (const save of Object.values(TEXT_FORMS)) expect([...loadShader(save(text)).code]).toEqual([...CODE]);
});

test("xxd -e gives the code", () => {
  const dump =
    "00000000: 7e0202ff 12345678 bf880001 d5030001  ...~xV4.........\n00000010: 20000101 bf810000                    ... ....\n";
  expect(codeOf(dump)).toEqual([...CODE]);
});

test.each([
  [
    "in words",
    "00000000: fc0007e0 001f8000     sched (st 0x0) (st 0x0) (st 0x0)\n00000008: 0007000f e3000000   B exit\n",
  ],
  [
    "in colour",
    "\x1b[0m00000000:\x1b[0m \x1b[0m00\x1b[0m1f8000fc0007e0     \x1b[0;32msched\n\x1b[0m00000008:\x1b[0m e30000000007000f  C  \x1b[0;32mexit\x1b[0m\n",
  ],
])("envydis's listing %s gives the code", (_, text) => {
  expect(loadShader(Buffer.from(text))).toMatchObject({
    isa: "maxwell",
    code: bytesOf(Uint32Array.of(0xfc0007e0, 0x1f8000, 0x7000f, 0xe3000000)),
  });
});

test("the zeros that llvm-objdump leaves out come back, and a lost line is named", () => {
  const source = `s_branch 8\n.zero 32\n${SOURCE}`;
  expect(codeOf(listed(source))).toEqual([...assemble(source)]);
  expectFailure(
    () => codeOf(listed(SOURCE).replace(/.*s_cbranch.*\n/, "")),
    1,
    /line \d+ of the listing is at 0xc, but the line before ends at 0x8/,
  );
  const open = execute("llvm-mc-19", [...MC, "-show-encoding"], { input: "s_branch end\nend: s_endpgm" });
  expectFailure(() => codeOf(open), 1, /bytes that the assembler left open/);
});

test("each kernel of a listing is an entry", () => {
  const { bytes } = compileOpenCl(
    "kernel void a(global int *p) { *p = 1; } kernel void b(global float *p) { p[1] = 2; }",
  );
  const starts = ({ code, entries }) =>
    entries.map(({ name, offset }) => [name, [...code.subarray(offset, offset + 32)]]);
  expect(starts(loadShader(Buffer.from(objdump(bytes))))).toEqual(starts(loadShader(bytes)));
});

test("gzip is unpacked, within the limit and if it is whole", () => {
  const packed = gzipSync(CODE);
  expect([codeOf(packed), codeOf(gzipSync(LISTINGS.RGA))]).toEqual([[...CODE], [...CODE]]);
  expect(codeOf(Buffer.concat([gzipSync(CODE.subarray(0, 8)), gzipSync(CODE.subarray(8))]))).toEqual([...CODE]);
  expectFailure(() => codeOf(packed.subarray(0, -6)), 1, /gzip file is damaged/);
  expectFailure(() => codeOf(packed.with(-8, packed.at(-8) ^ 1)), 1, /gzip file is damaged/);
  expectFailure(() => codeOf(gzipSync(new Uint8Array(65 << 20), { level: 1 })), 4, /unpacked, the file exceeds/);
});

test.each([
  ["Fragment", "fragment"],
  ["pixel", "fragment"],
  ["PS", "fragment"],
  ["TessControl", "tess-control"],
  ["cs", "compute"],
])("the stage %s is %s, in a file and in a program's state", (typed, stage) => {
  const state = { isa: "RDNA2", stage: typed };
  expect([parseState(state), loadShader(CODE, "", { state }).entries[0].state]).toEqual([
    { isa: "rdna2", stage },
    { isa: "rdna2", stage },
  ]);
});

test("a name that is none is not guessed at", () => {
  expectFailure(
    () => loadShader(CODE, "", { state: { isa: "rdna3" } }),
    1,
    /"isa" in the state must be one of .*not "rdna3"/,
  );
});
