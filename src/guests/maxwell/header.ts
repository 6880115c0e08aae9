/** The program header that precedes the code of a graphics stage. */

import { byteTable } from "../../support/tables.js";
import type { Stage } from "../state.js";

export const HEADER_BYTES = 0x50;

/** Attributes lie at byte addresses below this. Tables of them go by word. */
export const ATTRIBUTE_BYTES = 0x400;

/** The one interpolated input that has a single bit in the header. */
export const FOG = 0x2e8;

/** How the rasteriser fills a fragment shader's input, in the header's numbering. */
export const Interpolation = { Unused: 0, Flat: 1, Perspective: 2, Linear: 3 } as const;

const STAGES: readonly (Stage | undefined)[] = [
  "vertex",
  "vertex",
  "tess-control",
  "tess-evaluation",
  "geometry",
  "fragment",
];

/** A fragment header's input map: first bit, first address, words, bits for each word. */
const FRAGMENT_INPUTS = [
  [0x14 * 8, 0x000, 32, 1],
  [0x18 * 8, 0x080, 128, 2],
  [0x38 * 8, 0x280, 8, 2],
  [0x3a * 8, 0x2c0, 16, 1],
  [0x3c * 8, 0x300, 40, 2],
] as const;

export interface FragmentOutputs {
  /** Four bits for each render target. */
  colors: number;
  /** Without this, the first colour goes to every render target. */
  separateTargets: boolean;
  sampleMask: boolean;
  depth: boolean;
}

export interface Header {
  stage: Stage;
  /** VertexA, which runs before the other vertex program. */
  isFirstHalf: boolean;
  localBytes: number;
  /** The part of that which lies at the end of the local window. */
  localHighBytes: number;
  /** Words of per-patch output. */
  patchWords: number;
  /** A patch's output vertices, or a geometry shader's instances. */
  threadsPerPrimitive: number;
  /** 1 for points, 6 for line strips, 7 for triangle strips. */
  topology: number;
  maxVertices: number;
  /** A geometry shader that emits nothing itself: its input primitive goes on. */
  passthrough: boolean;
  /** Nonzero for each word that is read. A fragment shader's hold its `Interpolation`. */
  inputs: Uint8Array;
  outputs: Uint8Array;
  fragment: FragmentOutputs;
}

/** Whether the type, version and stage at the start of `bytes` are a header's. */
export function hasHeader(bytes: Uint8Array): boolean {
  if (bytes.length < HEADER_BYTES) return false;
  const word = bytes[0]! | (bytes[1]! << 8);
  const stage = STAGES[(word >> 10) & 15];
  return stage !== undefined && (word & 31) === (stage === "fragment" ? 2 : 1) && ((word >> 5) & 31) === 3;
}

export function readHeader(bytes: Uint8Array): Header | undefined {
  if (!hasHeader(bytes)) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, HEADER_BYTES);
  const bits = (at: number, width: number): number =>
    ((view.getUint32((at >> 5) * 4, true) >>> at) << -width) >>> -width;
  const stage = STAGES[bits(10, 4)]!;
  const inputs = byteTable(ATTRIBUTE_BYTES / 4);
  const outputs = byteTable(ATTRIBUTE_BYTES / 4);
  const readMap = (map: Uint8Array, first: number, address: number, words: number, width: number): void => {
    for (let i = 0, at = first; i < words; i++, at += width) {
      map[(address >> 2) + i] = (bytes[at >> 3]! >> (at & 7)) & ((1 << width) - 1);
    }
  };
  if (stage === "fragment") {
    for (const [first, address, words, width] of FRAGMENT_INPUTS) readMap(inputs, first, address, words, width);
    inputs[FOG / 4]! *= Interpolation.Perspective;
  } else {
    readMap(inputs, 0x14 * 8, 0, 0x3a0 / 4, 1);
    readMap(outputs, 0x32 * 8, 0, 0x3a0 / 4, 1);
  }
  return {
    stage,
    isFirstHalf: bits(10, 4) === 0,
    localBytes: bits(32, 24) + bits(64, 24),
    localHighBytes: bits(64, 24),
    patchWords: bits(56, 8),
    threadsPerPrimitive: bits(88, 8),
    topology: bits(120, 4),
    maxVertices: bits(128, 12),
    passthrough: stage === "geometry" && bits(24, 1) === 1,
    inputs,
    outputs,
    fragment: {
      colors: bits(0x48 * 8, 32),
      separateTargets: bits(14, 1) === 1,
      sampleMask: bits(0x4c * 8, 1) === 1,
      depth: bits(0x4c * 8 + 1, 1) === 1,
    },
  };
}
