/** What a Maxwell shader must be told of a draw, which the job already says in another way. */

import type { ImageShape } from "../../../host/reflection.js";
import type { Job, JobDraw } from "../../../jobs/job.js";
import { bytesOf } from "../../../support/bytes.js";
import { ADDRESS_SPACE, type InputPrimitive, type NumericType, type ReadMemory } from "../../state.js";
import { HEADER_WORDS, TEXTURE_SLOT_MASK, writeImageKind } from "../descriptors/headers.js";
import type { MaxwellState } from "../state.js";

/** `stages` are the states of the draw's Maxwell shaders. */
export function drawState({ draw }: Job, stages: readonly MaxwellState[]): MaxwellState {
  if (!draw) return {};
  const { attributes = [], targets } = draw;
  const length = Math.max(0, ...attributes.map(({ location }) => location + 1));
  return {
    attributeTypes: Array.from({ length }, (_, at) => numericType(attributes.find(({ location }) => location === at))),
    targetTypes: targets.map(numericType),
    inputPrimitive: inputPrimitive(draw, stages),
  };
}

/** The pool that stands in for a missing one lies at the very end of the guest's address space. */
const JOB_TEXTURE_POOL = ADDRESS_SPACE - 4 * HEADER_WORDS * (TEXTURE_SLOT_MASK + 1);

/** A state with no texture pool gets one that describes the job's images, so that the compiler knows their kinds. */
export function withTexturePool(state: MaxwellState, { images = [] }: Job): MaxwellState {
  if (state.texturePool !== undefined || images.length === 0) return state;
  const readMemory: ReadMemory = (address, length) => {
    if (address < JOB_TEXTURE_POOL) return state.readMemory?.(address, length);
    const offset = address - JOB_TEXTURE_POOL;
    const image = images.find(({ slot }) => slot === Math.floor(offset / (4 * HEADER_WORDS)));
    if (!image) return undefined;
    const shape = (image.samples ?? 1) > 1 ? (image.dimension.replace("2d", "2d-ms") as ImageShape) : image.dimension;
    const start = offset % (4 * HEADER_WORDS);
    return bytesOf(Uint32Array.from(writeImageKind(image.format, shape, image.swizzle))).subarray(
      start,
      start + length,
    );
  };
  return { ...state, texturePool: JOB_TEXTURE_POOL, readMemory };
}

function numericType(data: { format: string } | undefined): NumericType {
  return data?.format.includes("_UINT") ? "uint" : data?.format.includes("_SINT") ? "sint" : "float";
}

/** What reaches a geometry shader: the draw's primitives, or those that tessellation makes. */
function inputPrimitive(
  { topology = "triangles" }: JobDraw,
  stages: readonly MaxwellState[],
): InputPrimitive | undefined {
  if (topology === "points") return "points";
  if (topology !== "patches") {
    const base = topology.startsWith("line") ? "lines" : "triangles";
    return topology.endsWith("adjacency") ? `${base}-adjacency` : base;
  }
  const tessellation = stages.find((state) => state.tessellation)?.tessellation;
  if (!tessellation) return undefined;
  return tessellation.output === "points" ? "points" : tessellation.domain === "isolines" ? "lines" : "triangles";
}
