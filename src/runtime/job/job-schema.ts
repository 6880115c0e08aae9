/** A job file's fields. `schemas/job.schema.json` is generated from this. */
import * as z from "zod/mini";
import { shaderFields, shaderList } from "../../driver/pipeline-schema.js";
import { regionFields } from "../../driver/state-schema.js";
import {
  address,
  CONTENT_KEYS,
  content,
  contentFields,
  described,
  exactlyOne,
  fileFields,
  integer,
  optional,
  size3,
  word,
} from "../../formats/fields.js";
import { BLEND_FACTORS, BLEND_OPERATIONS, BORDERS, COMPARES, DIMENSIONS, WRAPS } from "../../jobs/descriptions.js";
import { FIXED_FIELDS, MOST_VIEWPORTS } from "../../link/state.js";

const LARGEST_COUNT = 0xffff_ffff;
const count = integer(0, LARGEST_COUNT);
const save = optional(z.string(), "The file that its contents are written to after the run.");
const formatName = "A VkFormat's name without its prefix, such as R8G8B8A8_UNORM.";

function atMostOne(keys: readonly string[]): z.core.$ZodCheck<Record<string, unknown>> {
  return z.refine<Record<string, unknown>>((value) => keys.filter((key) => value[key] !== undefined).length <= 1, {
    error: `takes at most one of ${keys.map((key) => `"${key}"`).join(", ")}`,
  });
}

const buffer = z.strictObject({ ...contentFields, save }).check(exactlyOne(CONTENT_KEYS));

const imageFields = {
  dimension: optional(z.enum([...DIMENSIONS, "buffer"]), "By default 2d."),
  format: optional(z.string(), `${formatName} That one is the default, and D32_SFLOAT for depth.`),
  size: optional(size3(1 << 27), "Width, height and depth. A PNG file gives its own."),
  layers: optional(integer(1, 2048), "Array layers, counting each face of a cube."),
  levels: optional(integer(1, 16), "Mipmap levels."),
  samples: optional(z.literal([1, 2, 4, 8, 16]), "Samples of each texel."),
  scale: optional(
    z.number().check(z.gte(0.25), z.lte(16), z.multipleOf(1 / 256)),
    "Its size is this many times the one that the guest's code counts with.",
  ),
  swizzle: optional(
    z.string().check(z.regex(/^[rgba01]{4}$/, { error: "four of r, g, b, a, 0 and 1" })),
    "What sampling gives for red, green, blue and alpha.",
  ),
  ...contentFields,
  texels: optional(z.array(z.number()), "Red, green, blue and alpha of each texel, converted to the format."),
  save: optional(
    z.union([z.string(), z.array(z.string())], { error: "a file's name, or a list of them" }),
    "Where it is written after the run: a .png, a .f32 of four floats a texel, or else its raw texels.",
  ),
};
const oneSource = atMostOne([...CONTENT_KEYS, "texels"]);
const image = z.strictObject(imageFields).check(oneSource);

const filter = z.enum(["nearest", "linear"]);
const wrap = z.enum(WRAPS);
const samplerFields = {
  magFilter: optional(filter, "By default nearest."),
  minFilter: optional(filter, "By default nearest."),
  mipFilter: optional(filter, "By default nearest."),
  wrap: optional(z.tuple([wrap, wrap, wrap]), "For u, v and w. By default clamp-to-edge."),
  compare: optional(z.enum(COMPARES), "For shaders that compare depths."),
  lodBias: optional(z.number(), "Added to the level of detail."),
  minLod: optional(z.number(), "The least level of detail."),
  maxLod: optional(z.number(), "The greatest level of detail."),
  maxAnisotropy: optional(integer(1, 16), "The most taps of an anisotropic filter, where the device has one."),
  border: optional(z.enum(BORDERS), "For clamp-to-border."),
  integerBorder: optional(z.boolean(), "The border is read from an integer image."),
  unnormalized: optional(z.boolean(), "Coordinates count texels."),
};
const sampler = z.strictObject(samplerFields);

const argument = z
  .strictObject({
    ...contentFields,
    save,
    localBytes: optional(integer(0, 64 << 10), "That much local memory."),
    image: optional(image, "An image."),
    sampler: optional(sampler, "A sampler."),
  })
  .check(exactlyOne([...CONTENT_KEYS, "localBytes", "image", "sampler"]));

const binding = z
  .strictObject({
    set: optional(integer(0, 31), "By default 0."),
    binding: described(integer(0, 65535), "Entries that repeat a binding are the elements of its array."),
    storageBuffer: optional(buffer, "A storage buffer."),
    uniformBuffer: optional(buffer, "A uniform buffer."),
    storageImage: optional(image, "A storage image."),
    image: optional(image, "A sampled image. With a sampler, the two are combined."),
    sampler: optional(sampler, "A sampler."),
  })
  .check(atMostOne(["storageBuffer", "uniformBuffer", "storageImage", "image"]));

const attribute = z
  .strictObject({
    location: integer(0, 31),
    format: described(z.string(), formatName),
    offset: optional(count, "Where the first vertex's value lies."),
    stride: optional(integer(0, 2048), "By default the format's size."),
    perInstance: optional(z.boolean(), "It advances with the instance instead of the vertex."),
    ...contentFields,
  })
  .check(exactlyOne(CONTENT_KEYS));

const numbers = (least: number, most = least) => z.array(z.number()).check(z.minLength(least), z.maxLength(most));
const equation = z.tuple([z.enum(BLEND_FACTORS), z.enum(BLEND_FACTORS), z.optional(z.enum(BLEND_OPERATIONS))]);

const target = z
  .strictObject({
    ...imageFields,
    clear: optional(z.array(z.number()).check(z.maxLength(4)), "The colour, or the depth alone."),
    blend: optional(
      z.strictObject({ color: equation, alpha: z.optional(equation) }),
      "Each is the source's factor, the target's, and an operation, by default add.",
    ),
    writeMask: optional(
      z.string().check(z.regex(/^r?g?b?a?$/, { error: "some of r, g, b and a" })),
      "By default rgba.",
    ),
  })
  .check(oneSource);

const draw = z.strictObject({
  count: described(count, "Vertices, or indices where there are any."),
  ...FIXED_FIELDS,
  firstVertex: optional(integer(-(2 ** 31), 2 ** 31 - 1), "The first vertex, or what is added to each index."),
  instances: optional(count, "By default 1."),
  firstInstance: optional(count, "By default 0."),
  attributes: optional(z.array(attribute), "Inputs of a vertex shader that does not fetch its own from memory."),
  indices: optional(
    z.strictObject({ bits: z.literal([16, 32]), ...contentFields }).check(exactlyOne(CONTENT_KEYS)),
    "The index buffer.",
  ),
  targets: described(z.array(target).check(z.maxLength(8)), "Colour targets by location."),
  depth: optional(target, "The depth target."),
  depthCompare: optional(z.enum(COMPARES), "By default less."),
  viewport: optional(
    z.tuple([z.number(), z.number(), z.number(), z.number()]),
    "x, y, width and height. A negative height turns Y over.",
  ),
  viewports: optional(
    z.array(numbers(4, 6)).check(z.minLength(1), z.maxLength(MOST_VIEWPORTS)),
    "Several, each of which may go on with its least and greatest depth.",
  ),
  scissors: optional(z.array(z.array(integer(0, 1 << 16)).check(z.length(4))), "x, y, width and height, by viewport."),
  rasterizerDiscard: optional(z.boolean(), "Nothing is drawn."),
  alphaReference: optional(z.number(), "For alphaTest. By default 0."),
  clipPlanes: optional(z.array(z.nullable(numbers(4))).check(z.maxLength(8)), "User clip planes, in clip space."),
  blendConstants: optional(numbers(4), "Red, green, blue and alpha."),
  feedback: optional(z.array(buffer).check(z.minLength(1), z.maxLength(4)), "The buffers of transform feedback."),
  feedbackCounters: optional(buffer, "Twelve words: four offsets, then each stream's primitives, written and made."),
  depthMinusOneToOne: optional(z.boolean(), "Clip-space depth runs from -1, as in OpenGL."),
  frontFace: optional(z.enum(["counter-clockwise", "clockwise"]), "By default counter-clockwise."),
  cull: optional(z.enum(["none", "front", "back"]), "By default none."),
  tessellationOrigin: optional(z.enum(["upper-left", "lower-left"]), "By default upper-left. OpenGL's is lower-left."),
});

export const jobSchema = z
  .strictObject({
    ...fileFields,
    shader: optional(z.string(), "The compute shader's file."),
    ...shaderFields,
    shaders: optional(shaderList, "The stages of a draw."),
    groups: optional(size3(LARGEST_COUNT), "Workgroups along each axis."),
    threads: optional(size3(LARGEST_COUNT), "Invocations along each axis, instead of groups."),
    draw: optional(draw, "What to draw, instead of groups."),
    workgroupSize: optional(size3(1024), "Invocations of one workgroup."),
    globalOffset: optional(z.tuple([count, count, count]), "Kernels: what OpenCL adds to global ids."),
    dimensions: optional(z.literal([1, 2, 3]), "Kernels: OpenCL's get_work_dim."),
    args: optional(z.array(argument), "Kernels: their own arguments, in order."),
    memory: optional(
      z.array(z.strictObject({ ...regionFields, save }).check(exactlyOne(CONTENT_KEYS))),
      "The guest's address space.",
    ),
    images: optional(
      z.array(
        z
          .strictObject({
            address: optional(address, "The address in its descriptor."),
            slot: optional(integer(0, 0xffff), "The slot that its handle names."),
            ...imageFields,
          })
          .check(oneSource, exactlyOne(["address", "slot"])),
      ),
      "Images that guest code finds through descriptors or handles.",
    ),
    samplers: optional(
      z.array(z.strictObject({ slot: integer(0, 0xfff), ...samplerFields })),
      "Samplers, by the slot that a handle names.",
    ),
    resident: optional(
      z.partial(z.strictObject({ images: z.array(z.array(word)), samplers: z.array(z.array(word)) })),
      "The words of every descriptor that a shader may compute at run time.",
    ),
    bindings: optional(z.array(binding), "SPIR-V: its descriptors."),
    pushConstants: optional(content, "SPIR-V: its push constants."),
  })
  .check(exactlyOne(["shader", "shaders"]), exactlyOne(["groups", "threads", "draw"]));

export type JobFile = z.output<typeof jobSchema>;
export type ImageFields = z.output<typeof image>;
