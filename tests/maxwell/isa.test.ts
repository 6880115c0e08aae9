import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { disassembleMaxwell } from "../../src/guests/maxwell/disassemble.js";
import { decode } from "../../src/guests/maxwell/isa/instruction.js";
import { allLayouts } from "../../src/guests/maxwell/isa/layout.js";
import { isTranslated, REFUSALS } from "../../src/guests/maxwell/lift/table.js";
import { concatBytes } from "../../src/support/bytes.js";
import { WaveliftError } from "../../src/support/errors.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { thrownBy } from "../support/failures.js";

const FAMILIES = [...new Set(allLayouts().map(({ mnemonic }) => mnemonic))];
const listing = (code) => disassembleMaxwell(code, { offset: 0, state: { header: false } }).map(({ text }) => text);

test("no word matches two layouts, and 13 bits tell which it matches", () => {
  for (const [index, a] of allLayouts().entries()) {
    expect(a.mask & 7).toBe(0);
    const clashes = allLayouts()
      .slice(index + 1)
      .filter((b) => ((a.opcode ^ b.opcode) & a.mask & b.mask) === 0);
    expect(
      clashes.map(({ mnemonic }) => mnemonic),
      a.mnemonic,
    ).toEqual([]);
  }
});

test("every family is translated, or refused with a reason", () => {
  expect(FAMILIES.filter((name) => isTranslated(name) === name in REFUSALS)).toEqual([]);
  expect(FAMILIES.filter(isTranslated).length).toBeGreaterThanOrEqual(135);
});

test("the listing of a stored program names its instructions", () => {
  const folder = new URL("../cases/maxwell/break-past-ssy/", import.meta.url);
  const lines = listing(readFileSync(new URL("code.bin", folder)));
  const written = [
    ...readFileSync(new URL("listing.txt", folder), "utf8").matchAll(/\/\/ \w{4} +(?:\w+: +)?((?:@P\d )?[A-Z]\w+)/g),
  ];
  expect(lines.map((line) => /^(@P\d )?\w+/.exec(line)[0])).toEqual(
    written.map(([, name]) => name).filter((name) => name !== "NOP"),
  );
  expect(lines.slice(4, 7)).toEqual(["IADD.CC R4, R0, c[0x0][0x0]", "IADD.X R5, RZ, c[0x0][0x4]", "LDG.E R0, [R4]"]);
});

test("a listing stops where the code does, and shows what it cannot decode", () => {
  const code = assembleMaxwell("@!P1 FFMA.FTZ.SAT R1, R2, -0.5, -R3; BRA end; NOP; end: EXIT; NOP; NOP");
  code.fill(0xff, 0x18, 0x20);
  expect(listing(concatBytes([code, code]))).toEqual([
    "@!P1 FFMA.FTZ.SAT R1, R2, -0.5, -R3",
    "BRA 0x28",
    ".word 0xffffffffffffffff",
    "EXIT",
  ]);
});

test("an instruction that is not translated is named, with the others", () => {
  const code = assembleMaxwell("NOP; GETCRSPTR R0; TXA R0, R0, 0x1, 0x0; EXIT");
  const error = thrownBy(() => compile(code, { state: { isa: "maxwell", stage: "compute" } }));
  expect(error).toMatchObject({
    exitCode: 3,
    details: { offset: 16, instruction: "GETCRSPTR", otherInstructions: ["TXA"] },
  });
});

test("any instruction, in any stage, compiles to verified IR or gives a clear error", () => {
  const words = fc.tuple(fc.constantFrom(...allLayouts()), fc.integer(), fc.integer());
  const stages = fc.constantFrom("compute", "vertex", "tess-control", "tess-evaluation", "geometry", "fragment");
  const property = fc.property(words, stages, ([{ opcode, mask }, low, rest], stage) => {
    const high = (rest & ~(mask << 16)) | (opcode << 16);
    const code = assembleMaxwell("LDC.64 R0, c[0x0][0x0]; NOP; STG.128 [R2], R0; EXIT");
    new Uint32Array(code.buffer).set([low, high], 4);
    expect(listing(code)[1].startsWith(".word")).toBe(decode(low >>> 0, high >>> 0, 16) === undefined);
    try {
      compile(code, { state: { isa: "maxwell", stage, header: false }, verifyEach: true });
    } catch (error) {
      if (!(error instanceof WaveliftError) || error.kind === "bug") throw error;
    }
  });
  fc.assert(property, { seed: 4, numRuns: Number(process.env.RUNS ?? 1000) });
});
