/**
 * Finds which of some values a lane may read.
 *
 * LLVM leaves a register undefined on one path, and sets flags on that path that keep the lane from reading it:
 *
 *   x = phi(poison, 5);  flag = phi(false, true);  if (flag) store(x)
 *
 * This is liveness under a condition. Going backwards, each value that may be poisoned has a demand: the states of the
 * lane's booleans from which it may yet reach an effect or a branch. A source's demand goes on past its definition, to
 * ask whether a lane can come there in such a state at all.
 */
import { ALWAYS, type Bdd, NEVER } from "../../../analysis/bdd.js";
import { Uses } from "../../../analysis/uses.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { BOOL } from "../../../ir/types.js";
import { simplify } from "../../../opt/simplify/index.js";
import { BUDGETS, overBudget } from "../../../support/budgets.js";
import { byteTable } from "../../../support/tables.js";
import { Bits } from "./bits.js";

/** An effect, a branch, or a load, which could fault. */
const SINK = Effect.Reads | Effect.Writes | Effect.Pinned | Effect.Convergent;

/** By a value's id. Under the complement of a source's id are the states from which a lane comes to it and reads it. */
type Demands = Map<number, Bdd>;

export function readByLanes(fn: Func, sources: readonly Inst[]): Inst[] {
  if (sources.length === 0) return [];
  const liveness = new Liveness(fn, sources);
  return liveness.solve() ? sources.filter(({ id }) => liveness.read.has(~id)) : sources.slice();
}

/**
 * A register that lanes read only where they wrote it need not keep what it held in the others.
 *
 *   v = select(c, a, v);  store(c, p, v)   →   store(c, p, a)
 */
export function dropUnreadLeftovers(fn: Func, merges: ReadonlySet<Inst>): void {
  const leftovers: Inst[] = [];
  rewriteOps(fn, op.select, (inst, b) => {
    if (!merges.has(inst)) return undefined;
    inst.args[2] = b.append(fn.create(op.copy, inst.type, [inst.args[2]!]));
    leftovers.push(inst.args[2]);
    return undefined;
  });
  const read = new Set(readByLanes(fn, leftovers));
  for (const each of leftovers) each.forward = read.has(each) ? each.args[0]! : fn.undef(each.type);
  simplify(fn);
}

class Liveness {
  readonly read = new Set<number>();
  private readonly bits: Bits;
  private readonly sources: ReadonlySet<Inst>;
  private readonly suspects: Uint8Array;
  /** By block, just after its phis. */
  private readonly demands: (Demands | undefined)[];

  constructor(
    private readonly fn: Func,
    sources: readonly Inst[],
  ) {
    this.bits = new Bits(fn);
    this.sources = new Set(sources);
    this.suspects = byteTable(fn.idBound);
    this.demands = new Array(fn.blocks.length);
    const uses = new Uses(fn);
    const suspects = new Set(sources);
    for (const value of suspects) {
      this.suspects[value.id] = 1;
      for (const user of uses.of(value)) if ((user.op.effects & SINK) === 0) suspects.add(user);
    }
  }

  /** Returns whether it came to an end within the budgets. */
  solve(): boolean {
    const { blocks } = this.fn;
    const pending = byteTable(blocks.length).fill(1);
    const next = (below: number): number => (below > 0 ? pending.lastIndexOf(1, below - 1) : -1);
    // Round and round: to go back to each latch at once would take time exponential in the depth of the loops.
    for (let id = blocks.length - 1, work = 0; id >= 0; id = next(id) < 0 ? next(blocks.length) : next(id)) {
      pending[id] = 0;
      const [block, before] = [blocks[id]!, this.demands[id]];
      const demands = this.through(block);
      work += demands.size;
      if (this.bits.exhausted || overBudget("bitSteps", work)) return false;
      this.demands[id] = demands;
      if ([...demands].every(([key, states]) => before?.get(key) === states)) continue;
      for (const from of block.predecessors) pending[from.id] = 1;
    }
    return true;
  }

  private through(block: Block): Demands {
    const { bits, suspects } = this;
    const demands: Demands = new Map();
    const demand = (key: number, states: Bdd): void => {
      if (states !== NEVER) demands.set(key, bits.or(demands.get(key) ?? NEVER, states));
    };
    for (const next of block.successors) {
      if (!this.demands[next.id]?.size) continue;
      const [edge, back] = [next.predecessors.indexOf(block), bits.backOver(block, next)];
      const operands = new Map(next.phis.map(({ id, args }) => [id, args[edge]!.id]));
      for (const [own, states] of this.demands[next.id]!) {
        const key = operands.get(own) ?? own;
        if (key < 0 || suspects[key]) demand(key, back(states));
      }
    }
    for (const { id } of block.terminator!.args) if (suspects[id]) demand(id, ALWAYS);
    for (let at = block.insts.length - 1; at >= 0; at--) {
      const inst = block.insts[at]!;
      const states = inst.op.effects & SINK ? ALWAYS : suspects[inst.id] ? demands.get(inst.id) : undefined;
      if (states === undefined) continue;
      if (demands.delete(inst.id) && this.sources.has(inst)) demand(~inst.id, states);
      for (const [index, { id }] of inst.args.entries()) {
        if (suspects[id]) demand(id, bits.and(states, this.whereItCounts(inst, index)));
      }
    }
    const back = bits.backThrough(block);
    for (const [key, states] of demands) {
      const earlier = this.demands[block.id]?.get(key) ?? NEVER;
      demands.set(key, bits.widened(bits.or(earlier, back(states)), BUDGETS.bitNodes));
      if (key < 0 && demands.get(key) === ALWAYS) this.read.add(key);
      if (this.read.has(key)) demands.delete(key);
    }
    return demands;
  }

  /** The states in which an operand may bear on the result, given that the others that are asked for are right. */
  private whereItCounts({ op: opcode, args }: Inst, index: number): Bdd {
    const { bits } = this;
    if (opcode === op.select || opcode === op.masked) return index === 0 ? ALWAYS : bits.is(args[0]!, index === 1);
    if (opcode === op.waveReduce || opcode === op.waveScan) return index === 0 ? bits.is(args[1]!, true) : ALWAYS;
    if (opcode.effects & Effect.Predicated) return index === 0 ? ALWAYS : bits.is(args[0]!, true);
    if ((opcode !== op.and && opcode !== op.or) || args[0]!.type !== BOOL) return ALWAYS;
    const leftOpen = bits.is(args[1 - index]!, opcode === op.and);
    // Where each operand decides the result alone, one of them must still be right.
    return index === 0 && this.suspects[args[1]!.id]
      ? bits.or(leftOpen, bits.is(args[0]!, opcode === op.or))
      : leftOpen;
  }
}
