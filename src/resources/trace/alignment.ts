/**
 * Proves that an address is a multiple of a power of two. Where that hangs on a word of the guest's state, such as a
 * kernel's pointer argument, the output is specialised on the word's low bits.
 */

import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { KernelRules } from "../rules.js";
import type { Tracer } from "./tracer.js";

const WORD = 4;

/** `value` must be a multiple of `bytes`, for the sake of `parent`. */
interface Goal {
  value: Inst;
  bytes: number;
  parent: Goal | undefined;
}

export class Alignment {
  /** A word of guest memory that was not given has been taken to be aligned. */
  trustsMemory = false;
  private readonly proved = new Map<Inst, number>();
  private readonly refuted = new Map<Inst, number>();
  private readonly loads = new Map<Inst, Inst>();

  constructor(
    private readonly tracer: Tracer,
    private readonly maySpecialize: boolean,
    private readonly kernel: KernelRules | undefined,
  ) {}

  /** Addresses are looked at while memory is lowered, and the host's load no longer tells where its word comes from. */
  noteLowered(scalarLoad: Inst, lowered: Inst): void {
    if (lowered.block !== null) this.loads.set(lowered, scalarLoad);
  }

  /** The largest power of two, up to `wanted`, that is sure to divide the value. */
  of(value: Inst, wanted: number): number {
    let bytes = wanted;
    while (bytes > 1 && !this.prove(value, bytes)) bytes /= 2;
    return bytes;
  }

  /** A goal met again is taken to hold, which is induction over a loop's turns. */
  private prove(root: Inst, rootBytes: number): boolean {
    const seen = new Map<Inst, number>();
    const relied: [origin: number, mask: number][] = [];
    const pending: Goal[] = [{ value: root, bytes: rootBytes, parent: undefined }];
    for (let goal = pending.pop(); goal; goal = pending.pop()) {
      const { bytes } = goal;
      const value = this.loads.get(goal.value) ?? goal.value;
      if (bytes <= Math.max(this.proved.get(value) ?? 1, seen.get(value) ?? 1)) continue;
      seen.set(value, bytes);
      const operands = bytes >= (this.refuted.get(value) ?? Infinity) ? undefined : operandGoals(value, bytes);
      for (const [operand, needed] of operands ?? []) pending.push({ value: operand, bytes: needed, parent: goal });
      if (operands) continue;
      const origin = this.alignedOrigin(value, bytes);
      if (origin === undefined) return this.refute(goal);
      relied.push([origin, bytes - 1]);
    }
    const { origins } = this.tracer;
    for (const [origin, mask] of relied) {
      origins.relyOnZero("alignment", origin, mask);
      this.trustsMemory ||= origins.row(origin).op === "load" && origins.known(origin) === undefined;
    }
    for (const [value, bytes] of seen) this.proved.set(value, bytes);
    return true;
  }

  /** With no state at all, a word of it is trusted to be aligned to a word. One that a state lacks may never be read. */
  private alignedOrigin(value: Inst, bytes: number): number | undefined {
    const origin = this.maySpecialize ? this.tracer.word(value) : undefined;
    if (origin === undefined) return undefined;
    const { origins } = this.tracer;
    const known = origins.known(origin) ?? (origins.hasState || this.isPlainArgument(origin) ? 1 : WORD);
    return known % bytes === 0 ? origin : undefined;
  }

  /** A number that a kernel adds to an address unscaled counts bytes, and may be anything. */
  private isPlainArgument(origin: number): boolean {
    const row = this.tracer.origins.row(origin);
    if (this.kernel === undefined || row.op === "userData") return false;
    return row.op !== "load" || !this.kernel.isPointerArgument(row.offset);
  }

  private refute(failed: Goal): false {
    for (let goal: Goal | undefined = failed; goal; goal = goal.parent) this.refuted.set(goal.value, goal.bytes);
    return false;
  }
}

/** The power of two that divides a constant, as far as it matters here. */
function constantFactor(value: Inst): number {
  if (value.op !== op.constant) return 1;
  const bits = op.constant.of(value);
  const low = (typeof bits === "number" ? bits : Number(bits & 0xffffn)) | 0x1_0000;
  return low & -low;
}

/** What must hold of an instruction's operands for it to be aligned, or undefined where they do not decide it. */
function operandGoals(inst: Inst, bytes: number): [Inst, number][] | undefined {
  const [first, second] = inst.args as [Inst, Inst];
  const each = (operands: Inst[]) => operands.map((operand): [Inst, number] => [operand, bytes]);
  switch (inst.op) {
    case op.undef:
      return [];
    case op.constant:
      return constantFactor(inst) >= bytes ? [] : undefined;
    case op.iadd:
    case op.isub:
    case op.ineg:
    case op.bitOr:
    case op.bitXor:
    case op.umin:
    case op.umax:
    case op.smin:
    case op.smax:
    case op.phi:
      return each(inst.args);
    case op.select:
    case op.masked:
      return each(inst.args.slice(1));
    case op.pack64:
    case op.low32:
    case op.uconvert:
    case op.sconvert:
      return each([first]);
    case op.subgroupBroadcastFirst:
    case op.subgroupBroadcast:
    case op.subgroupShuffle:
      return each([second]);
    case op.bitAnd:
      return constantFactor(second) >= bytes ? [] : each([first]);
    case op.imul:
      return [[first, bytes / constantFactor(second)]];
    case op.shl:
      return [[first, second.op === op.constant ? bytes / 2 ** Number(second.data) : bytes]];
    case op.lshr:
    case op.ashr:
    case op.ubfe:
    case op.sbfe: {
      const shift = second.op === op.constant ? Number(second.data) : Infinity;
      return shift <= 8 && bytes <= 256 ? [[first, bytes << shift]] : undefined;
    }
    default:
      return undefined;
  }
}
