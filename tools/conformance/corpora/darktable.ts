/** Made-up launches of darktable's kernels that take only images, a width and a height, and floats. PoCL judges them. */

import { join } from "node:path";
import { loadShader } from "../../../src/driver/load.js";
import type { KernelArgument } from "../../../src/guests/state.js";
import type { JobArgument } from "../../../src/jobs/job.js";
import { bytesOf } from "../../corpus/bytes.js";
import { buildDarktable, darktableFolder, darktablePrograms } from "../../corpus/darktable.js";
import type { PoclArgument, PoclRequest } from "../../corpus/pocl/run.js";
import { type PoclLaunch, runOnPocl } from "../../corpus/pocl/run.js";
import { Random } from "../../corpus/random.js";
import type { OpenClCompiler } from "../compilers.js";
import type { Build, Corpus, Runner } from "../matrix.js";
import { requireCloseFloats } from "../run/compare.js";

const WIDTH = 40;
const HEIGHT = 24;
/** It reads a float image as integers, and makes its alpha from an uninitialised variable. */
const UNDEFINED_RESULT = "inpaint_mask";

function darktableRequest(program: string): PoclRequest {
  const launches = loadShader(buildDarktable(program).bytes).entries.flatMap(({ name, state }) => {
    const args = madeUpArguments(state.kernel!.arguments.filter(({ kind }) => !kind.startsWith("hidden_")));
    return args && name !== UNDEFINED_RESULT ? [{ kernel: name, width: WIDTH, height: HEIGHT, args }] : [];
  });
  return { path: join(darktableFolder(), program), launches };
}

function madeUpArguments(parameters: readonly KernelArgument[]): PoclArgument[] | undefined {
  const random = new Random(parameters.length);
  const floats = (count: number): Uint8Array => bytesOf(random.fractions(count).map((x) => 0.1 + 0.8 * x));
  const sizes = [WIDTH, HEIGHT];
  const args: PoclArgument[] = [];
  for (const { kind, typeName = "", size } of parameters) {
    const side = /^u?int$/.test(typeName) ? sizes.shift() : undefined;
    if (side !== undefined) args.push({ isImage: false, bytes: bytesOf(Uint32Array.of(side)) });
    else if (kind === "image") args.push({ isImage: true, bytes: floats(4 * WIDTH * HEIGHT) });
    else if (/^float\d?$/.test(typeName)) args.push({ isImage: false, bytes: floats(size / 4) });
    else return undefined;
  }
  return sizes.length === 0 && args.some(({ isImage }) => isImage) ? args : undefined;
}

function launchOf(program: string, code: Uint8Array, launch: PoclLaunch, wanted: readonly Uint8Array[]): Build {
  const size = [launch.width, launch.height, 1] as const;
  const args = launch.args.map(({ bytes, isImage }): JobArgument => {
    return isImage ? { image: { dimension: "2d", format: "R32G32B32A32_SFLOAT", size, bytes } } : { bytes };
  });
  const job = { shaders: [{ code, entry: launch.kernel }], threads: size, workgroupSize: [8, 8, 1] as const, args };
  const judge = async (run: Runner): Promise<void> => {
    const contents = await run(job);
    for (const [index, argument] of args.entries()) {
      if ("image" in argument) requireCloseFloats(contents(argument.image), wanted[index]!);
    }
  };
  return { name: `${program}: ${launch.kernel}`, job, judge };
}

export const DARKTABLE_LAUNCHES: Corpus<OpenClCompiler> = {
  cases: darktablePrograms,
  open(program) {
    const request = darktableRequest(program);
    const wanted = request.launches.length > 0 ? runOnPocl(request) : [];
    return ({ options }) => {
      const { bytes } = buildDarktable(program, options);
      return request.launches.map((launch, index) => launchOf(program, bytes, launch, wanted[index]!));
    };
  },
};
