/**
 * Checks that a lane may ignore the others where the wave branches on "any lane".
 *
 * A lane for which the test fails goes straight on, but the wave may take it on a detour first: through the rest of a
 * loop, or through an `if` that it is not in. The detour must rejoin the direct way without the lane writing memory.
 * The registers that may then differ, scalar ones above all, are poisoned, and must turn out to be unread.
 */
import type { Dominators } from "../../../analysis/dominators.js";
import { shapeOf } from "../../../analysis/shape.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect, type Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { overBudget } from "../../../support/budgets.js";
import { concatMap, extended } from "../../../support/lists.js";
import type { Lessons } from "./lessons.js";
import type { Detour, Step } from "./plan.js";
import { ScopeMap } from "./scope-map.js";
import { isPerLane, type MaskScope, type MaskScopes } from "./scopes.js";
import { FALSE, isDecided, meet, SAME_BLOCK, type Truth, Truths, UNKNOWN } from "./truth.js";

/** A point of the direct way, and the lane's truths there. */
interface Waypoint {
  readonly step: Step;
  readonly entry: Truth[];
}

interface Rejoining {
  readonly waypoint: Waypoint;
  readonly edge: number;
  readonly entry: Truth[];
}

export class Detours {
  private readonly truths: Truths;
  /** The scopes of the present detour's direct way, and its own with the lane's truths on entering them. */
  private readonly direct: ScopeMap<Waypoint>;
  private readonly visited: ScopeMap<Truth[]>;
  /** The truths with which a lane is known to do nothing more from a scope on. All detours share them. */
  private readonly finished: ScopeMap<Truth[]>;
  /** The vector registers' values that the present detour changes. */
  private readonly clobbered = new Set<Inst>();

  private readonly dominators: Dominators;
  /** Where the present detour starts. */
  private from!: MaskScope;
  private isClean = false;
  /** By their first scope, detours that change nothing. An earlier one that comes there in the same state can stop. */
  private readonly clean = new Map<MaskScope, Detour>();
  private steps = 0;

  constructor(
    fn: Func,
    private readonly scopes: MaskScopes,
    private readonly lessons: Lessons,
  ) {
    this.dominators = shapeOf(fn).dominators;
    this.truths = new Truths(fn.idBound, false);
    this.direct = new ScopeMap(scopes);
    this.visited = new ScopeMap(scopes);
    this.finished = new ScopeMap(scopes);
  }

  /** Returns whether the step's detour is harmless, and marks what it poisons. */
  check(step: Step, detour: Detour): boolean {
    this.from = detour.from;
    this.direct.clear();
    this.visited.clear();
    const ending = this.followDirect({ step, entry: detour.directEntry });
    if (ending === op.return && this.onlyReturns(detour)) return true;
    if (this.clobbered.size > 0) this.clobbered.clear();
    const rejoinings = this.explore(detour, ending, this.direct, this.visited);
    if (rejoinings === null) return false;
    if (this.clobbered.size > 0) this.spreadClobbers();
    this.isClean = true;
    for (const rejoining of rejoinings) this.compare(rejoining);
    for (const scope of this.direct.keys) {
      const waypoint = this.direct.get(scope)!;
      if (rejoinings.some((rejoining) => rejoining.waypoint === waypoint)) this.markRedefined(waypoint.step);
    }
    if (this.isClean) this.clean.set(detour.scope, detour);
    return true;
  }

  /** Whether a lane that has finished sleeps until the wave has too. Each early exit's detour is the rest of the shader. */
  private onlyReturns(detour: Detour): boolean {
    const sleeps = this.explore(detour, op.return, null, this.finished) !== null;
    if (!sleeps) this.finished.clear();
    return sleeps;
  }

  /** Goes on while the lane has no effect and no choice. Returns how the shader ends, if it ends on the way. */
  private followDirect(start: Waypoint): Op | null {
    const { truths, direct } = this;
    let untouched = true;
    for (let at = start, count = 1; !overBudget("detourScopes", count); count++) {
      const { scope, route } = at.step.target;
      if (untouched && !direct.has(scope)) direct.set(scope, at);
      truths.run(scope, at.entry);
      // A detour that rejoined after this would have missed the write.
      if (truths.anyMayHold(scope.registerGuards)) untouched = false;
      if (truths.anyMayHold(scope.memoryGuards) || scope.unguarded !== null || scope.looksAcross) break;
      if (route === null) return scope.block.terminator!.op;
      if (route.kind !== "step") break;
      at = { step: route, entry: truths.entering(route.target.scope, route.edge) };
    }
    return null;
  }

  /** Takes every way that the wave could. Returns null where the lane would do more than on the direct way. */
  private explore(
    detour: Detour,
    ending: Op | null,
    direct: ScopeMap<Waypoint> | null,
    visited: ScopeMap<Truth[]>,
  ): Rejoining[] | null {
    const { truths, scopes } = this;
    const rejoinings: Rejoining[] = [];
    const pending: MaskScope[] = [];
    const arrive = (scope: MaskScope, edge: number, entry: Truth[]): void => {
      const waypoint = direct?.get(scope);
      if (waypoint !== undefined) rejoinings.push({ waypoint, edge, entry });
      else if (meet(visited, scope, entry)) enqueue(pending, scope);
    };

    arrive(detour.scope, detour.edge, detour.entry.slice());
    for (let scope = pending.pop(); scope !== undefined; scope = pending.pop()) {
      if (overBudget("detourPasses", ++this.steps / (scopes.all.length + 1000))) return null;
      truths.run(scope, visited.get(scope)!);
      // To a barrier, a lane that is going to end is as good as one that has.
      const mayWait = scope.unguarded?.op === op.waveBarrier && ending !== null;
      if (truths.anyMayHold(scope.memoryGuards) || (scope.unguarded !== null && !mayWait)) return null;
      if (scope.looksAcross && !this.from.together) return null;
      if (truths.anyMayHold(scope.registerGuards)) {
        for (const inst of scope.insts) {
          if (inst.op === op.masked && truths.of(inst.args[0]!) !== FALSE) this.clobbered.add(inst);
        }
      }
      if (scope.next !== null) {
        arrive(scope.next, SAME_BLOCK, truths.entering(scope.next, SAME_BLOCK));
        continue;
      }
      const { terminator, successors } = scope.block;
      if (successors.length === 0 && terminator!.op !== ending && terminator!.op !== op.unreachable) return null;
      const test = terminator!.op === op.branch ? truths.of(terminator!.args[0]!) : UNKNOWN;
      for (const successor of successors) {
        if (isDecided(test) && successor !== successors[test === FALSE ? 1 : 0]) continue;
        const [next, edge] = [scopes.first(successor), successor.predecessors.indexOf(scope.block)];
        const entry = truths.entering(next, edge);
        if (isDecided(test) || !this.isKnownClean(scope, next, entry)) arrive(next, edge, entry);
      }
    }
    return rejoinings;
  }

  /** Whether the way from a branch into `next` was found to change nothing, for a lane in the state that this one is in. */
  private isKnownClean(from: MaskScope, next: MaskScope, entry: readonly Truth[]): boolean {
    const known = this.clean.get(next);
    if (known?.from !== from || entry.some((truth, at) => truth !== known.entry[at])) return false;
    const other = from.block.successors[1]!;
    return this.truths
      .entering(this.scopes.first(other), other.predecessors.indexOf(from.block))
      .every((truth, at) => !isDecided(known.directEntry[at]!) || truth === known.directEntry[at]);
  }

  /** A register stays changed through later masked writes and phis. */
  private spreadClobbers(): void {
    const { clobbered } = this;
    const isClobbered = (value: Inst): boolean => clobbered.has(value);
    const values = concatMap(this.visited.keys, (scope) => scope.phis.concat(scope.insts).filter(isPerLane));
    for (let known = 0; known < clobbered.size; ) {
      known = clobbered.size;
      for (const value of values) {
        if (value.op === op.masked ? isClobbered(value.args[2]!) : value.args.some(isClobbered)) clobbered.add(value);
      }
    }
  }

  /** Compares the live booleans and the scalar phis where a detour rejoins. */
  private compare({ waypoint, edge, entry }: Rejoining): void {
    const { step } = waypoint;
    const { scope } = step.target;
    for (let index = 0; index < scope.liveBooleans.length; index++) {
      const value = scope.liveBooleans[index]!;
      if (this.scopes.isOnlyMarker(value)) continue;
      const isOwnPhi = edge !== SAME_BLOCK && value.op === op.phi && value.block === scope.block;
      const agrees = entry[index] === waypoint.entry[index] && entry[index] !== UNKNOWN;
      if (!agrees && !(isOwnPhi ? this.phiAgrees(value, edge, step) : this.isSteady(value))) {
        if (this.markPoisoned(step, value) && step.facts[index] !== UNKNOWN)
          this.lessons.addUnsettled(scope.block, step.edge, value);
      }
    }
    for (const phi of scope.phis) {
      if (phi.type === BOOL) continue;
      const agrees = isPerLane(phi) ? !this.clobbered.has(phi.args[edge]!) : this.phiAgrees(phi, edge, step);
      if (!agrees) this.markPoisoned(step, phi);
    }
  }

  private phiAgrees(phi: Inst, edge: number, direct: Step): boolean {
    return phi.args[edge] === phi.args[direct.edge] && this.isSteady(phi.args[edge]!);
  }

  /** Marks the scalars that were computed before the branch, and that a detour round a loop computes again. */
  private markRedefined(step: Step): void {
    const { block } = step.target.scope;
    for (const scope of this.visited.keys) {
      if (!this.dominators.dominates(scope.block.id, block.id)) continue;
      for (const value of scope.escaping) {
        if (value.type === BOOL) continue;
        if (isPerLane(value) ? this.clobbered.has(value) : !this.isSteady(value)) this.markPoisoned(step, value);
      }
    }
  }

  /** Returns whether it is new. */
  private markPoisoned(step: Step, value: Inst): boolean {
    this.isClean = false;
    if (step.poisoned.some((each) => each.value === value)) return false;
    step.poisoned = extended(step.poisoned, { value, branch: this.from.block.terminator! });
    return true;
  }

  /** Whether a value is the same after the detour as before it. */
  private isSteady(value: Inst, depth = 1): boolean {
    const home = this.scopes.of(value);
    if (home === undefined || !this.visited.has(home)) return true;
    // Scalar loads go through a cache that the shader's own stores do not update, so they count as pure.
    if (value.op === op.phi || value.op.effects & (Effect.Convergent | Effect.Predicated)) return false;
    return !overBudget("steadyValueDepth", depth) && value.args.every((arg) => this.isSteady(arg, depth + 1));
  }
}

/** Keeps the earliest scope last, so that a join is run after all that leads to it. */
function enqueue(pending: MaskScope[], scope: MaskScope): void {
  if (pending.includes(scope)) return;
  let at = pending.push(scope) - 1;
  for (; at > 0 && pending[at - 1]!.id < scope.id; at--) pending[at] = pending[at - 1]!;
  pending[at] = scope;
}
