/**
 * Takes an address apart, modulo 2^32, into what the thread's place decides, a constant, and terms.
 *
 *   4 × (localId + s) + 256   →   [0, 4, 8, …] + 256 + 4 × s
 */
import type { Loops } from "../../analysis/loops.js";
import type { Uniformity } from "../../analysis/uniformity.js";
import type { Scalar } from "../../ir/bits.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Block, Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import type { ScalarType } from "../../ir/types.js";
import type { Span } from "../../resources/trace/ranges.js";
import { withoutConstant } from "../../resources/trace/tracer.js";
import { BUDGETS, overBudget } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import type { Parts } from "./accesses.js";
import { type Bounds, comparisonOf, type Guard } from "./bounds.js";

/** Says which value this is, the same for all that are computed alike. */
export interface Name {
  readonly id: number;
  /** The depth of the innermost loop in which it may change. */
  readonly depth: number;
}

export interface Term {
  /** Null unless all lanes that make the access agree on it. */
  readonly name: Name | null;
  readonly factor: number;
  readonly range: Span;
}

export interface Sum {
  constant: number;
  /** The factors of the values that have a table. */
  readonly tabled: Map<Inst, number>;
  readonly terms: Term[];
}

const ANY: Span = [0, 2 ** 32 - 1];
/** With the pure operations, those that give the same wherever they stand. */
const REPEATABLE = new OpSet([op.scalarLoad, op.scalarBufferLoad]);

export class Addresses {
  private readonly names = new Map<Inst | string, Name>();

  constructor(
    readonly bounds: Bounds,
    private readonly loops: Loops,
    readonly uniformity: Uniformity,
  ) {}

  /** Null for a value that may differ between the lanes that use it in a block. */
  nameAt(value: Inst, block: Block): Name | null {
    return this.uniformity.isUniformAt(value, block) ? this.nameOf(value, 0) : null;
  }

  /** The least and the greatest address, where it cannot wrap round. It keeps whole the values that have bounds of their own. */
  rangeOf(address: Inst, block: Block, guards: readonly Guard[]): Span {
    const bounded = new Set(guards.map((guard) => comparisonOf(guard)?.less));
    const isWhole = (value: Inst): boolean => value.op === op.phi || bounded.has(value);
    const { constant, tabled, terms } = this.sumOf([[address, 1]], block, guards, isWhole);
    const tables = [...tabled].map(([value, factor]) => ({ factor, range: this.bounds.rangeOf(value, guards) }));
    let [least, most] = [constant, constant];
    for (const { factor, range } of [...tables, ...terms]) {
      least += factor * range[factor > 0 ? 0 : 1];
      most += factor * range[factor > 0 ? 1 : 0];
    }
    return least < 0 || most > ANY[1] ? ANY : [least, most];
  }

  /** With `isWhole` it leaves some values as they are, and tries nothing that needs a sum of its own. */
  sumOf(parts: Parts, block: Block, guards: readonly Guard[], isWhole?: (value: Inst) => boolean): Sum {
    const { bounds, loops } = this;
    const sum: Sum = { constant: 0, tabled: new Map(), terms: [] };
    const others = new Map<Inst, number>();
    let visited = 0;

    const add = (value: Inst, factor: number): void => {
      if (value.op === op.constant) sum.constant = (sum.constant + Math.imul(wordOf(value), factor)) | 0;
      else if (overBudget("raceAddressParts", ++visited) || isWhole?.(value) || !addParts(value, factor)) {
        const factors = bounds.tableOf(value) ? sum.tabled : others;
        factors.set(value, ((factors.get(value) ?? 0) + factor) | 0);
      }
    };

    /** Returns whether the value is itself a sum. */
    const addParts = (value: Inst, factor: number): boolean => {
      const { op: opcode, args } = value;
      const [x, y] = args as [Inst, Inst];
      if (value.type.kind !== "int" || value.type.bits < 32) return false;
      if (opcode === op.iadd || opcode === op.isub || (opcode === op.bitOr && shareNoBit(x, y))) {
        add(x, factor);
        add(y, opcode === op.isub ? -factor : factor);
      } else if (opcode === op.imul && y.op === op.constant) add(x, Math.imul(factor, wordOf(y)));
      else if (opcode === op.shl && y.op === op.constant && wordOf(y) >>> 0 < 32) add(x, factor << wordOf(y));
      else if (keepsLowWord(value)) add(x, factor);
      else if (opcode === op.select) {
        const guard = guards.find(({ condition }) => condition === x);
        if (guard === undefined) return addEither(value, y, args[2]!, factor);
        add(args[guard.truth ? 1 : 2]!, factor);
      } else if (opcode !== op.phi) return addLowBits(value, factor);
      else if (args.length !== 2 || loops.irreducible) return false;
      else
        return loops.of(value.block!)?.header === value.block
          ? addCounter(value, factor)
          : addEither(value, x, y, factor);
      return true;
    };

    const shareNoBit = (x: Inst, y: Inst): boolean => {
      const bitsOf = (value: Inst): number =>
        (value.op === op.constant ? null : bounds.tableOf(value))?.reduce((bits, word) => bits | word) ??
        possibleBits(value);
      const [first, second] = [bitsOf(x), bitsOf(y)];
      const liesBelow = (value: Inst, bits: number): boolean =>
        !isWhole && (bits & 1) === 0 && this.rangeOf(value, block, guards)[1] < lowestBit(bits);
      return (
        (x.type as ScalarType).bits === 32 && ((first & second) === 0 || liesBelow(x, second) || liesBelow(y, first))
      );
    };

    /** x or x + c is x + c × (0 or 1). */
    const addEither = (value: Inst, first: Inst, second: Inst, factor: number): boolean => {
      const [[base, constant], [other, further]] = [withoutConstant(first), withoutConstant(second)];
      if (base !== other || bounds.tableOf(value) || this.uniformity.isUniformAt(value, block)) return false;
      add(first, factor);
      sum.terms.push({ name: null, factor: Math.imul(factor, further - constant), range: [0, 1] });
      return true;
    };

    /** x mod m is x less some multiple of m. */
    const addLowBits = (value: Inst, factor: number): boolean => {
      const modulus = modulusOf(value);
      if (modulus === 0 || bounds.tableOf(value) || this.uniformity.isUniformAt(value, block)) return false;
      const x = value.args[0]!;
      const range: Span = [0, Math.floor(bounds.rangeOf(x, guards)[1] / modulus)];
      // Of a value that is not known at all, the remainder tells more than the quotient.
      const isKnown = (): boolean => this.sumOf([[x, 1]], block, guards, () => false).terms.every(({ name }) => name);
      if (range[1] > 0 && (isWhole || !isKnown())) return false;
      add(x, factor);
      if (range[1] > 0) sum.terms.push({ name: null, factor: Math.imul(-factor, modulus), range });
      return true;
    };

    /** i = phi(start, i + step) is start + turns × step, where the lanes in the loop agree on the turns. */
    const addCounter = (phi: Inst, factor: number): boolean => {
      const loop = loops.of(phi.block!)!;
      const back = Number(loops.contains(loop, phi.block!.predecessors[1]!));
      const [start, next] = [phi.args[1 - back]!, phi.args[back]!];
      const isMasked = next.op === op.select && next.args[2] === phi;
      const advanced = isMasked ? next.args[1]! : next;
      const step = advanced.op === op.iadd && advanced.args[advanced.args[0] === phi ? 1 : 0]!;
      if (!step || !advanced.args.includes(phi) || phi.type.kind !== "int") return false;
      const bits = step.op === op.constant ? wordOf(step) : phi.type.bits === 32 ? lowestBit(possibleBits(step)) : 1;
      const isInStep = !isMasked && loops.contains(loop, block) && this.uniformity.isUniformAt(step, advanced.block!);
      const turns = getOrMake(this.names, `turns ${phi.id}`, () => ({ id: -phi.id, depth: loop.depth }));
      const [[least, most], [first, last]] = [bounds.rangeOf(phi, guards), bounds.rangeOf(start, [])];
      const climbs = bits > 0 && least >= first && most < 2 ** 31 && (bits & (bits - 1)) === 0 && first + bits > last;
      add(start, factor);
      sum.terms.push({
        name: isInStep || this.uniformity.isUniformAt(phi, block) ? turns : null,
        factor: Math.imul(factor, bits),
        range: climbs ? [0, Math.floor((most - first) / bits)] : ANY,
      });
      return true;
    };

    for (const [value, factor] of parts) add(value, factor);
    // x - d × (x / d) is a remainder, wherever the compiler has put its two halves.
    for (const [quotient, factor] of [...others]) {
      const [dividend, divisor] = divisionOf(quotient, (value) => bounds.rangeOf(value, guards)[1]) ?? [];
      if (!dividend || !divisor || factor >= 0 || factor % divisor !== 0) continue;
      others.delete(quotient);
      add(dividend, factor / divisor);
      sum.terms.push({ name: null, factor: -factor / divisor, range: [0, divisor - 1] });
    }
    for (const [value, factor] of others) {
      if (factor !== 0)
        sum.terms.push({ name: this.nameAt(value, block), factor, range: bounds.rangeOf(value, guards) });
    }
    return { ...sum, terms: sum.terms.filter(({ factor }) => factor !== 0) };
  }

  private nameOf(value: Inst, level: number): Name {
    const { names, loops } = this;
    return getOrMake(names, value, () => {
      const { op: opcode, args, data, block } = value;
      const isPure = (opcode.effects === 0 || REPEATABLE.has(opcode)) && opcode !== op.phi && opcode !== op.undef;
      if (!isPure || (typeof data === "object" && data !== null) || level > BUDGETS.raceAddressDepth) {
        return { id: value.id, depth: loops.irreducible ? Infinity : ((block && loops.of(block))?.depth ?? 0) };
      }
      const operands = args.map((arg) => this.nameOf(arg, level + 1));
      const key = `${opcode.index} ${(value.type as ScalarType).bits} ${data} ${operands.map(({ id }) => id)}`;
      return getOrMake(names, key, () => ({ id: value.id, depth: Math.max(0, ...operands.map(({ depth }) => depth)) }));
    });
  }
}

/** For `umulHigh(x, m) >> s`: x and the constant that it divides by, where that is exact up to x's greatest value. */
function divisionOf(value: Inst, greatest: (value: Inst) => number): [dividend: Inst, divisor: number] | undefined {
  const isShifted = value.op === op.lshr && value.args[1]!.op === op.constant;
  const { op: opcode, args } = isShifted ? value.args[0]! : value;
  if (opcode !== op.umulHigh || args[1]!.op !== op.constant || typeof args[1]!.data !== "number" || !args[1]!.data)
    return undefined;
  const [scale, multiplier] = [1n << BigInt(32 + (isShifted ? wordOf(value.args[1]!) & 31 : 0)), BigInt(args[1]!.data)];
  const divisor = (scale + multiplier - 1n) / multiplier;
  const isExact = (divisor * multiplier - scale) * BigInt(greatest(args[0]!)) < scale;
  return isExact ? [args[0]!, Number(divisor)] : undefined;
}

export const lowestBit = (word: number): number => (word & -word) >>> 0;

/** For a value that keeps only the low bits of a word, the power of two above them. Else 0. */
function modulusOf({ op: opcode, type, args: [, mask, count] }: Inst): number {
  if ((type as ScalarType).bits !== 32 || mask?.op !== op.constant) return 0;
  if (opcode === op.ubfe) return wordOf(mask) === 0 && count!.op === op.constant ? 2 ** wordOf(count!) : 0;
  return opcode === op.bitAnd && (wordOf(mask) & (wordOf(mask) + 1)) === 0 ? wordOf(mask) + 1 : 0;
}

function keepsLowWord({ op: opcode, args }: Inst): boolean {
  if (opcode === op.pack64 || opcode === op.low32) return true;
  return (opcode === op.sconvert || opcode === op.uconvert) && (args[0]!.type as ScalarType).bits >= 32;
}

function wordOf(constant: Inst): number {
  const bits = constant.data as Scalar;
  return typeof bits === "bigint" ? Number(BigInt.asIntN(32, bits)) : bits | 0;
}
