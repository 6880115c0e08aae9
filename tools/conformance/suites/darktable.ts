/** darktable's kernels through clang: all must compile to valid SPIR-V, and those that we can launch must match PoCL. */
import { compileLoaded } from "../../../src/api/compile.js";
import { loadShader } from "../../../src/driver/load.js";
import type { LoadedShader, ShaderEntry } from "../../../src/guests/guest.js";
import type { MachineState } from "../../../src/guests/index.js";
import type { JobArgument } from "../../../src/jobs/job.js";
import { buildDarktable, darktablePrograms } from "../../corpus/darktable.js";
import { type PoclLaunch, runOnPocl } from "../../corpus/pocl/run.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { compileBare } from "../run/bare.js";
import { requireCloseFloats, requireMsl, requireValid } from "../run/compare.js";
import { darktableRequest } from "../run/darktable-launches.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { recompiledJob } from "../run/recompiled.js";

function compileKernel(program: string, shader: LoadedShader, entry: ShaderEntry<MachineState>): Result[] {
  const name = `${program}: ${entry.name}`;
  const { kernel, waveSize } = entry.state;
  const images = kernel!.arguments.some(({ kind }) => kind === "image") ? "with images" : "without images";
  let spirv: Uint32Array | undefined;
  const results = [
    check(name, `valid, ${images}, wave${waveSize}`, () => {
      spirv = compileLoaded(shader, { entry: entry.name }).spirv;
      requireValid(spirv);
    }),
    check(name, `valid with no state, wave${waveSize}`, () => compileBare(shader.code, "compute", entry.offset)),
  ];
  const output = spirv;
  return output && waveSize === 64 ? [...results, check(name, "becomes MSL", () => requireMsl(output))] : results;
}

function compareWithPocl(code: Uint8Array, launch: PoclLaunch, wanted: readonly Uint8Array[]): void {
  const size = [launch.width, launch.height, 1] as const;
  const args = launch.args.map(({ bytes, isImage }): JobArgument => {
    return isImage ? { image: { dimension: "2d", format: "R32G32B32A32_SFLOAT", size, bytes } } : { bytes };
  });
  const job = { shaders: [{ code, entry: launch.kernel }], threads: size, workgroupSize: [8, 8, 1] as const, args };
  const contents = runOnce(recompiledJob(lavapipe(), job));
  for (const [index, argument] of args.entries()) {
    if ("image" in argument) requireCloseFloats(contents(argument.image), wanted[index]!);
  }
}

function run(program: string): Result[] {
  const request = darktableRequest(program);
  const wanted = request.launches.length > 0 ? runOnPocl(request) : [];
  return ([64, 32] as const).flatMap((waveSize) => {
    const { bytes } = buildDarktable(program, waveSize);
    const shader = loadShader(bytes);
    const compared = request.launches.map((launch, index) =>
      check(`${program}: ${launch.kernel}`, `matches PoCL, wave${waveSize}`, () =>
        compareWithPocl(bytes, launch, wanted[index]!),
      ),
    );
    return [...shader.entries.flatMap((entry) => compileKernel(program, shader, entry)), ...compared];
  });
}

export const suite: Suite = { goal: 1, cases: darktablePrograms, run };
