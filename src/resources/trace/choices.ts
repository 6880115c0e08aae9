/**
 * Turns a descriptor that control flow picks from a few traceable ones into a choice between those.
 *
 *   d = descriptor(phi(a0, b0), phi(a1, b1), …)   →   which = phi(0, 1);  candidates a and b
 */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import type { Tracer } from "./tracer.js";

export interface Choice {
  /** The index of the candidate in use. */
  which: Inst;
  /** The origins of each candidate's words. */
  candidates: number[][];
}

const isFork = (inst: Inst): boolean => inst.op === op.phi || inst.op === op.select || inst.op === op.masked;

export function findChoice(fn: Func, tracer: Tracer, words: Inst[]): Choice | undefined {
  const search = new Search(fn, tracer);
  const which = search.choose(words);
  if (!which) return undefined;
  search.commit();
  return { which, candidates: search.candidates };
}

class Search {
  readonly candidates: number[][] = [];
  private readonly selectors = new Map<string, Inst>();
  private readonly made: [selector: Inst, fork: Inst][] = [];

  constructor(
    private readonly fn: Func,
    private readonly tracer: Tracer,
  ) {}

  /** Splits at the last fork that the words pass through, so that all else they need is there before it. */
  choose(words: Inst[]): Inst | undefined {
    if (words.some((word) => word.op === op.undef)) return this.fn.undef(U32);
    const origins = this.tracer.all(words);
    if (origins) return this.candidate(origins);
    const forks: Inst[] = [];
    const key = words.map((word) => this.outline(word, forks, 0)).join();
    const known = this.selectors.get(key);
    if (known || key.includes("?") || forks.length === 0 || overBudget("choiceForks", this.selectors.size + 1))
      return known;

    const fork = forks.reduce((last, other) => (comesAfter(other, last) ? other : last));
    const isPhi = fork.op === op.phi;
    const selector = this.fn.create(isPhi ? op.phi : op.select, U32, isPhi ? [] : [fork.args[0]!]);
    this.selectors.set(key, selector);
    this.made.push([selector, fork]);
    for (let arm = isPhi ? 0 : 1; arm < fork.args.length; arm++) {
      const chosen = this.choose(words.map((word) => this.along(word, fork, arm)));
      if (!chosen) return undefined;
      selector.args.push(chosen);
    }
    return selector;
  }

  commit(): void {
    for (const [selector, fork] of this.made) {
      selector.block = fork.block;
      if (fork.op === op.phi) fork.block!.phis.push(selector);
      else fork.block!.insts.splice(fork.block!.insts.indexOf(fork), 0, selector);
    }
  }

  private candidate(origins: number[]): Inst | undefined {
    const index = this.candidates.findIndex((other) => other.every((origin, at) => origin === origins[at]));
    if (index < 0 && overBudget("choiceCandidates", this.candidates.length + 1)) return undefined;
    return this.fn.constant(U32, index < 0 ? this.candidates.push(origins) - 1 : index);
  }

  /** The shape of the computation down to its origins and forks, with `?` for anything that is neither. */
  private outline(value: Inst, forks: Inst[], depth: number): string {
    const origins = this.tracer.all([value]);
    if (origins) return origins.join("+");
    if (isFork(value)) {
      forks.push(value);
      return `%${value.id}`;
    }
    if (value.args.length === 0 || overBudget("choiceDepth", depth + 1)) return "?";
    return `${value.op.name}${value.data ?? ""}(${operandsOf(value).map((arg) => this.outline(arg, forks, depth + 1))})`;
  }

  /** A copy of the computation, in no block, for the case that the fork takes one arm. */
  private along(value: Inst, fork: Inst, arm: number): Inst {
    if (this.tracer.all([value])) return value;
    if (isFork(value)) return forksTogether(value, fork) ? value.args[arm]! : value;
    const operands = operandsOf(value).map((arg) => this.along(arg, fork, arm));
    return this.fn.create(value.op, value.type, [...operands, ...value.args.slice(operands.length)], value.data);
  }
}

/** Which lane a broadcast reads has no bearing on what the value can be. */
function operandsOf(value: Inst): Inst[] {
  return value.op === op.readFirstLane ? value.args.slice(0, 1) : value.args;
}

function forksTogether(a: Inst, b: Inst): boolean {
  return a.op === b.op && (a.op === op.phi ? a.block === b.block : a.args[0] === b.args[0]);
}

function comesAfter(a: Inst, b: Inst): boolean {
  if (a.block !== b.block) return a.block!.id > b.block!.id;
  return a.block!.insts.indexOf(a) > b.block!.insts.indexOf(b);
}
