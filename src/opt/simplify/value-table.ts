/** A hash table of instructions by what they compute. */
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { intTable } from "../../support/tables.js";

const NEAR_BITS = 5;
const NEAR_TRIES = 2;

export interface Scope {
  /** Whether a value may be used at the present place. */
  isAvailable(earlier: Inst): boolean;
}

export class ValueTable {
  private slots: (Inst | undefined)[];
  /** By slot, so that a search need not touch the instructions that it passes. 0 marks a free one. */
  private hashes: Int32Array;
  private count = 0;

  constructor(expected: number) {
    this.slots = new Array(2 << (31 - Math.clz32((expected * 1.4) | 15)));
    this.hashes = intTable(this.slots.length);
  }

  /** An earlier instruction that computes the same and is available. Where there is none, `inst` takes its place. */
  findOrAdd(inst: Inst, scope: Scope): Inst {
    const hash = hashOf(inst, inst.op);
    const slot = this.slotOf(inst, inst.op, hash);
    const isFree = this.hashes[slot] === 0;
    if (!isFree && scope.isAvailable(this.slots[slot]!)) return this.slots[slot]!;
    this.slots[slot] = inst;
    this.hashes[slot] = hash;
    if (isFree && ++this.count * 4 > this.slots.length * 3) this.grow();
    return inst;
  }

  /** The same for `inst` with another opcode, adding nothing. */
  findWithOp(inst: Inst, opcode: Op, scope: Scope): Inst | null {
    const earlier = this.slots[this.slotOf(inst, opcode, hashOf(inst, opcode))];
    return earlier !== undefined && scope.isAvailable(earlier) ? earlier : null;
  }

  /**
   * The first slots tried lie near the operands' ids, so that a walk through a large function stays in the cache. Where
   * those are taken, the hash spreads the search over the whole table.
   */
  private slotOf(inst: Inst, opcode: Op, hash: number): number {
    const mask = this.slots.length - 1;
    let slot = newestOperand(inst) + (hash >>> (32 - NEAR_BITS));
    for (let tries = 0; ; tries++) {
      slot &= mask;
      const held = this.hashes[slot];
      if (held === 0) return slot;
      if (held === hash && this.slots[slot]!.op === opcode && sameButForOp(this.slots[slot]!, inst)) return slot;
      slot += tries < NEAR_TRIES ? 1 : hash & mask;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Array(old.length * 2);
    this.hashes = intTable(this.slots.length);
    for (const inst of old) {
      if (inst === undefined) continue;
      const hash = hashOf(inst, inst.op);
      const slot = this.slotOf(inst, inst.op, hash);
      this.slots[slot] = inst;
      this.hashes[slot] = hash;
    }
  }
}

function newestOperand({ args }: Inst): number {
  let newest = 0;
  for (let i = 0; i < args.length; i++) newest = Math.max(newest, args[i]!.id);
  return newest;
}

/** It is odd, so that as a step it reaches every slot. */
function hashOf({ args, data }: Inst, opcode: Op): number {
  let sum = opcode.index;
  for (let i = 0; i < args.length; i++) sum = (Math.imul(sum, 0x2545f491) + args[i]!.id) | 0;
  if (typeof data === "number") sum = (sum + data) | 0;
  sum = Math.imul(sum, 0x9e3779b1);
  return (sum ^ (sum >>> 15)) | 1;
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
