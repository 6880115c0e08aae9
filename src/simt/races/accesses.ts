/** The accesses through which the lanes of a wave could talk to each other. */
import type { Func } from "../../ir/func.js";
import { guestAccessOf, imageOperandsOf, isImageAccess } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { BUDGETS } from "../../support/budgets.js";
import type { Addresses } from "./addresses.js";

/** Stands for the workgroup's shared memory among the objects. */
export const SHARED = "shared";

export interface Access {
  readonly inst: Inst;
  readonly reads: boolean;
  readonly writes: boolean;
  readonly bytes: number;
  /** The same for accesses to one thing: shared memory, a descriptor's buffer or image, or what a pointer leads to. */
  readonly object: string;
  /** A flat access counts as one of shared memory, and may yet lead elsewhere. */
  readonly mayBeDevice: boolean;
  /** The operands that say where in the object it goes. */
  readonly address: readonly Inst[];
  /** Those that add up to a number of bytes from the object's start, if any do. */
  readonly offsets: readonly Inst[] | null;
}

export function findAccesses(fn: Func, addresses: Addresses): Access[] {
  const found: Access[] = [];
  const names = new Map<Inst, string>();
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      const access = inst.op.effects & Effect.Predicated ? describe(inst, addresses, names) : null;
      if (access !== null) found.push(access);
    }
  }
  return found;
}

/** Leaves out the objects that nothing writes, except those of device memory if `keepsDevice`. */
export function ofWrittenObjects(accesses: readonly Access[], keepsDevice: boolean): Access[] {
  const written = new Set(accesses.filter(({ writes }) => writes).map(({ object }) => object));
  return accesses.filter(({ object, mayBeDevice }) => written.has(object) || (keepsDevice && mayBeDevice));
}

/** `names` keeps those of descriptors. */
function describe(inst: Inst, addresses: Addresses, names: Map<Inst, string>): Access | null {
  const reads = (inst.op.effects & Effect.Reads) !== 0;
  const writes = (inst.op.effects & Effect.Writes) !== 0;
  const named = (descriptor: Inst, words: number): string => {
    if (!names.has(descriptor)) names.set(descriptor, nameOf(descriptor.args.slice(0, words)));
    return names.get(descriptor)!;
  };
  if (isImageAccess(inst)) {
    const { image, coordinates } = imageOperandsOf(inst);
    const [object, address] = [named(image, image.args.length), coordinates ? [coordinates] : []];
    return { inst, reads, writes, bytes: 0, object, mayBeDevice: true, address, offsets: null };
  }
  const access = guestAccessOf(inst);
  if (access === undefined || access.space === "scratch") return null;
  const { space, bytes, address } = access;
  const to = (object: string, offsets: readonly Inst[] | null): Access => {
    return { inst, reads, writes, bytes, object, mayBeDevice: space !== "shared", address, offsets };
  };
  if (space === "buffer") {
    const [descriptor, index, ...offsets] = address as [Inst, Inst, Inst, Inst];
    if (isPrivate(descriptor)) return null;
    const isPlain = index.op === op.constant && index.data === 0 && access.format === undefined;
    return to(named(descriptor, 1), isPlain ? offsets : null);
  }
  // A flat address that leads to shared memory has the offset in its low word.
  if (space === "shared" || (space === "flat" && addresses.workgroup.sharedBytes > 0)) return to(SHARED, address);
  const terms = [...addresses.sumOf(address).terms];
  return to(nameOf(terms.filter(([term, factor]) => factor === 1 && isArgument(term)).map(([term]) => term)), address);
}

/** In the last word of a buffer descriptor, the bit that gives each lane its own part of the buffer. */
const ADD_LANE_ID = 1 << 23;

function isPrivate({ args: words }: Inst): boolean {
  return words[3]?.op === op.constant && (Number(words[3].data) & ADD_LANE_ID) !== 0;
}

function isArgument({ op: opcode }: Inst): boolean {
  return opcode === op.userData || opcode === op.bankLoad || opcode === op.scalarLoad || opcode === op.scalarBufferLoad;
}

/** Two loads of one descriptor are two values, so a name says how a value was got, not which it is. */
function nameOf(values: readonly Inst[], depth: number = BUDGETS.raceObjectDepth): string {
  const name = (value: Inst): string => {
    if (value.op === op.constant) return `${value.data}`;
    if (depth === 0 || value.op === op.phi) return "?";
    return `${value.op.name}${typeof value.data === "number" ? value.data : ""}(${nameOf(value.args, depth - 1)})`;
  };
  return values.map(name).join();
}
