/** A hash table of instructions by what they compute. */
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";

export interface Scope {
  /** Whether a value may be used at the present place. */
  isAvailable(earlier: Inst): boolean;
}

export class ValueTable {
  private slots: (Inst | undefined)[];
  private count = 0;

  constructor(expected: number) {
    this.slots = new Array(2 << (31 - Math.clz32((expected * 1.4) | 15)));
  }

  /** An earlier instruction that computes the same and is available. Where there is none, `inst` takes its place. */
  findOrAdd(inst: Inst, scope: Scope): Inst {
    const slot = this.slotOf(inst);
    const earlier = this.slots[slot];
    if (earlier !== undefined && scope.isAvailable(earlier)) return earlier;
    this.slots[slot] = inst;
    if (earlier === undefined && ++this.count * 4 > this.slots.length * 3) this.grow();
    return inst;
  }

  /** The same for `inst` with another opcode, adding nothing. */
  findWithOp(inst: Inst, opcode: Op, scope: Scope): Inst | null {
    const earlier = this.slots[this.slotOf(inst, opcode)];
    return earlier !== undefined && scope.isAvailable(earlier) ? earlier : null;
  }

  private slotOf(inst: Inst, opcode = inst.op): number {
    const mask = this.slots.length - 1;
    let slot = hash(inst, opcode) & mask;
    for (let held = this.slots[slot]; held !== undefined; held = this.slots[slot]) {
      if (held.op === opcode && sameButForOp(held, inst)) break;
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Array(old.length * 2);
    for (const inst of old) {
      if (inst !== undefined) this.slots[this.slotOf(inst)] = inst;
    }
  }
}

function hash({ args, data }: Inst, opcode: Op): number {
  let sum = opcode.index;
  for (let i = 0; i < args.length; i++) sum = (Math.imul(sum, 0x2545f491) + args[i]!.id) | 0;
  if (typeof data === "number") sum += data;
  sum = Math.imul(sum, 0x9e3779b1);
  return sum ^ (sum >>> 15);
}

function sameButForOp(a: Inst, b: Inst): boolean {
  if (a.type !== b.type || a.flags !== b.flags || a.args.length !== b.args.length) return false;
  for (let i = 0; i < a.args.length; i++) {
    if (a.args[i] !== b.args[i]) return false;
  }
  return a.data === b.data || sameList(a.data, b.data);
}

function sameList(a: unknown, b: unknown): boolean {
  return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, at) => item === b[at]);
}
