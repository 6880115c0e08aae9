/** Constant banks; global, shared and local memory; atomics and barriers. */
import type { Builder } from "../../../ir/builder.js";
import { type GuestLocation, guestAtomic, guestLoad, guestStore } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import {
  type AtomicKind,
  Coherence,
  type MemoryAccess,
  type MemoryOrder,
  type MemorySpace,
} from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { VOID } from "../../../ir/types.js";
import { MemorySemantics, Scope } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { type Instruction, type Operand, RZ } from "../isa/instruction.js";
import type { Context, Lift, Lifts } from "./context.js";
import { packHalves, unpackHalves } from "./half.js";
import { WARP_SIZE } from "./warp.js";
import { localOffset, throughWindows } from "./windows.js";

const ATOMICS: Readonly<Record<string, AtomicKind>> = {
  ADD: "add",
  INC: "increment",
  DEC: "decrement",
  AND: "and",
  OR: "or",
  XOR: "xor",
  EXCH: "exchange",
};

/** With `.ISL`, banks past this read as zero. */
const LAST_INDEXED_BANK = 13;

/** The bytes that a `size` modifier names. */
export function sizeOf(instruction: Instruction): number {
  return Number(/\d+/.exec(instruction.choice("size")!)![0]) / 8;
}

/** Narrow loads are zero-extended, unless their size is signed. */
export function extended(b: Builder, instruction: Instruction, words: Inst[]): Inst[] {
  if (!instruction.choice("size")!.startsWith("S")) return words;
  return [b.op(op.sbfe, words[0]!, b.u32(0), b.u32(8 * sizeOf(instruction)))];
}

/** What each cache mode asks. `.CG` loads come from the cache that the device shares, each time. */
const CACHE_MODES: Readonly<Record<string, MemoryOrder>> = {
  "load CG": { coherent: Coherence.volatile },
  "load CV": { coherent: Coherence.volatile },
  "store CG": { coherent: Coherence.device },
  "store WT": { coherent: Coherence.volatile },
  "store CS": { streaming: true },
};

/** The instruction's own order. `idioms/order.ts` adds what the rest of the shader implies. */
export function orderOf(instruction: Instruction): MemoryOrder | undefined {
  const loadCache = instruction.choice("loadCache");
  return CACHE_MODES[loadCache ? `load ${loadCache}` : `store ${instruction.choice("storeCache")}`];
}

function locate(
  cx: Context,
  instruction: Instruction,
  space: MemorySpace,
  { register, value }: Operand,
): GuestLocation {
  const { b, registers } = cx;
  const low = registers.word(register);
  let address = b.op(op.iadd, low, b.u32(value));
  if (space === "global") {
    address = instruction.has("E")
      ? b.op(op.iadd, b.pack64(low, registers.word(register + 1)), b.u64(value))
      : b.pack64(address, b.u32(0));
  }
  if (space === "scratch") address = localOffset(cx, address);
  const window = instruction.operands[2];
  if (window?.kind === "predicate") cx.refusePredicate(instruction, window, "an address in the shared window");
  const flat = throughWindows(cx, instruction, address);
  return { space: flat ? "flat" : space, predicate: registers.guard, address: [flat ?? address] };
}

function accessOf(instruction: Instruction, space: MemorySpace): MemoryAccess {
  const bytes = sizeOf(instruction);
  // Such a load goes through the texture cache, which no fence reaches.
  if (instruction.mnemonic === "LDG" && instruction.choice("loadCache") === "CI") return { bytes, invariant: true };
  return space === "global" ? { bytes, ...orderOf(instruction) } : { bytes };
}

function load(space: MemorySpace): Lift {
  return (cx, instruction) => {
    const [destination, address] = instruction.operands;
    const words = guestLoad(cx.b, locate(cx, instruction, space, address!), accessOf(instruction, space));
    cx.setWords(destination!.register, extended(cx.b, instruction, words));
  };
}

function store(space: MemorySpace): Lift {
  return (cx, instruction) => {
    const [address, source] = instruction.operands;
    const access = accessOf(instruction, space);
    guestStore(
      cx.b,
      locate(cx, instruction, space, address!),
      access,
      cx.words(source!.register, Math.ceil(access.bytes / 4)),
    );
  };
}

/** The bank and offset of an LDC. The indexed modes take part of the bank's number from the register. */
function bankAddress(cx: Context, mode: string, { bank, register, value: signed }: Operand): [Inst, Inst] {
  const { b } = cx;
  const value = register === RZ ? signed & 0xffff : signed;
  const index = cx.registers.word(register);
  if (mode === "IA") return [b.u32(bank), b.op(op.iadd, index, b.u32(value))];
  const linear = b.op(op.iadd, index, b.u32(mode === "IL" ? value : 0));
  const offset = b.op(op.iadd, b.op(op.bitAnd, linear, b.u32(0xffff)), b.u32(mode === "IL" ? 0 : value));
  return [b.op(op.iadd, b.op(op.lshr, linear, b.u32(16)), b.u32(bank)), offset];
}

function loadConstant(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const mode = instruction.choice("indexing")!;
  const [bank, offset] = bankAddress(cx, mode, instruction.operands[1]!);
  const bytes = sizeOf(instruction);
  const first = bytes < 4 ? b.op(op.bitAnd, offset, b.u32(~3)) : offset;
  const reached = mode === "ISL" ? b.op(op.umin, bank, b.u32(LAST_INDEXED_BANK)) : bank;
  const isRead = b.op(op.ieq, reached, bank);
  const words = times(Math.ceil(bytes / 4), (index) => {
    const at = b.op(op.iadd, first, b.u32(4 * index));
    const word = b.select(isRead, b.op(op.bankLoad, reached, at), b.u32(0));
    if (bytes >= 4) return word;
    return b.op(op.ubfe, word, b.op(op.shl, b.op(op.bitAnd, offset, b.u32(4 - bytes)), b.u32(3)), b.u32(8 * bytes));
  });
  cx.setWords(instruction.operands[0]!.register, extended(b, instruction, words));
}

export function atomicKind(cx: Context, instruction: Instruction): AtomicKind {
  const name = instruction.choice("atomic");
  const type = instruction.choice("type")!;
  if (name === undefined) return "compareExchange";
  if (name === "MIN" || name === "MAX") {
    return `${type[0] === "F" ? "f" : type[0] === "S" ? "s" : "u"}${name === "MIN" ? "min" : "max"}`;
  }
  if (!ATOMICS[name]) throw cx.unsupported(instruction, `what .${name} does is not known`);
  return name === "ADD" && type[0] === "F" ? "fadd" : ATOMICS[name];
}

/** No host has atomics on a pair of halves, so they are retried until the word is unchanged. */
function halvesAtomic(cx: Context, at: GuestLocation, kind: AtomicKind, operand: Inst): Inst {
  const { b } = cx;
  const opcode = kind === "fadd" ? op.fadd : kind === "fmin" ? op.nmin : op.nmax;
  const [low, high] = unpackHalves(cx, operand);
  const [found] = b.doWhile([b.u32(0)], ([expected]) => {
    const old = unpackHalves(cx, expected!);
    const wanted = packHalves(cx, b.op(opcode, old[0], low), b.op(opcode, old[1], high));
    const seen = guestAtomic(b, at, { bytes: 4, atomic: "compareExchange" }, [wanted, expected!]);
    return { values: [seen], again: b.and(at.predicate, b.op(op.ine, seen, expected!)) };
  });
  return found!;
}

/** Runs an atomic, and gives what its destination gets. A swap's registers hold the expected value, then the new one. */
function atomic(cx: Context, instruction: Instruction, space: MemorySpace, address: Operand, data: Operand): Inst {
  const { b } = cx;
  const kind = atomicKind(cx, instruction);
  const type = instruction.choice("type")!;
  const wide = type.endsWith("64");
  const valueAt = (index: number): Inst =>
    wide ? cx.pair({ ...data, register: data.register + 2 * index }) : cx.registers.word(data.register + index);
  const at = locate(cx, instruction, space, address);
  const access = { bytes: wide ? 8 : 4, atomic: kind };
  if (type === "F16x2" && kind[0] === "f") return halvesAtomic(cx, at, kind, valueAt(0));
  if (kind !== "compareExchange") return guestAtomic(b, at, access, [valueAt(0)]);
  // A global swap can also name one value alone, the other being zero.
  const layout = instruction.operands[3]?.value ?? 0;
  const zero = b.int(valueAt(0).type, 0);
  const expected = layout === 2 ? zero : valueAt(0);
  const old = guestAtomic(b, at, access, [layout === 1 ? zero : valueAt(layout === 2 ? 0 : 1), expected]);
  if (!instruction.choice("swap")?.startsWith("CAST")) return old;
  return b.select(b.op(op.ieq, old, expected), b.u32(1), b.u32(0));
}

function returningAtomic(space: MemorySpace): Lift {
  return (cx, instruction) =>
    cx.setResult(instruction, atomic(cx, instruction, space, instruction.operands[1]!, instruction.operands[2]!));
}

function memoryBarrier(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const compute = cx.stage === "compute";
  const scope = compute && instruction.choice("scope") === "CTA" ? Scope.Workgroup : Scope.Device;
  const { AcquireRelease, UniformMemory, ImageMemory, WorkgroupMemory } = MemorySemantics;
  const semantics = AcquireRelease | UniformMemory | ImageMemory | (compute ? WorkgroupMemory : 0);
  cx.guarded(() => b.op(op.memoryBarrier, b.u32(scope), b.u32(semantics)));
}

/** The others only prefetch, or act on lines that the host does not have. */
function controlCache(cx: Context, instruction: Instruction): void {
  if (["WB", "IV", "IVALL"].includes(instruction.choice("cacheOperation")!)) memoryBarrier(cx, instruction);
}

function barrier(cx: Context, instruction: Instruction): void {
  // A patch is one warp, so its code needs no barriers, and it gets them wherever its threads could meet.
  if (cx.stage === "tess-control") return;
  const { b } = cx;
  const [id, threadCount] = instruction.operands;
  // NAK never fills the count in, so the field names R0.
  const count =
    id!.kind === "register" && id!.register === RZ && threadCount!.register === 0 ? b.u32(0) : cx.word(threadCount!);
  const threads = cx.shader.state.workgroupSize?.reduce((product, size) => product * size) ?? 0;
  const whole = count === b.u32(0) || count === b.u32(Math.ceil(threads / WARP_SIZE) * WARP_SIZE);
  if (instruction.choice("barrier") !== "SYNC" || !whole) {
    throw cx.unsupported(instruction, "the host has only barriers at which a whole workgroup waits");
  }
  cx.guarded(() => b.emit(op.waveBarrier, VOID, []));
}

export const memoryLifts: Lifts = {
  LDC: loadConstant,
  LD: load("global"),
  LDG: load("global"),
  LDS: load("shared"),
  LDL: load("scratch"),
  ST: store("global"),
  STG: store("global"),
  STS: store("shared"),
  STL: store("scratch"),
  ATOM: returningAtomic("global"),
  ATOMS: returningAtomic("shared"),
  RED: (cx, instruction) => void atomic(cx, instruction, "global", instruction.operands[0]!, instruction.operands[1]!),
  MEMBAR: memoryBarrier,
  CCTL: controlCache,
  BAR: barrier,
};
