/** The path tracer's pipeline and scene, and the two ways to render them. */
import { readFileSync } from "node:fs";
import type { RayPipeline, RayShader } from "../../src/index.js";
import type { VulkanDevice } from "../../src/runtime/vulkan/device.js";
import { bytesOf, concatBytes } from "../../src/support/bytes.js";
import type { RayGlslStage } from "../../tools/corpus/glslang.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";
import { type Launch, prepareLowered, storageBinding } from "../../tools/ray-tracing/launch.js";
import { prepareNative } from "../../tools/ray-tracing/native.js";
import { buildScene, type Geometry } from "../../tools/ray-tracing/scene.js";

/** The camera's ray, three bounces, and a shadow ray or a material at the end. */
const DEPTH = 5;

const [CHECKER, MARBLE, MIRROR] = [0, 1, 2];
const [QUAD, LATTICE, SPHERE] = [0, 1, 2];

const SQUARE = [-1, 0, -1, 1, 0, -1, 1, 0, 1, -1, 0, -1, 1, 0, 1, -1, 0, 1];
const GEOMETRIES: Geometry[] = [
  { triangles: SQUARE, opaque: true },
  { triangles: SQUARE, opaque: false },
  { boxes: [-1, -1, -1, 1, 1, 1], opaque: true },
];

const placed = (size: number, x: number, y: number, z: number): number[] => [
  size,
  0,
  0,
  x,
  0,
  size,
  0,
  y,
  0,
  0,
  size,
  z,
];

const OBJECTS = [
  { group: QUAD, material: CHECKER, tint: [0.6, 0.6, 0.6], transform: placed(12, 0, 0, 0) },
  {
    group: LATTICE,
    material: MARBLE,
    tint: [0.7, 0.5, 0.1],
    transform: [1, 0.6, 0, -2.4, 0, 0, 1.2, 1.2, 0.6, -1, 0, 0],
  },
  { group: SPHERE, material: MIRROR, tint: [0.9, 0.9, 0.9], transform: placed(1.2, 0.2, 1.2, 1.4) },
  { group: SPHERE, material: MARBLE, tint: [0.6, 0.06, 0.05], transform: placed(0.8, 2.1, 0.8, -0.2) },
  { group: SPHERE, material: MARBLE, tint: [0.05, 0.3, 0.45], transform: placed(0.45, -0.5, 0.45, -1.2) },
];

function sourceOf(file: string): string {
  const text = readFileSync(new URL(file, import.meta.url), "utf8");
  return text.replace(/^#include "(.+)"$/gm, (_, included: string) => sourceOf(included));
}

function shader(file: string): RayShader {
  return rayShader(file.split(".")[1] as RayGlslStage, sourceOf(file), file);
}

function pathTracer(): RayPipeline {
  return {
    raygen: shader("camera.rgen"),
    misses: ["sky.rmiss", "shadow.rmiss"].map(shader),
    hitGroups: [
      { closestHit: shader("quad.rchit") },
      { closestHit: shader("quad.rchit"), anyHit: shader("lattice.rahit") },
      { closestHit: shader("sphere.rchit"), intersection: shader("sphere.rint") },
    ],
    callables: ["checker.rcall", "marble.rcall", "mirror.rcall"].map(shader),
  };
}

export interface View {
  width: number;
  height: number;
  samples: number;
}

/** Returns RGBA bytes. Each object has a record of its own in the hit table, with its tint and material. */
export function render(device: VulkanDevice, form: "native" | "lowered", { width, height, samples }: View): Uint8Array {
  const instances = OBJECTS.map(({ group, transform }, firstRecord) => ({
    geometries: [GEOMETRIES[group]!],
    transform,
    firstRecord,
  }));
  const records = OBJECTS.map(({ group, tint, material }) => ({
    index: group,
    data: concatBytes([bytesOf(Float32Array.from(tint)), bytesOf(Uint32Array.of(material!))]),
  }));
  const image = device.createBuffer(4 * width * height);
  const launch: Launch = {
    pipeline: pathTracer(),
    tables: { launchSize: [width, height, 1], hitGroups: records },
    bindings: [{ set: 0, binding: 0, descriptors: [buildScene(device, instances)] }, storageBinding(0, 1, image)],
    pushConstants: bytesOf(Uint32Array.of(samples)),
  };
  if (form === "native") prepareNative(device, launch, DEPTH).run();
  else prepareLowered(device, launch, { maxDepth: DEPTH }).prepared.run();
  return image.read();
}
