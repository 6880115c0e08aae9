/** What a lane has done since it was last in step with its wave, as sets of footprints. */
import type { Block } from "../../ir/inst.js";

/** By the depth of the outermost loop that has turned since; at 0, where none has. */
export type Pending = readonly bigint[];

export interface History {
  readonly pending: Pending;
  /** What is ordered only for the lanes that have passed a certain block with this one. */
  readonly ordered: Pending;
  readonly orderedIn: Block | null;
}

export const NOTHING: Pending = [];
export const CLEAR: History = { pending: NOTHING, ordered: NOTHING, orderedIn: null };

/** `into` itself where `from` adds nothing to it. */
export function union(into: Pending, from: Pending): Pending {
  if (from.every((set, level) => (set & ~(into[level] ?? 0n)) === 0n)) return into;
  if (into === NOTHING) return from;
  return (into.length > from.length ? into : from).map((_, level) => (into[level] ?? 0n) | (from[level] ?? 0n));
}

/** Likewise. Both blocks dominate the join, and the later is the first to lose its lanes. */
export function joined(into: History, from: History): History {
  const [pending, ordered] = [union(into.pending, from.pending), union(into.ordered, from.ordered)];
  const orderedIn = (from.orderedIn?.id ?? -1) > (into.orderedIn?.id ?? -1) ? from.orderedIn : into.orderedIn;
  const isSame = pending === into.pending && ordered === into.ordered && orderedIn === into.orderedIn;
  return isSame ? into : { pending, ordered, orderedIn };
}

/** After a turn of a loop at some depth. */
export function turned(pending: Pending, depth: number): Pending {
  const after = new Array<bigint>(depth + 1).fill(0n);
  for (const [level, set] of pending.entries()) after[level === 0 ? depth : Math.min(level, depth)]! |= set;
  return after;
}
