/**
 * Writes docs/rdna2-coverage.md. It reads the last results of the suites `opencl`, `random` and `pictures`, so run
 * those first.
 */
import { writeFileSync } from "node:fs";
import { loadShader } from "../../src/driver/load.js";
import type { Opcode } from "../../src/guests/amd/isa/opcode.js";
import { allOpcodes, ENCODINGS } from "../../src/guests/amd/isa/opcodes.js";
import { readProgram } from "../../src/guests/amd/lift/program.js";
import { reasonUntranslated } from "../../src/guests/amd/lift/untranslated.js";
import type { JobShader } from "../../src/jobs/job.js";
import { readStore } from "../conformance/harness/store.js";
import { isTranslated, probedOpcodes } from "../conformance/rdna2/coverage.js";
import { ACO_BUILDS } from "../conformance/run/aco-builds.js";
import { randomGuest } from "../conformance/suites/random.js";
import { acoDrawJob } from "../corpus/aco/draw.js";
import { buildClProgram, readClProgram } from "../corpus/piglit/cl-program.js";
import { sceneNamed } from "../corpus/scenes/catalogue.js";

/** The opcodes of a suite's cases of which every check ran and passed. */
function opcodesThatPassed(
  suite: string,
  shadersOf: (name: string) => readonly JobShader[],
): { names: Set<string>; cases: number } {
  const passed = [...readStore(suite)].filter(
    ([, results]) => results.length > 0 && results.every(({ outcome }) => outcome === "passed"),
  );
  if (passed.length === 0) throw new Error(`No case has passed yet. Run: npm run conformance ${suite}`);
  const names = new Set<string>();
  for (const { code, state, entry: wanted } of passed.flatMap(([name]) => shadersOf(name))) {
    const shader = loadShader(code, undefined, { state });
    for (const entry of shader.entries.filter(({ name }) => wanted === undefined || name === wanted)) {
      for (const { name } of readProgram(shader.code, entry).instructions) names.add(name);
    }
  }
  return { names, cases: passed.length };
}

function openClKernels(name: string): JobShader[] {
  const program = readClProgram(name);
  const tested = [...new Set(program.tests.map(({ kernel }) => kernel))];
  return ([32, 64] as const).flatMap((waveSize) => {
    const code = buildClProgram(program, waveSize).bytes;
    return tested.map((entry) => ({ code, entry }));
  });
}

const random = opcodesThatPassed("random", (seed) => [randomGuest(Number(seed))]);
const pictures = opcodesThatPassed("pictures", (name) =>
  Object.values(ACO_BUILDS).flatMap((options) => acoDrawJob(sceneNamed(name), options).shaders),
);
const openCl = opcodesThatPassed("opencl", openClKernels);
const probed = probedOpcodes();

const WITNESSES: Record<string, (name: string) => boolean> = {
  "a native result": (name) => random.names.has(name) || pictures.names.has(name),
  "the author's value": (name) => openCl.names.has(name),
  "our reading of the manual only": (name) => probed.has(name),
  nothing: () => true,
};

const witnessOf = ({ name }: Opcode): string => Object.keys(WITNESSES).find((witness) => WITNESSES[witness]!(name))!;
const listed = (opcodes: readonly Opcode[]): string => opcodes.map(({ name }) => `\`${name}\``).join(" ");
const row = (...cells: (string | number)[]): string => `| ${cells.join(" | ")} |`;

const translated = allOpcodes().filter(isTranslated);
const refused = allOpcodes().filter((opcode) => !isTranslated(opcode));
const unprobed = translated.filter(({ name }) => !probed.has(name));
const judgedBy = (witness: string): Opcode[] => translated.filter((opcode) => witnessOf(opcode) === witness);

const page = `# RDNA2 opcode coverage

Written by \`npm run generate rdna2-coverage\`. Of the ${translated.length + refused.length} opcodes of gfx1030 and gfx1013, counting each once however
many encodings it has, ${translated.length} are translated. Each of those has a
[probe](conformance/rdna2-opcodes.md) that executes it${unprobed.length > 0 ? `, but for ${listed(unprobed)}` : ""}.

An opcode is listed under the best witness that it has. The first two mean that it occurs in compiled code whose results
were right, which does not show that every path through it ran.

| Judged by | Where | Opcodes |
|---|---|---|
${[
  `${random.cases} random programs and ${pictures.cases} pictures, against their source on lavapipe`,
  `${openCl.cases} files of piglit's OpenCL tests`,
  "the probes, whose expected values are model-written",
  "no test",
]
  .map((where, index) => row(Object.keys(WITNESSES)[index]!, where, judgedBy(Object.keys(WITNESSES)[index]!).length))
  .join("\n")}

## Not translated

Each stops a shader with its offset and this reason.

| Opcodes | Why |
|---|---|
${[...new Set(refused.map(reasonUntranslated))].map((reason) => row(listed(refused.filter((opcode) => reasonUntranslated(opcode) === reason)), reason)).join("\n")}

## Translated

| Encoding | Judged by | Opcodes |
|---|---|---|
${ENCODINGS.flatMap((encoding) =>
  Object.keys(WITNESSES).flatMap((witness) => {
    const opcodes = judgedBy(witness).filter((opcode) => opcode.encoding === encoding);
    return opcodes.length > 0 ? [row(encoding, witness, listed(opcodes))] : [];
  }),
).join("\n")}
`;
writeFileSync(new URL("../../docs/rdna2-coverage.md", import.meta.url), page);
