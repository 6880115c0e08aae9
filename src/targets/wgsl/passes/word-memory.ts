/** Reads and writes values of any type in a variable that has become an array of words. */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { intType, isScalar, type ScalarType, U32, VOID } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { callBuiltin, wgslOps } from "../module.js";
import { mapParts, type Path, pointeeOf, storageOf } from "../values.js";
import { lowerAtomic } from "./atomics.js";
import { elements, memberOffset, type Placed } from "./layout.js";

/** A typed place, at `offset` plus each index times its stride, in bytes. */
interface Place extends Placed {
  readonly offset: number;
  readonly terms: readonly (readonly [index: Inst, stride: number])[];
}

export class WordMemory {
  constructor(
    private readonly b: Builder,
    private readonly words: Global,
    private readonly isAtomic: boolean,
  ) {}

  /** The replacement of an access to one of the variables that lie in this memory. */
  access(inst: Inst, { root, indexes }: Path): Inst | null {
    const whole: Place = { type: pointeeOf(root), offset: 0, terms: [] };
    const place = indexes.reduce((outer, index) => this.part(outer, index), whole);
    if (inst.op === op.load) return this.load(place);
    if (inst.op === op.arrayLength) return this.length(this.part(place, op.arrayLength.of(inst)[0]!));
    if (inst.op === op.atomicLoad && !this.isAtomic) return this.load(place);
    if (inst.op !== op.store) return lowerAtomic(this.b, inst, this.wordAt(place));
    this.store(place, inst.args[1]!);
    return null;
  }

  private part(place: Place, index: Inst | number): Place {
    const { type, offset, terms } = place;
    const fixed = typeof index === "number" ? index : index.op === op.constant ? Number(index.data) : undefined;
    if (type.kind === "struct") {
      const member = type.members[fixed!]!;
      return { type: member.type, member, offset: offset + memberOffset(type, fixed!), terms };
    }
    const { stride, element } = elements(place);
    if (fixed !== undefined) return { ...element, offset: offset + fixed * stride, terms };
    return { ...element, offset, terms: [...terms, [asWord(this.b, index as Inst), stride]] };
  }

  /** The place's offset in units of a power of two, rounded down. */
  private position({ offset, terms }: Place, unit: number): Inst {
    const { b } = this;
    if (terms.some(([, stride]) => stride % unit !== 0)) {
      const finer = this.position({ type: U32, offset, terms }, unit > 4 ? 4 : 1);
      return b.op(op.lshr, finer, b.u32(Math.log2(unit > 4 ? unit / 4 : unit)));
    }
    const products = terms.map(([index, stride]) => b.op(op.imul, index, b.u32(stride / unit)));
    return [...products, b.u32(Math.floor(offset / unit))].reduce((sum, term) => b.op(op.iadd, sum, term));
  }

  /** The same, within each run of `span` bytes. */
  private remainder(place: Place, unit: number, span: number): Inst {
    const terms = place.terms.filter(([, stride]) => stride % span !== 0);
    return this.b.op(op.bitAnd, this.position({ ...place, terms }, unit), this.b.u32(span / unit - 1));
  }

  private wordAt(place: Place): Inst {
    if (storageOf(this.words) !== StorageClass.Uniform) return this.b.accessChain(this.words, this.position(place, 4));
    return this.b.accessChain(this.words, this.position(place, 16), this.remainder(place, 4, 16));
  }

  private bitInWord(place: Place): Inst {
    return this.b.op(op.shl, this.remainder(place, 1, 4), this.b.u32(3));
  }

  private length(array: Place): Inst {
    const { b } = this;
    const words = callBuiltin(b, wgslOps.wgslPure, "arrayLength", U32, [b.fn.global(this.words)]);
    const bytes = b.op(op.isub, b.op(op.shl, words, b.u32(2)), b.u32(array.offset));
    return b.op(op.udiv, bytes, b.u32(elements(array).stride));
  }

  private loadWord(place: Place): Inst {
    const pointer = this.wordAt(place);
    return this.isAtomic ? callBuiltin(this.b, wgslOps.wgslWrite, "atomicLoad", U32, [pointer]) : this.b.load(pointer);
  }

  private storeWord(place: Place, word: Inst): void {
    if (this.isAtomic) callBuiltin(this.b, wgslOps.wgslWrite, "atomicStore", VOID, [this.wordAt(place), word]);
    else this.b.store(this.wordAt(place), word);
  }

  private load(place: Place): Inst {
    const { b } = this;
    const { type } = place;
    if (!isScalar(type))
      return b.construct(
        type,
        mapParts(type, (index) => this.load(this.part(place, index))),
      );
    const word = this.loadWord(place);
    if (type.kind === "bool") return b.op(op.ine, word, b.u32(0));
    if (type.bits === 32) return b.bitcast(type, word);
    if (type.bits === 64) return b.bitcast(type, b.pack64(word, this.loadWord(nextWord(place))));
    return b.bitcast(type, b.convert(op.uconvert, intType(type.bits), b.op(op.lshr, word, this.bitInWord(place))));
  }

  private store(place: Place, value: Inst): void {
    const { b } = this;
    const { type } = place;
    if (!isScalar(type)) {
      mapParts(type, (index) => this.store(this.part(place, index), b.extract(value, index)));
    } else if (type.kind === "bool") {
      this.storeWord(place, b.select(value, b.u32(1), b.u32(0)));
    } else if (type.bits === 32) {
      this.storeWord(place, b.bitcast(U32, value));
    } else if (type.bits === 64) {
      this.storeWord(place, b.low32(b.bitcast(intType(64), value)));
      this.storeWord(nextWord(place), b.high32(b.bitcast(intType(64), value)));
    } else {
      this.storeNarrow(place, type, value);
    }
  }

  /** Other invocations may be writing the rest of the word. */
  private storeNarrow(place: Place, { bits }: ScalarType, value: Inst): void {
    const { b } = this;
    const [pointer, shift] = [this.wordAt(place), this.bitInWord(place)];
    const field = b.op(op.shl, b.convert(op.uconvert, U32, b.bitcast(intType(bits), value)), shift);
    const others = b.op(op.bitNot, b.op(op.shl, b.u32(2 ** bits - 1), shift));
    callBuiltin(b, wgslOps.wgslWrite, "atomicAnd", U32, [pointer, others]);
    callBuiltin(b, wgslOps.wgslWrite, "atomicOr", U32, [pointer, field]);
  }
}

function nextWord(place: Place): Place {
  return { ...place, offset: place.offset + 4 };
}

/** An index of any width as 32 bits. */
export function asWord(b: Builder, index: Inst): Inst {
  return (index.type as ScalarType).bits === 32 ? b.bitcast(U32, index) : b.convert(op.sconvert, U32, index);
}
