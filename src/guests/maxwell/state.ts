/** Maxwell's machine state, and its fields in a state file. */
import * as z from "zod/mini";
import { address, constantBuffers, integer, numericTypes, optional } from "../../formats/fields.js";
import type { CommonState, InputPrimitive, NumericType, OutputPrimitive, Tessellation } from "../state.js";
import { INPUT_PRIMITIVES, OUTPUT_PRIMITIVES } from "../state.js";

/** Compilers keep a shader's literals and jump tables in this constant bank. */
export const LITERAL_BANK = 1;

const SHAPES = ["1d", "2d", "3d", "cube", "1d-array", "2d-array", "cube-array", "buffer", "rectangle"] as const;

/** The texture whose handle lies at a place in a constant bank. */
export interface BoundTexture {
  /** By default, the texture bank. */
  bank?: number;
  offset: number;
  /** A rectangle's coordinates count texels. */
  shape: "1d" | "2d" | "3d" | "cube" | "1d-array" | "2d-array" | "cube-array" | "buffer" | "rectangle";
}

export interface FeedbackBuffer {
  stream?: number;
  stride: number;
  /** For each word of a vertex in turn, its attribute's address over 4, or 255 to leave it as it is. */
  attributes: readonly number[];
}

export interface MaxwellState extends CommonState {
  /** Whether the code starts with the 0x50-byte program header. Graphics stages do unless told otherwise. */
  header?: boolean;
  /** Where VertexA starts in the same file. It runs before this program. */
  vertexA?: number;
  /** Local memory of one thread. */
  localBytes?: number;
  /** The part of that which lies at the end of the 16 MiB of local addresses, where a stack grows down from. */
  localHighBytes?: number;
  /** Where generic addresses reach shared and local memory: the start of 16 MiB each. */
  sharedWindow?: number;
  localWindow?: number;
  /** The constant bank that holds the handles of bound textures. */
  textureBank?: number;
  /** The shapes of bound textures, for where there is no `texturePool` to tell. */
  textures?: readonly BoundTexture[];
  /** Constant bank 1, where it never changes. What the code reads of it at fixed places is built into the output. */
  literals?: Uint8Array;
  /** What each vertex attribute's format gives, by location. */
  attributeTypes?: readonly NumericType[];
  /** What a geometry shader is given. */
  inputPrimitive?: InputPrimitive;
  tessellation?: Tessellation;
  /** Which of the eight distances clip, and which cull, as bits. By default all that are written clip. */
  clipDistances?: number;
  cullDistances?: number;
  earlyFragmentTests?: boolean;
  /** Whether the coverage that the shader reads is what is left after the early tests. */
  postDepthCoverage?: boolean;
  /** Whether a fragment shader runs for each sample. */
  sampleShading?: boolean;
  /** The size of every point, whatever the shader writes. */
  pointSize?: number;
  /** Whether the fixed colour outputs are clamped to [0, 1]. */
  clampColors?: boolean;
  /** Whether the fixed colour inputs of a back face come from the back colours. */
  twoSidedColors?: boolean;
  /** Whether the shade model is flat, which IPA.SC follows. */
  flatShading?: boolean;
  /** Which of the ten fixed texture coordinates are a point's own, as bits. */
  pointCoordReplace?: number;
  /** By buffer, for the last stage before the rasteriser. */
  transformFeedback?: readonly (FeedbackBuffer | null)[];
  /** Whether SR_Y_DIRECTION is -1. */
  negateY?: boolean;
  /** The location of OpenGL's first fixed varying. The others count down from it. */
  fixedVaryingLocation?: number;
  // The last three stand in for the header where there is none.
  /** A patch's output vertices, or the most that a geometry shader emits. */
  outputVertices?: number;
  outputPrimitive?: OutputPrimitive;
  /** How many times a geometry shader runs for each primitive. */
  instances?: number;
}

const tessellation = z.strictObject({
  domain: z.enum(["triangles", "quads", "isolines"]),
  spacing: z.enum(["equal", "fractional-odd", "fractional-even"]),
  output: z.enum(["points", "clockwise", "counter-clockwise"]),
});

const texture = z.strictObject({ bank: z.optional(integer(0, 17)), offset: integer(0, 0xffff), shape: z.enum(SHAPES) });

const feedbackBuffer = z.strictObject({
  stream: optional(integer(0, 3), "By default 0."),
  stride: integer(0, 2048),
  attributes: z.array(integer(0, 255)).check(z.maxLength(128)),
});

export const MAXWELL_FIELDS = {
  header: optional(z.boolean(), "Whether the code starts with the 0x50-byte program header."),
  vertexA: optional(integer(0, 2 ** 31), "Where VertexA starts in the same file. It runs before this program."),
  localBytes: optional(integer(0, 1 << 20), "Local memory of one thread."),
  localHighBytes: optional(integer(0, 1 << 20), "The part of localBytes that lies at the highest addresses."),
  sharedWindow: optional(address, "The generic address at which the 16 MiB of shared memory start."),
  localWindow: optional(address, "The generic address at which the 16 MiB of local memory start."),
  constantBuffers: optional(constantBuffers, "Constant banks that the compiler must read, by number."),
  textureBank: optional(integer(0, 17), "The constant bank that holds the handles of bound textures."),
  texturePool: optional(address, "Guest address of the table of texture headers."),
  samplerPool: optional(address, "Guest address of the table of sampler headers."),
  textures: optional(
    z.array(texture),
    "Without a pool, the `shape` of the texture whose handle is at `offset` of `bank`.",
  ),
  attributeTypes: optional(numericTypes(32), "What each vertex attribute's format gives, by location."),
  inputPrimitive: optional(z.enum(INPUT_PRIMITIVES), "What a geometry shader is given."),
  tessellation: optional(tessellation, "How patches are divided."),
  clipDistances: optional(integer(0, 255), "Which of the eight distances clip, as bits."),
  cullDistances: optional(integer(0, 255), "Which of the eight distances cull, as bits."),
  earlyFragmentTests: optional(z.boolean(), "Depth and stencil are tested before the shader runs."),
  postDepthCoverage: optional(z.boolean(), "The coverage that the shader reads is what the early tests left."),
  sampleShading: optional(z.boolean(), "A fragment shader runs for each sample."),
  pointSize: optional(z.number().check(z.positive()), "The size of every point, whatever the shader writes."),
  clampColors: optional(z.boolean(), "The fixed colour outputs are clamped to [0, 1]."),
  twoSidedColors: optional(z.boolean(), "The fixed colour inputs of a back face are the back colours."),
  flatShading: optional(z.boolean(), "The shade model is flat, so the inputs of IPA.SC are."),
  pointCoordReplace: optional(integer(0, 0x3ff), "Which fixed texture coordinates are a point's own, as bits."),
  transformFeedback: optional(
    z.array(z.nullable(feedbackBuffer)).check(z.maxLength(4)),
    "By buffer, what transform feedback takes of each vertex.",
  ),
  negateY: optional(z.boolean(), "SR_Y_DIRECTION is -1."),
  fixedVaryingLocation: optional(integer(0, 31), "The location of OpenGL's first fixed varying."),
  outputVertices: optional(integer(1, 1024), "Without a header, a patch's vertices, or the most emitted."),
  outputPrimitive: optional(z.enum(OUTPUT_PRIMITIVES), "Without a header, what a geometry shader emits."),
  instances: optional(integer(1, 32), "Without a header, a geometry shader's runs for each primitive."),
};
