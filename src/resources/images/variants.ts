/**
 * Builds an access once for each way in which its image must be read. A single descriptor has one. The slots of a table
 * may differ, and then the shader branches on the descriptor's own bits.
 *
 *   sample(table[i])   →   if (format is of integers) { sample(utextures[i]) } else { sample(textures[i]) }
 */
import { ASSUMED, assume } from "../../host/assumptions.js";
import type { TexelType } from "../../host/reflection.js";
import { hostCompares, type TexelFormat, texelBytes } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { scalarOf, U64 } from "../../ir/types.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { withLiteral } from "../context.js";
import type { ImageAccess, ImageUse } from "./access.js";
import { canConvert, cannotConvert, kindOfFormat } from "./conversion.js";
import type { Gamma } from "./described.js";
import { always, byCase, type Case } from "./fields.js";
import { type HandleUse, type ImageKind, kindOfHandle } from "./kinds.js";
import { hostOffsets } from "./sampling.js";

/** An access whose image has no kind yet, but for that of its handle or a guess. */
export type OpenAccess = Omit<ImageAccess, "use"> & { use: Omit<ImageUse, "kind"> & { kind(): ImageKind } };

export function eachVariant(
  b: Builder,
  open: OpenAccess,
  build: (access: ImageAccess, format?: TexelFormat) => Inst[],
): Inst[] {
  const { image, sampler, use } = open;
  const { opcode, cx, bindings, operands, traits, shape } = open;
  const { atomic, storage, read, written, coherent } = use;
  const withKind = (kind: ImageKind): ImageAccess => {
    return {
      opcode,
      cx,
      bindings,
      operands,
      traits,
      shape,
      use: { kind, atomic, storage, read, written, coherent },
      image,
      sampler,
    };
  };
  if (!image) return byCase(b, handleKinds(b, open), (kind) => byAspect(withKind(kind), build));
  const guessed = (): string => {
    const { format, texelType } = use.kind();
    if (open.operands.compare) return "R32_SFLOAT";
    if (open.opcode !== op.texelAtomic && !use.atomic) return format;
    return `${open.operands.value?.type === U64 ? "R32G32" : "R32"}_${{ float: "SFLOAT", uint: "UINT", sint: "SINT" }[texelType]}`;
  };
  return byCase(b, sampler?.gammas() ?? always(b, undefined), (gamma) => {
    const kindOf = (format: TexelFormat) => kindFor(open, format, gamma);
    const keyOf = (format: TexelFormat) =>
      problemWith(open, format, kindOf(format)) ? undefined : keyFor(open, kindOf(format));
    return byCase(b, image.formats(keyOf, guessed), (format) => {
      if (gamma) image.fixFormat();
      if (!format) return build(withKind(use.kind()));
      const kind = kindOf(format);
      const problem = problemWith(open, format, kind);
      if (problem) throw problem();
      if (kind.guestFormat) image.fixFormat();
      return build(withKind(kind), format);
    });
  });
}

function handleUse(b: Builder, open: OpenAccess): HandleUse {
  const { operands, traits, use, opcode } = open;
  const compares = operands.compare !== undefined;
  if (traits.raw !== undefined) return { compares, view: "bits" };
  if (!operands.sampler) return { compares, view: use.storage ? (use.written ? "written" : "read") : "sampled" };
  return {
    compares,
    view: "sampled",
    filter: opcode === op.textureSample && !hostOffsets(b, open) ? "shader" : "either",
  };
}

/** The kinds behind the handles of a table whose length the code shows, with that of its typical slot last. */
function handleKinds(b: Builder, open: OpenAccess): Case<ImageKind>[] {
  const { cx, bindings, operands, use } = open;
  const surveyed = use.kind();
  const { source, count } = bindings.tableOf(operands.image) ?? {};
  const isUnbounded = source && (source.kind !== "bank-table" || count! >= cx.host.bindlessCount);
  if (typeof open.traits.raw === "number" && (isUnbounded || surveyed.isGuess) && open.shape !== "buffer") {
    const bytes = surveyed.isGuess ? open.traits.raw : surveyed.bytes;
    assume(
      cx.assumptions,
      ASSUMED.texelSize,
      bytes,
      "the state does not lead to the header of a surface that is read as bytes",
    );
  }
  if (isUnbounded) {
    assume(
      cx.assumptions,
      ASSUMED.chosenFormats,
      "the host's",
      "the code does not show which headers its handle may choose",
    );
    return always(b, surveyed);
  }
  const wanted = handleUse(b, open);
  const typical = kindOfHandle(cx, bindings.wordsOf(operands.image)[0]!, wanted) ?? surveyed;
  if (source?.kind !== "bank-table") return always(b, typical);
  const kinds = times(count!, (slot) => {
    const handle = cx.origins.add({ op: "bank", bank: source.bank, offset: source.offset + slot * source.stride });
    return kindOfHandle(cx, handle, wanted);
  });
  const keyOf = (kind: ImageKind): string =>
    JSON.stringify({ ...kind, format: use.storage && kind.format, bytes: use.storage && kind.bytes });
  const others = kinds.flatMap((kind, slot) => {
    if (!kind || keyOf(kind) === keyOf(typical)) return [];
    return { value: kind, holds: () => withLiteral(b, op.ieq, operands.image.args[0]!, slot) };
  });
  return [...others, ...always(b, typical)];
}

/** A view shows depth or stencil, so a texel with components of both takes two. */
function byAspect(access: ImageAccess, build: (access: ImageAccess) => Inst[]): Inst[] {
  const { opcode, operands, traits, use } = access;
  const readsTexels = opcode === op.textureSample || opcode === op.textureGather || opcode === op.texelLoad;
  const types = readsTexels && !operands.compare && !use.storage ? use.kind.componentTypes : undefined;
  if (!types) return build(access);
  const buildAs = (texelType: TexelType) => build({ ...access, use: { ...use, kind: { ...use.kind, texelType } } });
  if (opcode === op.textureGather) return buildAs(types[traits.channel ?? 0]!);
  const texels = new Map([...new Set(types)].map((type) => [type, buildAs(type)]));
  return types.map((type, index) => texels.get(type)![index]!);
}

function isStorage({ use, sampler, traits }: OpenAccess): boolean {
  return !sampler && (use.storage || traits.raw !== undefined);
}

function kindFor(open: OpenAccess, format: TexelFormat, gamma: Gamma | undefined): ImageKind {
  const readAs = gamma && open.image!.withNumber(format, gamma);
  const kind = kindOfFormat(open.cx, format, isStorage(open), readAs?.name === format.name ? format : readAs);
  return open.operands.compare && !hostCompares(format.name) ? { ...kind, incomparable: true } : kind;
}

/** Formats with the same key need the same code and the same kind of binding. */
function keyFor(open: OpenAccess, kind: ImageKind): string {
  const { cx, traits, use } = open;
  const declaresFormat = isStorage(open) && !cx.host.profile.features.shaderStorageImageWithoutFormat;
  const format = kind.guestFormat ?? (declaresFormat || (use.atomic && kind.bytes === 4) ? kind.format : "");
  return `${kind.texelType} ${format} ${traits.raw ? kind.bytes : ""} ${kind.incomparable}`;
}

function problemWith(open: OpenAccess, format: TexelFormat, kind: ImageKind): (() => Error) | undefined {
  const { opcode, operands, traits, image } = open;
  if (image!.needsNoBinding(format)) {
    const isAnswered = opcode === op.textureSize || (opcode === op.texelLoad && !traits.raw);
    return isAnswered
      ? undefined
      : () => unsupported(`the image at ${image!.chain} has the format ${format.name}, which can only be loaded from`);
  }
  const bits = opcode === op.texelAtomic ? scalarOf(operands.value!.type).bits : undefined;
  if (bits !== undefined && bits !== 8 * texelBytes(format)) {
    return () =>
      unsupported(`an atomic of ${bits} bits is used on the image at ${image!.chain}, whose format is ${format.name}`);
  }
  if (!kind.converted || canConvert(format, opcode === op.texelStore || bits !== undefined)) return undefined;
  return () => cannotConvert(format, image!.chain, isStorage(open));
}
