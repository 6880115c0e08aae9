/** What an image's descriptor says that SPIR-V must know beforehand, or a guess from the code where it is not given. */
import { ASSUMED, type Assumption, assume } from "../../host/assumptions.js";
import type { ImageShape, TexelType } from "../../host/reflection.js";
import type { TexelFormat } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { imageOperandsOf, isImageAccess } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32 } from "../../ir/types.js";
import { addTo } from "../../support/maps.js";
import type { ResourceContext } from "../context.js";
import type { FilterParts } from "./described.js";

export interface ImageKind {
  texelType: TexelType;
  /** Present where its swizzle picks both depth and stencil. */
  componentTypes?: readonly TexelType[];
  /** A VkFormat's name without its prefix. */
  format: string;
  /** The size of a texel, or 0 where it has no plain one. */
  bytes: number;
  /** No descriptor has said so. */
  isGuess?: boolean;
  /** The image's own format, where the shader is built for just that one. */
  guestFormat?: string;
  /** The layout of its texels, where the host binds their bits and the shader converts them. */
  converted?: TexelFormat;
  /** The swizzle of a handle's converted image, as `selectChannels` takes it. */
  selects?: number;
  /** The host cannot compare depths with it. */
  incomparable?: boolean;
  /** Where the descriptor, rather than the instruction, decides it. */
  shape?: ImageShape;
  /** Whether coordinates count texels, where the image's descriptor says so. */
  unnormalized?: boolean;
  /** Where a depth comparison puts its result, as four of `r01`. By default `rrr1`. */
  comparisonSwizzle?: string;
  /** The format that its sampler reads it in, where that is another. */
  readAs?: string;
  /** Present where a lookup through a handle is beyond a host. Kinds with the same `words` have the same parts. */
  filter?: { words: readonly number[]; parts(b: Builder): FilterParts };
}

/** What an access asks of the image behind a handle. */
export interface HandleUse {
  compares: boolean;
  /** `read` and `written` are storage images. Absent where the binding may hold any image, so that none is converted. */
  view?: "sampled" | "read" | "written" | "bits";
  /** Who can do its lookup, if it has a sampler. */
  filter?: "either" | "shader";
}

const GUESSED_FORMATS = { float: "R32G32B32A32_SFLOAT", uint: "R32G32B32A32_UINT", sint: "R32G32B32A32_SINT" };

/**
 * The kind behind a handle, or else a guess, which serves where `eachVariant` finds no format. `words` are the
 * descriptor's origins, and `accesses` the instructions that use it.
 */
export function imageKindOf(
  cx: ResourceContext,
  words: readonly number[],
  accesses: readonly Inst[],
  usersOf: (access: Inst) => readonly Inst[],
  assumptions: Assumption[],
): ImageKind {
  const { origins } = cx;
  const chain = words.length === 0 ? "a run-time address" : origins.describe(words[0]!);
  const compares = accesses.some((access) => op.texelLoad.of(access).operands.includes("compare"));
  const stated = words.length === 1 ? kindOfHandle(cx, words[0]!, { compares }) : undefined;
  if (stated) return stated;
  const guess = accesses.map((access) => impliedType(access, usersOf)).find((type) => type !== undefined) ?? "float";
  const isNull = words.length >= 4 && origins.known(words[0]!) === 0;
  if (!isNull) {
    assume(assumptions, ASSUMED.texelType, `${guess} texels`, `the descriptor of the image at ${chain} was not given`);
  }
  return { texelType: guess, format: GUESSED_FORMATS[guess], bytes: 16, isGuess: true };
}

export function kindOfHandle(cx: ResourceContext, handle: number, use: HandleUse): ImageKind | undefined {
  return cx.rules.images?.handleKind?.(cx, handle, use);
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

/** By access: the instructions that use the components of its texel. */
export function usersOfTexels(fn: Func): Map<Inst, Inst[]> {
  const users = new Map<Inst, Inst[]>();
  for (const { insts } of fn.blocks) {
    for (const inst of insts) {
      for (const arg of inst.args)
        if (arg.op === op.extract && isImageAccess(arg.args[0]!)) addTo(users, arg.args[0]!, inst);
    }
  }
  return users;
}

/** The type of texel that the code around an access suggests. */
function impliedType(access: Inst, usersOf: (access: Inst) => readonly Inst[]): TexelType | undefined {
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
  return typeAmong(usersOf(access));
}

function typeAmong(neighbours: readonly Inst[], signed?: Op, unsigned?: Op): TexelType | undefined {
  const isStore = signed !== undefined;
  if (neighbours.some((inst) => inst.type === F32 && (isStore || inst.op === op.bitcast))) return "float";
  if (neighbours.some((inst) => inst.op === signed || SIGNED_OPS.has(inst.op))) return "sint";
  return neighbours.some((inst) => inst.op === unsigned || UNSIGNED_OPS.has(inst.op)) ? "uint" : undefined;
}
