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
import { times, truncate } from "../support/lists.js";
import { intTable } from "../support/tables.js";
import { removeDeadCode } from "./simplify/dead-code.js";

/** What crosses the boundaries of blocks: each block's last write of a variable, and its reads before the first. */
class Accesses {
  /** From 1 on. Those of a variable are two lists, linked from the last to the first, and ended by 0. */
  readonly insts: (Inst | null)[] = [null];
  readonly previous = [0];
  readonly lastWrite: Int32Array;
  readonly lastRead: Int32Array;

  constructor(variables: number) {
    this.lastWrite = intTable(variables);
    this.lastRead = intTable(variables);
  }

  /** A read after a write of its block is replaced at once. */
  add(inst: Inst, block: Block): void {
    const { id } = op.getVar.of(inst);
    const write = this.insts[this.lastWrite[id]!]!;
    if (write === null || write.block !== block) {
      const heads = inst.op === op.setVar ? this.lastWrite : this.lastRead;
      this.previous.push(heads[id]!);
      heads[id] = this.insts.push(inst) - 1;
    } else if (inst.op === op.setVar) this.insts[this.lastWrite[id]!] = inst;
    else inst.forward = write.args[0]!;
  }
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

/** Leaves the uses of the reads stale. */
export function renameVariables(fn: Func): void {
  const accesses = renameWithinBlocks(fn);
  let renamer: Renamer | undefined;
  for (const variable of fn.variables) {
    if (accesses.lastRead[variable.id] === 0) continue;
    renamer ??= new Renamer(fn, accesses);
    renamer.rename(variable);
  }
  fn.variables = [];
}

function renameWithinBlocks(fn: Func): Accesses {
  const accesses = new Accesses(fn.variables.length);
  for (const block of fn.blocks) {
    const { insts } = block;
    let kept = 0;
    for (let at = 0; at < insts.length; at++) {
      const inst = insts[at]!;
      if (inst.op === op.getVar || inst.op === op.setVar) accesses.add(inst, block);
      else if (kept++ !== at) insts[kept - 1] = inst;
    }
    truncate(insts, kept);
  }
  return accesses;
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

  constructor(
    private readonly fn: Func,
    private readonly accesses: Accesses,
  ) {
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

  rename(variable: Variable): void {
    const { insts, previous, lastRead } = this.accesses;
    this.stamp++;
    this.placePhis(variable, insts[lastRead[variable.id]!]!.block!.id);
    for (let at = lastRead[variable.id]!; at > 0; at = previous[at]!) {
      insts[at]!.forward = this.valueAtEntry(variable, insts[at]!.block!.id);
    }
    for (let phi = this.unfinished.pop(); phi; phi = this.unfinished.pop()) {
      const { predecessors } = phi.block!;
      phi.args =
        predecessors.length === 2
          ? [this.valueAtExit(variable, predecessors[0]!), this.valueAtExit(variable, predecessors[1]!)]
          : this.valuesAtExits(variable, predecessors);
    }
  }

  private valuesAtExits(variable: Variable, blocks: readonly Block[]): Inst[] {
    return times(blocks.length, (index) => this.valueAtExit(variable, blocks[index]!));
  }

  /** Leaves out the joins from which no way leads back to `lastRead` or before. */
  private placePhis(variable: Variable, lastRead: number): void {
    const pending = this.path;
    const { insts, previous, lastWrite } = this.accesses;
    for (let at = lastWrite[variable.id]!; at > 0; at = previous[at]!) {
      const write = insts[at]!;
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
