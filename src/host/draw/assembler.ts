/** Writes the rows of a routine. */
import { times } from "../../support/lists.js";
import { type Note, Op, ROW_WORDS, type Routine } from "./program.js";
import { type Operand, Register, row, Value } from "./value.js";

export class Assembler {
  private readonly rows: number[] = [];
  private readonly registers: number[] = [];
  private readonly lists: number[] = [];
  private readonly notes: Note[] = [];
  private readonly callees: Routine[] = [];
  private readonly constants = new Map<number, Register>();
  /** The values that every path to the next row has computed. */
  private computed = new Map<Value, Register>();
  private outputWords = 0;
  private repeats = 0;
  /** How often the next row may run. */
  private turns = 1;

  /** Registers that follow one another. A routine's first are its arguments. */
  fresh(count: number): Register[] {
    return times(count, () => this.register(0));
  }

  /** Where a new part of the output starts, at an even word. */
  reserve(words: number): number {
    const start = this.outputWords;
    this.outputWords += words + (words & 1);
    return start;
  }

  /** Computes it here, unless that has been done. */
  hold(operand: Operand): Register {
    if (!(operand instanceof Value)) {
      const value = Number(operand);
      if (!this.constants.has(value)) this.constants.set(value, this.register(value));
      return this.constants.get(value)!;
    }
    const { form } = operand;
    if ("register" in form) return operand as Register;
    if (!this.computed.has(operand)) {
      const result = this.register(0);
      if ("op" in form) this.emit(form.op, result, form.operands);
      else {
        const [first] = form.table.map((entry) => this.register(entry));
        this.emit(Op.lookUp, result, [form.index, first!.register, form.table.length - 1]);
      }
      this.computed.set(operand, result);
    }
    return this.computed.get(operand)!;
  }

  /** A register that `assign` may change. Values that were computed from it keep what they had. */
  variable(first: Operand): Register {
    const variable = this.register(0);
    this.assign(variable, first);
    return variable;
  }

  assign(variable: Register, value: Operand): void {
    this.emit(Op.plus, variable, [value, 0]);
  }

  /** For the operations that fill a run of registers. */
  read(op: Op, count: number, a: Operand, b: Operand = 0): Register[] {
    const run = this.fresh(count);
    this.emit(op, run[0]!, [a, b, count]);
    return run;
  }

  put(at: Operand, words: readonly Operand[], ifMissing?: Note): void {
    if (words.length > 0) this.emit(Op.put, 0, [this.list(words), words.length, at], ifMissing);
  }

  putWide(at: Operand, value: Operand): void {
    this.emit(Op.putWide, 0, [value, 0, at]);
  }

  call(routine: Routine, words: readonly Operand[], at: Operand, subject: Note): void {
    if (!this.callees.includes(routine)) this.callees.push(routine);
    this.emit(Op.call, this.callees.indexOf(routine), [this.list(words), words.length, at], subject);
  }

  need(values: readonly Operand[], note: Note): void {
    if (values.length > 0) this.emit(Op.need, 0, [this.list(values), values.length], note);
  }

  expect(value: Operand, mask: number, bits: number, note: Note): void {
    this.emit(Op.expect, 0, [value, mask, bits], note);
  }

  /** Raises the note unless the condition is 0. */
  forbid(condition: Operand, note: Note): void {
    this.expect(condition, 0xffff_ffff, 0, note);
  }

  apart(one: readonly [start: Value, end: Value], other: readonly [start: Value, end: Value], note: Note): void {
    this.emit(Op.apart, other[1], [...one, other[0]], note);
  }

  /** A missing condition does not hold. */
  when(condition: Operand, body: () => void): void {
    const end = this.register(0);
    this.emit(Op.jumpUnless, 0, [condition, end]);
    const outside = this.computed;
    this.computed = new Map(outside);
    body();
    this.computed = outside;
    this.registers[end.register] = this.rows.length / ROW_WORDS;
  }

  /** The loop turns `most` times at most. */
  while(condition: () => Operand, most: number, body: () => void): void {
    const start = this.rows.length / ROW_WORDS;
    const outside = this.turns;
    this.turns *= most;
    this.when(condition(), () => {
      body();
      this.emit(Op.jumpUnless, 0, [0, start]);
    });
    this.repeats += this.turns * (this.rows.length / ROW_WORDS - start);
    this.turns = outside;
  }

  /** Counts from 0 up to `count`, which is `most` at most. */
  each(count: Operand, most: number, body: (index: Value) => void): void {
    const index = this.variable(0);
    const end = this.hold(count);
    this.while(
      () => index.below(end),
      most,
      () => {
        body(index);
        this.emit(Op.add, index, [index, 1]);
      },
    );
  }

  /** A word that was put. */
  get(at: Operand): Register {
    return this.hold(row(Op.get, at));
  }

  finish(): Routine {
    const { notes, callees, outputWords, repeats } = this;
    const [rows, lists] = [Uint32Array.from(this.rows), Uint32Array.from(this.lists)];
    return { rows, registers: Float64Array.from(this.registers), lists, notes, callees, outputWords, repeats };
  }

  private register(value: number): Register {
    return new Register(this.registers.push(value) - 1);
  }

  private list(operands: readonly Operand[]): number {
    const start = this.lists.length;
    for (const operand of operands) this.lists.push(this.hold(operand).register);
    return start;
  }

  private emit(op: Op, d: Operand, [a = 0, b = 0, c = 0]: readonly Operand[], note?: Note): void {
    const registers = [d, a, b, c].map((operand) => this.hold(operand).register);
    this.rows.push(op, note ? this.notes.push(note) : 0, ...registers);
  }
}
