/** Builds and runs small Maxwell programs, in which each thread reads a row of words and writes one. */
import { compile } from "../../src/api/compile.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { thrownBy } from "./failures.js";

/** The rows lie across a multiple of 2^32, so that the address needs its carry. */
const ADDRESS = 0x1_ffff_ff00;
const ROW_WORDS = 8;

/** Leaves the thread's row in R0 to R7, its index in R29 and the row's address in R30 and R31. */
const PROLOGUE = `
  S2R R29, SR_TID.X; SHL R30, R29, 0x5; IADD.CC R30, R30, c[0][0]; IADD.X R31, RZ, c[0][4]
  LDG.E.128 R0, [R30]; LDG.E.128 R4, [R30+0x10]`;
/** Writes R8 to R11. */
const EPILOGUE = "STG.E.128 [R30], R8; EXIT";

export function programOf(body) {
  return assembleMaxwell(
    `${PROLOGUE}; MOV R8, RZ, 0xf; MOV R9, RZ, 0xf; MOV R10, RZ, 0xf; MOV R11, RZ, 0xf\n${body}\n${EPILOGUE}`,
  );
}

/** Runs `body` in one workgroup with a thread for each row, and gives R8 to R11 of each. */
export function runRows(
  body,
  rows,
  { state = {}, banks = {}, memory = [], images, samplers, device = lavapipe(), ...options } = {},
) {
  const words = new Uint32Array(ROW_WORDS * rows.length);
  for (const [index, row] of rows.entries()) words.set(row, ROW_WORDS * index);
  const region = { address: ADDRESS, bytes: bytesOf(words) };
  const allBanks = { 0: [ADDRESS % 2 ** 32, 1, words.byteLength], ...banks };
  const job = {
    shaders: [
      {
        code: programOf(body),
        state: { isa: "maxwell", stage: "compute", workgroupSize: [rows.length, 1, 1], ...state },
      },
    ],
    groups: [1, 1, 1],
    memory: [region, ...memory],
    constantBuffers: new Map(
      Object.entries(allBanks).map(([bank, list]) => [Number(bank), bytesOf(Uint32Array.from(list))]),
    ),
    images,
    samplers,
  };
  const { contents, shaders } = runJob(job, device, { verifyEach: true, ...options });
  const after = wordsOf(contents.get(region));
  const results = rows.map((_, index) => [...after.subarray(ROW_WORDS * index, ROW_WORDS * index + 4)]);
  return Object.assign(results, { contents, shader: shaders[0] });
}

/** R8 of threads 0 to `count` - 1, each of which starts with its index in R0. */
export function runThreads(body, count, options) {
  return runRows(
    body,
    Array.from({ length: count }, (_, index) => [index]),
    options,
  ).map(([first]) => first);
}

/** The IR after a pass. */
export function irAfter(last, code, state = {}) {
  let text = "";
  const afterPass = (name, _, print) => {
    if (name === last) text = print();
  };
  compile(code, { state: { isa: "maxwell", ...state }, afterPass });
  return text;
}

/** The error that compiling gives. */
export function failureOf(code, state = {}) {
  return thrownBy(() => compile(code, { state: { isa: "maxwell", ...state } }));
}
