/**
 * Replaces every call by a copy of its callee. Each return becomes a jump to the rest of the calling block.
 *
 *   a; x = call f(y); b      →      a; jump body
 *   f(p): if (p) return 1           body: if (y) jump rest; jump rest
 *         return 2                  rest: x = phi(1, 2); b
 *
 * The result is not structured. The block that held the call gets `rest` as its merge, which tells the structurizer
 * that invocations meet there again, as they do after a call.
 */

import { addEdge, moveTerminator } from "../ir/cfg.js";
import { Func } from "../ir/func.js";
import { type Block, type Inst, resolve, Variable } from "../ir/inst.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { type ScalarType, VOID } from "../ir/types.js";
import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { calleesFirst, removeUnusedFunctions } from "./call-graph.js";

export function inlineCalls(module: Module): void {
  removeUnusedFunctions(module);
  const functions = calleesFirst(module.functions);
  checkGrowth(functions);
  for (const fn of functions) {
    const locals: Inst[] = [];
    for (const block of fn.blocks.slice()) {
      if (block.insts.some(isInlinable)) inlineInBlock(fn, block, locals);
    }
    if (fn.blocks.length === 0) continue;
    fn.blocks[0]!.insts = locals.concat(fn.blocks[0]!.insts);
    fn.resolveAll();
  }
  removeUnusedFunctions(module);
}

/** Jumps into a copy, out of it, and on to the rest of the block. */
const JUMPS_PER_CALL = 3;

/** Works out the sizes that inlining would give, before it takes the memory. */
function checkGrowth(calleesFirst: readonly Func[]): void {
  const sizes = new Map<Func, number>();
  let total = 0;
  for (const fn of calleesFirst) {
    let size = 0;
    fn.forEachInst((inst) => {
      if (!isInlinable(inst)) return void size++;
      const growth = sizes.get(op.call.of(inst))! + JUMPS_PER_CALL;
      size += growth;
      total += growth;
      if (size <= LIMITS.inlinedInstructions && total <= LIMITS.spirvInstructions) return;
      const past =
        size > LIMITS.inlinedInstructions
          ? `a function of more than ${LIMITS.inlinedInstructions}`
          : `more than ${LIMITS.spirvInstructions}`;
      throw pastLimit(`inlining makes ${past} instructions`, {
        offset: inst.offset,
        advice: "Compile it without inlining.",
      });
    });
    sizes.set(fn, size);
  }
}

function isInlinable(inst: Inst): boolean {
  return inst.op === op.call && op.call.of(inst).blocks.length > 0;
}

function inlineInBlock(fn: Func, block: Block, locals: Inst[]): void {
  const last = fn.addBlock();
  moveTerminator(block, last);
  if (block.continueTarget === block) block.continueTarget = last;
  const insts = block.insts;
  block.insts = [];
  let current = block;
  for (const inst of insts) {
    if (isInlinable(inst)) {
      current = new CallCopier(fn, inst, locals).copyAfter(current);
    } else {
      inst.block = current;
      current.insts.push(inst);
    }
  }
  jump(fn, current, last);
}

function jump(fn: Func, from: Block, to: Block): void {
  from.terminator = fn.create(op.jump, VOID, []);
  from.terminator.block = from;
  addEdge(from, to);
}

/** Copies the callee of one call into the caller. */
class CallCopier {
  private readonly callee: Func;
  private readonly values: (Inst | undefined)[];
  private readonly variables: Variable[];
  private readonly blocks: Block[];

  constructor(
    private readonly fn: Func,
    private readonly call: Inst,
    /** Takes the callee's variables, which belong in the caller's first block. */
    private readonly locals: Inst[],
  ) {
    this.callee = op.call.of(call);
    this.values = new Array(this.callee.idBound).fill(undefined);
    this.variables = this.callee.variables.map(({ type, name, perLane }) => fn.addVariable(type, name, perLane));
    this.blocks = this.callee.blocks.map(() => fn.addBlock());
  }

  /** Ends `before` with a jump into the copy, and returns the block where the caller goes on. */
  copyAfter(before: Block): Block {
    const { fn, call } = this;
    for (const block of this.callee.blocks) this.copyBlock(block);
    const rest = fn.addBlock();
    const head = fn.addBlock();
    jump(fn, before, head);
    jump(fn, head, this.blocks[0]!);
    if (this.blocks.length > 1) head.merge = rest;
    const results: Inst[] = [];
    for (const block of this.blocks) {
      const exit = block.terminator!;
      if (exit.op !== op.return && exit.op !== op.returnValue) continue;
      results.push(exit.args[0] ?? fn.undef(call.type));
      jump(fn, block, rest);
    }
    if (results.length > 1 && call.type !== VOID) call.forward = fn.addPhi(rest, call.type, results);
    else call.forward = results[0] ?? fn.undef(call.type);
    // A promise that a value is uniform may be lost, but a warning that it is not must stay.
    if (call.forward.block !== null) call.forward.flags |= call.flags;
    return rest;
  }

  private copyBlock(block: Block): void {
    const copy = this.blocks[block.id]!;
    const counterpart = (other: Block): Block => this.blocks[other.id]!;
    copy.successors = block.successors.map(counterpart);
    copy.predecessors = block.predecessors.map(counterpart);
    copy.merge = block.merge && counterpart(block.merge);
    copy.continueTarget = block.continueTarget && counterpart(block.continueTarget);
    copy.control = block.control;
    copy.name = block.name;
    copy.phis = block.phis.map((phi) => this.place(phi, copy));
    for (const inst of block.insts) {
      if (inst.op === op.local) this.copyLocal(inst, copy);
      else if (!this.definesCallee(inst)) copy.insts.push(this.place(inst, copy));
    }
    copy.terminator = this.place(block.terminator!, copy);
  }

  /** The debug instruction that ties a function to its description would now lie in the wrong function. */
  private definesCallee(inst: Inst): boolean {
    return inst.op === op.debug && op.debug.of(inst).operands.some((operand) => operand instanceof Func);
  }

  /** A variable takes its first value at each call, and not once for all. */
  private copyLocal(local: Inst, block: Block): void {
    const copy = this.place(local, this.fn.blocks[0]!);
    this.locals.push(copy);
    if (copy.args.length === 0) return;
    const store = this.fn.create(op.store, VOID, [copy, copy.args.pop()!], null, local.offset);
    store.block = block;
    block.insts.push(store);
  }

  private place(inst: Inst, block: Block): Inst {
    const copy = this.value(inst);
    copy.block = block;
    copy.args = inst.args.map((arg) => this.value(arg));
    return copy;
  }

  /** The caller's counterpart of a value, whose operands `place` fills in. */
  private value(inst: Inst): Inst {
    this.values[inst.id] ??= this.counterpart(inst);
    return this.values[inst.id]!;
  }

  private counterpart(inst: Inst): Inst {
    const { fn } = this;
    if (inst.op === op.parameter) return resolve(this.call.args[op.parameter.of(inst)]!);
    if (inst.op === op.constant) return fn.constant(inst.type as ScalarType, op.constant.of(inst));
    if (inst.op === op.undef) return fn.undef(inst.type);
    if (inst.op === op.zero) return fn.zero(inst.type);
    if (inst.op === op.global) return fn.global(op.global.of(inst));
    const data = inst.data instanceof Variable ? this.variables[inst.data.id] : inst.data;
    const copy = fn.create(inst.op, inst.type, [], data, inst.offset);
    copy.flags = inst.flags;
    copy.decorated = inst.decorated;
    return copy;
  }
}
