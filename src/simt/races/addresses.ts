/**
 * Addresses as sums. What depends only on a thread's place in its workgroup is worked out for every thread; the rest
 * stays as terms. All of it counts modulo 2^32.
 *
 *   4 × (localId + s) + 256   →   table [256, 260, …] + 4 × s
 */
import type { Scalar } from "../../ir/bits.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { isScalar, type ScalarType } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { intTable } from "../../support/tables.js";
import { tabulate } from "../tabulate.js";
import type { Workgroup } from "../workgroup.js";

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
  private parts = 0;

  constructor(readonly workgroup: Workgroup) {}

  /** The value for each thread, or null where it depends on more than the thread's place. */
  tableOf(value: Inst, depth = 1): Int32Array | null {
    let table = this.tables.get(value);
    if (table === undefined) {
      const operands = this.operandTables(value, depth);
      table = operands && tabulate(value, this.workgroup, operands);
      this.tables.set(value, table);
    }
    return table;
  }

  sumOf(parts: readonly Inst[]): Sum {
    const sum: Sum = { constant: 0, tabled: new Map(), terms: new Map(), turns: new Map() };
    this.parts = 0;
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

  private operandTables(value: Inst, depth: number): Int32Array[] | null {
    if (!isScalar(value.type) || value.type.bits > 32 || value.op === op.phi) return null;
    if (value.args.length > 0 && value.op.scalar === undefined && value.op !== op.select && value.op !== op.countBelow)
      return null;
    if (overBudget("raceAddressDepth", depth)) return null;
    // Constants are left to the last, so that no table is made for one beside an operand that has none.
    if (!value.args.every((arg) => arg.op === op.constant || this.tableOf(arg, depth + 1))) return null;
    const tables = value.args.map((arg) => this.tableOf(arg, depth + 1));
    return tables.every((table) => table !== null) ? tables : null;
  }

  private add(sum: Sum, value: Inst, factor: number): void {
    if (value.op === op.constant) sum.constant = (sum.constant + Math.imul(wordOf(value), factor)) | 0;
    else if (!overBudget("raceAddressParts", ++this.parts) && this.addParts(sum, value, factor)) return;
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
