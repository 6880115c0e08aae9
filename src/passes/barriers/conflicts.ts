/** Which pairs of accesses need a barrier between them. docs/waves.md has these rules as a table. */
import { Uses } from "../../analysis/uses.js";
import type { Func } from "../../ir/func.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { type Access, SHARED } from "./accesses.js";
import type { Overlap, Overlaps } from "./overlap.js";

/** What has happened since an access was made, as bits. */
export const Since = { Turned: 1, Fenced: 2 } as const;

const isAtomic = ({ reads, writes }: Access): boolean => reads && writes;

export class Conflicts {
  /** Unproved overwrites of shared memory count. */
  isWary = false;
  /** One that did not count. */
  doubted: Inst | null = null;
  private readonly verdicts = new Map<number, Overlap>();
  private uses: Uses | undefined;

  constructor(
    private readonly fn: Func,
    private readonly overlaps: Overlaps,
    private readonly isOneWave: boolean,
  ) {}

  /** `isTogether` says that all lanes of the wave pass the place where the barrier would go. */
  between(earlier: Access, later: Access, since: number, isTogether: boolean): boolean {
    if (!earlier.writes && !later.writes) return false;
    // A barrier that the compiler deleted lay where all the lanes are.
    const mayBeDeleted = this.isOneWave && isTogether;
    if (earlier.object !== SHARED && later.object !== SHARED) return this.onDevice(earlier, later, since, mayBeDeleted);
    return earlier.object === later.object && this.inShared(earlier, later, since, mayBeDeleted);
  }

  private inShared(earlier: Access, later: Access, since: number, mayBeDeleted: boolean): boolean {
    if (isAtomic(earlier) && isAtomic(later) && (!mayBeDeleted || this.commute(earlier, later))) return false;
    const overlap = this.overlapOf(earlier, later, since);
    if (overlap !== "unknown") return overlap === "met";
    if (mayBeDeleted || (earlier.writes && (earlier.reads || later.reads))) return true;
    // A store against its own earlier turns is a loop that fills an array.
    if (earlier === later) return false;
    if (!this.isWary) this.doubted ??= later.inst;
    return this.isWary;
  }

  private onDevice(earlier: Access, later: Access, since: number, mayBeDeleted: boolean): boolean {
    const isFenced = (since & Since.Fenced) !== 0;
    if (!isFenced && (earlier.object !== later.object || !this.isOneWave)) return false;
    if (isAtomic(earlier) && isAtomic(later) && !(mayBeDeleted && isFenced)) return false;
    const overlap = this.overlapOf(earlier, later, since);
    if (overlap !== "unknown") return overlap === "met";
    return isFenced ? this.isOneWave : mayBeDeleted && !isOwnElement(earlier, later);
  }

  /** Atomics of one kind leave the same in either order, though they return something else. */
  private commute({ inst: earlier }: Access, { inst: later }: Access): boolean {
    this.uses ??= new Uses(this.fn);
    const kind = guestAccessOf(earlier)!.atomic;
    return (
      kind === guestAccessOf(later)!.atomic &&
      kind !== "exchange" &&
      this.uses.count(earlier) + this.uses.count(later) === 0
    );
  }

  private overlapOf(earlier: Access, later: Access, since: number): Overlap {
    const turned = (since & Since.Turned) !== 0;
    const key = 2 * (earlier.inst.id * 2 ** 24 + later.inst.id) + Number(turned);
    const overlap = this.verdicts.get(key) ?? this.overlaps.between(earlier, later, turned);
    this.verdicts.set(key, overlap);
    return overlap;
  }
}

/** A store to where the same thread has just loaded from, or stored to in an earlier turn. */
function isOwnElement({ inst: earlier, writes }: Access, { inst: later }: Access): boolean {
  const [from, to] = [earlier, later].map((inst) => guestAccessOf(inst)?.address);
  return earlier === later || (!writes && from?.every((part, index) => part === to?.[index]) === true);
}
