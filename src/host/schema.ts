/** Host settings as JSON, for `--host` and `serve`. `schemas/host.schema.json` is generated from this. */
import * as z from "zod/mini";
import { integer } from "../formats/fields.js";
import { STAGES } from "../guests/state.js";
import { SUBGROUP_OPERATIONS } from "./features.js";
import { INDEPENDENCES } from "./float-controls.js";
import { DESKTOP_LIMITS } from "./limits.js";
import { HOST_NAMES, type HostSettings, VULKAN_HOST } from "./options.js";

const count = integer(0, 2 ** 31);
const base = z.strictObject({ set: count, binding: count });
const features = Object.keys(VULKAN_HOST.profile.features).map((name) => [name, z.boolean()] as const);
const limit = integer(-(2 ** 31), 2 ** 32 - 1);
const limits = Object.keys(DESKTOP_LIMITS).map((name) => [name, limit] as const);

const formats = z.array(z.string());

const profile = z.strictObject({
  vulkanVersion: z.enum(["1.1", "1.3"]),
  subgroupSize: z.pipe(
    z.nullable(integer(1, 128)),
    z.transform((size) => size ?? undefined),
  ),
  subgroupOperations: z.array(z.enum(SUBGROUP_OPERATIONS)),
  subgroupStages: z.array(z.enum(STAGES)),
  features: z.partial(z.strictObject(Object.fromEntries(features))),
  denormBehaviorIndependence: z.enum(INDEPENDENCES),
  roundingModeIndependence: z.enum(INDEPENDENCES),
  storageBufferAlignment: integer(1, 256),
  uniformBufferAlignment: integer(1, 256),
  uniformBufferBytes: count,
  sharedBytes: count,
  basicSampling: z.boolean(),
  targetFormats: formats,
  missingFormats: formats,
  missingStorageFormats: formats,
  limits: z.partial(z.strictObject(Object.fromEntries(limits))),
});

const translation = z.discriminatedUnion(
  "kind",
  [
    z.strictObject({ kind: z.enum(["none", "offset"]) }),
    z.strictObject({ kind: z.literal("page-table"), pageBits: count, levels: z.array(count) }),
  ],
  { error: 'an object whose "kind" is "none", "offset" or "page-table"' },
);

export const hostSchema = z.partial(
  z.strictObject({
    base: z.enum(HOST_NAMES),
    profile: z.partial(profile),
    bindings: z.partial(z.strictObject({ buffers: base, images: base, samplers: base })),
    pushConstants: z.strictObject({ offset: count, size: count }),
    pointers: z.enum(["device-address", "arena"]),
    translation,
    bufferPlacement: z.enum(["specialize", "any"]),
    bindlessCount: integer(1, 1 << 20),
    threadLimit: z.boolean(),
    groupOffset: z.boolean(),
    maxGroups: z.int().check(z.minimum(1), z.maximum(2 ** 32)),
    exactDenormals: z.boolean(),
    fuseMultiplyAdd: z.boolean(),
    resolutionScaling: z.boolean(),
    vertexInputs: z.boolean(),
    flipY: z.boolean(),
    depthRange: z.enum(["zero-to-one", "minus-one-to-one"]),
  } satisfies Record<keyof HostSettings, z.ZodMiniType>),
) satisfies z.ZodMiniType<HostSettings>;
