/** Whether two accesses can touch the same bytes from different lanes of one wave. */
import type { LockStep } from "../../analysis/lock-step.js";
import type { Uniformity } from "../../analysis/uniformity.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { overBudget } from "../../support/budgets.js";
import type { Access } from "./accesses.js";
import type { Addresses, Sum } from "./addresses.js";
import { collide, Footprint, type Guard } from "./footprint.js";

/** `met` means that two lanes have such addresses, and nothing known keeps them from both making the access. */
export type Overlap = "apart" | "met" | "unknown";

type Term = readonly [value: Inst, factor: number];

/** The terms of two sums that do not cancel. */
interface Rest {
  readonly first: Term[];
  readonly second: Term[];
  /** Whether a value is the same for the two lanes, each at the time of its access. */
  isSameValue(value: Inst): boolean;
}

export class Overlaps {
  private readonly footprints = new Map<Access, Footprint>();
  private compared = 0;

  constructor(
    private readonly addresses: Addresses,
    private readonly lockStep: LockStep,
    private readonly uniformity: Uniformity,
  ) {}

  /** `turned` says that a loop may have gone round between the two. */
  between(first: Access, second: Access, turned: boolean): Overlap {
    const x = this.footprintOf(first);
    const y = this.footprintOf(second);
    if (!this.shareWave(x, y)) return "apart";
    if (x.sum === null || y.sum === null || first.object !== second.object) return "unknown";
    const rest = this.restOf(x.sum, y.sum, second.inst, turned);
    const liesBelow = (low: Footprint, high: Footprint, lowTerms: Term[], highTerms: Term[]): boolean =>
      low.highest + low.bytes + extreme(lowTerms, 1) <= high.lowest + extreme(highTerms, -1) ||
      this.isTreeStep(low, high, lowTerms, highTerms, rest);
    if (liesBelow(x, y, rest.first, rest.second) || liesBelow(y, x, rest.second, rest.first)) return "apart";
    const period = rest.first.concat(rest.second).reduce((divisor, term) => gcd(divisor, Math.abs(term[1])), 0);
    this.compared += x.threads.length + y.threads.length;
    if (overBudget("raceComparisons", this.compared)) return "unknown";
    if (!collide(x, y, period, this.addresses.workgroup.waveSize)) return "apart";
    return period === 0 ? "met" : "unknown";
  }

  private restOf(first: Sum, second: Sum, user: Inst, turned: boolean): Rest {
    const { loops } = this.lockStep;
    // Once lanes have left a loop, each has the value of its own last turn.
    const isSameTurn = ({ block }: Inst): boolean => {
      const loop = block && loops.of(block);
      return loop === null ? !(turned && loops.irreducible) : !turned && loops.contains(loop, user.block!);
    };
    const isSameValue = (value: Inst): boolean => this.uniformity.isUniform(value) && isSameTurn(value);
    const leftOf = (own: Sum, other: Sum): Term[] => {
      const left: Term[] = [];
      for (const term of own.terms) if (other.terms.get(term[0]) !== term[1] || !isSameValue(term[0])) left.push(term);
      for (const term of own.turns) if (other.turns.get(term[0]) !== term[1] || !isSameTurn(term[0])) left.push(term);
      return left;
    };
    return { first: leftOf(first, second), second: leftOf(second, first), isSameValue };
  }

  /** The step of a tree reduction, `if (id < s) a[id] += a[id + s]`, where `low` is at `id` and `high` at `id + s`. */
  private isTreeStep(low: Footprint, high: Footprint, lowTerms: Term[], highTerms: Term[], rest: Rest): boolean {
    if (lowTerms.length > 0 || highTerms.length !== 1) return false;
    const [term, factor] = highTerms[0]!;
    if (!rest.isSameValue(term)) return false;
    const below = low.guards.map((guard) => this.tableBelow(guard, term)).find((table) => table !== null);
    if (below === undefined || factor < 0) return false;
    return low.threads.every((at) => low.known[at]! + low.bytes <= high.lowest + factor * (below[at]! + 1));
  }

  /** Where a guard says that some value with a table is less than `term`, that table. */
  private tableBelow([{ op: opcode, args }, truth]: Guard, term: Inst): Int32Array | null {
    const firstIsLess = truth ? opcode === op.ult || opcode === op.slt : opcode === op.uge || opcode === op.sge;
    const secondIsLess = truth ? opcode === op.ugt || opcode === op.sgt : opcode === op.ule || opcode === op.sle;
    if (firstIsLess && args[1] === term) return this.addresses.tableOf(args[0]!);
    return secondIsLess && args[0] === term ? this.addresses.tableOf(args[1]!) : null;
  }

  /** Whether some wave has one lane that makes `x` and another that makes `y`. */
  private shareWave(x: Footprint, y: Footprint): boolean {
    const { waveSize, threads } = this.addresses.workgroup;
    if (x.threads.length === threads || y.threads.length === threads) return x.threads.length * y.threads.length > 0;
    const waveOf = (thread: number): number => Math.floor(thread / waveSize);
    return x.threads.some((a) => y.threads.some((b) => a !== b && waveOf(a) === waveOf(b)));
  }

  private footprintOf(access: Access): Footprint {
    let footprint = this.footprints.get(access);
    if (footprint === undefined) {
      footprint = new Footprint(this.addresses, access, this.guardsOf(access.inst));
      this.footprints.set(access, footprint);
    }
    return footprint;
  }

  /** The access's predicate, the branches that lead to it, and their parts. */
  private guardsOf(inst: Inst): Guard[] {
    const { dominators, order, position } = this.lockStep;
    const guards: Guard[] = [[inst.args[0]!, true]];
    for (let id = inst.block!.id; id > 0; id = dominators.parent[id]!) {
      const block = order[position[id]!]!;
      const { terminator, successors } = block.predecessors[0]!;
      if (block.predecessors.length > 1 || terminator!.op !== op.branch) continue;
      if (overBudget("raceGuards", guards.length + 1)) break;
      guards.push([terminator!.args[0]!, successors[0] === block]);
    }
    for (let index = 0; index < guards.length && !overBudget("raceGuards", (index + 1) / 2); index++) {
      const [{ op: opcode, args }, truth] = guards[index]!;
      if (opcode === op.not) guards.push([args[0]!, !truth]);
      if (opcode === (truth ? op.and : op.or)) guards.push([args[0]!, truth], [args[1]!, truth]);
    }
    return guards;
  }
}

/** The most that terms can add to a sum, or with `sign` -1 the least. */
function extreme(terms: readonly Term[], sign: number): number {
  return terms.reduce((sum, [value, factor]) => {
    const largest = possibleBits(value) >>> 0;
    if (largest * Math.abs(factor) >= 2 ** 30) return sign * Infinity;
    return factor * sign > 0 ? sum + factor * largest : sum;
  }, 0);
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}
