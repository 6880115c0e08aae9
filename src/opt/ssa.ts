/**
 * Renames variables into SSA values.
 *
 *   if (c) setVar r, a;  x = getVar r   →   x = phi(a, old r)
 *
 * Phis may lie at the iterated dominance frontier of a variable's writes, and each is made only when a read reaches
 * it. A read before any write is undefined.
 */
import { type Dominators, dominanceFrontiers } from "../analysis/dominators.js";
import { shapeOf } from "../analysis/shape.js";
import { orderBlocks } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import { type Block, type Inst, InstFlag, type Variable } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { intTable } from "../support/tables.js";
import { removeDeadCode } from "./simplify/dead-code.js";

/** What crosses block boundaries of one variable. */
interface Accesses {
  /** The last write in each block that has one. */
  writes: Inst[];
  /** Reads that no write precedes in their block. */
  reads: Inst[];
}

/** Leaves the blocks in reverse postorder, unless `keepOrder` is set; then every block stays, reached or not. */
export function constructSsa(fn: Func, keepOrder = false): void {
  if (!keepOrder) orderBlocks(fn);
  if (fn.variables.length === 0) return;
  renameVariables(fn);
  fn.resolveAll();
}

/** The same, and dead code goes. That costs hardly more than resolving the uses, and a lifter leaves much of it. */
export function constructLiveSsa(fn: Func): void {
  orderBlocks(fn);
  renameVariables(fn);
  removeDeadCode(fn);
}

function renameVariables(fn: Func): void {
  const accesses = renameWithinBlocks(fn);
  const renamer = new Renamer(fn);
  for (const variable of fn.variables) {
    if (accesses[variable.id]!.reads.length > 0) renamer.rename(variable, accesses[variable.id]!);
  }
  fn.variables = [];
}

function renameWithinBlocks(fn: Func): Accesses[] {
  const all = fn.variables.map((): Accesses => ({ writes: [], reads: [] }));
  for (const block of fn.blocks) {
    let kept = 0;
    for (const inst of block.insts) {
      if (inst.op !== op.getVar && inst.op !== op.setVar) {
        block.insts[kept++] = inst;
        continue;
      }
      const { writes, reads } = all[op.getVar.of(inst).id]!;
      const last = writes.length > 0 && writes[writes.length - 1]!.block === block ? writes.length - 1 : -1;
      if (inst.op === op.setVar) writes[last < 0 ? writes.length : last] = inst;
      else if (last < 0) reads.push(inst);
      else inst.forward = writes[last]!.args[0]!;
    }
    block.insts.length = kept;
  }
  return all;
}

/** For each block, an id that none of the blocks it leads to is below. */
function earliestReachable(blocks: readonly Block[]): Int32Array {
  const earliest = intTable(blocks.length);
  for (let id = blocks.length - 1, least = id; id >= 0; id--) {
    for (const successor of blocks[id]!.successors) least = Math.min(least, successor.id);
    earliest[id] = Math.min(least, id);
  }
  for (let id = 0; id < blocks.length; id++) earliest[id] = earliest[earliest[id]!]!;
  return earliest;
}

/** Renames one variable after another. An entry of its tables counts only while its stamp is the variable's. */
class Renamer {
  private readonly dominators: Dominators;
  /** Without them, every join that a read climbs to gets a phi. */
  private readonly frontiers: (number[] | undefined)[] | null;
  private readonly earliest: Int32Array;
  private readonly needsPhi: Int32Array;
  private readonly entryStamp: Int32Array;
  private readonly exitStamp: Int32Array;
  private readonly atEntry: Inst[];
  private readonly atExit: Inst[];
  private readonly unfinished: Inst[] = [];
  private readonly path: number[] = [];
  private stamp = 0;

  constructor(private readonly fn: Func) {
    const count = fn.blocks.length;
    this.dominators = shapeOf(fn).dominators;
    this.frontiers = dominanceFrontiers(fn.blocks, this.dominators);
    this.earliest = earliestReachable(fn.blocks);
    this.needsPhi = intTable(count);
    this.entryStamp = intTable(count);
    this.exitStamp = intTable(count);
    this.atEntry = new Array(count);
    this.atExit = new Array(count);
  }

  rename(variable: Variable, { writes, reads }: Accesses): void {
    this.stamp++;
    this.placePhis(writes, reads[reads.length - 1]!.block!.id);
    for (const read of reads) read.forward = this.valueAtEntry(variable, read.block!.id);
    for (let phi = this.unfinished.pop(); phi; phi = this.unfinished.pop()) {
      phi.args = phi.block!.predecessors.map((from) => this.valueAtExit(variable, from));
    }
  }

  /** Leaves out the joins from which no way leads back to `lastRead` or before. */
  private placePhis(writes: readonly Inst[], lastRead: number): void {
    const pending = this.path;
    for (const write of writes) {
      const { id } = write.block!;
      this.exitStamp[id] = this.stamp;
      this.atExit[id] = write.args[0]!;
      pending.push(id);
    }
    while (pending.length > 0) {
      const id = pending.pop()!;
      const frontier = this.frontiers?.[id];
      if (frontier === undefined) continue;
      for (const join of frontier) {
        if (this.needsPhi[join] === this.stamp || this.earliest[join]! > lastRead) continue;
        this.needsPhi[join] = this.stamp;
        if (this.exitStamp[join] !== this.stamp) pending.push(join);
      }
    }
  }

  private valueAtExit(variable: Variable, { id }: Block): Inst {
    return this.exitStamp[id] === this.stamp ? this.atExit[id]! : this.valueAtEntry(variable, id);
  }

  /** Climbs the dominator tree to the nearest write or phi, and notes the answer all along the way. */
  private valueAtEntry(variable: Variable, start: number): Inst {
    const { path, stamp } = this;
    let value: Inst | null = null;
    for (let id = start; value === null; id = this.dominators.parent[id]!) {
      const parent = this.dominators.parent[id]!;
      if (this.entryStamp[id] === stamp) value = this.atEntry[id]!;
      else if (this.needsPhi[id] === stamp || this.isUnchartedJoin(id)) value = this.addPhi(variable, id);
      else if (parent < 0) value = this.fn.undef(variable.type);
      else if (this.exitStamp[parent] === stamp) value = this.atExit[parent]!;
      path.push(id);
    }
    while (path.length > 0) {
      const id = path.pop()!;
      this.entryStamp[id] = stamp;
      this.atEntry[id] = value;
    }
    return value;
  }

  private isUnchartedJoin(id: number): boolean {
    return this.frontiers === null && this.fn.blocks[id]!.predecessors.length > 1;
  }

  private addPhi(variable: Variable, id: number): Inst {
    const phi = this.fn.addPhi(this.fn.blocks[id]!, variable.type);
    if (variable.perLane) phi.flags = InstFlag.PerLane;
    this.unfinished.push(phi);
    return phi;
  }
}
