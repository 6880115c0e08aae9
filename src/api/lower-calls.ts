/** Ray-tracing pipelines as compute shaders: the library's side of `lower-calls`. See docs/shader-calls.md. */

// biome-ignore lint/style/noRestrictedImports: ray-tracing pipelines come only as SPIR-V.
import { readSpirv } from "../guests/spirv/read.js";
import { checkStatedNeeds, mergedNeeds } from "../host/contract.js";
import type { HostSettings } from "../host/options.js";
import type { Needs } from "../host/reflection.js";
import type { Module } from "../ir/module.js";
import type { LinkedLayout, RayStage, SplitLayout } from "../shader-calls/layout.js";
import { linkPipeline } from "../shader-calls/link.js";
import { PreparedPipeline } from "../shader-calls/prepare.js";
import { type Pipeline, Shader } from "../shader-calls/shader.js";
import { splitPipeline } from "../shader-calls/split.js";
import { ExecutionModel } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import { structureModule } from "../structure/ir/index.js";
import { bytesOf } from "../support/bytes.js";
import { badInput, badUsage, blaming } from "../support/errors.js";
import { emitSpirv } from "../targets/spirv/emit.js";
import { needsOf } from "../targets/spirv/needs/index.js";

export interface RayShader {
  spirv: Uint8Array | Uint32Array;
  /** For messages and the layout: usually the file's name. */
  name?: string;
  /** Needed only where the module has several entry points of the stage. */
  entry?: string;
}

export interface RayHitGroup {
  closestHit?: RayShader;
  anyHit?: RayShader;
  intersection?: RayShader;
}

/** Unless the host binds tables, an index into a table is an index into these lists. */
export interface RayPipeline {
  raygen: RayShader;
  callables?: readonly RayShader[];
  misses?: readonly RayShader[];
  hitGroups?: readonly RayHitGroup[];
}

export interface SplitCallsOptions {
  /** By default 8 x 8 x 1 for a linked pipeline and 64 x 1 x 1 for pieces. */
  workgroupSize?: readonly [number, number, number];
  /** Look shaders up in tables that the host binds. A shader that reads its record turns this on. */
  tables?: boolean;
  /** The descriptor set of the buffers that the lowering adds. By default, the first after the shaders' own. */
  set?: number;
  /** An output that needs what this host's profile denies is refused. */
  host?: Pick<HostSettings, "profile">;
}

export interface LowerCallsOptions extends SplitCallsOptions {
  /** Fixes the size of the launch. Without it the size is read from the tables' buffer. */
  launchSize?: readonly [number, number, number];
  /** The most calls that may be open at once. By default 32 for a recursive pipeline, and no limit for any other. */
  maxDepth?: number;
  /** Report the invocations that are ended early, in a buffer that the host binds. */
  status?: boolean;
}

export interface LowerCallsResult {
  spirv: Uint32Array;
  layout: LinkedLayout;
}

export interface SplitCallsResult {
  /** In the order of `layout.pieces`. */
  pieces: { piece: number; file: string; spirv: Uint32Array }[];
  layout: SplitLayout;
}

const MODELS: Record<RayStage, number> = {
  raygen: ExecutionModel.RayGenerationKHR,
  callable: ExecutionModel.CallableKHR,
  miss: ExecutionModel.MissKHR,
  "closest-hit": ExecutionModel.ClosestHitKHR,
  "any-hit": ExecutionModel.AnyHitKHR,
  intersection: ExecutionModel.IntersectionKHR,
};

/** Turns a ray-tracing pipeline into one compute shader. It needs ray queries only if some shader traces a ray. */
export function lowerCalls(pipeline: RayPipeline, options: LowerCallsOptions = {}): LowerCallsResult {
  const { workgroupSize = [8, 8, 1], launchSize, maxDepth, status = false } = options;
  checkNumbers("the workgroup size", workgroupSize, 3, 1);
  if (launchSize) checkNumbers("the launch size", launchSize, 3, 1);
  if (maxDepth !== undefined) checkNumbers("the depth", [maxDepth], 1, 1);
  const prepared = prepare(pipeline, options, true);
  const { module, layout } = linkPipeline(prepared, { workgroupSize, launchSize, maxDepth, status });
  const { spirv, needs } = finished(module, options);
  return { spirv, layout: { ...layout, needs } };
}

/** Splits each shader at its calls, into compute shaders that a host schedules by itself. */
export function splitCalls(pipeline: RayPipeline, options: SplitCallsOptions = {}): SplitCallsResult {
  const { workgroupSize = [64, 1, 1] } = options;
  checkNumbers("the workgroup size", workgroupSize, 3, 1);
  if (workgroupSize[1] !== 1 || workgroupSize[2] !== 1) {
    throw badUsage("pieces run over a queue, so their workgroups have one dimension", {
      advice: "Use a size of N,1,1.",
    });
  }
  const { pieces, layout } = splitPipeline(prepare(pipeline, options, false), workgroupSize);
  const emitted = pieces.map(({ piece, file, module }) => ({ piece, file, ...finished(module, options) }));
  return {
    pieces: emitted.map(({ piece, file, spirv }) => ({ piece, file, spirv })),
    layout: { ...layout, needs: mergedNeeds(emitted.map(({ needs }) => needs)) },
  };
}

function checkNumbers(what: string, numbers: readonly number[], count: number, least: number): void {
  if (numbers.length === count && numbers.every((n) => Number.isInteger(n) && n >= least && n < 2 ** 32)) return;
  throw badUsage(
    `${what} is ${numbers}, and must be ${count > 1 ? `${count} whole numbers` : "a whole number"} from ${least} up`,
  );
}

function prepare(given: RayPipeline, { tables = false, set }: SplitCallsOptions, linked: boolean): PreparedPipeline {
  if (set !== undefined) checkNumbers("the descriptor set", [set], 1, 0);
  const pipeline: Pipeline = {
    raygen: readShader(given.raygen, "raygen"),
    callables: (given.callables ?? []).map((shader, index) => readShader(shader, "callable", index)),
    misses: (given.misses ?? []).map((shader, index) => readShader(shader, "miss", index)),
    hitGroups: (given.hitGroups ?? []).map(({ closestHit, anyHit, intersection }, index) => ({
      closestHit: closestHit && readShader(closestHit, "closest-hit", index),
      anyHit: anyHit && readShader(anyHit, "any-hit", index),
      intersection: intersection && readShader(intersection, "intersection", index),
    })),
  };
  return new PreparedPipeline(pipeline, { linked, tables, set });
}

function readShader({ spirv, name, entry }: RayShader, stage: RayStage, index?: number): Shader {
  const place = index === undefined ? `the ${stage} shader` : `${stage} shader ${index}`;
  return blaming(name ?? place, () => {
    const module = readSpirv(bytesOf(spirv));
    const named = module.entryPoints.filter((each) => each.name === (entry ?? each.name));
    module.entryPoints = named.filter(({ model }) => model === MODELS[stage]);
    if (named.length === 0) throw badInput(`the module has no entry point${entry ? ` named ${entry}` : ""}`);
    if (module.entryPoints.length === 0) {
      const { model } = named[0]!;
      const found = Object.entries(MODELS).find(([, each]) => each === model)?.[0] ?? nameOf(ExecutionModel, model);
      throw badInput(`its stage is ${found}, but it is given as ${place}`, {
        advice: "Check the order of the shaders.",
      });
    }
    if (module.entryPoints.length > 1) {
      const advice = `Choose one of: ${module.entryPoints.map((each) => each.name).join(", ")}.`;
      throw badUsage(`the module has several ${stage} entry points`, { advice });
    }
    return new Shader(name ?? place, stage, module);
  });
}

function finished(module: Module, { host }: SplitCallsOptions): { spirv: Uint32Array; needs: Needs } {
  structureModule(module);
  const output = emitSpirv(module);
  const needs = needsOf(module, output);
  checkStatedNeeds(needs, host?.profile);
  return { spirv: output.words, needs };
}
