/**
 * Addresses as sums. What depends only on a thread's place in its workgroup is worked out for every thread; the rest
 * stays as terms. All of it counts modulo 2^32.
 *
 *   4 × (localId + s) + 256   →   table [256, 260, …] + 4 × s
 */
import { bitsBelow, type Scalar } from "../../ir/bits.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { isScalar, type ScalarType } from "../../ir/types.js";
import { intTable } from "../../support/tables.js";
import type { Workgroup } from "../workgroup.js";

const MAX_DEPTH = 16;
const MAX_PARTS = 64;

export interface Sum {
  constant: number;
  /** Factors of values that have a table. */
  readonly tabled: Map<Inst, number>;
  /** Factors of other values. */
  readonly terms: Map<Inst, number>;
  /** Factors of how far a loop's counter has come, by its phi. */
  readonly turns: Map<Inst, number>;
}

export class Addresses {
  private readonly tables = new Map<Inst, Int32Array | null>();
  private partsLeft = 0;

  constructor(readonly workgroup: Workgroup) {}

  /** The value for each thread, or null where it depends on more than the thread's place. */
  tableOf(value: Inst, depth = MAX_DEPTH): Int32Array | null {
    let table = this.tables.get(value);
    if (table === undefined) {
      table = depth > 0 && this.isTabled(value, depth) ? this.tabulate(value) : null;
      this.tables.set(value, table);
    }
    return table;
  }

  sumOf(parts: readonly Inst[]): Sum {
    const sum: Sum = { constant: 0, tabled: new Map(), terms: new Map(), turns: new Map() };
    this.partsLeft = MAX_PARTS;
    for (const part of parts) this.add(sum, part, 1);
    return sum;
  }

  /** For each thread, the part of a sum that is known. */
  knownPart({ constant, tabled }: Sum): Int32Array {
    const known = intTable(this.workgroup.threads).fill(constant);
    for (const [value, factor] of tabled) {
      const table = this.tableOf(value)!;
      for (let thread = 0; thread < known.length; thread++) known[thread]! += Math.imul(table[thread]!, factor);
    }
    return known;
  }

  private tabulate(value: Inst): Int32Array | null {
    if (value.op === op.constant) return intTable(this.workgroup.threads).fill(Number(value.data));
    const meaning = this.meaningOf(value);
    if (meaning === null) return null;
    const table = intTable(this.workgroup.threads);
    for (let thread = 0; thread < table.length; thread++) table[thread] = meaning(thread);
    return table;
  }

  private isTabled(value: Inst, depth: number): boolean {
    if (!isScalar(value.type) || value.type.bits > 32 || value.op === op.phi) return false;
    if (value.args.length > 0 && value.op.scalar === undefined && value.op !== op.select && value.op !== op.countBelow)
      return false;
    // Constants are left to the last, so that no table is made for one beside an operand that has none.
    const isConstant = (arg: Inst): boolean => arg.op === op.constant;
    const has = (arg: Inst): boolean => this.tableOf(arg, depth - 1) !== null;
    return value.args.every((arg) => isConstant(arg) || has(arg)) && value.args.every(has);
  }

  private meaningOf(value: Inst): ((thread: number) => number) | null {
    const { size, waveSize } = this.workgroup;
    if (value.op === op.laneExists) return () => 1;
    if (value.op === op.laneId) return (thread) => thread % waveSize;
    if (value.op === op.waveId) return (thread) => Math.floor(thread / waveSize);
    if (value.op === op.localId) {
      const axis = op.localId.of(value);
      const stride = [1, size[0], size[0] * size[1]][axis]!;
      return (thread) => Math.floor(thread / stride) % size[axis]!;
    }
    const [a, b = a, c = a, d = a] = value.args.map((arg) => this.tables.get(arg)!);
    if (a === undefined) return null;
    if (value.op === op.select) return (thread) => (a[thread] ? b : c)![thread]!;
    if (value.op === op.countBelow)
      return (thread) => bitsBelow(a[thread]!, op.countBelow.of(value), thread % waveSize);
    const meaning = value.op.scalar!(value.args[0]!.type as ScalarType, value.type as ScalarType);
    return (at) => Number(meaning(a[at]! >>> 0, b![at]! >>> 0, c![at]! >>> 0, d![at]! >>> 0));
  }

  private add(sum: Sum, value: Inst, factor: number): void {
    if (value.op === op.constant) sum.constant = (sum.constant + Math.imul(wordOf(value), factor)) | 0;
    else if (this.partsLeft-- > 0 && this.addParts(sum, value, factor)) return;
    else accumulate(this.tableOf(value) ? sum.tabled : sum.terms, value, factor);
  }

  /** Returns whether the value is itself a sum. */
  private addParts(sum: Sum, value: Inst, factor: number): boolean {
    const [x, y] = value.args as [Inst, Inst];
    if (value.op === op.phi) return this.addCounter(sum, value, factor);
    if (value.op === op.iadd || value.op === op.isub || (value.op === op.bitOr && this.shareNoBit(x, y))) {
      this.add(sum, x, factor);
      this.add(sum, y, value.op === op.isub ? -factor : factor);
    } else if (value.op === op.imul && y.op === op.constant) this.add(sum, x, Math.imul(factor, wordOf(y)));
    else if (value.op === op.shl && y.op === op.constant) this.add(sum, x, wordOf(y) < 32 ? factor << wordOf(y) : 0);
    else if (keepsLowWord(value)) this.add(sum, x, factor);
    else return false;
    return true;
  }

  private shareNoBit(x: Inst, y: Inst): boolean {
    const bitsOf = (value: Inst): number =>
      (value.op === op.constant ? null : this.tableOf(value))?.reduce((bits, word) => bits | word) ??
      possibleBits(value);
    return (x.type as ScalarType).bits === 32 && (bitsOf(x) & bitsOf(y)) === 0;
  }

  /** i = phi(start, i + step), with a constant step, is start + turns × step. */
  private addCounter(sum: Sum, phi: Inst, factor: number): boolean {
    const back = phi.args.findIndex((arg) => arg.op === op.iadd && arg.args.includes(phi));
    if (phi.args.length !== 2 || back < 0 || phi.block!.predecessors[back]!.id < phi.block!.id) return false;
    const step = phi.args[back]!.args.find((arg) => arg !== phi);
    if (step?.op !== op.constant) return false;
    this.add(sum, phi.args[1 - back]!, factor);
    accumulate(sum.turns, phi, Math.imul(factor, wordOf(step)));
    return true;
  }
}

function keepsLowWord({ op: opcode, type, args }: Inst): boolean {
  if (opcode === op.pack64 || opcode === op.low32) return true;
  return opcode === op.sconvert && (type as ScalarType).bits === 64 && (args[0]!.type as ScalarType).bits === 32;
}

function wordOf(constant: Inst): number {
  const bits = constant.data as Scalar;
  return typeof bits === "bigint" ? Number(BigInt.asIntN(32, bits)) : bits | 0;
}

function accumulate(factors: Map<Inst, number>, value: Inst, factor: number): void {
  const total = ((factors.get(value) ?? 0) + factor) | 0;
  if (total === 0) factors.delete(value);
  else factors.set(value, total);
}
