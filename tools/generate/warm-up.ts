/** Writes the shaders that `warmUp` compiles: our own, as ACO and NAK build them. No benchmark measures any of them. */
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Job } from "../../src/jobs/job.js";
import { dispatched, NAK, radv } from "../conformance/compilers.js";
import { compileGlsl } from "../corpus/glslang.js";
import { denseProgram } from "../corpus/random-glsl/program.js";
import { randomScene } from "../corpus/scenes/random-scene.js";
import { stated } from "../corpus/stated.js";
import { BARRIER_PROGRAMS } from "../corpus/wave-programs/barriers.js";
import { instantiate } from "../corpus/wave-programs/program.js";
import { SUBGROUP_PROGRAMS } from "../corpus/wave-programs/subgroups.js";

const LINE = 112;
const COMPILERS = [radv({ waveSize: 64 }), NAK, radv({ waveSize: 32, ngg: true }), NAK];
const IN_WAVES = [BARRIER_PROGRAMS["tree-reduction"]!, SUBGROUP_PROGRAMS.scans!];

const jobs = COMPILERS.flatMap((compiler, index): Job[] => {
  const programs = [
    denseProgram(1000 + index),
    instantiate(IN_WAVES[index >> 1]!, [128, 1, 1], compiler.waveSize ?? 32),
  ];
  return [
    ...[1000, 1010].map((seed) => compiler.draw(randomScene(seed + index))),
    ...programs.map((program) => dispatched(compiler.bind(compileGlsl(program.source), program)).job),
  ];
});
const shaders = jobs.flatMap((job) => job.shaders.map((shader) => stated(shader, { ...job, ...shader })));
const json = JSON.stringify(shaders.map(({ code, state }) => ({ code: [...code], state })));
const lines = gzipSync(json, { level: 9 })
  .toString("base64")
  .match(new RegExp(`.{1,${LINE}}`, "g"))!;

writeFileSync(
  "src/api/warm-up-shaders.ts",
  `/** Written by \`npm run generate warm-up\`: ${shaders.length} shaders with their states, as JSON, gzip and base64. */
export const WARM_UP_SHADERS = \`\n${lines.join("\n")}\`;\n`,
);
