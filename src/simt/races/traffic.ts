/** A function's accesses, and the objects through which they could talk. It holds while the graph stays the same. */
import { waveUniformity } from "../../analysis/agreement.js";
import type { Uniformity } from "../../analysis/uniformity.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { getOrMake } from "../../support/maps.js";
import type { Workgroup } from "../workgroup.js";
import { type Access, findAccesses } from "./accesses.js";
import { Meetings } from "./meetings.js";
import type { MemoryObject, MemoryObjects } from "./objects.js";

type Use = Pick<Access, "object" | "writes">;

export class Traffic {
  /** Those that may touch what some access writes. */
  readonly contested = new Map<Inst, Access>();
  /** The loads of what nothing writes. */
  readonly unwritten: Access[] = [];
  /** For each object, the written ones that it may overlap. */
  private readonly writers = new Map<MemoryObject, MemoryObject[]>();
  private knownMeetings: Meetings | undefined;
  /** Shaders whose addresses depend on no load and no phi do without it. */
  knownUniformity: Uniformity | undefined;

  constructor(
    readonly fn: Func,
    readonly workgroup: Workgroup,
    readonly objects: MemoryObjects,
  ) {
    const all = findAccesses(fn, workgroup, objects);
    const written = [...new Set(all.filter(({ writes }) => writes).map(({ object }) => object))];
    for (const access of all) {
      const { object, inst } = access;
      const writers = getOrMake(this.writers, object, () =>
        written.filter((other) => objects.mayOverlap(object, other)),
      );
      if (writers.length > 0) this.contested.set(inst, access);
      else this.unwritten.push(access);
    }
  }

  get meetings(): Meetings {
    this.knownMeetings ??= new Meetings(this);
    return this.knownMeetings;
  }

  get uniformity(): Uniformity {
    this.knownUniformity ??= waveUniformity(this.fn);
    return this.knownUniformity;
  }

  /** By their objects alone. */
  mayConflict(x: Use, y: Use): boolean {
    return y.writes ? this.writers.get(x.object)!.includes(y.object) : x.writes && this.mayConflict(y, x);
  }
}
