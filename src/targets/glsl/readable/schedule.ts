/** Puts each pure value just before its first use, which is where a reader looks for it. */
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import { isSubgroupOperation } from "../cooperation.js";
import { isConstantMemory } from "../folding-style.js";

/** Whether it may lie anywhere in its block. A derivative may, since a lane that is demoted still helps with it. */
export function floats(inst: Inst): boolean {
  if (inst.op === op.load) return isConstantMemory(inst.args[0]!);
  const isFixed = (inst.op.effects & (Effect.Reads | Effect.Writes | Effect.Pinned)) !== 0;
  return !isFixed && inst.op !== op.local && !isSubgroupOperation(inst);
}

export function schedule(fn: Func): void {
  fn.resolveAll();
  for (const block of fn.blocks) block.insts = block.insts.filter(({ forward }) => forward === null);
  removeDeadCode(fn);
  for (const block of fn.blocks) order(block);
}

function order(block: Block): void {
  const waiting = new Set(block.insts);
  const used = new Set(block.insts.flatMap(({ args }) => args));
  const tested = new Set(block.terminator!.args);
  // A counter's step comes last, so that the old value is not needed after the new.
  const isStep = (inst: Inst): boolean => inst.args[0]?.op === op.phi && inst.args[1]?.op === op.constant;
  const results = block.insts.filter((inst) => floats(inst) && !used.has(inst) && !tested.has(inst));
  const roots = [
    block.insts.filter((inst) => !floats(inst)),
    results.filter((inst) => !isStep(inst)),
    results,
    [...tested],
  ];
  block.insts = [];
  for (const root of roots.flat()) {
    for (const stack = [root]; stack.length > 0; ) {
      const inst = stack.at(-1)!;
      const operand = waiting.has(inst) ? inst.args.find((arg) => waiting.has(arg)) : undefined;
      if (operand) stack.push(operand);
      else if (waiting.delete(stack.pop()!)) block.insts.push(inst);
    }
  }
}

/** Moves a value into the one block that uses it, but not into a loop. */
export function sink(fn: Func): void {
  const loops = innermostLoops(fn);
  const homes = new Map<Inst, Block | null>();
  const use = (value: Inst, block: Block): void =>
    void homes.set(value, (homes.get(value) ?? block) === block && homes.get(value) !== null ? block : null);
  for (const { phis, predecessors } of fn.blocks)
    for (const phi of phis) for (const [index, arg] of phi.args.entries()) use(arg, predecessors[index]!);
  for (const block of fn.blocks.toReversed()) {
    for (const inst of [block.terminator!, ...block.insts.toReversed()]) {
      const home = homes.get(inst);
      const loop = loops[block.id];
      const leavesLoop =
        home && loop && home === loop.merge && inst.args.every((arg) => arg.op === op.phi || arg.block === null);
      if (
        home &&
        home !== block &&
        floats(inst) &&
        !(inst.op.effects & Effect.Convergent) &&
        (loops[home.id] === loop || leavesLoop)
      ) {
        inst.block = home;
        home.insts.push(inst);
      }
      for (const arg of inst.args) use(arg, inst.block!);
    }
    block.insts = block.insts.filter((inst) => inst.block === block);
  }
  for (const block of fn.blocks) order(block);
}

/** By block. The blocks of a structured loop lie between its header and its merge. */
function innermostLoops({ blocks }: Func): (Block | undefined)[] {
  const open: Block[] = [];
  return blocks.map((block) => {
    while (open.at(-1)?.merge === block) open.pop();
    if (block.continueTarget !== null) open.push(block);
    return open.at(-1);
  });
}
