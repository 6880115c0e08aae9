import { expect, test } from "vitest";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { runJob } from "../../src/runtime/job/run.js";
import { maskProgram } from "../support/mask-programs.js";
import { assemble } from "../support/toolchain.js";

const PROGRAMS = Number(process.env.MASK_PROGRAMS ?? 80);
const GROUPS = 3;
const RESULT_BYTES = GROUPS * 64 * 32;
const SLOT_BYTES = 1 << 14;

/** Many programs in one run of the assembler, each in a slot of its own. */
function assembleAll(sources, waveSize) {
  const text = sources.map(
    (source, index) => `.org ${index * SLOT_BYTES}\n${source.replaceAll("label", `p${index}_`)}`,
  );
  const bytes = assemble(text.join("\n"), { waveSize });
  return sources.map((_, index) => bytes.slice(index * SLOT_BYTES, (index + 1) * SLOT_BYTES));
}

function run(code, waveSize, options) {
  const results = { address: 0x10000, bytes: new Uint8Array(RESULT_BYTES) };
  const userData = [results.address, 0, RESULT_BYTES, 0x31016fac];
  const state = { isa: "rdna2", stage: "compute", waveSize, workgroupSize: [64, 1, 1], rsrc2: 0x88, userData };
  const job = { shaders: [{ code, state }], groups: [GROUPS, 1, 1], memory: [results] };
  const { contents, shaders } = runJob(job, openInterpreter({ subgroupSize: waveSize }), options);
  return { bytes: Buffer.from(contents.get(results)), mode: shaders[0].stats.waveMode };
}

test.each([64, 32])("code made per-thread computes what a wave of %i does", (waveSize) => {
  const seeds = Array.from({ length: PROGRAMS }, (_, index) => 2 * index + waveSize / 32);
  const codes = assembleAll(
    seeds.map((seed) => maskProgram(seed, waveSize)),
    waveSize,
  );
  const outcomes = codes.map((code, index) => {
    const { bytes, mode } = run(code, waveSize, { verifyEach: true });
    return { seed: seeds[index], mode, right: bytes.equals(run(code, waveSize, { keepMasks: true }).bytes) };
  });
  expect(outcomes.filter(({ right }) => !right)).toEqual([]);
  const perThread = outcomes.filter(({ mode }) => mode === "lane").length / PROGRAMS;
  expect(perThread).toBeGreaterThan(0.5);
  expect(perThread).toBeLessThan(0.95);
});
