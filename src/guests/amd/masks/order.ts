/**
 * Finds the pairs of accesses to memory whose order per-thread code no longer shows. Lock step is kept later, by reading
 * the wave's order off the graph, so in each of these the lanes must not meet, or else it stays the wave's.
 *
 *   loop { if (c) { A; break }  B }      The wave runs A in each turn, between other lanes' Bs. A thread runs it last.
 *   if (c) A;  if (!c) B;  if (c) C      A thread goes from A straight to C.
 */
import { LockStep } from "../../../analysis/lock-step.js";
import { cyclesOf, type Loop } from "../../../analysis/loops.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { getOrMake } from "../../../support/maps.js";
import { type Copy, forEachStep } from "./plan.js";

export type Pair = [earlier: Inst, later: Inst, turned: boolean];

/**
 * `origins` has the wave's access for each of the function's, and `wave` is the order of those. The result takes the
 * accesses that can meet any other, and stays right when the function changes.
 */
export function lostOrder(
  fn: Func,
  wave: LockStep,
  copies: readonly Copy[],
  origins: ReadonlyMap<Inst, Inst>,
): ((isContested: (access: Inst) => boolean) => Iterable<Pair>) | null {
  const threads = new LockStep(fn);
  const isIrregular = wave.loops.irreducible || threads.loops.irreducible;
  const cycles = cyclesOf(wave.order);
  const twoHeaded = loopsWithTwoHeads(wave, copies);
  const places = new Map<Inst, number>();
  const accessesIn = (order: readonly Block[], all: { has(inst: Inst): boolean }): Inst[] =>
    order.flatMap(({ insts }) => insts.filter((inst) => all.has(inst)));
  for (const access of accessesIn(wave.order, new Set(origins.values()))) places.set(access, places.size);
  const placeOf = (access: Inst): number => places.get(origins.get(access)!)!;
  const blockOf = (access: Inst): Block => origins.get(access)!.block!;

  const accesses = accessesIn(threads.order, origins);
  const displaced = new Set(
    accesses.filter((access) => {
      const loop = wave.loops.of(blockOf(access));
      return (
        (isIrregular && cycles[blockOf(access).id]! >= 0) ||
        twoHeaded.has(loop) ||
        threads.loops.of(access.block!)?.depth !== loop?.depth
      );
    }),
  );
  if (displaced.size === 0 && accesses.every((each, at) => at === 0 || placeOf(accesses[at - 1]!) < placeOf(each))) {
    return null;
  }
  return function* (isContested) {
    const sorted: Inst[] = [];
    const byLoop = new Map<number, Inst[]>();
    for (const access of accesses.filter(isContested)) {
      let at = sorted.length;
      for (; at > 0 && placeOf(sorted[at - 1]!) >= placeOf(access); at--) {
        if (leadsTo(blockOf(access), blockOf(sorted[at - 1]!))) yield [access, sorted[at - 1]!, false];
      }
      sorted.splice(at, 0, access);
      getOrMake(byLoop, cycles[blockOf(access).id]!, () => []).push(access);
    }
    for (const all of byLoop.values()) {
      for (const access of all.filter((each) => displaced.has(each))) {
        for (const other of all) yield [access, other, true];
      }
    }
  };
}

/** Within one turn of the loops around them. */
function leadsTo(from: Block, to: Block): boolean {
  const reached = new Set([from]);
  for (const { id, successors } of reached) {
    for (const next of successors) if (next.id > id && next.id <= to.id) reached.add(next);
  }
  return reached.has(to);
}

/** The loops, and those in them, in whose turns a lane may come from either of two copies of the header to an access. */
function loopsWithTwoHeads({ loops }: LockStep, copies: readonly Copy[]): Set<Loop | null> {
  const heads = new Map<Loop, Copy[]>();
  for (const copy of copies) {
    const loop = loops.of(copy.scope.block);
    if (loop?.header === copy.scope.block && copy.scope.previous === null) getOrMake(heads, loop, () => []).push(copy);
  }
  const found = new Set<Loop | null>();
  for (const loop of loops.all.toReversed()) {
    const wakes = (head: Copy): boolean => {
      const reached = new Set([head]);
      for (const { route } of reached) {
        forEachStep(route, ({ target }) => loops.contains(loop, target.scope.block) && reached.add(target));
      }
      return [...reached].some(({ awake, scope }) => awake && scope.mask !== null);
    };
    const all = heads.get(loop) ?? [];
    if (found.has(loop.parent) || (all.length > 1 && all.filter(wakes).length > 1)) found.add(loop);
  }
  return found;
}
