/**
 * The guest's wave, of `Module.waveSize` lanes. A mask is a 32- or 64-bit integer with a bit for each lane.
 *
 * An operation spans the lanes that reach it together. In code with masks that is always the whole wave, since its
 * branches are scalar and a mask is only a value. In per-thread code it is the wave's active threads. Passes replace
 * all of these before a back end sees them.
 */
import { Effect, family, type Literals, row } from "../op.js";

export interface Combination {
  /** The name of the opcode that combines two lanes. */
  readonly operation: string;
  /** SPIR-V's GroupOperation. */
  readonly kind: number;
  /** For floats, which are combined as a balanced tree over the lanes: the bits that an absent lane counts as. */
  readonly filler?: number;
}

const ACROSS = Effect.Convergent;
const ACROSS_VARYING = Effect.Convergent | Effect.Varies;
const WAITS = Effect.Reads | Effect.Writes | Effect.Convergent | Effect.Shared;

export const waveOps = family({
  /** Marks that the vector work from here to the next marker is done by the lanes where the operand holds. */
  mask: row({ type: "bool -> void", effects: Effect.Pinned }),
  /** A vector register after writes under the current mask: the lane's bit, the new value, the old one. */
  masked: row({ type: "bool any any -> given", evaluate: ([bit, fresh, old]) => (bit ? fresh! : old!) }),

  /** False in the lanes that only fill a wave up. EXEC starts as its ballot. */
  laneExists: row({ type: "-> given", effects: Effect.Varies }),
  laneId: row({ type: "-> given", effects: Effect.Varies }),
  /** The wave's index in its workgroup. */
  waveId: row({ type: "-> given" }),
  /** The lane's place in its workgroup, and the workgroup's in the dispatch. Their data is the axis. */
  localId: row<number>({ type: "-> given", effects: Effect.Varies }),
  groupId: row<number>({ type: "-> given" }),
  /** This lane's bit of a mask. */
  laneBit: row({ type: "int -> bool", effects: Effect.Varies }),
  /** How many bits of a word belong to lanes below this one. Its data is 0 for a mask's low word, 1 for the high. */
  countBelow: row<number>({ type: "int -> same", effects: Effect.Varies }),

  ballot: row({ type: "bool -> given", effects: ACROSS }),
  /** With 1 as its data, it steers a branch that any part of the wave may take by itself. */
  anyLane: row<number>({ type: "bool -> same", effects: ACROSS }),
  /** Whether the operand holds in any lane of this lane's quad. */
  anyInQuad: row({ type: "bool -> same", effects: ACROSS_VARYING }),
  /** A value, and the lane to take it from, which is the same for the whole wave and within it. */
  readLane: row({ type: "any int -> same", effects: ACROSS }),
  /** A value, taken from the first lane where the condition holds, or where it holds in none from lane 0; with 1 as its data, from the last. */
  readFirstLane: row<number>({ type: "any bool -> same", effects: ACROSS }),
  /** A value, and the lane to take it from, which each lane chooses within the wave, or its group of `data` lanes. */
  shuffle: row<number>({ type: "any int -> same", effects: ACROSS_VARYING }),
  /** A shuffle by a fixed pattern. Its data lists the source of each lane. */
  permute: row<Literals>({ type: "any -> same", effects: ACROSS_VARYING }),
  /** A word, combined over the lanes where the condition holds: all of them, or those up to or below this one. */
  waveReduce: row<Combination>({ type: "int bool -> same", effects: ACROSS }),
  waveScan: row<Combination>({ type: "int bool -> same", effects: ACROSS_VARYING }),

  // These order shared memory, and the further kinds that their data may have as SPIR-V's memory semantics.
  /** Waits for every wave of the workgroup that has not ended, whatever the mask, and orders their memory accesses. */
  waveBarrier: row({ type: "-> void", effects: WAITS }),
  /** The lanes of the wave must not run ahead of each other here. It orders their memory accesses. */
  lockStep: row({ type: "-> void", effects: WAITS }),
  /** An `anyLane` that every lane of the wave reaches, even in per-thread code. */
  waveVote: row({ type: "bool -> same", effects: WAITS }),
  /** A barrier that the whole workgroup reaches together, and whether the operand holds for any of it. */
  anyInWorkgroup: row({ type: "bool -> same", effects: WAITS }),
});
