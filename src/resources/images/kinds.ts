/** What an image's descriptor says that SPIR-V must know beforehand, or a guess from the code where it is not given. */
import type { Uses } from "../../analysis/uses.js";
import { ASSUMED, assume } from "../../host/assumptions.js";
import type { ImageShape, TexelType } from "../../host/reflection.js";
import { imageOperandsOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32 } from "../../ir/types.js";
import { concatMap } from "../../support/lists.js";
import type { ResourceContext } from "../context.js";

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

/** Without a format where Vulkan has none like the guest's. */
export type StatedKind = Omit<ImageKind, "format"> & { format: string | undefined };

const GUESSED_FORMATS = { float: "R32G32B32A32_SFLOAT", uint: "R32G32B32A32_UINT", sint: "R32G32B32A32_SINT" };

/** `words` are the descriptor's origins, and `accesses` the instructions that use it. */
export function imageKindOf(
  cx: ResourceContext,
  words: readonly number[],
  accesses: readonly Inst[],
  uses: () => Uses,
): ImageKind {
  const { origins, descriptors } = cx;
  const chain = words.length === 0 ? "a run-time address" : origins.describe(words[0]!);
  const compares = accesses.some((access) => imageOperandsOf(access).compare);
  const stated = words.length === 1 ? cx.rules.images?.handleKind?.(cx, words[0]!, compares) : undefined;
  if (stated) return { ...stated, format: stated.format ?? GUESSED_FORMATS[stated.texelType] };
  const known = words.map((word) => origins.known(word));
  const isKnown = known.length >= 4 && known.every((word) => word !== undefined);
  const format = isKnown ? descriptors!.image(known, chain)?.format : undefined;
  if (format) return { ...descriptors!.texel(format), format };
  const texelType = accesses.map((access) => impliedType(access, uses())).find((type) => type !== undefined) ?? "float";
  const isNull = known.length >= 4 && known[0] === 0;
  if (!isNull) {
    assume(
      cx.assumptions,
      ASSUMED.texelType,
      `${texelType} texels`,
      `the descriptor of the image at ${chain} was not given`,
    );
  }
  return { texelType, format: GUESSED_FORMATS[texelType], bytes: 16 };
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
