/** A pipeline's own state: what its fixed functions do, whatever the guest. See docs/pipelines.md. */
import * as z from "zod/mini";
import { described, integer, optional } from "../formats/fields.js";
import { COMPARES, type Compare, GUEST_TOPOLOGIES, type GuestTopology } from "../jobs/descriptions.js";

/** Where the values of a vertex shader's input lie. */
export interface VertexAttribute {
  location: number;
  /** A VkFormat's name without its prefix. */
  format: string;
  /** By default, its location. */
  buffer?: number;
  offset?: number;
  stride: number;
  /** It advances once in this many instances, or never for 0. Without it, it advances with the vertex. */
  divisor?: number;
}

/** The part that a job's draw spells in the same way. */
export interface FixedFunctions {
  topology?: GuestTopology;
  patchVertices?: number;
  /** Four outer levels and two inner ones, for an evaluation shader that has no control shader. */
  tessellationLevels?: readonly number[];
  /** An index with all bits set ends a strip or a fan. */
  primitiveRestart?: boolean;
  /** Flat inputs come from a primitive's last vertex, as in OpenGL, instead of its first. */
  provokingLast?: boolean;
  /** By viewport, what takes the place of x, y, z and w: `+x-y+z+w`. */
  viewportSwizzles?: readonly string[];
  /** A primitive's viewport is added to its layer. */
  layerFromViewport?: boolean;
  /** The viewport transform is off: x and y over w count pixels. */
  windowCoordinates?: boolean;
  /** Where a point's coordinates start. */
  pointOrigin?: "upper-left" | "lower-left";
  /** How the first colour's alpha must compare with the draw's `alphaReference`. */
  alphaTest?: Compare;
  alphaToCoverage?: boolean;
}

export interface PipelineState extends FixedFunctions {
  attributes?: readonly VertexAttribute[];
  /** Absent for a draw with no indices. */
  indexBits?: 8 | 16 | 32;
  /** Which of the draw's eight `clipPlanes` clip, as bits. */
  userClipPlanes?: number;
  viewportCount?: number;
  samples?: number;
  /** The second colour is the first target's second source. */
  dualSource?: boolean;
  /** Each render target's, as a VkFormat's name without its prefix, or one in that style. */
  targetFormats?: readonly (string | null)[];
}

export const MOST_VIEWPORTS = 16;

const swizzle = z.string().check(z.regex(/^([+-][xyzw]){4}$/i, { error: 'four signed axes, such as "+x-y+z+w"' }));

export const FIXED_FIELDS = {
  topology: optional(z.enum(GUEST_TOPOLOGIES), "By default triangles."),
  patchVertices: optional(integer(1, 32), "Vertices of a patch."),
  tessellationLevels: optional(
    z.array(z.number()).check(z.minLength(6), z.maxLength(6)),
    "Four outer levels and two inner ones, where there is no control shader.",
  ),
  primitiveRestart: optional(z.boolean(), "An index with all bits set ends a strip or a fan."),
  provokingLast: optional(z.boolean(), "Flat inputs come from a primitive's last vertex, as in OpenGL."),
  viewportSwizzles: optional(
    z.array(swizzle).check(z.maxLength(MOST_VIEWPORTS)),
    "By viewport, what takes the place of x, y, z and w.",
  ),
  layerFromViewport: optional(z.boolean(), "A primitive's viewport is added to its layer."),
  windowCoordinates: optional(z.boolean(), "The viewport transform is off: x and y over w count pixels."),
  pointOrigin: optional(z.enum(["upper-left", "lower-left"]), "Where a point's coordinates start."),
  alphaTest: optional(z.enum(COMPARES), "How the first colour's alpha must compare with the reference."),
  alphaToCoverage: optional(z.boolean(), "The first colour's alpha limits the coverage."),
} satisfies Record<keyof FixedFunctions, z.ZodMiniType>;

const attribute = z.strictObject({
  location: integer(0, 31),
  format: described(z.string(), "A VkFormat's name without its prefix."),
  buffer: optional(integer(0, 31), "By default, its location."),
  offset: optional(integer(0, 0xffff), "Where the first value lies in the buffer."),
  stride: integer(0, 0xffff),
  divisor: optional(integer(0, 0xffff_ffff), "It advances once in this many instances, and not with the vertex."),
});

export const pipelineStateSchema = z.strictObject({
  ...FIXED_FIELDS,
  attributes: optional(z.array(attribute), "For a vertex shader that runs as compute, where its inputs lie."),
  indexBits: optional(z.literal([8, 16, 32]), "Likewise the size of an index, if the draw has them."),
  userClipPlanes: optional(integer(0, 255), "Which of the eight planes clip, as bits."),
  viewportCount: optional(integer(1, MOST_VIEWPORTS), "The viewports that a mask can name."),
  samples: optional(z.literal([1, 2, 4, 8, 16]), "Samples of each pixel."),
  dualSource: optional(z.boolean(), "The second colour is the first target's second source."),
  targetFormats: optional(z.array(z.nullable(z.string())).check(z.maxLength(8)), "Each render target's format."),
});
