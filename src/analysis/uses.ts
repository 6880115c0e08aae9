/** Who uses each value. Instructions keep no use lists, so a pass that needs them takes this snapshot. */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { intTable } from "../tables.js";

export class Uses {
  private readonly start: Int32Array;
  private readonly users: Inst[];

  constructor(fn: Func) {
    const start = intTable(fn.idBound + 1);
    fn.forEachInst((inst) => {
      for (const arg of inst.args) start[arg.id]!++;
    });
    for (let id = 1; id < start.length; id++) start[id]! += start[id - 1]!;
    const users = new Array<Inst>(start[fn.idBound]!);
    fn.forEachInst((inst) => {
      for (const arg of inst.args) users[--start[arg.id]!] = inst;
    });
    this.start = start;
    this.users = users;
  }

  count(value: Inst): number {
    return this.start[value.id + 1]! - this.start[value.id]!;
  }

  /** A user appears once for each operand that is the value. */
  of(value: Inst): Inst[] {
    return this.users.slice(this.start[value.id], this.start[value.id + 1]);
  }
}
