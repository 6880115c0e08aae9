/** What Maxwell's texture and sampler headers say, as expressions of a draw program. */
import type { HeaderRules, ImageReading } from "../../../host/descriptors.js";
import { Op } from "../../../host/draw/program.js";
import { Border, SHAPES as HOST_SHAPES, type SamplerRecord, swizzleOf } from "../../../host/draw/records.js";
import { fieldsOf, row, type Value } from "../../../host/draw/value.js";
import type { NumberFormat } from "../../../host/texel-format.js";
import { f32ToBits } from "../../../ir/bits.js";
import { WRAPS as HOST_WRAPS } from "../../../jobs/descriptions.js";
import { times } from "../../../support/lists.js";
import {
  HEADER_WORDS,
  LOD_ONE,
  NUMERICS,
  PITCHED,
  SAMPLE_COUNTS,
  SAMPLER,
  SHAPES,
  SOURCES,
  TEXTURE,
  TEXTURE_SLOT_BITS,
  WRAPS,
} from "./headers.js";
import { channelsOf, formatOf, LAYOUTS } from "./layouts.js";

/** A format's number counts these within its layout. Vulkan has none whose channels differ in type. */
const TYPES = ["mixed", "UNORM", "SRGB", "SNORM", "SINT", "UINT", "SFLOAT"] as const;
/** The first stands for those that have no name. */
const NAMED_LAYOUTS = [0, ...Object.keys(LAYOUTS).map(Number)];
const ALL_LAYOUTS = times(2 ** TEXTURE.layout[2], (layout) => layout);
const ANISOTROPIES = [1, 2, 4, 6, 8, 10, 12, 16];

function formats(): HeaderRules["formats"] {
  return NAMED_LAYOUTS.flatMap((layout) =>
    TYPES.map((type) => {
      const first = type === "mixed" || type === "SRGB" ? "UNORM" : type;
      const numbers = times(4, (channel): NumberFormat => (type === "mixed" && channel > 0 ? "SNORM" : first));
      return formatOf(layout, numbers, type === "SRGB");
    }),
  );
}

function image(words: readonly Value[]): ImageReading {
  const field = fieldsOf(words, TEXTURE);
  const layout = field("layout");
  const types = times(4, (channel) => field("numerics").bits(3 * channel, 3));
  const [first, ...others] = types.map((type) => type.pick(NUMERICS.map((each) => TYPES.indexOf(each ?? "mixed"))));
  const channels = layout.pick(ALL_LAYOUTS.map((each) => channelsOf(each).length));
  // A channel without a type has that of the first.
  const isMixed = others
    .map((type, index) => type.choose(type.is(first!).not(), 0).and(channels.above(index + 1)))
    .reduce((any, each) => any.or(each));
  const type = isMixed.choose(0, first!.add(first!.is(TYPES.indexOf("UNORM")).and(field("srgb"))));
  const flat = [...SHAPES, "2d" as const];
  const multisampled = flat.map((shape) => (shape === "2d-array" ? "2d-ms-array" : "2d-ms"));
  const shape = field("samples").choose(
    field("shape").translate(multisampled, HOST_SHAPES),
    field("shape").translate(flat, HOST_SHAPES),
  );
  const shapeIs = (pattern: RegExp): Value => shape.pick(HOST_SHAPES.map((each) => pattern.test(each)));
  const [deep, isBuffer] = [shapeIs(/3d/), shapeIs(/buffer/)];
  const slices = field("lastZ").add(1);
  const isPitched = field("version").is(PITCHED);
  const lastLevel = field("lastViewLevel").min(field("lastLevel"));
  const blocks = field("blockDepth").shl(3).or(field("blockHeight")).add(1);
  return {
    isNull: words[0]!.not(),
    refusals: [],
    fields: {
      addressLow: words[1]!,
      addressHigh: field("addressHigh"),
      shape,
      format: layout.pick(ALL_LAYOUTS.map((each) => TYPES.length * Math.max(NAMED_LAYOUTS.indexOf(each), 0))).add(type),
      width: isBuffer.mul(field("pitch")).shl(16).add(field("lastX")).add(1),
      height: field("lastY").add(1),
      depth: deep.choose(slices, 1),
      baseLevel: field("firstViewLevel"),
      levels: lastLevel.sub(field("firstViewLevel")).add(1),
      layers: deep.choose(1, slices.mul(shapeIs(/cube/).choose(6, 1))),
      samples: field("samples").pick([...SAMPLE_COUNTS, 1]),
      swizzle: swizzleOf(field("swizzle"), SOURCES),
      tiling: isPitched.or(isBuffer).choose(0, blocks),
      rowBytes: isPitched.mul(field("pitch")).mul(32),
    },
  };
}

function sampler(words: readonly Value[]): Partial<SamplerRecord> {
  const field = fieldsOf(words, SAMPLER);
  const wrap = (axis: number): Value =>
    field("wraps")
      .bits(3 * axis, 3)
      .translate(WRAPS, HOST_WRAPS);
  const level = (lod: Value, unmipped: number): Value =>
    row(Op.toFloat, field("mip").above(1).choose(lod, unmipped), LOD_ONE);
  const [borderRed, borderGreen, borderBlue, borderAlpha] = words.slice(4) as [Value, Value, Value, Value];
  const isGrey = borderRed.is(borderGreen).and(borderRed.is(borderBlue));
  const isOpaque = borderAlpha.is(f32ToBits(1)).or(borderAlpha.is(1));
  const black = borderAlpha.choose(isOpaque.choose(1, Border.custom), 0);
  const white = isOpaque.and(borderRed.is(borderAlpha)).choose(2, Border.custom);
  return {
    magLinear: field("mag").is(2),
    minLinear: field("min").is(2),
    mipLinear: field("mip").is(3),
    wrapU: wrap(0),
    wrapV: wrap(1),
    wrapW: wrap(2),
    compare: field("compare"),
    lodBias: row(Op.toFloat, field("lodBias").signed(SAMPLER.lodBias[2]), LOD_ONE),
    minLod: level(field("minLod"), 0),
    maxLod: level(field("maxLod"), LOD_ONE / 4),
    maxAnisotropy: field("anisotropy").pick(ANISOTROPIES),
    border: isGrey.choose(borderRed.choose(white, black), Border.custom),
    ...{ borderRed, borderGreen, borderBlue, borderAlpha },
  };
}

export const HEADERS: HeaderRules = {
  formats: formats(),
  wordCount: HEADER_WORDS,
  slotOf: (handle, kind) => (kind === "images" ? handle.bits(0, TEXTURE_SLOT_BITS) : handle.shr(TEXTURE_SLOT_BITS)),
  image,
  sampler,
};
