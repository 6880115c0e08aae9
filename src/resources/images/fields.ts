/**
 * The fields of an image's or a sampler's descriptor, as one access sees them. Whatever is answered with a constant is
 * built into the output, so it is noted for `stale`. The slots of a table may differ, and then the shader looks.
 */
import type { Field } from "../../host/descriptors.js";
import type { ImageShape, SlotSpecialization } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { times } from "../../support/lists.js";
import { bitField, type ResourceContext, withLiteral } from "../context.js";
import type { DescriptorTables, Slots } from "./tables.js";

/** One of several alternatives. The last is taken where no other holds. */
export interface Case<Value> {
  value: Value;
  holds(): Inst;
}

export function always<Value>(b: Builder, value: Value): Case<Value>[] {
  return [{ value, holds: () => b.bool(true) }];
}

export function byCase<Value>(b: Builder, cases: Case<Value>[], build: (value: Value) => Inst[], from = 0): Inst[] {
  const first = cases[from]!;
  if (from === cases.length - 1) return build(first.value);
  return b.ifElse(
    first.holds(),
    () => build(first.value),
    () => byCase(b, cases, build, from + 1),
  );
}

/** A field of this many bits or fewer has all its values in one word. */
const SMALL_FIELD = 5;

const maskOf = (field: Field): number => ((-1 >>> (32 - field[2])) << field[1]) >>> 0;

export class DescriptorFields {
  /** Of a descriptor that is in no table. */
  private readonly origins: readonly number[] | undefined;
  private readonly slots: Slots | undefined;

  /** An image has a `shape`. */
  constructor(
    readonly b: Builder,
    readonly cx: ResourceContext,
    tables: DescriptorTables,
    private readonly descriptor: Inst,
    shape?: ImageShape,
  ) {
    if (descriptor.op === op.tableDescriptor) this.slots = tables.slotsOf(descriptor, shape);
    else this.origins = cx.tracer.descriptor(descriptor)!;
  }

  get inTable(): boolean {
    return this.slots !== undefined;
  }

  /** Names the descriptor in errors. */
  get chain(): string {
    return this.origins ? this.cx.origins.describe(this.origins[0]!) : "a slot of a table";
  }

  /** The values that a field has in the state at hand. The output does not depend on them. */
  seen(field: Field): number[] {
    const [word, offset] = field;
    if (this.slots) return [...new Set(this.slots.words.map((slot) => ((slot[word] ?? 0) & maskOf(field)) >>> offset))];
    const whole = word < this.origins!.length ? this.cx.origins.known(this.origins![word]!) : 0;
    return whole === undefined ? [] : [(whole & maskOf(field)) >>> offset];
  }

  /** A field as the running shader reads it. */
  read([word, offset, bits]: Field): Inst {
    const { b } = this;
    return bitField(b, this.descriptor.args[word + Number(this.inTable)] ?? b.u32(0), offset, bits);
  }

  /** A constant, unless slots differ in it. */
  fixed(name: string, field: Field, guess = 0): Inst {
    const seen = this.seen(field);
    if (seen.length > 1) return this.read(field);
    const value = seen.length > 0 ? seen[0]! : guess;
    const origin = this.origins?.[field[0]];
    if (origin === undefined) this.noteSlots(name, field, [value], true);
    else this.cx.origins.specialize(name, origin, maskOf(field), value << field[1]);
    return this.b.u32(value);
  }

  /** Whether a field, which is 0 where the state does not say, has one of some values. */
  isAmong(name: string, field: Field, values: readonly number[]): Inst {
    const seen = this.seen(field);
    const answer = values.includes(seen.length > 0 ? seen[0]! : 0);
    if (seen.length > 1 && seen.some((value) => values.includes(value) !== answer))
      return this.testAtRunTime(field, values);
    const [word, offset, bits] = field;
    const whole = this.origins?.[word];
    if (whole === undefined) this.noteSlots(name, field, values, answer);
    else if (answer && values.length === 1) this.fixed(name, field, values[0]);
    else {
      const { origins } = this.cx;
      const value = origins.applyTo("and", origins.applyTo("shr", whole, offset), 2 ** bits - 1);
      const test =
        bits <= SMALL_FIELD
          ? origins.apply("shr", origins.constant(values.reduce((set, each) => set | (1 << each), 0)), value)
          : values.map((each) => origins.applyTo("equal", value, each)).reduce((x, y) => origins.apply("or", x, y));
      origins.specialize(name, test, 1, Number(answer));
    }
    return this.b.bool(answer);
  }

  /**
   * Sorts the slots of a table by the keys of a field's values, and gives a value for each key that occurs. Slots whose
   * value has no key are never used.
   */
  cases(name: string, field: Field, keyOf: (value: number) => string | undefined, guess: () => number): Case<number>[] {
    const keys = times(2 ** field[2], keyOf);
    const occurring = new Map(this.seen(field).map((value) => [keys[value], value]));
    occurring.delete(undefined);
    if (occurring.size === 0) occurring.set(keys[guess()], guess());
    const valuesWhere = (wanted: (key: string | undefined) => boolean): number[] =>
      keys.flatMap((key, value) => (wanted(key) ? value : []));
    const unforeseen = valuesWhere((key) => key !== undefined && !occurring.has(key));
    this.noteSlots(name, field, unforeseen, false);
    return [...occurring].map(([key, value]) => {
      const alike = valuesWhere((other) => other === key);
      return { value, holds: () => this.testAtRunTime(field, alike) };
    });
  }

  /** Notes that no slot has more than this. */
  greatest(name: string, field: Field, measure: (value: number) => number): number {
    const most = Math.max(measure(0), ...this.seen(field).map(measure));
    const fitting = times(2 ** field[2], (value) => value).filter((value) => measure(value) <= most);
    if (this.inTable) this.noteSlots(name, field, fitting, true);
    else this.fixed(name, field);
    return most;
  }

  private testAtRunTime(field: Field, values: readonly number[]): Inst {
    const { b } = this;
    const value = this.read(field);
    const sets = new Map<number, number>();
    for (const each of values) sets.set(each >> SMALL_FIELD, (sets.get(each >> SMALL_FIELD) ?? 0) | (1 << (each & 31)));
    const block = withLiteral(b, op.lshr, value, SMALL_FIELD);
    const set = [...sets].reduce(
      (other, [index, bits]) => b.select(withLiteral(b, op.ieq, block, index), b.u32(bits), other),
      b.u32(0),
    );
    return withLiteral(b, op.ine, bitField(b, b.op(op.lshr, set, withLiteral(b, op.bitAnd, value, 31)), 0, 1), 0);
  }

  private noteSlots(name: string, field: Field, values: readonly number[], among: boolean): void {
    const noted = this.slots?.entry.fields;
    if (!noted || (values.length === 0 && !among)) return;
    const [word, offset] = field;
    const entry: SlotSpecialization = {
      field: name,
      word,
      mask: maskOf(field),
      values: values.map((value) => (value << offset) >>> 0),
      among,
    };
    if (
      !noted.some((other) => other.field === name && other.among === among && `${other.values}` === `${entry.values}`)
    )
      noted.push(entry);
  }
}
