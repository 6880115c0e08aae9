/** Reads and writes values of any type in a variable that has become an array of words. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { elements, type Placed, partOf } from "../../ir/layout.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { type Path, storageOf } from "../../ir/pointers.js";
import { intType, isScalar, mapParts, pointeeOf, type ScalarType, U32 } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { asWord, fromParts } from "./values.js";

/** A typed place, at `offset` plus each index times its stride, in bytes. */
interface Place extends Placed {
  readonly offset: number;
  readonly terms: readonly (readonly [index: Inst, stride: number])[];
}

/** An array of words, or in a uniform buffer of vectors of four. */
export interface Words {
  /** Points at the array. */
  readonly array: Inst;
  length(): Inst;
  /** Given where every access must be atomic, as it must where parts of words are written. */
  readonly atomic?: (row: Op, word: Inst, ...values: Inst[]) => Inst;
}

export class WordMemory {
  constructor(
    private readonly b: Builder,
    private readonly words: Words,
  ) {}

  /** The replacement of a load, a store or an `arrayLength`, on one of the variables that lie in this memory. */
  access(inst: Inst, path: Path): Inst | null {
    const place = this.placeOf(path);
    if (inst.op === op.arrayLength) return this.length(this.part(place, op.arrayLength.of(inst)[0]!));
    if (inst.op !== op.store) return this.load(place);
    this.store(place, inst.args[1]!);
    return null;
  }

  /** The word that an atomic operation works on. */
  pointerTo(path: Path): Inst {
    return this.wordAt(this.placeOf(path));
  }

  private placeOf({ root, indexes }: Path): Place {
    return indexes.reduce<Place>((outer, index) => this.part(outer, index), {
      type: pointeeOf(root),
      offset: 0,
      terms: [],
    });
  }

  private part(place: Place, index: Inst | number): Place {
    const { offset, terms } = place;
    if (typeof index === "number" || index.op === op.constant) {
      const part = partOf(place, typeof index === "number" ? index : Number(index.data));
      return { ...part, offset: offset + part.offset, terms };
    }
    const { stride, element } = elements(place);
    return { ...element, offset, terms: [...terms, [asWord(this.b, index), stride]] };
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
    const { array } = this.words;
    if (storageOf(array) !== StorageClass.Uniform) return this.b.accessChain(array, this.position(place, 4));
    return this.b.accessChain(array, this.position(place, 16), this.remainder(place, 4, 16));
  }

  private bitInWord(place: Place): Inst {
    return this.b.op(op.shl, this.remainder(place, 1, 4), this.b.u32(3));
  }

  private length(array: Place): Inst {
    const { b } = this;
    const bytes = b.op(op.isub, b.op(op.shl, this.words.length(), b.u32(2)), b.u32(array.offset));
    return b.op(op.udiv, bytes, b.u32(elements(array).stride));
  }

  private loadWord(place: Place): Inst {
    const pointer = this.wordAt(place);
    return this.words.atomic?.(op.atomicLoad, pointer) ?? this.b.load(pointer);
  }

  private storeWord(place: Place, word: Inst): void {
    if (this.words.atomic) this.words.atomic(op.atomicStore, this.wordAt(place), word);
    else this.b.store(this.wordAt(place), word);
  }

  private load(place: Place): Inst {
    const { b } = this;
    const { type } = place;
    if (!isScalar(type)) return fromParts(b, type, (index) => this.load(this.part(place, index)));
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
    this.words.atomic!(op.atomicAnd, pointer, others);
    this.words.atomic!(op.atomicOr, pointer, field);
  }
}

function nextWord(place: Place): Place {
  return { ...place, offset: place.offset + 4 };
}
