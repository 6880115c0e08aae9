/** What fixed functions take from each draw, so that a new value needs no new shader. See docs/pipelines.md. */
import { f32ToBits } from "../ir/bits.js";

export interface DrawValues {
  /** For `alphaTest`. */
  alphaReference?: number;
  /** For `userClipPlanes`: four coefficients for each of the eight. */
  clipPlanes?: readonly number[];
  /** For `windowCoordinates`: the width and height that the viewport covers, in the guest's pixels. */
  targetSize?: readonly number[];

  /** For `resolutionScaling`: host pixels to a guest's along each axis, in the targets and in the images that are marked. */
  targetScale?: number;
  imageScale?: number;
  /** Bit n marks the image whose `scaledBit` is n. */
  scaledImages?: number;

  // The rest are for stages that run as compute. The first five are those of Vulkan's draws.
  vertexCount?: number;
  instanceCount?: number;
  firstVertex?: number;
  firstInstance?: number;
  firstIndex?: number;
  /** Where each vertex buffer starts within its binding, in bytes. */
  vertexOffsets?: readonly number[];
  /** Where each buffer of transform feedback ends within its binding. */
  feedbackSizes?: readonly number[];
  /** The one that a draw which is repeated for each goes to. */
  layer?: number;
  viewport?: number;
}

interface Row {
  isFloat?: true;
  /** Of a list. */
  length?: number;
  /** Without one, a draw must give it. */
  otherwise?: number;
}

const ROWS: Readonly<Record<keyof DrawValues, Row>> = {
  alphaReference: { isFloat: true },
  clipPlanes: { isFloat: true, length: 32 },
  targetSize: { isFloat: true, length: 2 },
  targetScale: { isFloat: true, otherwise: f32ToBits(1) },
  imageScale: { isFloat: true, otherwise: f32ToBits(1) },
  scaledImages: { otherwise: 0 },
  vertexCount: {},
  instanceCount: { otherwise: 1 },
  firstVertex: { otherwise: 0 },
  firstInstance: { otherwise: 0 },
  firstIndex: { otherwise: 0 },
  vertexOffsets: { length: 32, otherwise: 0 },
  feedbackSizes: { length: 4 },
  layer: {},
  viewport: {},
};

/** A field, or an element of one: `clipPlanes.7`. */
export type DrawValue = keyof DrawValues | `${keyof DrawValues}.${number}`;

export const DRAW_VALUES = Object.entries(ROWS).flatMap(([name, { length }]) =>
  length ? Array.from({ length }, (_, index) => `${name}.${index}`) : name,
) as DrawValue[];

export function drawValueRow(field: string): Row | undefined {
  return ROWS[field as keyof DrawValues];
}
