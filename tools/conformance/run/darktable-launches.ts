/** Made-up launches of darktable's kernels, for those that take only images, a width and a height, and floats. */
import { join } from "node:path";
import { loadShader } from "../../../src/driver/load.js";
import type { KernelArgument } from "../../../src/guests/state.js";
import { bytesOf } from "../../corpus/bytes.js";
import { buildDarktable, darktableFolder } from "../../corpus/darktable.js";
import type { PoclArgument, PoclRequest } from "../../corpus/pocl/run.js";
import { Random } from "../../corpus/random.js";

const WIDTH = 40;
const HEIGHT = 24;
/** It reads a float image as integers, and makes its alpha from an uninitialised variable. */
const UNDEFINED_RESULT = "inpaint_mask";

export function darktableRequest(program: string): PoclRequest {
  const launches = loadShader(buildDarktable(program, 64).bytes).entries.flatMap(({ name, state }) => {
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
