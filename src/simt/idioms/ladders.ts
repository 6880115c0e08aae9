/**
 * Ladders of moves between lanes, by their meaning: for each value, which lanes of some root each of its lanes has
 * combined. Two sets may be joined where they are disjoint, or where to combine a lane twice changes nothing.
 */
import type { Builder } from "../../ir/builder.js";
import { flushed, unflushed } from "../../ir/flush.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, isScalar, U32, U64 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import { isChoice, lanesBelow } from "./active.js";
import { FLOAT_OPERATIONS, reduceByKeys } from "./floats.js";
import type { Numbering } from "./numbering.js";
import { combine, OPERATIONS } from "./operations.js";
import { combinePairs, extremeOfPairs } from "./pairs.js";

/** A lane's value: the set of the root's lanes that it has combined, a constant, or null for anything else. */
type Part = bigint | number | null;

export interface Ladder {
  readonly root: Inst;
  /** The root as the first move read it, with the choices that change nothing. */
  readonly entry?: Inst;
  /** Where lanes hold 64 bits: the root's high word, and which word this value is unless it is both. */
  readonly high?: Inst;
  readonly half?: number;
  /** Null until two lanes have been combined. */
  readonly operation: Op | null;
  readonly parts: readonly Part[];
  /** Its floats have had their denormals flushed. */
  readonly isFlushed?: boolean;
}

/** Which of the host's group operations a ladder amounts to. Floats and pairs of words are only reduced. */
function kindOf({ operation, parts, high }: Ladder): number | undefined {
  if (operation === null) return undefined;
  const combinesBelow = (end: (lane: number) => number): boolean =>
    parts.every((part, lane) => setOf(part, operation) === lanesBelow(end(lane)));
  if (combinesBelow(() => parts.length)) return GroupOperation.Reduce;
  if (high || !OPERATIONS.has(operation)) return undefined;
  if (combinesBelow((lane) => lane + 1)) return GroupOperation.InclusiveScan;
  return combinesBelow((lane) => lane) ? GroupOperation.ExclusiveScan : undefined;
}

/**
 * What a complete ladder computes of some lanes' values. A sum or product of floats stays a ladder, unless lanes may be
 * absent: then `filler` is what they count as.
 */
export function combinationOf(b: Builder, ladder: Ladder, value: Inst, mask: Inst, filler?: Inst): Inst | undefined {
  const kind = kindOf(ladder);
  if (kind === undefined) return undefined;
  const operation = ladder.operation!;
  if (ladder.high) return combinePairs(b, operation, ladder.root, ladder.high)[ladder.half!];
  const float = FLOAT_OPERATIONS.get(operation);
  const word = b.bitcast(U32, value);
  if (!float) return combine(b, operation, kind, word, mask);
  if (!float.onKeys)
    return (
      filler &&
      b.emit(op.waveReduce, U32, [word, mask], { operation: operation.name, kind, filler: Number(filler.data) })
    );
  const result = reduceByKeys(b, float.onKeys, word);
  return ladder.isFlushed ? flushed(b, result) : result;
}

function setOf(part: Part, operation: Op): bigint | null {
  if (typeof part !== "number") return part;
  return part === OPERATIONS.get(operation)?.identity ? 0n : null;
}

/** Each rung is a pair of neighbouring blocks of one size, as in a balanced tree over the lanes. */
function areSiblings(x: bigint, y: bigint): boolean {
  const [low, high] = x < y ? [x, y] : [y, x];
  const first = (low & -low).toString(2).length - 1;
  const size = low.toString(2).length - first;
  return high === low << BigInt(size) && first % (2 * size) === 0;
}

function union(a: Part, b: Part, operation: Op): Part {
  const [x, y] = [setOf(a, operation), setOf(b, operation)];
  if (x === null || y === null) return null;
  const float = FLOAT_OPERATIONS.get(operation);
  const isIdempotent = float ? float.onKeys !== undefined : OPERATIONS.get(operation)!.isIdempotent;
  return isIdempotent || (float ? areSiblings(x, y) : (x & y) === 0n) ? x | y : null;
}

export class Ladders {
  readonly rungs = new Map<Inst, Ladder>();

  constructor(private readonly lanes: Numbering) {}

  /** Takes instructions in order, and gives the ladder that one is a rung of. */
  extend(inst: Inst): Ladder | undefined {
    const ladder = this.ladderOf(inst);
    if (ladder) this.rungs.set(inst, ladder);
    return ladder;
  }

  /** Without the casts, and the choices that all lanes make alike. */
  plain(given: Inst): Inst {
    let value = given;
    while (
      (value.op === op.bitcast && isScalar(value.args[0]!.type)) ||
      (isChoice(value) && this.lanes.truthsOf(value.args[0]!)?.every(Boolean))
    ) {
      value = value.args[value.op === op.bitcast ? 0 : 1]!;
    }
    return value;
  }

  private ladderOf(inst: Inst): Ladder | undefined {
    const [first, second, third] = inst.args as [Inst, Inst, Inst];
    const sources = this.lanes.sourcesOf(inst);
    if (sources) {
      const ladder = this.rungs.get(first) ?? { ...this.start(this.plain(first)), entry: first };
      return { ...ladder, parts: sources.map((source) => (source === null ? null : ladder.parts[source]!)) };
    }
    if (!inst.args.some((arg) => this.rungs.has(arg))) return undefined;
    if (inst.op === op.pack64) return this.paired(first, second);
    if (inst.op === op.low32 || inst.op === op.high32)
      return { ...this.rungs.get(first)!, half: Number(inst.op === op.high32) };
    const extreme = inst.op === op.select ? extremeOfPairs(inst, (value) => this.plain(value)) : undefined;
    const pair = extreme && this.combined(first.args[0]!, first.args[1]!, extreme.operation);
    if (pair) return { ...pair, half: extreme.half };
    if (inst.type === U64) return inst.op === op.iadd ? this.combined(first, second, op.iadd) : undefined;
    if (inst.op === op.bitcast)
      return (inst.type === U32 || inst.type === F32) && !this.rungs.get(first)!.high
        ? this.rungs.get(first)
        : undefined;
    const before = this.rungs.get(unflushed(inst)!);
    if (before) return FLOAT_OPERATIONS.get(before.operation!)?.onKeys && { ...before, isFlushed: true };
    if (isChoice(inst)) {
      const truths = this.lanes.truthsOf(first);
      if (truths?.every(Boolean)) return this.rungs.get(second);
      return (
        truths &&
        this.joined(second, third, null, (a, b, lane) => (truths[lane] === null ? null : truths[lane] ? a : b))
      );
    }
    const isOperation =
      inst.type === U32 ? OPERATIONS.has(inst.op) : inst.type === F32 && FLOAT_OPERATIONS.has(inst.op);
    const ladder = isOperation ? this.combined(first, second, inst.op) : undefined;
    return ladder?.high ? undefined : ladder;
  }

  private combined(x: Inst, y: Inst, operation: Op): Ladder | undefined {
    return this.joined(x, y, operation, (a, b) => union(a, b, operation));
  }

  /** Two words that have moved alike. Of constants, only 0 is the same in both as in the whole. */
  private paired(first: Inst, second: Inst): Ladder | undefined {
    const [low, high] = [this.rungs.get(first), this.rungs.get(second)];
    if (!low || !high || low.operation !== high.operation) return undefined;
    const areHalves = low.half === 0 && high.half === 1 && low.root === high.root && low.high === high.high;
    if (!areHalves && (low.operation || low.high || high.high)) return undefined;
    const parts = low.parts.map((part, lane) =>
      part === high.parts[lane] && (typeof part !== "number" || part === 0) ? part : null,
    );
    return { root: low.root, high: low.high ?? high.root, operation: low.operation, parts };
  }

  private start(root: Inst): Ladder {
    return { root, operation: null, parts: times(this.lanes.count, (lane) => 1n << BigInt(lane)) };
  }

  private joined(
    x: Inst,
    y: Inst,
    operation: Op | null,
    join: (a: Part, b: Part, lane: number) => Part,
  ): Ladder | undefined {
    const known = this.rungs.get(x) ?? this.rungs.get(y);
    if (known === undefined) return undefined;
    const [a, b] = [this.seenFrom(known, x), this.seenFrom(known, y)];
    const operations = new Set([operation, a.operation, b.operation].filter((each) => each !== null));
    const parts = a.parts.map((part, lane) => join(part, b.parts[lane]!, lane));
    if (operations.size > 1 || a.isFlushed !== b.isFlushed || parts.every((part) => part === null)) return undefined;
    return { ...known, operation: [...operations][0] ?? null, parts };
  }

  private seenFrom({ root, high, half }: Ladder, given: Inst): Ladder {
    const ladder = this.rungs.get(given);
    if (ladder?.root === root && ladder.high === high && ladder.half === half) return ladder;
    const value = this.plain(given);
    const words = (value.op === op.pack64 ? value.args : [value]).map((word) => this.plain(word));
    const own = high && half === undefined ? [root, high] : [half ? high : root];
    if (words.length === own.length && words.every((word, at) => word === own[at])) return this.start(root);
    const part = value.op === op.constant && (value.type !== U64 || value.data === 0n) ? Number(value.data) : null;
    return { root, operation: null, parts: times(this.lanes.count, () => part) };
  }
}
