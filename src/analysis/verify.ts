/**
 * Checks what every pass may assume of the IR, and must leave true.
 *
 * Blocks
 * - A block's id is its index, and the entry has no predecessor.
 * - It has phis, then other instructions, then one terminator, with as many successors as that needs.
 * - Successors and predecessors mirror each other, with at most one edge from one block to another.
 * - Every block that an edge or a hint names is in the function.
 *
 * Order, from `ssa` until resources are lowered, and again after `simplify`
 * - The blocks are in reverse postorder: each is reached from an earlier one, and an edge back closes a cycle.
 * - Analyses take that for granted. A pass that needs one at another time calls `orderBlocks` first.
 *
 * Values
 * - An instruction lies in one block, which it knows, and has an id of its own below `idBound`.
 * - Its opcode is one that its function may have: see `Func.mayHave`.
 * - A leaf lies in no block. Globals and callees are in the module.
 * - No operand has been replaced or removed, and each dominates its use; for a phi, the end of its predecessor.
 *
 * Types
 * - Operands and results are as the opcode's row says, and agree with each other: see `ir/type-rules.ts`.
 */

import type { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import type { Global, Module } from "../ir/module.js";
import type { Op } from "../ir/op.js";
import { isLeaf, isTerminator } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { printInst } from "../ir/print.js";
import { typeFault } from "../ir/type-rules.js";
import { bug } from "../support/errors.js";
import { Dominators } from "./dominators.js";

/** Throws our own bug where one of a guest's own operations has outlived its passes. */
export function verifyLowered(module: Module, ops: Readonly<Record<string, Op>>): void {
  const left = Object.values(ops).find((opcode) => module.functions.some((fn) => fn.withOp(opcode).length > 0));
  if (left) throw bug(`the guest's passes left its operation ${left.name}`);
}

/** Throws our own bug at the first fault. `after` names the pass to blame, and `ordered` is whether it keeps order. */
export function verifyModule(module: Module, after?: string, ordered = false): void {
  const declared = new Set<Global | Func>([...module.globals, ...module.functions]);
  for (const { name, func } of module.entryPoints) {
    if (!declared.has(func)) throw bug(`the function of entry point ${name} is not in the module`);
  }
  for (const fn of module.functions) new Verifier(fn, after, declared).verify(ordered);
}

class Verifier {
  /** The instruction with each id, and its index in its block. */
  private readonly placed: (Inst | undefined)[];
  private readonly positions: Int32Array;

  constructor(
    private readonly fn: Func,
    private readonly after: string | undefined,
    private readonly declared: ReadonlySet<Global | Func>,
  ) {
    this.placed = new Array(fn.idBound).fill(undefined);
    this.positions = new Int32Array(fn.idBound);
  }

  verify(ordered: boolean): void {
    const { fn } = this;
    if (fn.blocks.length === 0) return;
    for (const [id, block] of fn.blocks.entries()) {
      if (block.id !== id) this.fail(block, `it lies at index ${id}`);
      this.placeInstructions(block);
    }
    for (const block of fn.blocks) this.checkEdges(block);
    const dominators = new Dominators(fn.blocks);
    if (ordered) for (const block of fn.blocks) this.checkOrder(block, dominators);
    fn.forEachInst((inst) => {
      const fault = this.operandFault(inst, dominators) ?? typeFault(inst, fn);
      if (fault !== null) this.fail(inst.block!, fault, inst);
    });
  }

  private fail(block: Block, fault: string, inst?: Inst): never {
    const where = `${this.fn.name ?? "a function"}, b${block.id}${inst ? `, \`${printInst(inst)}\`` : ""}`;
    throw bug(`invalid IR${this.after ? ` after ${this.after}` : ""} in ${where}: ${fault}`);
  }

  private placeInstructions(block: Block): void {
    if (block.terminator === null) this.fail(block, "it has no terminator");
    for (const [position, inst] of [...block.phis, ...block.insts, block.terminator].entries()) {
      const isMisplaced =
        isLeaf(inst.op) ||
        (inst.op === op.phi) !== position < block.phis.length ||
        isTerminator(inst.op) !== (inst === block.terminator);
      if (isMisplaced) this.fail(block, "it is in the wrong part of its block", inst);
      if (inst.block !== block) this.fail(block, "it names another block as its own", inst);
      if (!this.fn.mayHave(inst.op)) this.fail(block, "its function does not know of its opcode", inst);
      if (inst.forward !== null) this.fail(block, "it has been replaced", inst);
      if (inst.id >= this.fn.idBound || this.placed[inst.id]) this.fail(block, "its id is not its own", inst);
      this.placed[inst.id] = inst;
      this.positions[inst.id] = position;
    }
  }

  private checkEdges(block: Block): void {
    const { successors, predecessors, merge, continueTarget } = block;
    for (const other of [...successors, ...predecessors, merge, continueTarget]) {
      if (other !== null && this.fn.blocks[other.id] !== other) this.fail(block, "it names a block that is gone");
    }
    if (block.id === 0 && predecessors.length > 0) this.fail(block, "the entry has a predecessor");
    if (new Set(successors).size < successors.length || new Set(predecessors).size < predecessors.length) {
      this.fail(block, "two edges join the same blocks");
    }
    const oneWay =
      successors.find((next) => !next.predecessors.includes(block)) ??
      predecessors.find((from) => !from.successors.includes(block));
    if (oneWay !== undefined) this.fail(block, `b${oneWay.id} does not know of the edge between them`);
    if (!hasItsSuccessors(block)) this.fail(block, `it has ${successors.length} successors`, block.terminator!);
  }

  private checkOrder(block: Block, dominators: Dominators): void {
    const { id, predecessors } = block;
    if (id > 0 && predecessors.every((from) => from.id >= id)) this.fail(block, "no earlier block leads to it");
    for (const from of predecessors) {
      if (from.id < id || dominators.dominates(id, from.id)) continue;
      const cycle = new Set([from]);
      for (const at of cycle) for (const each of at.predecessors) if (each.id >= id && each.id < at.id) cycle.add(each);
      if (!cycle.has(block)) this.fail(block, `the edge back from b${from.id} closes no cycle`);
    }
  }

  private operandFault(inst: Inst, dominators: Dominators): string | null {
    const block = inst.block!;
    const isPhi = inst.op === op.phi;
    if (isPhi && inst.args.length !== block.predecessors.length) return "it needs one operand for each predecessor";
    if (inst.op === op.call && !this.declared.has(op.call.of(inst))) return "its callee is not in the module";
    for (const [index, arg] of inst.args.entries()) {
      const fault = this.useFault(arg, isPhi ? block.predecessors[index]!.terminator! : inst, dominators);
      if (fault !== null) return `operand ${index} ${fault}`;
    }
    return null;
  }

  private useFault(value: Inst | undefined, user: Inst, dominators: Dominators): string | null {
    if (!value) return "is missing";
    if (value.forward !== null) return "has been replaced";
    if (value.op === op.global && !this.declared.has(op.global.of(value))) return "is not in the module";
    if (value.op === op.parameter && !this.fn.parameters.includes(value)) return "is another function's parameter";
    if (isLeaf(value.op)) return value.id < this.fn.idBound && !this.placed[value.id] ? null : "is another function's";
    if (this.placed[value.id] !== value) return "is in no block";
    const from = value.block!.id;
    const to = user.block!.id;
    if (from === to) return this.positions[value.id]! < this.positions[user.id]! ? null : "comes after its use";
    return dominators.dominates(from, to) || !dominators.dominates(0, to) ? null : "does not dominate its use";
  }
}

function hasItsSuccessors({ terminator, successors: { length } }: Block): boolean {
  if (terminator!.op !== op.switch) {
    return length === (terminator!.op === op.jump ? 1 : terminator!.op === op.branch ? 2 : 0);
  }
  const { values, targets } = op.switch.of(terminator!);
  return length > 0 && values.length === targets.length && targets.every((target) => target < length);
}
