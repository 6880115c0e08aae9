/** Copies a function's body, for a pass that may have to give up halfway. */
import type { Func } from "./func.js";
import { Block, type Inst } from "./inst.js";

/** New blocks that mean the same as `fn.blocks` and could take their place. They share the function's leaves. */
export function cloneBlocks(fn: Func): Block[] {
  const blocks = fn.blocks.map((block) => new Block(block.id));
  const twins: Inst[] = new Array(fn.idBound);
  fn.forEachInst((inst) => {
    const twin = fn.create(inst.op, inst.type, inst.args, inst.data, inst.offset);
    twin.flags = inst.flags;
    twin.block = blocks[inst.block!.id]!;
    twins[inst.id] = twin;
  });
  const twinOf = (inst: Inst): Inst => (inst.block === null ? inst : twins[inst.id]!);
  const blockOf = (block: Block): Block => blocks[block.id]!;
  fn.forEachInst((inst) => {
    twinOf(inst).args = inst.args.map(twinOf);
  });
  for (const block of fn.blocks) {
    const twin = blockOf(block);
    twin.phis = block.phis.map(twinOf);
    twin.insts = block.insts.map(twinOf);
    twin.terminator = twinOf(block.terminator!);
    twin.successors = block.successors.map(blockOf);
    twin.predecessors = block.predecessors.map(blockOf);
    twin.merge = block.merge && blockOf(block.merge);
    twin.continueTarget = block.continueTarget && blockOf(block.continueTarget);
    twin.control = block.control;
  }
  return blocks;
}
