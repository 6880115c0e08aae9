/** Who uses each value. Instructions keep no use lists, so a pass that needs them takes this snapshot. */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { intTable } from "../support/tables.js";

export class Uses {
  /** The users of one value lie together, from `first` up to `end`. One appears once for each operand that is the value. */
  readonly users: readonly Inst[];
  private readonly start: Int32Array;

  constructor(fn: Func) {
    const all = fn.allInsts();
    const start = intTable(fn.idBound + 1);
    for (const { args } of all) {
      for (let i = 0; i < args.length; i++) start[args[i]!.id]!++;
    }
    for (let id = 0, sum = 0; id < start.length; id++) {
      sum += start[id]!;
      start[id] = sum;
    }
    const users = new Array<Inst>(start[fn.idBound]!);
    for (const inst of all) {
      const { args } = inst;
      for (let i = 0; i < args.length; i++) users[--start[args[i]!.id]!] = inst;
    }
    this.start = start;
    this.users = users;
  }

  first(value: Inst): number {
    return this.start[value.id]!;
  }

  end(value: Inst): number {
    return this.start[value.id + 1]!;
  }

  count(value: Inst): number {
    return this.end(value) - this.first(value);
  }

  of(value: Inst): Inst[] {
    return this.users.slice(this.first(value), this.end(value));
  }
}
