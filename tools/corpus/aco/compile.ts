/** SPIR-V to AMD's code and machine state, by Mesa's ACO compiler. It needs no GPU. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatInfo } from "../../../src/jobs/image-layout.js";
import { DESCRIPTOR_TYPES } from "../../../src/runtime/vulkan/descriptors.js";
import { getOrMake } from "../../../src/support/maps.js";
import { bytesOf } from "../bytes.js";
import { cached, readBytes } from "../cache.js";
import { type Ask, buildC, startServer } from "../native.js";
import { Refusal, versionStamp } from "../programs.js";
import { elementCount, type Resource, readInterface, type Variable } from "../spirv-interface.js";
import { type AcoShader, readPipelineCache } from "./pipeline-cache.js";

const DRIVER = "/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so";
const DRIVER_MANIFEST = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";
const SOURCE = new URL("radv-compile.c", import.meta.url);

const VK_TOPOLOGIES = { points: 0, lines: 1, triangles: 3 };

export interface AcoOptions {
  waveSize?: 32 | 64;
  /** navi10's code uses `v_mac_f32` and its kin, as a PS5's does. bonaire is GCN, as a PS4 is. By default navi21. */
  family?: "navi21" | "navi10" | "bonaire";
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

/** One runs for each setting of the driver, until this process ends. */
const servers = new Map<string, Ask>();

/** As the C programs take it. */
export const bindingText = ({ set, binding, kind, count }: Resource): string =>
  `${set}:${binding}:${DESCRIPTOR_TYPES[kind]}:${count}`;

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
  const args = attributes.flatMap(([location, format]) => ["--attribute", `${location}:${formatInfo(format).value}`]);
  for (let location = 0; location <= Math.max(0, ...targets.keys()); location++) {
    args.push("--target", `${formatInfo(targets.get(location) ?? "R32G32B32A32_SFLOAT").value}`);
  }
  args.push("--topology", `${VK_TOPOLOGIES[options.primitive ?? "triangles"]}`);
  const stages = compilePipeline([vertex, fragment], args, options);
  return { vertex: stages[0]!, fragment: stages[1]! };
}

/** The format of each location: four 32-bit components of its variable's kind. A matrix takes one for each column. */
export function formatsByLocation(variables: readonly (Variable & { location: number })[]): Map<number, string> {
  const formats = new Map<number, string>();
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
    ...layout.flatMap((resource) => ["--binding", bindingText(resource)]),
    ...stateArgs,
    ...modules.map((_, index) => `${index}.spv`),
  ];
  const env = {
    RADV_FORCE_FAMILY: family,
    RADV_DEBUG: (options.culling ? "" : ngg ? "nonggc" : "nongg") + (options.llvm ? ",llvm" : ""),
    RADV_PERFTEST: waveSize === 32 ? "cswave32,pswave32,gewave32" : "",
  };
  const setting = JSON.stringify(env);
  const inputs = [versionStamp(DRIVER) + readFileSync(SOURCE, "utf8"), setting, ...args, ...modules.map(bytesOf)];
  const folder = cached("aco", inputs, (cwd) => {
    for (const [index, module] of modules.entries()) writeFileSync(join(cwd, `${index}.spv`), bytesOf(module));
    const driver = { ...env, VK_DRIVER_FILES: DRIVER_MANIFEST, MESA_SHADER_CACHE_DISABLE: "true" };
    const ask = getOrMake(servers, setting, () => startServer(buildC(SOURCE, ["-lvulkan"]), [], driver));
    if (!ask([cwd, ...args])) throw new Refusal(`RADV failed\n${readFileSync(join(cwd, "errors.txt"))}`);
  });
  const target = family === "navi10" ? "gfx1013" : "gfx1030";
  const shaders = readPipelineCache(readBytes(folder, "pipeline.cache"), (stage) =>
    family === "bonaire" ? { isa: "gcn" } : stage === "vertex" ? { target, ngg } : { target },
  );
  return shaders.map((shader) => ({ ...shader, layout }));
}
