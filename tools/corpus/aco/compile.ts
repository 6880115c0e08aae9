/** SPIR-V to RDNA2 code and machine state, by Mesa's ACO compiler. It needs no GPU. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bytesOf } from "../bytes.js";
import { cached, readBytes } from "../cache.js";
import { elementCount, type Resource, readInterface, type Variable } from "../spirv-interface.js";
import { type AcoShader, readPipelineCache } from "./pipeline-cache.js";
import { compileWithRadv, radvVersion } from "./radv.js";

const VK_TOPOLOGIES = { points: 0, lines: 1, triangles: 3 };

export interface AcoOptions {
  waveSize?: 32 | 64;
  /** navi10's code uses `v_mac_f32` and its kin, as a PS5's does. By default navi21. */
  family?: "navi21" | "navi10";
  /** Makes the vertex shader a primitive shader. */
  ngg?: boolean;
  /** Has RADV use LLVM 15 instead of ACO. */
  llvm?: boolean;
  /** Leaves in the culling that RADV adds to a primitive shader on navi21. */
  culling?: boolean;
  /** By default triangles. Only points keep the point size, and a primitive shader is built for one kind. */
  primitive?: keyof typeof VK_TOPOLOGIES;
}

/** A shader with the pipeline layout that it was compiled for, in binding order. */
export interface AcoStage extends AcoShader {
  layout: Resource[];
}

export const VK_DESCRIPTOR_TYPES: Record<Resource["kind"], number> = {
  sampler: 0,
  "combined-image-sampler": 1,
  "sampled-image": 2,
  "storage-image": 3,
  "uniform-texel-buffer": 4,
  "storage-texel-buffer": 5,
  "uniform-buffer": 6,
  "storage-buffer": 7,
};

/** Every vertex attribute and render target is four 32-bit components of the variable's own kind. */
export type WideFormat = "R32G32B32A32_UINT" | "R32G32B32A32_SINT" | "R32G32B32A32_SFLOAT";
const VK_FORMATS: Record<WideFormat, number> = {
  R32G32B32A32_UINT: 107,
  R32G32B32A32_SINT: 108,
  R32G32B32A32_SFLOAT: 109,
};

export function acoCompute(spirv: Uint32Array, options: AcoOptions = {}): AcoStage {
  return compilePipeline([spirv], [], options)[0]!;
}

export function acoGraphics(
  vertex: Uint32Array,
  fragment: Uint32Array,
  options: AcoOptions = {},
): { vertex: AcoStage; fragment: AcoStage } {
  const attributes = [...formatsByLocation(readInterface(vertex).inputs)];
  const targets = formatsByLocation(readInterface(fragment).outputs);
  const args = attributes.flatMap(([location, format]) => ["--attribute", `${location}:${VK_FORMATS[format]}`]);
  for (let location = 0; location <= Math.max(0, ...targets.keys()); location++) {
    args.push("--target", `${VK_FORMATS[targets.get(location) ?? "R32G32B32A32_SFLOAT"]}`);
  }
  args.push("--topology", `${VK_TOPOLOGIES[options.primitive ?? "triangles"]}`);
  const stages = compilePipeline([vertex, fragment], args, options);
  return { vertex: stages[0]!, fragment: stages[1]! };
}

/** The format of each location that `variables` take. A matrix takes one for each column. */
export function formatsByLocation(variables: readonly (Variable & { location: number })[]): Map<number, WideFormat> {
  const formats = new Map<number, WideFormat>();
  for (const variable of variables) {
    const { type, location } = variable;
    const kind = type.startsWith("u") ? "UINT" : type.startsWith("i") ? "SINT" : "SFLOAT";
    const count = elementCount(variable) * Number(/mat(\d)/.exec(type)?.[1] ?? 1);
    for (let index = 0; index < count; index++) formats.set(location + index, `R32G32B32A32_${kind}`);
  }
  return formats;
}

/** The resources of all the modules, each once, in binding order. */
export function pipelineLayout(modules: readonly Uint32Array[]): Resource[] {
  const all = modules.flatMap((module) => readInterface(module).resources);
  const distinct = new Map(all.map((resource) => [`${resource.set}:${resource.binding}`, resource]));
  return [...distinct.values()].sort((a, b) => a.set - b.set || a.binding - b.binding);
}

function compilePipeline(modules: Uint32Array[], stateArgs: string[], options: AcoOptions): AcoStage[] {
  const { waveSize = 64, family = "navi21", ngg = false } = options;
  const layout = pipelineLayout(modules);
  const args = [
    ...layout.flatMap((r) => ["--binding", `${r.set}:${r.binding}:${VK_DESCRIPTOR_TYPES[r.kind]}:${r.count}`]),
    ...stateArgs,
    ...modules.map((_, index) => `${index}.spv`),
  ];
  const env = {
    RADV_FORCE_FAMILY: family,
    RADV_DEBUG: (options.culling ? "" : ngg ? "nonggc" : "nongg") + (options.llvm ? ",llvm" : ""),
    RADV_PERFTEST: waveSize === 32 ? "cswave32,pswave32,gewave32" : "",
  };
  const inputs = [radvVersion(), JSON.stringify(env), ...args, ...modules.map(bytesOf)];
  const folder = cached("aco", inputs, (cwd) => {
    for (const [index, module] of modules.entries()) writeFileSync(join(cwd, `${index}.spv`), bytesOf(module));
    compileWithRadv(cwd, args, env);
  });
  const target = family === "navi10" ? "gfx1013" : "gfx1030";
  const shaders = readPipelineCache(readBytes(folder, "pipeline.cache"), (stage) =>
    stage === "vertex" ? { target, ngg } : { target },
  );
  return shaders.map((shader) => ({ ...shader, layout }));
}
