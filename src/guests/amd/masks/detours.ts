/**
 * Checks that a lane may ignore the others where the wave branches on "any lane".
 *
 * A lane for which the test fails goes straight on, but the wave may take it on a detour first: through the rest of a
 * loop, or through an `if` that it is not in. The detour must rejoin the direct way without the lane writing memory.
 * The registers that may then differ, scalar ones above all, are marked foreign, and must turn out to be unread.
 */
import type { Dominators } from "../../../analysis/dominators.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect, type Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { concatMap, extended } from "../../../support/lists.js";
import { PieceMap } from "./piece-map.js";
import { isPerLane, type Piece, type Pieces } from "./pieces.js";
import type { Detour, Lessons, Step } from "./plan.js";
import { FALSE, isDecided, meet, SAME_BLOCK, type Truth, Truths, UNKNOWN } from "./truth.js";

/** How many pieces of the direct way are tried as the place where a detour rejoins it. */
const MAX_DIRECT_STEPS = 24;
const INVARIANCE_DEPTH = 6;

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
  /** The pieces of the present detour's direct way, and its own with the lane's truths on entering them. */
  private readonly direct: PieceMap<Waypoint>;
  private readonly visited: PieceMap<Truth[]>;
  /** The truths with which a lane is known to do nothing more from a piece on. All detours share them. */
  private readonly finished: PieceMap<Truth[]>;
  /** The vector registers' values that the present detour changes. */
  private readonly clobbered = new Set<Inst>();

  constructor(
    private readonly pieces: Pieces,
    private readonly dominators: Dominators,
    private readonly lessons: Lessons,
    idBound: number,
  ) {
    this.truths = new Truths(idBound, false);
    this.direct = new PieceMap(pieces);
    this.visited = new PieceMap(pieces);
    this.finished = new PieceMap(pieces);
  }

  /** Returns whether the step's detour is harmless, and marks what it makes foreign. */
  check(step: Step, detour: Detour): boolean {
    this.direct.clear();
    this.visited.clear();
    const ending = this.followDirect({ step, entry: detour.directEntry });
    if (ending === op.return && this.onlyReturns(detour)) return true;
    if (this.clobbered.size > 0) this.clobbered.clear();
    const rejoinings = this.explore(detour, ending, this.direct, this.visited);
    if (rejoinings === null) return false;
    if (this.clobbered.size > 0) this.spreadClobbers();
    for (const rejoining of rejoinings) this.compare(rejoining);
    for (const piece of this.direct.keys) {
      const waypoint = this.direct.get(piece)!;
      if (rejoinings.some((rejoining) => rejoining.waypoint === waypoint)) this.markRedefined(waypoint.step);
    }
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
    for (let at = start, count = 0; count < MAX_DIRECT_STEPS; count++) {
      const { piece, route } = at.step.target;
      if (untouched && !direct.has(piece)) direct.set(piece, at);
      truths.run(piece, at.entry);
      // A detour that rejoined after this would have missed the write.
      if (truths.anyMayHold(piece.registerGuards)) untouched = false;
      if (truths.anyMayHold(piece.memoryGuards) || piece.unguarded !== null) break;
      if (route === null) return piece.block.terminator!.op;
      if (route.kind !== "step") break;
      at = { step: route, entry: truths.entering(route.target.piece, route.edge) };
    }
    return null;
  }

  /** Takes every way that the wave could. Returns null where the lane would do more than on the direct way. */
  private explore(
    detour: Detour,
    ending: Op | null,
    direct: PieceMap<Waypoint> | null,
    visited: PieceMap<Truth[]>,
  ): Rejoining[] | null {
    const { truths, pieces } = this;
    const rejoinings: Rejoining[] = [];
    const pending: Piece[] = [];
    const arrive = (piece: Piece, edge: number, entry: Truth[]): void => {
      const waypoint = direct?.get(piece);
      if (waypoint !== undefined) rejoinings.push({ waypoint, edge, entry });
      else if (meet(visited, piece, entry)) enqueue(pending, piece);
    };

    arrive(detour.piece, detour.edge, detour.entry.slice());
    for (let piece = pending.pop(); piece !== undefined; piece = pending.pop()) {
      truths.run(piece, visited.get(piece)!);
      // To a barrier, a lane that is going to end is as good as one that has.
      const mayWait = piece.unguarded?.op === op.waveBarrier && ending !== null;
      if (truths.anyMayHold(piece.memoryGuards) || (piece.unguarded !== null && !mayWait)) return null;
      if (truths.anyMayHold(piece.registerGuards)) {
        for (const inst of piece.insts) {
          if (inst.op === op.masked && truths.of(inst.args[0]!) !== FALSE) this.clobbered.add(inst);
        }
      }
      if (piece.next !== null) {
        arrive(piece.next, SAME_BLOCK, truths.entering(piece.next, SAME_BLOCK));
        continue;
      }
      const { terminator, successors } = piece.block;
      if (successors.length === 0 && terminator!.op !== ending && terminator!.op !== op.unreachable) return null;
      const test = terminator!.op === op.branch ? truths.of(terminator!.args[0]!) : UNKNOWN;
      for (const successor of successors) {
        if (isDecided(test) && successor !== successors[test === FALSE ? 1 : 0]) continue;
        const edge = successor.predecessors.indexOf(piece.block);
        arrive(pieces.first(successor), edge, truths.entering(pieces.first(successor), edge));
      }
    }
    return rejoinings;
  }

  /** A register stays changed through later masked writes and phis. */
  private spreadClobbers(): void {
    const { clobbered } = this;
    const isClobbered = (value: Inst): boolean => clobbered.has(value);
    const values = concatMap(this.visited.keys, (piece) => piece.phis.concat(piece.insts).filter(isPerLane));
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
    const { piece } = step.target;
    for (let index = 0; index < piece.liveBooleans.length; index++) {
      const value = piece.liveBooleans[index]!;
      if (this.pieces.isOnlyMarker(value)) continue;
      const isOwnPhi = edge !== SAME_BLOCK && value.op === op.phi && value.block === piece.block;
      const agrees = entry[index] === waypoint.entry[index] && entry[index] !== UNKNOWN;
      if (!agrees && !(isOwnPhi ? this.phiAgrees(value, edge, step) : this.isSteady(value))) {
        if (markForeign(step, value) && step.facts[index] !== UNKNOWN) this.lessons.addUnsettled(step, value);
      }
    }
    for (const phi of piece.phis) {
      if (phi.type === BOOL) continue;
      const agrees = isPerLane(phi) ? !this.clobbered.has(phi.args[edge]!) : this.phiAgrees(phi, edge, step);
      if (!agrees) markForeign(step, phi);
    }
  }

  private phiAgrees(phi: Inst, edge: number, direct: Step): boolean {
    return phi.args[edge] === phi.args[direct.edge] && this.isSteady(phi.args[edge]!);
  }

  /** Marks the scalars that were computed before the branch, and that a detour round a loop computes again. */
  private markRedefined(step: Step): void {
    const { block } = step.target.piece;
    for (const piece of this.visited.keys) {
      if (!this.dominators.dominates(piece.block.id, block.id)) continue;
      for (const value of piece.escaping) {
        if (value.type === BOOL) continue;
        if (isPerLane(value) ? this.clobbered.has(value) : !this.isSteady(value)) markForeign(step, value);
      }
    }
  }

  /** Whether a value is the same after the detour as before it. */
  private isSteady(value: Inst, depth = INVARIANCE_DEPTH): boolean {
    const home = this.pieces.of(value);
    if (home === undefined || !this.visited.has(home)) return true;
    // Scalar loads go through a cache that the shader's own stores do not update, so they count as pure.
    if (depth === 0 || value.op === op.phi || value.op.effects & (Effect.Convergent | Effect.Predicated)) return false;
    return value.args.every((arg) => this.isSteady(arg, depth - 1));
  }
}

/** Keeps the earliest piece last, so that a join is run after all that leads to it. */
function enqueue(pending: Piece[], piece: Piece): void {
  if (pending.includes(piece)) return;
  let at = pending.push(piece) - 1;
  for (; at > 0 && pending[at - 1]!.id < piece.id; at--) pending[at] = pending[at - 1]!;
  pending[at] = piece;
}

/** Returns whether it is new. */
function markForeign(step: Step, value: Inst): boolean {
  if (step.foreign.includes(value)) return false;
  step.foreign = extended(step.foreign, value);
  return true;
}
