/** Lowers every access to guest memory, by the kind of memory that it reaches. */
import type { Needs } from "../../host/reflection.js";
import { Builder } from "../../ir/builder.js";
import { ACCESS_OPS, accessOps, type GuestAccess, guestAccessOf, vectorOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { APERTURE } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { unsupported } from "../../support/errors.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { foldByRanges } from "../fold-ranges.js";
import { SharedMemory } from "../shared/index.js";
import type { Transfer } from "./access.js";
import { Arrays } from "./arrays.js";
import { Banks } from "./banks.js";
import { RAW_ACCESSES } from "./bind-pointers.js";
import { Buffers, bufferAccessOf } from "./buffers.js";
import { Pointers } from "./pointers.js";

const MEMORY_OPS = new OpSet([
  ...ACCESS_OPS.members,
  op.bankLoad,
  op.scalarLoad,
  op.scalarBufferLoad,
  op.coherentScalarLoad,
  op.coherentScalarBufferLoad,
]);

const SHARED_ACCESSES = accessOps("shared");
const MAYBE_SHARED = accessOps("shared", "flat");

export interface LoweredMemory {
  /** What raw pointers need of the host, if any are left. */
  pointers: Needs["pointers"];
  /** Some shared memory lies in a buffer. */
  overflows: boolean;
}

export function lowerMemory(cx: ResourceContext): LoweredMemory {
  const shared = planSharedMemory(cx);
  const memory = new GuestMemory(cx, cx.fn.withOp(MEMORY_OPS), shared);
  rewriteOps(cx.fn, MEMORY_OPS, (inst, b) => memory.lower(b, inst));
  return { pointers: memory.pointers.needs, overflows: shared?.overflows ?? false };
}

function planSharedMemory(cx: ResourceContext): SharedMemory | undefined {
  const { fn, module, stage } = cx;
  const accesses = fn.withOp(module.sharedBytes > 0 ? MAYBE_SHARED : SHARED_ACCESSES);
  if (accesses.length === 0) return undefined;
  if (stage !== "compute") {
    throw unsupported(`a Vulkan ${stage} shader has no memory that its invocations share`, {
      advice: "Check the stage, or replace this shader.",
    });
  }
  const predicatesAndOffsets = accesses.flatMap(({ args }) => args.slice(0, 2));
  return new SharedMemory(cx, foldByRanges(cx, predicatesAndOffsets), accesses);
}

class GuestMemory {
  readonly pointers: Pointers;
  private readonly arrays: Arrays;
  private readonly banks: Banks;
  private readonly buffers: Buffers;

  constructor(
    private readonly cx: ResourceContext,
    accesses: readonly Inst[],
    private readonly shared: SharedMemory | undefined,
  ) {
    this.arrays = new Arrays(cx, accesses);
    this.banks = new Banks(cx, accesses);
    this.pointers = new Pointers(cx);
    this.buffers = new Buffers(cx, this.arrays, this.pointers);

    const b = new Builder(cx.fn);
    const raw = { reads: false, writes: false };
    let rawScalars = false;
    for (const inst of accesses) {
      const access = bufferAccessOf(b, inst);
      if (access) this.buffers.survey(access);
      rawScalars ||= inst.op === op.scalarLoad || inst.op === op.coherentScalarLoad;
      if (!RAW_ACCESSES.has(inst.op)) continue;
      raw.reads = true;
      raw.writes ||= guestAccessOf(inst)!.kind !== "load";
    }
    const { unbound, anyWritten } = this.buffers;
    this.pointers.mayChange = raw.writes || anyWritten;
    // Such a host cannot bind memory that is written both by itself and as a part of the arena.
    const hasOneWay = cx.host.pointers === "arena" && !cx.host.profile.features.aliasedBindings && !cx.rules.kernel;
    const throughArena = hasOneWay && this.pointers.mayChange && (raw.reads || unbound.writes);
    const rawWrites = throughArena || raw.writes || unbound.writes;
    this.buffers.bind({ rawReads: raw.reads || rawScalars || unbound.reads, rawWrites }, throughArena);
  }

  lower(b: Builder, inst: Inst): Inst | null {
    if (inst.op === op.bankLoad) return this.banks.load(b, inst);
    if (inst.op === op.coherentScalarLoad) {
      const word: Transfer = {
        kind: "load",
        bytes: 4,
        predicate: b.bool(true),
        data: [],
        ...op.coherentScalarLoad.of(inst),
      };
      return this.pointers.access(b, word, b.op(op.bitAnd, inst.args[0]!, b.u64(-4)))[0]!;
    }
    const words =
      inst.op === op.scalarLoad
        ? [this.pointers.scalarLoad(b, inst.args[0]!, op.scalarLoad.of(inst))]
        : this.access(b, inst, bufferAccessOf(b, inst) ?? guestAccessOf(inst)!);
    if (inst.op === op.scalarLoad || inst.op === op.scalarBufferLoad) this.cx.alignment.noteLowered(inst, words[0]!);
    return words.length === 0 ? null : vectorOf(b, words);
  }

  private access(b: Builder, inst: Inst, access: GuestAccess): Inst[] {
    const address = access.address[0]!;
    switch (access.space) {
      case "buffer":
        return this.buffers.access(b, access);
      case "shared":
        return this.shared!.access(b, inst, access, address);
      case "scratch":
        return this.arrays.accessScratch(b, access, address);
      case "global":
        return this.pointers.access(b, access, address);
      case "flat":
        return this.accessFlat(b, inst, access, address);
    }
  }

  /** A flat address can lead only to memory that the shader has. */
  private accessFlat(b: Builder, inst: Inst, access: GuestAccess, address: Inst): Inst[] {
    const { sharedBytes, scratchBytes } = this.cx.module;
    const isIn = (aperture: number, bytes: number) =>
      bytes === 0 ? b.bool(false) : withLiteral(b, op.ieq, b.high32(address), aperture);
    const notShared = () =>
      b.ifElse(
        isIn(APERTURE.scratch, scratchBytes),
        () => this.arrays.accessScratch(b, access, b.low32(address)),
        () => this.pointers.access(b, access, address),
      );
    return b.ifElse(
      isIn(APERTURE.shared, sharedBytes),
      () => this.shared!.access(b, inst, access, b.low32(address)),
      notShared,
    );
  }
}
