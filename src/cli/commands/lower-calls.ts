/** `wavelift lower-calls`: a ray-tracing pipeline as one compute shader, or as pieces. */
import { join } from "node:path";
import { lowerCalls, type RayHitGroup, type RayPipeline, type RayShader, splitCalls } from "../../api/lower-calls.js";
import type { Size3 } from "../../guests/state.js";
import { readFile } from "../../runtime/files.js";
import { bytesOf } from "../../support/bytes.js";
import { badUsage } from "../../support/errors.js";
import { type Output, writeOutputs } from "../outputs.js";
import { jsonText } from "../terminal.js";

export interface LowerCallsFlags {
  output?: string;
  split?: string;
  layout?: string;
  entry?: string;
  callable?: string[];
  miss?: string[];
  hit?: string[];
  launchSize?: Size3;
  workgroupSize?: Size3;
  maxDepth?: number;
  tables?: boolean;
  status?: boolean;
  set?: number;
}

export function lowerCallsCommand(raygen: string, flags: LowerCallsFlags): number {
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
  return 0;
}

function linked(pipeline: RayPipeline, flags: LowerCallsFlags): Output[] {
  const { spirv, layout } = lowerCalls(pipeline, flags);
  return [
    [flags.output, bytesOf(spirv)],
    [flags.layout, jsonText(layout)],
  ];
}

function split(pipeline: RayPipeline, folder: string, flags: LowerCallsFlags): Output[] {
  const { pieces, layout } = splitCalls(pipeline, flags);
  const files = pieces.map(({ file, spirv }): Output => [join(folder, file), bytesOf(spirv)]);
  return [...files, [flags.layout ?? join(folder, "layout.json"), jsonText(layout)]];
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
