/** Runs the invocations of one subgroup in lock step, parting them at branches and joining them again. */

import type { Scalar } from "../ir/bits.js";
import { successorIndex } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import { type Block, type Inst, NO_OFFSET } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { badInput } from "../support/errors.js";
import type { Edge, Program } from "./program.js";
import type { Invocation, Lanes } from "./steps/step.js";
import type { Cell } from "./values.js";

/** Why a subgroup gives way: some of its invocations are at a barrier, or (null) it has had its turn. */
export type Pause = { readonly barrier: Inst; readonly count: number } | null;

/** Instructions in one turn. Turns let a subgroup spin on a lock that another one holds. */
const TURN = 1 << 14;

interface Waiting {
  readonly edge: Edge;
  lanes: Lanes;
}

export class Subgroup {
  /** Instructions run, counted once for each invocation. */
  steps = 0;
  private turnLeft = TURN;

  constructor(
    protected readonly program: Program,
    readonly invocations: Lanes,
  ) {}

  /** Runs a function until all of `lanes` have left it. `call` is the instruction that receives its result. */
  *run(fn: Func, lanes: Lanes = this.invocations, call: Inst | null = null): Generator<Pause, void> {
    const { program } = this;
    // The invocations that have not returned, with the group that runs next last.
    const queue: Waiting[] = [{ edge: { target: fn.blocks[0]!, place: 0, from: [], to: [] }, lanes }];
    for (let next = queue.pop(); next; next = queue.pop()) {
      const block = next.edge.target;
      const active = next.lanes;
      const { steps, edges } = program.codeOf(fn, block);
      for (let i = 0; i < steps.length; i++) {
        const step = steps[i]!;
        if (typeof step === "function") step(active);
        else yield* this.wait(step, active);
      }
      if (edges.length === 0) this.leave(block.terminator!, active, call);
      else this.branch(block, edges, active, queue);
      this.count(steps.length + 1, active.length);
      if (this.hasHadTurn()) yield null;
    }
  }

  protected count(instructions: number, invocations: number): void {
    this.steps += instructions * invocations;
    this.turnLeft -= instructions;
  }

  protected hasHadTurn(): boolean {
    if (this.turnLeft > 0) return false;
    this.turnLeft = TURN;
    return true;
  }

  /** Runs a call or a barrier. */
  protected *wait(inst: Inst, lanes: Lanes): Generator<Pause, void> {
    if (inst.op === op.call) yield* this.call(inst, lanes);
    else yield { barrier: inst, count: lanes.length };
  }

  private call(call: Inst, lanes: Lanes): Generator<Pause, void> {
    const callee = op.call.of(call);
    if (callee.blocks.length === 0) throw badInput(`the shader calls ${callee.name}, which has no body`);
    for (const [index, arg] of call.args.entries()) this.program.move(arg, callee.parameters[index]!)(lanes);
    return this.run(callee, lanes, call);
  }

  protected leave(terminator: Inst, lanes: Lanes, call: Inst | null): void {
    if (terminator.op === op.return) return;
    if (terminator.op !== op.returnValue) {
      const offset = terminator.offset === NO_OFFSET ? undefined : terminator.offset;
      throw badInput(`a compute shader has reached \`${terminator.op.name}\``, { offset });
    }
    if (call !== null) this.program.move(terminator.args[0]!, call)(lanes);
  }

  private branch(block: Block, edges: readonly Edge[], lanes: Lanes, queue: Waiting[]): void {
    if (edges.length === 1) {
      follow(edges[0]!, lanes, queue);
      return;
    }
    const terminator = block.terminator!;
    const slot = this.program.slot(terminator.args[0]!);
    const parted: Invocation[][] = [];
    for (const invocation of lanes) {
      const index = successorIndex(terminator, invocation.registers[slot] as Scalar);
      parted[index] ??= [];
      parted[index].push(invocation);
    }
    parted.forEach((part, index) => {
      follow(edges[index]!, part, queue);
    });
  }
}

/** Takes invocations along an edge, and puts them in the queue with any that already wait there. */
function follow(edge: Edge, lanes: Lanes, queue: Waiting[]): void {
  if (edge.to.length > 0) copyPhis(edge, lanes);
  let at = queue.length;
  while (at > 0 && queue[at - 1]!.edge.place <= edge.place) at--;
  const same = queue[at];
  if (same?.edge.place === edge.place) same.lanes = [...same.lanes, ...lanes].sort((a, b) => a.lane - b.lane);
  else queue.splice(at, 0, { edge, lanes });
}

/** Phis are parallel copies: all are read before any is written. */
export function copyPhis({ from, to }: Edge, lanes: Lanes): void {
  const values = new Array<Cell>(from.length);
  for (const { registers } of lanes) {
    for (let i = 0; i < from.length; i++) values[i] = registers[from[i]!]!;
    for (let i = 0; i < to.length; i++) registers[to[i]!] = values[i]!;
  }
}
