/** Which pairs of accesses need a barrier between them. docs/waves.md has these rules as a table. */
import { Uses } from "../../analysis/uses.js";
import type { Func } from "../../ir/func.js";
import type { AtomicKind, MemoryAccess } from "../../ir/ops/guest-memory.js";
import { type Access, SHARED } from "./accesses.js";
import type { Overlap, Overlaps } from "./overlap.js";

/** What has happened since an access was made, as bits. */
export const Since = { Turned: 1, Fenced: 2 } as const;

/** A pair in `doubt` may race, but is so common in code that does not that it is reported instead of ordered. */
export type Verdict = "free" | "doubt" | "barrier";

export interface Caution {
  /** The shader keeps its waves, so a barrier is only the subgroup's. */
  isCheap: boolean;
  /** Nothing is to be left in doubt. */
  isThorough: boolean;
  /** Not even whether two buffers or images are the same memory. */
  expectsAliases: boolean;
}

/** Two of one of these kinds leave the same in either order. */
const COMMUTING = new Set<AtomicKind | undefined>([
  "add",
  "sub",
  "smin",
  "smax",
  "umin",
  "umax",
  "and",
  "or",
  "xor",
  "fmin",
  "fmax",
  "clampedSub",
]);

const isAtomic = ({ reads, writes }: Access): boolean => reads && writes;
const barrierIf = (isWorthIt: boolean): Verdict => (isWorthIt ? "barrier" : "doubt");

export class Conflicts {
  /** Unproved overwrites of shared memory get a barrier. */
  isWary = false;
  private readonly known = new Map<number, Overlap>();
  private readonly idBound: number;
  private uses: Uses | undefined;

  constructor(
    private readonly fn: Func,
    private readonly overlaps: Overlaps,
    private readonly isOneWave: boolean,
    private readonly caution: Caution,
  ) {
    this.idBound = fn.idBound;
  }

  /** `isTogether` says that all lanes of the wave pass the place where the barrier would go. */
  between(earlier: Access, later: Access, since: number, isTogether: boolean): Verdict {
    if (!earlier.writes && !later.writes) return "free";
    if (earlier.object === SHARED && later.object === SHARED) return this.inShared(earlier, later, since, isTogether);
    if (!earlier.mayBeDevice || !later.mayBeDevice) return "free";
    return this.onDevice(earlier, later, since, isTogether);
  }

  private inShared(earlier: Access, later: Access, since: number, isTogether: boolean): Verdict {
    if (this.commute(earlier, later)) return "free";
    const overlap = this.overlapOf(earlier, later, since);
    if (overlap === "apart") return "free";
    // Counters and the loops that fill arrays look like this, and where lanes are apart a barrier costs a vote a turn.
    const isEveryday = (isAtomic(earlier) && isAtomic(later)) || (earlier === later && overlap === "unknown");
    if (isEveryday) return barrierIf(this.caution.isCheap || (this.isWary && isTogether));
    return barrierIf(overlap === "met" || this.isWary || (earlier.writes && (earlier.reads || later.reads)));
  }

  private onDevice(earlier: Access, later: Access, since: number, isTogether: boolean): Verdict {
    const { isOneWave, caution } = this;
    const isFenced = (since & Since.Fenced) !== 0;
    if (!isFenced && earlier.object !== later.object && !caution.expectsAliases) return "free";
    if (!isFenced && earlier.object === later.object && this.commute(earlier, later)) return "free";
    const overlap = this.overlapOf(earlier, later, since);
    if (overlap === "apart") return "free";
    if (caution.isThorough || (isFenced && caution.isCheap)) return "barrier";
    if (isAtomic(earlier) && isAtomic(later)) return barrierIf(isOneWave && isTogether && isFenced);
    if (overlap === "met") return barrierIf(isFenced || isOneWave || isTogether);
    if (isFenced) return barrierIf(isOneWave);
    // A barrier that the compiler deleted lay where all the lanes are.
    if (!isTogether || earlier === later) return "doubt";
    if (isOneWave) return barrierIf(earlier.writes || !hasSameOperands(earlier, later));
    return barrierIf(earlier.writes && later.reads && since === 0 && !hasSameOperands(earlier, later));
  }

  /** Atomics return something else in another order, so their results must be unused. */
  private commute({ inst: earlier }: Access, { inst: later }: Access): boolean {
    const [first, second] = [earlier.data, later.data] as [MemoryAccess, MemoryAccess];
    if (!COMMUTING.has(first.atomic) || first.atomic !== second.atomic || first.bytes !== second.bytes) return false;
    this.uses ??= new Uses(this.fn);
    return this.uses.count(earlier) + this.uses.count(later) === 0;
  }

  private overlapOf(earlier: Access, later: Access, since: number): Overlap {
    const turned = (since & Since.Turned) !== 0;
    const key = 2 * (earlier.inst.id * this.idBound + later.inst.id) + Number(turned);
    let overlap = this.known.get(key);
    if (overlap === undefined) {
      overlap = this.overlaps.between(earlier, later, turned);
      this.known.set(key, overlap);
    }
    return overlap;
  }
}

/** A thread goes back to the place where it has just been. */
function hasSameOperands({ address: from }: Access, { address: to }: Access): boolean {
  return from.every((part, index) => part === to[index]);
}
