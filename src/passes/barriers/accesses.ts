/** The accesses through which the lanes of a wave could talk to each other. */
import type { Func } from "../../ir/func.js";
import { guestAccessOf, isImageAccess } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import type { Addresses, Sum } from "./addresses.js";

/** Stands for the workgroup's shared memory among the objects. */
export const SHARED = "shared";

export interface Access {
  readonly inst: Inst;
  readonly reads: boolean;
  readonly writes: boolean;
  readonly bytes: number;
  /** The same for accesses to one thing: shared memory, a descriptor's buffer or image, or what a pointer leads to. */
  readonly object: string;
  /** Null where it is not a number of bytes from the object's start. */
  readonly address: Sum | null;
}

export function isFence({ op: opcode }: Inst): boolean {
  return opcode === op.memoryFence || opcode === op.memoryBarrier;
}

/** Those of shared memory and, if asked for, those of device memory. An object that nothing writes is left out. */
export function findAccesses(fn: Func, addresses: Addresses, withDeviceMemory: boolean): Map<Inst, Access> {
  const found: Access[] = [];
  const wanted = withDeviceMemory ? Effect.Predicated : Effect.Shared;
  let hasFence = false;
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      hasFence ||= isFence(inst);
      const access = inst.op.effects & wanted ? describe(inst, addresses) : null;
      if (access !== null && (withDeviceMemory || access.object === SHARED)) found.push(access);
    }
  }
  const written = new Set(found.filter(({ writes }) => writes).map(({ object }) => object));
  const matters = ({ object }: Access): boolean =>
    object === SHARED ? written.has(object) : hasFence || written.has(object);
  return new Map(found.filter(matters).map((access) => [access.inst, access]));
}

function describe(inst: Inst, addresses: Addresses): Access | null {
  const reads = (inst.op.effects & Effect.Reads) !== 0;
  const writes = (inst.op.effects & Effect.Writes) !== 0;
  if (isImageAccess(inst)) return { inst, reads, writes, bytes: 0, object: nameOf(inst.args[1]!.args), address: null };
  const access = guestAccessOf(inst);
  if (access === undefined || access.space === "scratch") return null;
  const { space, bytes, address: parts } = access;
  if (space === "buffer") {
    const [descriptor, index, ...offsets] = parts as [Inst, Inst, Inst, Inst];
    if (isPrivate(descriptor)) return null;
    const address =
      index.op === op.constant && index.data === 0 && access.format === undefined ? addresses.sumOf(offsets) : null;
    return { inst, reads, writes, bytes, object: nameOf(descriptor.args.slice(0, 1)), address };
  }
  const address = addresses.sumOf(parts);
  // A flat address that leads to shared memory has the offset in its low word.
  if (space === "shared" || (space === "flat" && addresses.workgroup.sharedBytes > 0))
    return { inst, reads, writes, bytes, object: SHARED, address };
  const bases = [...address.terms].filter(([term, factor]) => factor === 1 && isArgument(term)).map(([term]) => term);
  return { inst, reads, writes, bytes, object: nameOf(bases), address };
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
function nameOf(values: readonly Inst[], depth = 4): string {
  const name = (value: Inst): string => {
    if (value.op === op.constant) return `${value.data}`;
    if (depth === 0 || value.op === op.phi) return "?";
    return `${value.op.name}${typeof value.data === "number" ? value.data : ""}(${nameOf(value.args, depth - 1)})`;
  };
  return values.map(name).join();
}
