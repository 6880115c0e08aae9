/**
 * Sampling, fetching, gathering and texture queries. The long forms take the layer and coordinates from one run of
 * registers, and the handle, level, offsets and reference from another.
 */
import { componentsOf, guestImage, type ImageOperands } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import type { ImageAccess, ImageTraits } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { type Instruction, RZ } from "../isa/instruction.js";
import type { Context, Lifts } from "./context.js";
import { packHalves } from "./half.js";
import {
  coordinatesOf,
  floats,
  type NextWord,
  offsetsOf,
  runFrom,
  SHAPES,
  type Shape,
  shortRun,
  textureOf,
} from "./texture-operands.js";

/** The components that a short form's three bits name: with one destination, and with two. */
const SHORT_MASKS = [
  [0x1, 0x2, 0x4, 0x8, 0x3, 0x9, 0xa, 0xc],
  [0x7, 0xb, 0xd, 0xe, 0xf],
];
const Query = { Dimensions: 1, Type: 2 } as const;
/** Levels of detail in registers have eight bits of fraction. */
const LOD_ONE = 256;
const NO_DERIVATIVES = "it takes derivatives, which only fragment shaders have";

/** An access's options, which long forms have as modifiers and short forms in one name. */
interface Form {
  shape: Shape;
  has(option: string): boolean;
  /** Gives the layer and coordinates. */
  first: NextWord;
  /** Gives the rest. */
  second: NextWord;
}

type Reader = (cx: Context, instruction: Instruction, form: Form) => Inst[];

function access(
  cx: Context,
  opcode: Op<ImageAccess>,
  operands: Omit<ImageOperands, "predicate">,
  traits: ImageTraits,
): Inst[] {
  return componentsOf(cx.b, guestImage(cx.b, opcode, { predicate: cx.registers.guard, ...operands }, traits));
}

function readPosition(
  cx: Context,
  { shape, first, has }: Form,
  sampled: boolean,
): { coordinates: Inst; minLod?: Inst } {
  const { b } = cx;
  const layer = shape.arrayed || has("LC") ? first() : undefined;
  const coordinates = coordinatesOf(b, times(shape.axes, first), shape.arrayed ? layer : undefined, sampled);
  if (!has("LC")) return { coordinates };
  const clamp = b.convert(op.utof, F32, b.op(op.ubfe, layer!, b.u32(16), b.u32(12)));
  return { coordinates, minLod: b.op(op.fmul, clamp, b.f32(1 / LOD_ONE)) };
}

const sample: Reader = (cx, instruction, form) => {
  const { b } = cx;
  const { shape, has, second } = form;
  const position = readPosition(cx, form, true);
  const image = textureOf(cx, instruction, second);
  const explicit = has("LL") || has("LLA");
  const level = explicit || has("LB") || has("LBA") ? b.bitcast(F32, second()) : undefined;
  const offset = has("AOFFI") ? offsetsOf(b, second(), shape.axes, 0) : undefined;
  const compare = has("DC") ? b.bitcast(F32, second()) : undefined;
  let levels: Pick<ImageOperands, "lod" | "bias"> = explicit
    ? { lod: level }
    : has("LZ")
      ? { lod: b.f32(0) }
      : { bias: level };
  if (!levels.lod && cx.stage !== "fragment") {
    if (has("NDV")) throw cx.unsupported(instruction, NO_DERIVATIVES);
    // Without derivatives the level lies infinitely far below the first, and no bias lifts it.
    levels = { lod: b.f32(0) };
  }
  const operands = { image, sampler: image, ...position, ...levels, offset, compare };
  return access(cx, op.textureSample, operands, { shape: shape.name });
};

const fetch: Reader = (cx, instruction, form) => {
  const { shape, has, second } = form;
  const { coordinates } = readPosition(cx, form, false);
  const image = textureOf(cx, instruction, second);
  const sample = has("MS") ? second() : undefined;
  const lod = has("LL") ? second() : sample ? undefined : cx.b.u32(0);
  const offset = has("AOFFI") ? offsetsOf(cx.b, second(), shape.axes, 0) : undefined;
  const name = sample ? (shape.arrayed ? "2d-ms-array" : "2d-ms") : shape.name;
  return access(cx, op.texelLoad, { image, coordinates, lod, offset, sample }, { shape: name });
};

const gather: Reader = (cx, instruction, form) => {
  const { b } = cx;
  const { shape, has, second } = form;
  const { coordinates } = readPosition(cx, form, true);
  const image = textureOf(cx, instruction, second);
  const offsets = times(has("PTP") ? 2 : has("AOFFI") ? 1 : 0, second);
  const compare = has("DC") ? b.bitcast(F32, second()) : undefined;
  const traits = { shape: shape.name, channel: "RGBA".indexOf(instruction.choice("component")!) };
  const at = (index: number): Inst[] => {
    const word = offsets[index >> 1];
    const offset = word && offsetsOf(b, word, 2, 16 * (index & 1), true);
    return access(cx, op.textureGather, { image, sampler: image, coordinates, offset, compare }, traits);
  };
  // With an offset for each texel, each is the corner texel of a gather of its own.
  return has("PTP") ? [0, 1, 2, 3].map((index) => at(index)[3]!) : at(0);
};

/** The first run is the handle, the coordinates, then layer and offsets together; the second is the gradients. */
const sampleWithGradients: Reader = (cx, instruction, { shape, has, first, second }) => {
  const { b } = cx;
  if (has("LC")) throw cx.unsupported(instruction, "where it keeps its clamp of the level is not known");
  const image = textureOf(cx, instruction, first);
  const axes = times(shape.axes, first);
  const packed = shape.arrayed || has("AOFFI") ? first() : undefined;
  const gradients = times(2 * shape.axes, second);
  const [gradientX, gradientY] = [0, 1].map((side) =>
    floats(
      b,
      gradients.filter((_, index) => index % 2 === side),
    ),
  );
  const coordinates = coordinatesOf(b, axes, shape.arrayed ? packed : undefined, true);
  const offset = has("AOFFI") ? offsetsOf(b, packed!, shape.axes, 16) : undefined;
  return access(
    cx,
    op.textureSample,
    { image, sampler: image, coordinates, gradientX, gradientY, offset },
    { shape: shape.name },
  );
};

/** Gives the level of detail as computed, then as clamped, both in fixed point. */
const levelOfDetail: Reader = (cx, instruction, form) => {
  const { b } = cx;
  if (cx.stage !== "fragment") throw cx.unsupported(instruction, NO_DERIVATIVES);
  const { coordinates } = readPosition(cx, form, true);
  const image = textureOf(cx, instruction, form.second);
  const [clamped, computed] = access(
    cx,
    op.textureLod,
    { image, sampler: image, coordinates },
    { shape: form.shape.name },
  );
  const fixed = (bits: Inst): Inst => {
    const scaled = b.op(op.nclamp, b.op(op.fmul, b.bitcast(F32, bits), b.f32(LOD_ONE)), b.f32(-0x8000), b.f32(0x7fff));
    return b.convert(op.ftos, U32, b.op(op.roundEven, scaled));
  };
  return [fixed(computed!), fixed(clamped!), b.u32(0), b.u32(0)];
};

function masked(components: Inst[], mask: number): Inst[] {
  return components.filter((_, index) => (mask >> index) & 1);
}

function longForm(read: Reader) {
  return (cx: Context, instruction: Instruction): void => {
    const [destination, first, second, mask, resident] = instruction.operands;
    const has = (option: string): boolean =>
      instruction.has(option) || instruction.choice("lod") === option || instruction.choice("offsets") === option;
    const form = {
      shape: SHAPES[instruction.choice("shape")!]!,
      has,
      first: runFrom(cx, first!),
      second: runFrom(cx, second!),
    };
    const components = masked(read(cx, instruction, form), mask!.value);
    // The host's images are fully resident, so no access faults.
    if (resident?.kind === "predicate") cx.registers.setPredicate(resident.register, cx.b.bool(false));
    cx.setWords(destination!.register, components);
  };
}

/** Each destination takes two components: in two registers, or as two halves. */
function shortForm(read: Reader) {
  return (cx: Context, instruction: Instruction): void => {
    const { b } = cx;
    const [low, high, first, second, selector] = instruction.operands;
    const [shapeName, ...options] = (instruction.choice("sampleForm") ?? instruction.choice("fetchForm") ?? "2D").split(
      ".",
    );
    const shape = SHAPES[shapeName!]!;
    const has = (option: string): boolean => options.includes(option) || instruction.has(option);
    const count = shape.axes + Number(shape.arrayed) + ["LL", "DC", "AOFFI", "MS"].filter(has).length;
    const next = shortRun(cx, first!, second!, count <= 2 || (read === fetch && shape.arrayed) ? 1 : 2);
    const mask = read === gather ? 0xf : SHORT_MASKS[high!.register === RZ ? 0 : 1]![selector!.value];
    if (mask === undefined) throw cx.unsupported(instruction, "its component mask is reserved");
    const components = masked(read(cx, instruction, { shape, has, first: next, second: next }), mask);
    const halves = instruction.has("F16") || instruction.choice("precision") === "F16";
    for (const [index, { register }] of [low!, high!].entries()) {
      const pair = components.slice(2 * index, 2 * index + 2);
      const single = (word = b.u32(0)): Inst => b.bitcast(F32, word);
      cx.setWords(register, halves && pair[0] ? [packHalves(cx, single(pair[0]), single(pair[1]))] : pair);
    }
  };
}

function query(cx: Context, instruction: Instruction): void {
  const [destination, source, kind, mask] = instruction.operands;
  const next = runFrom(cx, source!);
  const image = textureOf(cx, instruction, next);
  const onlySamples = kind!.value === Query.Type && mask!.value === 0b100;
  if (kind!.value !== Query.Dimensions && !onlySamples) {
    throw cx.unsupported(instruction, "the host can tell only an image's size, levels and samples");
  }
  const [asksDepth, asksLevels] = [mask!.value & 4, mask!.value & 8];
  const likelyShape = asksDepth && !asksLevels ? "2d-array" : "2d";
  const traits = { likelyShape, padsWithZeros: true, ...(asksLevels && { storage: false }) } as const;
  const answer = onlySamples
    ? access(cx, op.textureSamples, { image }, { likelyShape: "2d-ms" }).slice(0, 1)
    : masked(access(cx, op.textureSize, { image, lod: next() }, traits), mask!.value);
  cx.setWords(destination!.register, answer);
}

export const textureLifts: Lifts = {
  TEX: longForm(sample),
  TLD: longForm(fetch),
  TLD4: longForm(gather),
  TXD: longForm(sampleWithGradients),
  TMML: longForm(levelOfDetail),
  TEXS: shortForm(sample),
  TLDS: shortForm(fetch),
  TLD4S: shortForm(gather),
  TXQ: query,
};
