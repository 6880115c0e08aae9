/**
 * Accesses to an image's bytes whose size is not that of its texels. x counts elements of the access's size along a row,
 * and an element that is not wholly in the row lies outside. A view has only the texel's size.
 *
 *   8 bytes at x, of 4-byte texels   →   the texels 2x and 2x + 1
 *   1 byte at x, of 4-byte texels    →   byte x & 3 of the texel x >> 2
 */
import { RAW_FORMATS } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import { componentsOf, vectorOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { ImageTraits } from "../../ir/ops/guest-graphics.js";
import { op } from "../../ir/ops/index.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { bitField, onlyIf, withLiteral } from "../context.js";
import type { ImageAccess } from "./access.js";
import type { ImageKind } from "./kinds.js";
import { loadTexel, querySize, storeTexel, texelAtomic } from "./texel-access.js";

/** A view of a buffer may have any size. */
export function differsInSize({ raw, shape }: ImageTraits, kind: ImageKind): boolean {
  return typeof raw === "number" && !kind.isGuess && ![shape, kind.shape].includes("buffer") && raw !== kind.bytes;
}

export function accessInOtherSize(b: Builder, given: ImageAccess): Inst[] {
  const { opcode, operands, traits, use } = given;
  const size = traits.raw as number;
  const { bytes, format } = use.kind;
  const isPart = size < bytes;
  const isPartialStore = isPart && opcode === op.texelStore;
  if (!(bytes in RAW_FORMATS) || opcode === op.texelAtomic || (isPartialStore && bytes !== 4)) {
    const what = opcode === op.texelAtomic ? "an atomic" : opcode === op.texelStore ? "a store" : "an access";
    throw unsupported(`${what} of ${size} bytes is made to a ${format} image, which no view of it can serve`, {
      offset: b.offset,
      advice: "Give its header a format whose texels are as large as the access.",
    });
  }
  const access = { ...given, traits: { ...traits, raw: bytes }, use: { ...use, read: use.read || isPartialStore } };
  const shift = Math.abs(Math.log2(size / bytes));
  const [width, ...extent] = querySize(b, access);
  const count = withLiteral(b, isPart ? op.shl : op.lshr, width!, shift);
  if (opcode === op.textureSize) return [count, ...extent];

  const [x, ...others] = componentsOf(b, operands.coordinates!) as [Inst, ...Inst[]];
  const first = withLiteral(b, isPart ? op.lshr : op.shl, x, shift);
  const texel = (index: number, value?: Inst): ImageAccess => ({
    ...access,
    operands: { ...operands, value, coordinates: vectorOf(b, [withLiteral(b, op.iadd, first, index), ...others]) },
  });
  const data = operands.value ? componentsOf(b, operands.value) : [];
  return onlyIf(b, b.op(op.ult, x, count), () => {
    if (!isPart && opcode === op.texelLoad) {
      return joined(
        b,
        times(size / bytes, (index) => loadTexel(b, texel(index))),
        bytes,
      );
    }
    if (!isPart) {
      return times(size / bytes, (index) =>
        storeTexel(b, texel(index, vectorOf(b, piece(b, data, bytes, index)))),
      ).flat();
    }
    const which = bitField(b, x, 0, shift);
    if (opcode === op.texelLoad) {
      const words = loadTexel(b, texel(0));
      return times(bytes / size, (index) => piece(b, words, size, index)).reduce((earlier, part, index) =>
        part.map((word, at) => b.select(withLiteral(b, op.ieq, which, index), word, earlier[at]!)),
      );
    }
    // Other threads may be writing the texel's other bytes.
    const placed = (bits: Inst): Inst => b.op(op.shl, bits, withLiteral(b, op.imul, which, 8 * size));
    const update = (atomic: "and" | "or", value: Inst): Inst[] =>
      texelAtomic(b, { ...texel(0, value), traits: { ...access.traits, atomic } });
    update("and", b.op(op.bitNot, placed(b.u32(2 ** (8 * size) - 1))));
    update("or", placed(piece(b, data, size, 0)[0]!));
    return [];
  });
}

/** The words of one of the pieces that some words are cut into. */
function piece(b: Builder, words: readonly Inst[], bytes: number, index: number): Inst[] {
  const start = index * bytes;
  if (bytes >= 4) return words.slice(start / 4, (start + bytes) / 4);
  return [bitField(b, words[start >> 2]!, 8 * (start & 3), 8 * bytes)];
}

/** The inverse. */
function joined(b: Builder, pieces: readonly Inst[][], bytes: number): Inst[] {
  if (bytes >= 4) return pieces.flatMap((words) => words.slice(0, bytes / 4));
  const words: Inst[] = [];
  for (const [index, [bits]] of pieces.entries()) {
    const start = index * bytes;
    words[start >> 2] = b.op(op.bitOr, words[start >> 2] ?? b.u32(0), withLiteral(b, op.shl, bits!, 8 * (start & 3)));
  }
  return words;
}
