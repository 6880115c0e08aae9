/** Answers TXQ from the texture's header in the pool, as the hardware does, so that no binding needs a shape. */

import type { ImageShape } from "../../../host/reflection.js";
import type { Builder } from "../../../ir/builder.js";
import { descriptorOf, guestLoad, imageOperandsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { bitField, withLiteral } from "../../../resources/context.js";
import { HEADER_WORDS, SAMPLE_COUNTS, SHAPES, TEXTURE, TEXTURE_SLOT_MASK } from "../descriptors/headers.js";

export function answerFromHeader(b: Builder, query: Inst): Inst {
  const { predicate, image, lod = b.u32(0) } = imageOperandsOf(query);
  const pool = descriptorOf(
    b,
    ["low", "high"].map((half) => b.emit(op.hostWord, U32, [], `texturePool.${half}`)),
  );
  const start = withLiteral(b, op.imul, withLiteral(b, op.bitAnd, image.args[0]!, TEXTURE_SLOT_MASK), 4 * HEADER_WORDS);
  const words: Inst[] = [];
  const field = (name: keyof typeof TEXTURE): Inst => {
    const [word, at, width] = TEXTURE[name];
    const address = [pool, b.u32(0), withLiteral(b, op.iadd, start, 4 * word), b.u32(0)];
    words[word] ??= guestLoad(b, { space: "buffer", predicate, address }, { bytes: 4 })[0]!;
    return bitField(b, words[word], at, width);
  };
  const is = (...shapes: ImageShape[]): Inst => {
    const set = SHAPES.reduce((bits, shape, number) => bits | (Number(shapes.includes(shape)) << number), 0);
    return withLiteral(b, op.ine, bitField(b, b.op(op.lshr, b.u32(set), field("shape")), 0, 1), 0);
  };
  const zero = b.u32(0);
  const isBuffer = is("buffer");
  if (query.op === op.textureSamples) {
    const mode = b.select(isBuffer, zero, field("samples"));
    const samples = SAMPLE_COUNTS.reduce(
      (other, count, number) => b.select(withLiteral(b, op.ieq, mode, number), b.u32(count), other),
      b.u32(1),
    );
    return b.construct(query.type, [samples, zero, zero, zero]);
  }

  const after = (last: Inst): Inst => withLiteral(b, op.iadd, last, 1);
  const firstLevel = field("firstViewLevel");
  const levels = after(b.op(op.isub, b.op(op.umin, field("lastViewLevel"), field("lastLevel")), firstLevel));
  const level = withLiteral(b, op.umin, b.op(op.iadd, firstLevel, lod), 31);
  const along = (last: "lastX" | "lastY" | "lastZ"): Inst =>
    withLiteral(b, op.umax, b.op(op.lshr, after(field(last)), level), 1);
  const layers = after(field("lastZ"));
  const sizes = [
    along("lastX"),
    b.select(is("1d"), zero, b.select(is("1d-array"), layers, along("lastY"))),
    b.select(is("3d"), along("lastZ"), b.select(is("2d-array", "cube-array"), layers, zero)),
  ].map((size) => b.select(b.op(op.ult, lod, levels), size, zero));
  const ofBuffer = [
    after(b.op(op.bitOr, field("lastX"), withLiteral(b, op.shl, field("pitch"), 16))),
    zero,
    zero,
    b.u32(1),
  ];
  return b.construct(
    query.type,
    [...sizes, levels].map((word, at) => b.select(isBuffer, ofBuffer[at]!, word)),
  );
}
