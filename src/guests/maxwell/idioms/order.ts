/**
 * Finds the accesses through which a shader talks to other workgroups. Maxwell keeps no plain global access in a cache
 * of the SM's own, so NAK marks none of them: only a fence or a loop that waits shows that they are meant to be seen.
 *
 *   do { flag = LDG [p] } while (flag == 0)   →   the shader's accesses are volatile
 */
import type { Loop, Loops } from "../../../analysis/loops.js";
import { shapeOf } from "../../../analysis/shape.js";
import type { Func } from "../../../ir/func.js";
import { DEVICE_ACCESSES, isImageAccess, makeCoherent } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import type { ImageTraits } from "../../../ir/ops/guest-graphics.js";
import { Coherence, type MemoryAccess } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { fencesAtBarriers, scopeOfFence } from "../../../simt/barriers/fences.js";
import { Scope } from "../../../spirv-binary/enums.js";

const isLoad = (inst: Inst): boolean => !(inst.op.effects & Effect.Writes);
const isAtomic = (inst: Inst): boolean => !isLoad(inst) && (inst.op.effects & Effect.Reads) !== 0;

function mayChange(inst: Inst): boolean {
  if (!DEVICE_ACCESSES.has(inst.op)) return false;
  return isImageAccess(inst) ? (inst.data as ImageTraits).storage === true : !(inst.data as MemoryAccess).invariant;
}

export function markDeviceCoherence(fn: Func): void {
  const accesses = fn.withOp(DEVICE_ACCESSES).filter((inst) => mayChange(inst) && !isAtomic(inst));
  if (accesses.length === 0) return;
  const fences = fn.withOp(op.memoryBarrier).filter((fence) => scopeOfFence(fence) === Scope.Device);
  const atBarriers = fencesAtBarriers(fn);
  const signals = fences.some((fence) => !atBarriers.has(fence)) || waits(fn, accesses.filter(isLoad));
  const observes = accesses.some((inst) => isLoad(inst) && (inst.data as MemoryAccess).coherent);
  for (const access of accesses) {
    if (signals) makeCoherent(access, Coherence.volatile);
    else if (fences.length > 0 || (observes && !isLoad(access))) makeCoherent(access, Coherence.device);
  }
}

/** Whether a loop that stores nothing may ask the same question of the same word again. */
function waits(fn: Func, loads: readonly Inst[]): boolean {
  const { loops } = shapeOf(fn);
  const candidates = new Set(loads.flatMap(({ block }) => loops.of(block!) ?? []));
  return [...candidates].some((loop) => {
    const blocks = fn.blocks.slice(loop.header.id, loop.lastId + 1).filter((block) => loops.contains(loop, block));
    const values = blocks.flatMap(({ phis, insts }) => [...phis, ...insts]);
    return !values.some(isStore) && repeatsTest(values, loop, loops);
  });
}

function isStore(inst: Inst): boolean {
  return inst.op !== op.memoryBarrier && (inst.op.effects & (Effect.Writes | Effect.Reads)) === Effect.Writes;
}

/** `values` are the loop's, each after its operands but for those of back edges. */
function repeatsTest(values: readonly Inst[], loop: Loop, loops: Loops): boolean {
  const [moving, read] = [new Set<Inst>(), new Set<Inst>()];
  for (const value of values) {
    const isCarried = value.op === op.phi && loops.of(value.block!)!.header === value.block;
    if (isCarried ? !mayStay(value, loop, loops) : value.args.some((arg) => moving.has(arg))) moving.add(value);
    else if (mayChange(value) && isLoad(value)) (carriedInto(value, loop, loops) > 1 ? moving : read).add(value);
    else if (value.args.some((arg) => read.has(arg))) read.add(value);
  }
  return [...read].some(({ type }) => type === BOOL);
}

/** How many values of the header an address is made of. Of two, as in a binary search, one moves in every turn. */
function carriedInto(load: Inst, loop: Loop, loops: Loops): number {
  const parts = new Set(load.args.slice(1));
  const isCarried = (part: Inst): boolean => part.op === op.phi && part.block === loop.header;
  for (const part of parts) {
    if (part.block && loops.contains(loop, part.block) && !isCarried(part)) for (const arg of part.args) parts.add(arg);
  }
  return [...parts].filter(isCarried).length;
}

/** Whether some way round the loop leaves a value of its header as it was. */
function mayStay(phi: Inst, loop: Loop, loops: Loops): boolean {
  const sources = new Set(phi.args.filter((_, index) => loops.contains(loop, phi.block!.predecessors[index]!)));
  for (const { op: opcode, args, block } of sources) {
    const chooses = opcode === op.select || (opcode === op.phi && block !== phi.block);
    if (chooses) for (const arg of args) sources.add(arg);
  }
  return sources.has(phi);
}
