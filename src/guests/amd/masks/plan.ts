/**
 * Follows one lane through the wave's code, and so finds its own control flow.
 *
 * Wherever the mask may go either way, the lane forks. Each scope gets a copy for a lane that is awake, in which the
 * mask is true, and copies for a lane that is asleep, one for each state of its saved masks: those say where it will
 * wake. Where the wave branches on "any lane", the lane goes as if it were alone; `detours.ts` checks that it may.
 */
import { takesDerivatives } from "../../../ir/guest.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BUDGETS, overBudget } from "../../../support/budgets.js";
import { extended } from "../../../support/lists.js";
import type { Lessons } from "./lessons.js";
import type { MaskScope, MaskScopes } from "./scopes.js";
import { FALSE, incoming, isDecided, keepShared, SAME_BLOCK, TRUE, type Truth, Truths, UNKNOWN } from "./truth.js";

/** One version of a scope. */
export class Copy {
  /** Null where the shader ends. */
  route: Route | null = null;
  queued = false;
  reached = false;
  /** For `emit.ts`: how many steps lead here, and where its code goes. */
  waysIn = 0;
  block: Block | null = null;

  constructor(
    readonly scope: MaskScope,
    readonly awake: boolean,
    /** What holds of the scope's live booleans on every way in. */
    readonly facts: Truth[],
  ) {}
}

export type Route = Fork | Cases | Step | typeof ABSENT;

/** A lane that is off in the first mask is not part of the dispatch, and runs nothing even if EXEC is later filled. */
const ABSENT = { kind: "absent", routes: [] } as const;

class Fork {
  readonly kind = "fork";

  constructor(
    readonly condition: Inst,
    /** Where it holds, and where it does not. */
    readonly routes: readonly Route[],
  ) {}
}

/** The block's own switch, or a branch that the wave takes together, with a route for each successor. */
interface Cases {
  readonly kind: "cases";
  /** It is a vote that the lanes which have nothing to do there need not follow. */
  readonly isLoose: boolean;
  readonly routes: Route[];
}

export class Step {
  readonly kind = "step";
  /** The values that depend on whether the wave took a detour, each with the branch that led to it. */
  poisoned = NO_POISON;

  constructor(
    readonly target: Copy,
    readonly edge: number,
    /** What holds of the target's live booleans on this way in. */
    readonly facts: readonly Truth[],
    /** Set where other lanes may lead the wave elsewhere. */
    readonly detour: Detour | null,
  ) {}
}

/** `extended` never changes it. */
const NO_POISON: { value: Inst; branch: Inst }[] = [];

/** The other way that the wave may go, with the lane's truths on entering each way. */
export class Detour {
  constructor(
    readonly from: MaskScope,
    readonly scope: MaskScope,
    readonly edge: number,
    readonly entry: Truth[],
    readonly directEntry: Truth[],
  ) {}
}

const NO_COPIES: Copy[] = [];
/** Unknown, false and true. */
const WAYS_OUT = 3;

/** Whether `condition` can hold only where `mask` does. */
export function isWithin(condition: Inst, mask: Inst | null, depth = 1): boolean {
  if (condition === mask || (mask?.op === op.constant && mask.data === 1)) return true;
  if (condition.op !== op.and || overBudget("maskConditionDepth", depth)) return false;
  return condition.args.some((arg) => isWithin(arg, mask, depth + 1));
}

/** Whether only scalars can make a condition fail in this lane, so that it then fails in all. */
export function speaksForAll(condition: Inst, truths: Truths, differsByLane: Uint8Array, depth = 1): boolean {
  if (!differsByLane[condition.id] || truths.of(condition) === TRUE) return true;
  if (condition.op !== op.and || overBudget("scalarConditionDepth", depth)) return false;
  return condition.args.every((arg) => speaksForAll(arg, truths, differsByLane, depth + 1));
}

export class Plan {
  readonly entry: Copy;
  private readonly truths: Truths;
  private readonly lookahead: Truths;
  /** For each scope a copy for each of its `WAYS_OUT`. */
  private readonly awake: (Copy | undefined)[];
  /** By scope. */
  private readonly asleep: Copy[][];
  private readonly threadable: boolean[];
  private readonly queue: Copy[] = [];

  constructor(
    private readonly scopes: MaskScopes,
    /** By id. */
    private readonly differsByLane: Uint8Array,
    private readonly lessons: Lessons,
  ) {
    this.truths = new Truths(differsByLane.length, true);
    this.lookahead = new Truths(differsByLane.length, true);
    this.awake = new Array(WAYS_OUT * scopes.all.length);
    this.asleep = scopes.all.map(() => NO_COPIES);
    this.threadable = scopes.all.map(
      (scope) =>
        isThreadable(scope) &&
        !scope.booleans.some((inst) => inst.op === op.anyLane && this.isTakenForUniform(inst, scope)),
    );
    this.entry = this.copyFor(scopes.all[0]!, true, []);
    for (let next = 0; next < this.queue.length; next++) {
      const copy = this.queue[next]!;
      copy.queued = false;
      this.truths.run(copy.scope, copy.facts);
      copy.route = this.routeFrom(copy);
    }
  }

  /** The copies that the lane can reach, each after one that leads to it. */
  reachable(): Copy[] {
    const found = [this.entry];
    const visit = ({ target }: Step): void => {
      if (!target.reached) found.push(target);
      target.reached = true;
    };
    for (const copy of found) forEachStep(copy.route, visit);
    return found;
  }

  private routeFrom(copy: Copy): Route | null {
    const { block, next } = copy.scope;
    if (next !== null) {
      const enter = (): Route => this.enter(next, SAME_BLOCK);
      return copy === this.entry && !copy.scope.together ? this.fork(next.mask!, enter, () => ABSENT) : enter();
    }
    const { terminator, successors } = block;
    if (successors.length === 0) return null;
    if (successors.length === 1) return this.goTo(block, 0);
    const condition = terminator!.args[0]!;
    const taken = (): Route => this.goTo(block, 0);
    const notTaken = (): Route => this.goTo(block, 1);
    const alone = (): Route => this.goTo(block, 1, copy.scope);
    if (copy.scope.together && condition.op === op.anyLane && this.lessons.isNarrow) {
      const own = condition.args[0]!;
      if (!speaksForAll(own, this.truths, this.differsByLane)) {
        return { kind: "cases", isLoose: true, routes: [taken(), this.truths.assuming(own, FALSE, alone)] };
      }
    }
    if (copy.scope.together || terminator!.op === op.switch) {
      return { kind: "cases", isLoose: false, routes: successors.map((_, at) => this.goTo(block, at)) };
    }
    if (condition.op !== op.anyLane) return this.fork(condition, taken, notTaken);
    const own = condition.args[0]!;
    if (speaksForAll(own, this.truths, this.differsByLane)) return this.fork(own, taken, notTaken);
    if (copy.awake && this.isTakenForUniform(condition, copy.scope)) {
      return this.fork(isDecided(this.truths.of(own)) ? own : condition, taken, notTaken);
    }
    return this.fork(own, taken, alone);
  }

  /**
   * Compilers test a uniform condition in a vector register as `anyLane(mask && condition)`. Such a scope has one awake
   * copy, where the vote stays until the condition is shown to be uniform.
   */
  private isTakenForUniform(vote: Inst, { mask }: MaskScope): boolean {
    const own = vote.args[0]!;
    const isScalar = own.op === op.and && own.args.every((arg) => arg === mask || !this.differsByLane[arg.id]);
    return own !== mask && !isScalar && isWithin(own, mask) && !this.lessons.votes.has(vote);
  }

  private fork(condition: Inst, whenTrue: () => Route, whenFalse: () => Route): Route {
    const { truths } = this;
    const truth = truths.of(condition);
    if (isDecided(truth)) return truth === TRUE ? whenTrue() : whenFalse();
    return new Fork(condition, [
      truths.assuming(condition, TRUE, whenTrue),
      truths.assuming(condition, FALSE, whenFalse),
    ]);
  }

  private goTo(block: Block, successor: number, detourFrom: MaskScope | null = null): Route {
    const target = block.successors[successor]!;
    return this.enter(this.scopes.first(target), target.predecessors.indexOf(block), detourFrom);
  }

  private enter(scope: MaskScope, edge: number, detourFrom: MaskScope | null = null): Route {
    if (scope.mask === null || scope.together) return this.step(scope, edge, detourFrom, true);
    const mask = incoming(scope.mask, scope, edge);
    const truth = this.truths.of(mask);
    // Nothing in the scope depends on a mask that is only a marker, so that is not worth a branch.
    if (isDecided(truth) || this.scopes.isOnlyMarker(scope.mask))
      return this.step(scope, edge, detourFrom, truth === TRUE);
    return this.fork(
      mask,
      () => this.step(scope, edge, detourFrom, true),
      () => this.step(scope, edge, detourFrom, false),
    );
  }

  private step(scope: MaskScope, edge: number, detourFrom: MaskScope | null, awake: boolean): Step {
    const facts = this.truths.entering(scope, edge);
    const detour = detourFrom && this.detourFrom(detourFrom, facts.slice());
    for (let i = 0; i < facts.length; i++) if (!isDecided(facts[i]!)) facts[i] = UNKNOWN;
    for (const each of (scope.previous === null && this.lessons.unsettled.get(scope.block)) || []) {
      if (each.edge === edge) facts[scope.liveBooleans.indexOf(each.value)] = UNKNOWN;
    }
    return new Step(this.copyFor(scope, awake, facts), edge, facts, detour);
  }

  private detourFrom(from: MaskScope, directEntry: Truth[]): Detour {
    const target = from.block.successors[0]!;
    const scope = this.scopes.first(target);
    const edge = target.predecessors.indexOf(from.block);
    return new Detour(from, scope, edge, this.truths.entering(scope, edge), directEntry);
  }

  private copyFor(scope: MaskScope, awake: boolean, facts: Truth[]): Copy {
    const awakeIndex = awake ? WAYS_OUT * scope.id + this.wayOut(scope, facts) + 1 : -1;
    let copy = awake ? this.awake[awakeIndex] : sleepingCopy(this.asleep[scope.id]!, facts);
    const changed = copy === undefined || keepShared(copy.facts, facts);
    if (copy === undefined) {
      copy = new Copy(scope, awake, facts.slice());
      if (awake) this.awake[awakeIndex] = copy;
      else this.asleep[scope.id] = extended(this.asleep[scope.id]!, copy);
    }
    if (changed && !copy.queued) {
      copy.queued = true;
      this.queue.push(copy);
    }
    return copy;
  }

  /**
   * The outcome of the test that ends a small scope, where the facts decide it. Lanes with different outcomes get
   * different copies, which undoes the joins that LLVM puts between the arms of an if.
   */
  private wayOut(scope: MaskScope, facts: Truth[]): Truth {
    if (!this.threadable[scope.id]) return UNKNOWN;
    const test = scope.next?.mask ?? scope.block.terminator!.args[0]!;
    this.lookahead.run(scope, facts);
    const truth = this.lookahead.of(test.op === op.anyLane ? test.args[0]! : test);
    return isDecided(truth) ? truth : UNKNOWN;
  }
}

function sleepingCopy(copies: readonly Copy[], facts: Truth[]): Copy | undefined {
  const same = copies.find((copy) => copy.facts.every((truth, at) => truth === facts[at]));
  return same ?? (overBudget("sleepingCopies", copies.length + 1) ? copies.at(-1) : undefined);
}

function isThreadable(scope: MaskScope): boolean {
  const { block } = scope;
  if (scope.followsLoop || scope.together || scope.next?.mask === null) return false;
  if (scope.next === null && block.terminator!.op !== op.branch) return false;
  // A second copy of a loop's header would be a second way into the loop.
  if (scope.previous === null && block.predecessors.some((from) => from.id >= block.id)) return false;
  let size = 0;
  for (const inst of scope.insts) {
    if (inst.op.effects & (Effect.Writes | Effect.Convergent) && inst.op !== op.anyLane) return false;
    // A load with two copies would lose its place among the other lanes' stores.
    if (takesDerivatives(inst) || inst.op.effects & Effect.Predicated) return false;
    if (inst.op !== op.masked) size++;
  }
  return size - scope.booleans.length <= BUDGETS.threadedInstructions;
}

export function forEachStep(route: Route | null, visit: (step: Step) => void): void {
  if (route === null) return;
  if (route.kind === "step") visit(route);
  else for (const inner of route.routes) forEachStep(inner, visit);
}
