/** What a SPIR-V module binds and reads, as SPIRV-Cross reflects it. */

import type { Descriptor } from "../../src/runtime/device.js";
import { bytesOf } from "./bytes.js";
import { cachedFile } from "./cache.js";
import { execute, versionStamp } from "./programs.js";

export interface Variable {
  name: string;
  /** A GLSL type, or a key of `types`. */
  type: string;
  /** Array lengths, innermost first. */
  array?: number[];
}

export interface Member extends Variable {
  offset: number;
  array_stride?: number;
  matrix_stride?: number;
  row_major?: boolean;
}

export interface Resource extends Variable {
  kind: Exclude<Descriptor["kind"], "acceleration-structure">;
  set: number;
  binding: number;
  /** Descriptors in the binding. */
  count: number;
  block_size?: number;
  /** A storage image's format, in GLSL's words. */
  format?: string;
}

export interface ShaderInterface {
  resources: Resource[];
  inputs: (Variable & { location: number })[];
  outputs: (Variable & { location: number })[];
  types: Record<string, { name: string; members: Member[] }>;
}

const RESOURCE_LISTS = {
  ssbos: "storage-buffer",
  ubos: "uniform-buffer",
  textures: "combined-image-sampler",
  separate_images: "sampled-image",
  separate_samplers: "sampler",
  images: "storage-image",
} as const;

type ResourceList = keyof typeof RESOURCE_LISTS;
type Reflected = Partial<Omit<ShaderInterface, "resources"> & Record<ResourceList, Omit<Resource, "kind" | "count">[]>>;

export function elementCount(variable: Variable): number {
  return (variable.array ?? []).reduce((product, length) => product * length, 1);
}

const known = new WeakMap<Uint32Array, ShaderInterface>();

export function readInterface(spirv: Uint32Array): ShaderInterface {
  if (!known.has(spirv)) known.set(spirv, reflect(spirv));
  return known.get(spirv)!;
}

function reflect(spirv: Uint32Array): ShaderInterface {
  const input = bytesOf(spirv);
  const print = (): Buffer => execute("spirv-cross", ["-", "--reflect"], { input });
  const text = cachedFile("interface", [versionStamp("spirv-cross"), input], "interface.json", print);
  const reflected: Reflected = JSON.parse(text.toString());
  const resources = (Object.keys(RESOURCE_LISTS) as ResourceList[]).flatMap((list) =>
    (reflected[list] ?? []).map((found) => ({ ...found, kind: kindOf(list, found), count: elementCount(found) })),
  );
  return { resources, inputs: reflected.inputs ?? [], outputs: reflected.outputs ?? [], types: reflected.types ?? {} };
}

function kindOf(list: ResourceList, { type }: Variable): Resource["kind"] {
  if (!type.endsWith("Buffer")) return RESOURCE_LISTS[list];
  return list === "images" ? "storage-texel-buffer" : "uniform-texel-buffer";
}
