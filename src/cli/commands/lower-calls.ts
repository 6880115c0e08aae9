/** `wavelift lower-calls`: a ray-tracing pipeline as one compute shader, or as pieces. */
import { join } from "node:path";
import type { LowerCallsOptions, RayHitGroup, RayPipeline, RayShader } from "../../api/lower-calls.js";
import { lowerCalls, splitCalls } from "../../api/lower-calls.js";
import { readFile } from "../../runtime/files.js";
import { bytesOf } from "../../support/bytes.js";
import { badUsage } from "../../support/errors.js";
import { readHost } from "../flags.js";
import { type Output, writeOutputs } from "../outputs.js";
import { jsonText } from "../terminal.js";

export interface LowerCallsFlags extends Omit<LowerCallsOptions, "host"> {
  host?: string;
  output?: string;
  split?: string;
  layout?: string;
  entry?: string;
  callable?: string[];
  miss?: string[];
  hit?: string[];
}

export function lowerCallsCommand(raygen: string, flags: LowerCallsFlags): void {
  if (flags.output === undefined && flags.split === undefined) {
    throw badUsage("there is nowhere to write", { advice: "Give -o OUT.spv, or --split DIR." });
  }
  const pipeline: RayPipeline = {
    raygen: { ...readShader(raygen), entry: flags.entry },
    callables: flags.callable?.map(readShader),
    misses: flags.miss?.map(readShader),
    hitGroups: flags.hit?.map(readHitGroup),
  };
  writeOutputs(flags.split === undefined ? linked(pipeline, flags) : split(pipeline, flags.split, flags));
}

function linked(pipeline: RayPipeline, flags: LowerCallsFlags): Output[] {
  const { spirv, layout } = lowerCalls(pipeline, withHost(flags));
  return [
    [flags.output, bytesOf(spirv)],
    [flags.layout, jsonText(layout)],
  ];
}

function split(pipeline: RayPipeline, folder: string, flags: LowerCallsFlags): Output[] {
  const { pieces, layout } = splitCalls(pipeline, withHost(flags));
  const files = pieces.map(({ file, spirv }): Output => [join(folder, file), bytesOf(spirv)]);
  return [...files, [flags.layout ?? join(folder, "layout.json"), jsonText(layout)]];
}

function withHost(flags: LowerCallsFlags): LowerCallsOptions {
  return { ...flags, host: flags.host === undefined ? undefined : readHost(flags.host) };
}

function readShader(path: string): RayShader {
  return { name: path, spirv: readFile(path === "-" ? 0 : path) };
}

function readHitGroup(paths: string): RayHitGroup {
  const parts = paths.split(",");
  if (parts.length > 3) {
    throw badUsage(`--hit ${paths} names ${parts.length} shaders`, {
      advice: "Give CHIT[,AHIT[,INT]]. Any may be empty.",
    });
  }
  const [closestHit, anyHit, intersection] = parts.map((path) => (path === "" ? undefined : readShader(path)));
  return { closestHit, anyHit, intersection };
}
