/** Expressions for draw programs. They cost a row only where something uses them. */
import { Op } from "./program.js";

/** Where a field lies in a descriptor. */
export type Field = readonly [word: number, offset: number, bits: number];

export type Operand = Value | number | boolean;

type Form =
  { register: number } | { op: Op; operands: readonly Operand[] } | { table: readonly number[]; index: Value };

/** A condition is 1 or 0. */
export class Value {
  constructor(readonly form: Form) {}

  add(other: Operand): Value {
    return other === 0 ? this : row(Op.add, this, other);
  }

  sub(other: Operand): Value {
    return row(Op.sub, this, other);
  }

  mul(other: Operand): Value {
    return row(Op.mul, this, other);
  }

  and(other: Operand): Value {
    return row(Op.and, this, other);
  }

  or(other: Operand): Value {
    return row(Op.or, this, other);
  }

  shl(other: Operand): Value {
    return row(Op.shl, this, other);
  }

  shr(other: Operand): Value {
    return row(Op.shr, this, other);
  }

  min(other: Operand): Value {
    return row(Op.min, this, other);
  }

  below(other: Operand): Value {
    return row(Op.less, this, other);
  }

  above(other: Operand): Value {
    return row(Op.less, other, this);
  }

  is(other: Operand): Value {
    return row(Op.equal, this, other);
  }

  not(): Value {
    return this.is(0);
  }

  /** Unlike `add`, it does not wrap. */
  plus(other: Operand): Value {
    return other === 0 ? this : row(Op.plus, this, other);
  }

  times(other: Operand): Value {
    return row(Op.times, this, other);
  }

  roundDown(multiple: number): Value {
    return multiple === 1 ? this : row(Op.roundDown, this, multiple);
  }

  bits(offset: number, count: number): Value {
    return row(Op.field, this, offset, 2 ** count - 1);
  }

  /** Its low `count` bits, with their sign spread over the word. */
  signed(count: number): Value {
    return row(Op.sar, this.shl(32 - count), 32 - count);
  }

  choose(ifSet: Operand, ifZero: Operand): Value {
    return row(Op.select, ifSet, ifZero, this);
  }

  orElse(other: Operand): Value {
    return row(Op.orElse, this, other);
  }

  /** The table's last entry stands for all later ones. */
  pick(table: readonly (number | boolean)[]): Value {
    const entries = table.map(Number);
    while (entries.length > 1 && entries.at(-1) === entries.at(-2)) entries.pop();
    return new Value({ table: entries, index: this });
  }

  /** Where the entry of `names` that it picks stands in `order`. */
  translate<Name>(names: readonly Name[], order: readonly Name[]): Value {
    return this.pick(names.map((name) => order.indexOf(name)));
  }
}

export class Register extends Value {
  constructor(readonly register: number) {
    super({ register });
  }
}

export function row(op: Op, ...operands: Operand[]): Value {
  return new Value({ op, operands });
}

export function constant(value: number): Value {
  return row(Op.plus, value, 0);
}

/** Reads each field once. Those past the last word are 0. */
export function fieldsOf<Name extends string>(
  words: readonly Value[],
  fields: Readonly<Record<Name, Field>>,
): (name: Name) => Value {
  const read = new Map<Name, Value>();
  return (name) => {
    const [word, offset, bits] = fields[name];
    if (!read.has(name)) read.set(name, words[word]?.bits(offset, bits) ?? constant(0));
    return read.get(name)!;
  };
}
