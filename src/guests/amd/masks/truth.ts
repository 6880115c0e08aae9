/**
 * What one lane knows of the booleans as it goes through a scope.
 *
 * A truth is FALSE, TRUE, UNKNOWN, or a symbol that stands for some value's own result. Flipping the lowest bit negates
 * any but UNKNOWN.
 */
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { BUDGETS, overBudget } from "../../../support/budgets.js";
import { intTable } from "../../../support/tables.js";
import type { MaskScope } from "./scopes.js";

export type Truth = number;
export const FALSE = 0;
export const TRUE = 1;
export const UNKNOWN = -1;

export function isDecided(truth: Truth): boolean {
  return truth === FALSE || truth === TRUE;
}

export const negate = (truth: Truth): Truth => (truth === UNKNOWN ? UNKNOWN : truth ^ 1);
const symbolOf = (value: Inst): Truth => 2 * value.id + 2;

function conjunction(a: Truth, b: Truth): Truth {
  if (a === FALSE || b === FALSE) return FALSE;
  if (a === TRUE || b === TRUE) return a === TRUE ? b : a;
  if (a === UNKNOWN || b === UNKNOWN) return UNKNOWN;
  return a === b ? a : a === (b ^ 1) ? FALSE : UNKNOWN;
}

function difference(a: Truth, b: Truth): Truth {
  if (a === UNKNOWN || b === UNKNOWN) return UNKNOWN;
  return isDecided(a) || isDecided(b) || isDecided(a ^ b) ? a ^ b : UNKNOWN;
}

/** A way into a scope: for a block's first scope, the index of the predecessor. */
export const SAME_BLOCK = -1;

/** What stands for `value` before the lane enters `scope` by `edge`: a phi's operand, or else the value itself. */
export function incoming(value: Inst, scope: MaskScope, edge: number): Inst {
  return edge !== SAME_BLOCK && value.op === op.phi && value.block === scope.block ? value.args[edge]! : value;
}

interface Entries<Place> {
  get(place: Place): Truth[] | undefined;
  set(place: Place, entry: Truth[]): void;
}

/** Adds one more way into a place, and returns whether that loses any knowledge. */
export function meet<Place>(visited: Entries<Place>, place: Place, entry: Truth[]): boolean {
  const known = visited.get(place);
  if (known === undefined) visited.set(place, entry);
  return known === undefined || keepShared(known, entry);
}

/** Forgets in `known` what `entry` does not share, and returns whether there was any. */
export function keepShared(known: Truth[], entry: readonly Truth[]): boolean {
  let changed = false;
  for (let i = 0; i < known.length; i++) {
    if (known[i] === UNKNOWN || known[i] === entry[i]) continue;
    known[i] = UNKNOWN;
    changed = true;
  }
  return changed;
}

export class Truths {
  private readonly table: Int32Array;
  private readonly stamps: Int32Array;
  private stamp = 0;
  private scope: MaskScope | null = null;
  /** Triples of an earlier stamp and truth, and their id, for when an assumption ends. */
  private readonly trail: number[] = [];
  private assumptions = 0;

  /** With `symbolic`, a value that nothing decides gets its own symbol, and else it is UNKNOWN. */
  constructor(
    idBound: number,
    private readonly symbolic: boolean,
  ) {
    this.table = intTable(idBound);
    this.stamps = intTable(idBound);
  }

  /** Goes through a scope, given the truths of its live booleans. */
  run(scope: MaskScope, entry: Truth[]): void {
    this.stamp++;
    this.scope = scope;
    for (let i = 0; i < entry.length; i++) {
      if (entry[i] !== UNKNOWN) this.set(scope.liveBooleans[i]!, entry[i]!);
    }
    this.evaluateAll();
  }

  /** A boolean from elsewhere follows from its operands too: they dominate it, and so are still what it was made of. */
  of(value: Inst, depth = 0): Truth {
    if (value.op === op.constant) return value.data as number;
    if (this.stamps[value.id] === this.stamp) return this.table[value.id]!;
    if (value.op === op.not) return negate(this.of(value.args[0]!, depth));
    if (value.op === op.and && depth < BUDGETS.conjunctDepth) {
      if (this.of(value.args[0]!, depth + 1) === FALSE || this.of(value.args[1]!, depth + 1) === FALSE) return FALSE;
    }
    return this.symbolic ? symbolOf(value) : UNKNOWN;
  }

  /** The truths of the live booleans of a scope that the lane enters next. */
  entering(scope: MaskScope, edge: number): Truth[] {
    const entry = new Array<Truth>(scope.liveBooleans.length);
    for (let i = 0; i < entry.length; i++) entry[i] = this.of(incoming(scope.liveBooleans[i]!, scope, edge));
    return entry;
  }

  anyMayHold(conditions: readonly Inst[]): boolean {
    for (const condition of conditions) if (this.of(condition) !== FALSE) return true;
    return false;
  }

  /** Runs `body` as if `value` were decided, with all that follows from that. */
  assuming<T>(value: Inst, truth: Truth, body: () => T): T {
    const mark = this.trail.length;
    this.assumptions++;
    this.learn(value, truth, 1);
    this.evaluateAll();
    const result = body();
    while (this.trail.length > mark) {
      const id = this.trail.pop()!;
      this.table[id] = this.trail.pop()!;
      this.stamps[id] = this.trail.pop()!;
    }
    this.assumptions--;
    return result;
  }

  private set(value: Inst, truth: Truth): void {
    if (this.assumptions > 0) this.trail.push(this.stamps[value.id]!, this.table[value.id]!, value.id);
    this.table[value.id] = truth;
    this.stamps[value.id] = this.stamp;
  }

  private evaluateAll(): void {
    for (const inst of this.scope!.booleans) {
      if (this.stamps[inst.id] === this.stamp && isDecided(this.table[inst.id]!)) continue;
      const truth = this.evaluate(inst);
      if (truth !== UNKNOWN) this.set(inst, truth);
    }
  }

  private evaluate(inst: Inst): Truth {
    const { args } = inst;
    switch (inst.op) {
      case op.copy:
        return this.of(args[0]!);
      case op.not:
        return negate(this.of(args[0]!));
      case op.and:
        return conjunction(this.of(args[0]!), this.of(args[1]!));
      case op.or:
        return negate(conjunction(negate(this.of(args[0]!)), negate(this.of(args[1]!))));
      case op.xor:
        return difference(this.of(args[0]!), this.of(args[1]!));
      case op.select: {
        const condition = this.of(args[0]!);
        if (isDecided(condition)) return this.of(args[condition === TRUE ? 1 : 2]!);
        return this.of(args[1]!) === this.of(args[2]!) ? this.of(args[1]!) : UNKNOWN;
      }
      case op.anyLane:
      case op.anyInQuad:
        return this.of(args[0]!) === TRUE ? TRUE : UNKNOWN;
      default:
        // Alone, a lane that does not exist runs nothing.
        return inst.op === op.laneExists && !this.scope!.together ? TRUE : UNKNOWN;
    }
  }

  /** Works back from a result to the operands that it decides. */
  private learn(value: Inst, truth: Truth, depth: number): void {
    if (value.block === null || isDecided(this.of(value))) return;
    this.set(value, truth);
    if (value.args[0]?.type !== value.type || overBudget("learningDepth", depth)) return;
    const [a, b] = value.args as [Inst, Inst];
    if (value.op === op.not) {
      this.learn(a, truth ^ 1, depth + 1);
    } else if (value.op === op.and || value.op === op.or) {
      const neutral = value.op === op.and ? TRUE : FALSE;
      if (truth === neutral || this.of(b) === neutral) this.learn(a, truth, depth + 1);
      if (truth === neutral || this.of(a) === neutral) this.learn(b, truth, depth + 1);
    } else if (value.op === op.xor) {
      if (isDecided(this.of(b))) this.learn(a, truth ^ this.of(b), depth + 1);
      else if (isDecided(this.of(a))) this.learn(b, truth ^ this.of(a), depth + 1);
    }
  }
}
