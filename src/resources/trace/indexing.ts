/** Reads a run-time offset into a table as `first + index * stride`, with the largest stride that the code proves. */
import type { Builder } from "../../ir/builder.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { overBudget } from "../../support/budgets.js";
import { withLiteral } from "../context.js";
import { sumOf } from "./addresses.js";

/** Scalar loads ignore the low bits of their address. */
const LEAST_STRIDE = 4;
const MOST_STRIDE = 2 ** 15;

export interface Indexing {
  index: Inst;
  stride: number;
  first: number;
  /** The greatest index, where the code shows that it lies between 0 and that. */
  last?: number;
}

/** The values `rest + n * step`, for any whole `n`. */
type Progression = [step: number, rest: number];

const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));

export function indexingOf(b: Builder, terms: readonly Inst[]): Indexing {
  const sumWhere = (isConstant: boolean): Inst =>
    sumOf(
      b,
      terms.filter((term) => (term.op === op.constant) === isConstant),
    );
  const [constant, offset] = [Number(sumWhere(true).data) | 0, sumWhere(false)];
  const factor = factorOf(offset);
  if (factor >= LEAST_STRIDE && factor < 2 * MOST_STRIDE && factor % LEAST_STRIDE === 0 && constant >= 0) {
    const index = offset.args[0]!;
    return { index, stride: factor, first: constant, last: greatest(index) };
  }
  const [step, rest] = progressionOf(offset, new Set());
  const stride =
    step % LEAST_STRIDE !== 0 ? LEAST_STRIDE : step > MOST_STRIDE || step === 0 ? gcd(step, MOST_STRIDE) : step;
  const start = step % LEAST_STRIDE === 0 ? constant + (((rest % stride) + stride) % stride) : constant & -LEAST_STRIDE;
  const first = start >= 0 ? start : ((start % stride) + stride) % stride;
  const distance = withLiteral(b, op.iadd, offset, constant - first);
  const most = start >= 0 ? greatest(offset) : undefined;
  if (most === undefined) return { index: withLiteral(b, op.sdiv, distance, stride), stride, first };
  const last = Math.floor((most + constant - first) / stride);
  return { index: withLiteral(b, op.udiv, distance, stride), stride, first, last };
}

/** What a value multiplies its first operand by, or 0. */
function factorOf({ op: opcode, args }: Inst): number {
  if ((opcode !== op.imul && opcode !== op.shl) || args[1]!.op !== op.constant) return 0;
  return opcode === op.imul ? Number(args[1]!.data) | 0 : 2 ** (Number(args[1]!.data) & 31);
}

/** Undefined where the value may be negative. */
export function greatest(value: Inst): number | undefined {
  const [first, second] = value.args as [Inst, Inst];
  const bounds = [possibleBits(value) >>> 0];
  if (value.op === op.umin && second.op === op.constant) bounds.push(Number(second.data));
  if (value.op === op.umod && second.op === op.constant) bounds.push(Number(second.data) - 1);
  if (value.op === op.bitAnd) bounds.push(greatest(first) ?? Infinity);
  if (factorOf(value) > 0) bounds.push((greatest(first) ?? Infinity) * factorOf(value));
  const least = Math.min(...bounds);
  return least >= 0 && least < 2 ** 31 ? least : undefined;
}

function progressionOf(value: Inst, seen: Set<Inst>): Progression {
  if (value.op === op.constant) return [0, Number(value.data) | 0];
  const bits = possibleBits(value);
  const byBits: Progression = [(bits & -bits) >>> 0, 0];
  if (seen.has(value) || overBudget("choiceForks", seen.size + 1)) return byBits;
  const [first, second] = value.args as [Inst, Inst];
  const factor = factorOf(value);
  const isSum = value.op === op.iadd || (value.op === op.bitOr && (possibleBits(first) & possibleBits(second)) === 0);
  seen.add(value);
  if (value.op === op.phi || value.op === op.select) return progressionOfFork(value, seen);
  if (factor === 0 && !isSum) return byBits;
  const [step, rest] = progressionOf(first, seen);
  if (factor !== 0)
    return Math.abs(step * factor) < 2 ** 31 ? [Math.abs(step * factor), Math.imul(rest, factor)] : byBits;
  const [otherStep, otherRest] = progressionOf(second, seen);
  return [gcd(step, otherStep), rest + otherRest];
}

/** All that flows in, and the constants that are added on the way round a loop. */
function progressionOfFork(fork: Inst, seen: Set<Inst>): Progression {
  const web = new Set([fork]);
  let [step, rest]: [number, number | undefined] = [0, undefined];
  for (const value of web) {
    const [first, second] = value.args as [Inst, Inst];
    if (value.op === op.phi || value.op === op.select) {
      for (const arm of value.args.slice(Number(value.op === op.select))) web.add(arm);
    } else if (value.op === op.iadd && first.op === op.phi && second.op === op.constant) {
      step = gcd(step, Number(second.data) | 0);
      web.add(first);
    } else if (value.op !== op.undef) {
      const [ownStep, ownRest] = progressionOf(value, seen);
      rest ??= ownRest;
      step = gcd(gcd(step, ownStep), ownRest - rest);
    }
  }
  return [step, rest ?? 0];
}
