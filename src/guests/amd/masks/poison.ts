/**
 * Checks that no poisoned value is read, and then makes each undefined.
 *
 * LLVM leaves a register undefined on one path, and sets a flag on that path that keeps the lane from reading it:
 *
 *   x = phi(poison, 5);  flag = phi(false, true);  if (flag) store(x)
 *
 * So each poisoned value is followed from where it arises, along only the paths that the flags allow.
 */
import { Uses } from "../../../analysis/uses.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { overBudget } from "../../../support/budgets.js";
import { MaskScopes } from "./scopes.js";
import { FALSE, isDecided, meet, negate, TRUE, type Truth, Truths, UNKNOWN } from "./truth.js";

/** Returns a poisoned value that is read, if there is one. */
export function resolvePoison(fn: Func, sources: readonly Inst[]): Inst | undefined {
  const spread = new PoisonFlow(fn, sources);
  const read = sources.find((source) => spread.isRead(source));
  if (read !== undefined) return read;
  for (const source of sources) source.forward = fn.undef(source.type);
  return undefined;
}

/** The values that some lane may read, in code whose masks may still be selects and predicates. */
export function readByLanes(fn: Func, values: readonly Inst[]): Inst[] {
  const spread = new PoisonFlow(fn, values, true);
  return values.filter((value) => spread.isRead(value));
}

/** Compilers keep a condition and its opposite in two registers, and a branch on one decides the other. */
class ThreadTruths extends Truths {
  override of(value: Inst): Truth {
    const truth = super.of(value);
    return truth === UNKNOWN && value.op === op.not ? negate(super.of(value.args[0]!)) : truth;
  }
}

/** What holds for no lane does not hold for this one. */
class WaveTruths extends ThreadTruths {
  protected override learn(value: Inst, truth: Truth, depth: number): void {
    super.learn(value, truth, depth);
    const isVote = value.op === op.anyLane || value.op === op.anyInQuad;
    if (isVote && truth === FALSE) this.learn(value.args[0]!, FALSE, depth + 1);
  }
}

class PoisonFlow {
  private readonly scopes: MaskScopes;
  private readonly truths: Truths;
  /** For each value that may be poisoned, the blocks that it is live into. */
  private readonly liveIn = new Map<Inst, Set<Block>>();

  /**
   * With `masked`, a select passes a value on only under its condition, a store reads only under its predicate, and
   * ways that join keep their own facts.
   */
  constructor(
    fn: Func,
    sources: readonly Inst[],
    private readonly masked = false,
  ) {
    this.scopes = new MaskScopes(fn);
    this.truths = new (masked ? WaveTruths : ThreadTruths)(fn.idBound, false);
    const uses = new Uses(fn);
    const suspects = new Set(sources);
    for (const value of suspects) {
      this.liveIn.set(value, liveInBlocks(value, uses));
      for (const user of uses.of(value)) if (!isSink(user)) suspects.add(user);
    }
  }

  /** Each value that it taints has facts of its own: the flag that guards one need not hold where another is poisoned. */
  isRead(source: Inst): boolean {
    const { scopes, truths } = this;
    const reached = new Map<string, Truth[]>();
    const pending: [Inst, Block, Truth[]][] = [[source, source.block!, this.factsAt(source.block!)]];
    const arrive = (value: Inst, block: Block, facts: Truth[]): void => {
      const keepsApart = this.masked && !overBudget("poisonForks", reached.size);
      const key = `${value.id} ${block.id} ${keepsApart ? facts : ""}`;
      if (meet(reached, key, facts.slice())) pending.push([value, block, reached.get(key)!]);
    };
    let forks = 0;
    const follow = (value: Inst, block: Block): boolean => {
      const tainted = this.through(
        block,
        value,
        (select, truth) =>
          overBudget("poisonForks", ++forks) || truths.assuming(select.args[0]!, truth, () => follow(select, block)),
      );
      if (tainted === null) return true;
      const test = block.terminator!.op === op.branch ? truths.of(block.terminator!.args[0]!) : UNKNOWN;
      for (const [index, next] of block.successors.entries()) {
        if (isDecided(test) && index !== (test === FALSE ? 1 : 0)) continue;
        const edge = next.predecessors.indexOf(block);
        const carried = [...tainted].filter((each) => this.liveIn.get(each)!.has(next));
        for (const phi of next.phis) if (tainted.has(phi.args[edge]!)) carried.push(phi);
        const onEdge = carried.length > 0 ? this.factsOnEdge(block, index) : [];
        for (const each of carried) arrive(each, next, onEdge);
      }
      return false;
    };
    while (pending.length > 0) {
      const [value, block, facts] = pending.pop()!;
      truths.run(scopes.first(block), facts);
      if (follow(value, block)) return true;
    }
    return false;
  }

  /** What the branches that alone lead to a block tell of its live booleans. */
  private factsAt(block: Block): Truth[] {
    const chain = [block];
    while (chain[0]!.predecessors.length === 1 && !overBudget("poisonLookBack", chain.length + 1)) {
      chain.unshift(chain[0]!.predecessors[0]!);
    }
    let facts: Truth[] = this.scopes.first(chain[0]!).liveBooleans.map(() => UNKNOWN);
    for (let at = 1; at < chain.length; at++) {
      const from = chain[at - 1]!;
      this.truths.run(this.scopes.first(from), facts);
      facts = this.factsOnEdge(from, from.successors.indexOf(chain[at]!));
    }
    return facts;
  }

  private factsOnEdge(from: Block, index: number): Truth[] {
    const next = from.successors[index]!;
    const entering = (): Truth[] => this.truths.entering(this.scopes.first(next), next.predecessors.indexOf(from));
    const { terminator } = from;
    if (terminator!.op !== op.branch) return entering();
    return this.truths.assuming(terminator!.args[0]!, index === 0 ? TRUE : FALSE, entering);
  }

  /** The values that one poisons by the end of a block, or null where one is read in it. */
  private through(block: Block, value: Inst, isReadIf: (select: Inst, truth: Truth) => boolean): Set<Inst> | null {
    const tainted = new Set([value]);
    for (const inst of [...block.insts, block.terminator!]) {
      if (!this.operandsRead(inst).some((arg) => tainted.has(arg))) continue;
      if (isSink(inst)) return null;
      const [condition, whenTrue, whenFalse] =
        this.masked && inst.op === op.select ? inst.args.map((arg) => tainted.has(arg)) : [];
      if (condition || whenTrue === whenFalse || isDecided(this.truths.of(inst.args[0]!))) tainted.add(inst);
      else if (isReadIf(inst, whenTrue ? TRUE : FALSE)) return null;
    }
    return tainted;
  }

  private operandsRead(inst: Inst): readonly Inst[] {
    if (inst.type === BOOL && isDecided(this.truths.of(inst))) return [];
    if (this.masked && inst.op === op.storeIf && this.truths.of(inst.args[0]!) === FALSE) return [];
    const condition = inst.op === op.select ? this.truths.of(inst.args[0]!) : UNKNOWN;
    return isDecided(condition) ? [inst.args[condition === TRUE ? 1 : 2]!] : inst.args;
  }
}

/** An effect, a branch, or a load, which could fault. */
function isSink(inst: Inst): boolean {
  return (inst.op.effects & (Effect.Reads | Effect.Writes | Effect.Pinned | Effect.Convergent)) !== 0;
}

function liveInBlocks(value: Inst, uses: Uses): Set<Block> {
  const live = new Set<Block>();
  const add = (block: Block): void => {
    if (block !== value.block) live.add(block);
  };
  for (const user of uses.of(value)) {
    if (user.op !== op.phi) add(user.block!);
    else for (const [edge, from] of user.block!.predecessors.entries()) if (user.args[edge] === value) add(from);
  }
  for (const block of live) block.predecessors.forEach(add);
  return live;
}
