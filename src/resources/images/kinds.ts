/** What an image's descriptor says that SPIR-V must know beforehand, or a guess from the code where it is not given. */
import type { Uses } from "../../analysis/uses.js";
import { texelBytes, texelFormat, texelTypeOf } from "../../guests/amd/descriptors/formats.js";
import { decodeImage, type Field, IMAGE_FIELDS, readField } from "../../guests/amd/descriptors/layouts.js";
import {
  HEADER_WORDS,
  IMAGE_KIND_MASKS,
  plainTexelBytes,
  readImageKind,
  readSwizzle,
  SWIZZLE_MASK,
  TEXTURE_SLOT_MASK,
} from "../../guests/maxwell/descriptors/headers.js";
import type { ImageShape, TexelType } from "../../host/reflection.js";
import { imageOperandsOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32 } from "../../ir/types.js";
import { concatMap } from "../../support/lists.js";
import type { Lowering } from "../lowering.js";

export interface ImageKind {
  texelType: TexelType;
  /** A VkFormat's name without its prefix. */
  format: string;
  /** The size of a texel, or 0 where it has no plain one. */
  bytes: number;
  /** Where the descriptor, rather than the instruction, decides it. */
  shape?: ImageShape;
  /** Whether coordinates count texels, where the image's descriptor says so. */
  unnormalized?: boolean;
  /** Where a depth comparison puts its result, as four of `r01`. By default `rrr1`. */
  comparisonSwizzle?: string;
}

const GUESSED_FORMATS = { float: "R32G32B32A32_SFLOAT", uint: "R32G32B32A32_UINT", sint: "R32G32B32A32_SINT" };

/** The bits of a field of a traced descriptor, on which the output depends from now on. */
export function fixedField(
  { origins }: Lowering,
  words: readonly number[],
  name: string,
  [word, offset, bits]: Field,
  guess: number,
): number {
  const origin = words[word];
  return origin === undefined
    ? guess
    : origins.specialize(name, origin, (2 ** bits - 1) << offset, guess << offset) >>> offset;
}

/** `words` are the descriptor's origins, and `accesses` the instructions that use it. */
export function imageKindOf(
  lowering: Lowering,
  words: readonly number[],
  accesses: readonly Inst[],
  uses: () => Uses,
): ImageKind {
  const { origins } = lowering;
  const chain = words.length === 0 ? "a run-time address" : origins.describe(words[0]!);
  const header = words.length === 1 ? textureHeaderKind(lowering, words[0]!, accesses) : undefined;
  if (header) return header;
  const known = words.map((word) => origins.known(word));
  if (known.length >= 4 && known.every((word) => word !== undefined) && decodeImage(known, chain)) {
    const format = texelFormat(readField(known, IMAGE_FIELDS.format))!;
    return { texelType: texelTypeOf(format), format: format.name, bytes: texelBytes(format) };
  }
  const texelType = accesses.map((access) => impliedType(access, uses())).find((type) => type !== undefined) ?? "float";
  const isNull = known.length >= 4 && known[0] === 0;
  if (!isNull) {
    lowering.assume("memory", `${texelType} texels`, `the descriptor of the image at ${chain} was not given`);
  }
  return { texelType, format: GUESSED_FORMATS[texelType], bytes: 16 };
}

/** What the Maxwell texture header of a handle says, where the state leads to it. */
function textureHeaderKind(
  { origins, context }: Lowering,
  handle: number,
  accesses: readonly Inst[],
): ImageKind | undefined {
  if (context.state.texturePool === undefined) return undefined;
  const offset = origins.applyTo("mul", origins.applyTo("and", handle, TEXTURE_SLOT_MASK), 4 * HEADER_WORDS);
  const low = origins.apply("add", origins.host("texturePool.low"), offset);
  const high = origins.apply("add", origins.host("texturePool.high"), origins.apply("less", low, offset));
  const rows = IMAGE_KIND_MASKS.map((_, index) => origins.load([low, high], 4 * index));
  if (!origins.known(rows[0]!)) return undefined;
  const { format, ...kind } = readImageKind(
    IMAGE_KIND_MASKS.map((mask, index) => mask && origins.specialize("texture header", rows[index]!, mask, 0)),
  );
  const compares = accesses.some((access) => imageOperandsOf(access).compare);
  const comparisonSwizzle = compares
    ? readSwizzle([origins.specialize("swizzle", rows[0]!, SWIZZLE_MASK, 0)])
    : undefined;
  return {
    ...kind,
    comparisonSwizzle,
    format: format ?? GUESSED_FORMATS[kind.texelType],
    bytes: plainTexelBytes(format ?? ""),
  };
}

const SIGNED_OPS = new Set<Op>([op.stof, op.ashr, op.smin, op.smax, op.slt, op.sle, op.sgt, op.sge]);
const UNSIGNED_OPS = new Set<Op>([
  op.utof,
  op.iadd,
  op.isub,
  op.imul,
  op.ieq,
  op.ine,
  op.lshr,
  op.ubfe,
  op.umin,
  op.umax,
]);

/** The type of texel that the code around an access suggests. */
function impliedType(access: Inst, uses: Uses): TexelType | undefined {
  if (access.op === op.texelAtomic) return "uint";
  const { compare, value } = imageOperandsOf(access);
  if (compare) return "float";
  if (value) {
    return typeAmong(
      value.args.map((word) => (word.op === op.bitcast ? word.args[0]! : word)),
      op.ftos,
      op.ftou,
    );
  }
  if (access.op !== op.texelLoad && access.op !== op.textureSample && access.op !== op.textureGather) return undefined;
  return typeAmong(concatMap(uses.of(access), (component) => uses.of(component)));
}

function typeAmong(neighbours: readonly Inst[], signed?: Op, unsigned?: Op): TexelType | undefined {
  const isStore = signed !== undefined;
  if (neighbours.some((inst) => inst.type === F32 && (isStore || inst.op === op.bitcast))) return "float";
  if (neighbours.some((inst) => inst.op === signed || SIGNED_OPS.has(inst.op))) return "sint";
  return neighbours.some((inst) => inst.op === unsigned || UNSIGNED_OPS.has(inst.op)) ? "uint" : undefined;
}
