/**
 * Gives back to the host the operations on the parts of a word that front ends spell part by part. Drivers do not find
 * them again.
 *
 *   a.b0 * c.b0 + a.b1 * c.b1 + a.b2 * c.b2 + a.b3 * c.b3   →   signedByteDot(a, c)
 *   construct(x.lo * y.lo, x.hi * y.hi)                     →   x * y
 */
import type { Pass } from "../../driver/compilation.js";
import type { Builder } from "../../ir/builder.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { F16, U32, vectorType } from "../../ir/types.js";
import { simplify } from "../../opt/simplify/index.js";
import { getOrMake } from "../../support/maps.js";

const F16X2 = vectorType(F16, 2);
const BY_HALF = new OpSet([op.fadd, op.fsub, op.fmul, op.fma, op.fneg, op.fabs, op.nmin, op.nmax]);
/** How far a sum, or a chain of operations on halves, is followed. */
const MOST_TERMS = 12;
const FOUR_BYTES = [0];

export const PACK_PARTS: Pass = {
  name: "packed",
  when: (c) => c.isMachineCode,
  run({ fn, host }) {
    const pairs = new Map<string, Inst>();
    const paired = rewriteOps(fn, op.construct, ({ type, args }, b) =>
      type === F16X2 && areTwins(args[0]!, args[1]!) ? pairOf(b, args[0]!, args[1]!, pairs) : undefined,
    );
    const hasDots = host.profile.features.shaderIntegerDotProduct && fn.withOp(op.imul).some(byteProduct);
    if ((hasDots && rewriteOps(fn, op.iadd, withDot)) || paired) simplify(fn);
  },
};

const areTwins = (low: Inst, high: Inst): boolean => low !== high && low.op === high.op && BY_HALF.has(low.op);

/** Only within a block, whose work is then done as often as it was. */
function pairOf(b: Builder, low: Inst, high: Inst, known: Map<string, Inst>, depth = 0): Inst {
  return getOrMake(known, `${b.block.id} ${low.id} ${high.id}`, () => {
    if (!areTwins(low, high) || low.block !== b.block || high.block !== b.block || depth > MOST_TERMS)
      return b.construct(F16X2, [low, high]);
    const args = low.args.map((arg, at) => pairOf(b, arg, high.args[at]!, known, depth + 1));
    return b.emit(low.op, F16X2, args);
  });
}

interface Byte {
  word: Inst;
  index: number;
  isSigned: boolean;
}

function byteOf({ op: opcode, type, args: [word, first, count] }: Inst): Byte | undefined {
  if (type !== U32 || first?.op !== op.constant) return undefined;
  const isField = (opcode === op.sbfe || opcode === op.ubfe) && hasBits(count!, 8);
  const isTop = (opcode === op.ashr || opcode === op.lshr) && first.data === 24;
  const index = isField || isTop ? Number(first.data) / 8 : opcode === op.bitAnd && first.data === 255 ? 0 : -1;
  return [0, 1, 2, 3].includes(index)
    ? { word: word!, index, isSigned: opcode === op.sbfe || opcode === op.ashr }
    : undefined;
}

function byteProduct(value: Inst): [Byte, Byte] | undefined {
  const [x, y] = value.op === op.imul ? value.args.map(byteOf) : [];
  if (!x || !y || x.index !== y.index || x.isSigned !== y.isSigned) return undefined;
  return x.word.id < y.word.id ? [x, y] : [y, x];
}

function withDot(sum: Inst, b: Builder): Inst | undefined {
  const terms = sum.args.slice();
  const isOpen = (term: Inst): boolean => term.op === op.iadd && term.block === sum.block;
  for (let at = terms.findIndex(isOpen); at >= 0 && terms.length < MOST_TERMS; at = terms.findIndex(isOpen)) {
    terms.push(...terms.splice(at, 1)[0]!.args);
  }
  const products = terms.map(byteProduct);
  for (const [x, y] of products.filter((each) => each !== undefined)) {
    const matches = (index: number) => (each: [Byte, Byte] | undefined) =>
      each?.[0].word === x.word &&
      each[1].word === y.word &&
      each[0].index === index &&
      each[0].isSigned === x.isSigned;
    const places = [0, 1, 2, 3].map((index) => products.findIndex(matches(index)));
    if (places.includes(-1)) continue;
    const dot = b.emit(x.isSigned ? op.signedByteDot : op.unsignedByteDot, U32, [x.word, y.word], FOUR_BYTES);
    return terms.filter((_, at) => !places.includes(at)).reduce((total, term) => b.op(op.iadd, total, term), dot);
  }
  return undefined;
}
