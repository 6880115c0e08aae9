/** What AMD's image and sampler descriptors say, as expressions of a draw program. */

import { type DescriptorRules, type ImageReading, wrongKind } from "../../../host/descriptors.js";
import { Op } from "../../../host/draw/program.js";
import { type SamplerRecord, SHAPES, swizzleOf } from "../../../host/draw/records.js";
import { fieldsOf, row, type Value } from "../../../host/draw/value.js";
import { WRAPS as HOST_WRAPS } from "../../../jobs/descriptions.js";
import { unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import {
  ABSENT,
  ANISOTROPIC,
  BORDER_IN_TABLE,
  BUFFER_FIELDS,
  CHANNELS,
  FIRST_IMAGE_TYPE,
  IMAGE_SHAPES,
  type Layouts,
  LOD_ONE,
  SAMPLER_FIELDS,
  SECOND_BIAS_ONE,
  unknownFormat,
  WRAPS,
} from "./layouts.js";

const TILINGS = 32;

const isKnown = (layouts: Layouts, format: Value): Value => format.pick(layouts.imageFormats.all.map(Boolean));

function isImage(layouts: Layouts, words: readonly Value[]): Value {
  const field = fieldsOf(words, layouts.image);
  return isKnown(layouts, field("format")).and(field("type").above(FIRST_IMAGE_TYPE - 1));
}

function image(layouts: Layouts, words: readonly Value[]): ImageReading {
  const { linearTilings, tilingBase } = layouts;
  const field = fieldsOf(words, layouts.image);
  const type = field("type").and(FIRST_IMAGE_TYPE - 1);
  const shapeIs = (pattern: RegExp): Value => type.pick(IMAGE_SHAPES.map((shape) => pattern.test(shape)));
  const [deep, multisampled, layered] = [shapeIs(/^3d/), shapeIs(/-ms/), shapeIs(/cube|array/)];
  const sliced = deep.and(field("sliced"));
  const width = field("widthHigh").shl(2).add(field("widthLow")).add(1);
  const pitch = field("pitch").add(1);
  const isWider = pitch.above(width);
  const hasPitch = layouts.hasPitch
    ? isWider
    : shapeIs(/^[12]d$/)
        .and(field("tiling").not())
        .and(isWider);
  const tilings = times(TILINGS, (index) => (linearTilings.includes(index) ? 0 : tilingBase + index));
  const metadata = field("compressed").choose(words[7] ?? 0, 0);
  const slices = field("depth").add(1);
  const layersEnd = layouts.image.lastLayer === ABSENT ? slices : field("lastLayer").add(1);
  return {
    isNull: words[0]!.or(words[1]!).or(words[2]!).not(),
    refusals: [
      { when: field("type").below(FIRST_IMAGE_TYPE), error: (chain) => wrongKind(chain, "an image", "a buffer") },
      { when: isKnown(layouts, field("format")).not(), shown: field("format"), error: unknownFormat },
      {
        when: field("cornerSamples"),
        error: (chain) => unsupported(`the image at ${chain} has its texels at the corners of their squares`),
      },
      {
        when: sliced.choose(field("baseLayer"), 0),
        error: (chain) => unsupported(`the image at ${chain} shows only some slices of a 3D image`),
      },
    ],
    fields: {
      addressLow: words[0]!.shl(8),
      addressHigh: words[0]!.shr(24).or(field("addressHigh").shl(8)),
      shape: type.translate(IMAGE_SHAPES, SHAPES),
      format: field("format"),
      width,
      height: field("height").add(1),
      depth: deep.choose(slices.shl(sliced.mul(field("baseLevel"))), 1),
      baseLevel: multisampled.choose(0, field("baseLevel")),
      levels: multisampled.choose(1, field("lastLevel").sub(field("baseLevel")).add(1)),
      baseLayer: layered.mul(field("baseLayer")),
      layers: layered.choose(layersEnd.sub(field("baseLayer")), 1),
      samples: row(Op.shl, 1, multisampled.mul(field("lastLevel"))),
      swizzle: swizzleOf(field("channelSelect"), CHANNELS),
      tiling: tilingBase ? field("tiling").pick(tilings) : field("tiling"),
      pitch: hasPitch.mul(pitch),
      compressed: field("compressed"),
      metadataLow: metadata.shl(16).or(field("compressed").mul(field("metadataLow")).shl(8)),
      metadataHigh: metadata.shr(16),
    },
  };
}

function sampler(layouts: Layouts, words: readonly Value[]): Partial<SamplerRecord> {
  const field = fieldsOf(words, layouts.sampler);
  const signed = (name: "lodBias" | "secondBias"): Value => field(name).signed(SAMPLER_FIELDS[name][2]);
  const wrap = (name: "wrapU" | "wrapV" | "wrapW"): Value => field(name).translate(WRAPS, HOST_WRAPS);
  const adjusts = field("adjusts");
  const roundsFirst = field("mipFilter").is(1).and(field("roundsBeforeClamp"));
  const level = (lod: Value, unmipped: number): Value => {
    const clamped = roundsFirst.choose(lod.min(lod.roundDown(LOD_ONE).add(LOD_ONE / 4)), lod);
    return row(Op.toFloat, field("mipFilter").choose(clamped, unmipped), LOD_ONE);
  };
  const bias = adjusts.choose(0, signed("lodBias")).add(signed("secondBias").mul(LOD_ONE / SECOND_BIAS_ONE));
  const border = adjusts.choose(field("adjustedBorder"), field("border"));
  return {
    magLinear: field("magFilter").and(1),
    minLinear: field("minFilter").and(1),
    mipLinear: field("mipFilter").is(2),
    wrapU: wrap("wrapU"),
    wrapV: wrap("wrapV"),
    wrapW: wrap("wrapW"),
    compare: field("compare"),
    lodBias: row(Op.toFloat, bias, LOD_ONE),
    // A quarter of a level keeps to level 0, yet still tells minification from magnification.
    minLod: level(field("minLod"), 0),
    maxLod: level(field("maxLod"), LOD_ONE / 4),
    maxAnisotropy: field("minFilter")
      .and(ANISOTROPIC)
      .choose(field("anisotropy").pick([1, 2, 4, 8, 16]), 1),
    border,
    borderIndex: border.is(BORDER_IN_TABLE).mul(adjusts.choose(field("adjustedBorderIndex"), field("borderIndex"))),
  };
}

const [typeWord, typeOffset, typeBits] = BUFFER_FIELDS.type;

export function descriptorRules(layouts: Layouts): DescriptorRules {
  return {
    get formats() {
      return layouts.imageFormats.all;
    },
    bufferMark: { word: typeWord, mask: (2 ** typeBits - 1) * 2 ** typeOffset, value: 0 },
    isImage: (words) => isImage(layouts, words),
    isSampler: (words) => isImage(layouts, words).and(fieldsOf(words, layouts.image)("resourceLevel")).not(),
    image: (words) => image(layouts, words),
    sampler: (words) => sampler(layouts, words),
  };
}
