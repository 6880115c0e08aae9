import { reversePostorder } from "../../../support/postorder.js";
import type { Instruction } from "../isa/instruction.js";

/** A `v_readlane` that only takes back what a `v_writelane` put there: a scalar spill. */
export interface Reload {
  readonly kind: "reload";
  readonly offset: number;
  readonly to: number;
  readonly from: number;
  readonly lane: number;
}

/** One move between VGPRs and stack slots. Slots are numbered as VGPRs past the last. */
export interface WaveMove {
  readonly to: number;
  readonly from: number;
  /** Moves only the lanes that are switched off. */
  readonly inactiveOnly: boolean;
  /** The lanes of `from` that hold spilled scalars. */
  readonly spilledLanes: readonly number[];
}

/** Moves made with EXEC forced on and then put back, as when a spill register is saved round a call. */
export interface WaveMoves {
  readonly kind: "waveMoves";
  readonly offset: number;
  /** The `saveexec` that began them. */
  readonly opener: Instruction;
  readonly moves: readonly WaveMove[];
}

export type Step = Instruction | Reload | WaveMoves;

export type Exit =
  | { readonly kind: "end" | "jump" }
  /** Goes to the first successor if the register is zero, else to the second. */
  | { readonly kind: "test"; readonly register: "scc" | "vcc" | "exec"; readonly instruction: Instruction }
  /** Goes to the first successor if the instruction jumps. */
  | { readonly kind: "subvector"; readonly instruction: Instruction }
  /** Goes to the second successor if vector instructions are skipped. */
  | { readonly kind: "skip" }
  | StackExit
  | IndirectExit;

/** A wave of 64 is halved at most six times. */
export const STACK_DEPTH = 6;

/** Goes on to the first successor, or to a fork's target, or to where any fork may have left part of the wave. */
export interface StackExit {
  readonly kind: "fork" | "join";
  readonly instruction: Instruction;
  /** Of the successors. */
  readonly offsets: readonly number[];
}

/** Goes to the successor whose address is in the instruction's source. One more successor stands for all others. */
export interface IndirectExit {
  readonly kind: "indirect";
  readonly instruction: Instruction;
  readonly addresses: readonly number[];
  /** Whether they move with the file. */
  readonly isRelative: boolean;
}

export const END: Exit = { kind: "end" };
export const JUMP: Exit = { kind: "jump" };

/** A basic block of the program, in which every call has a copy of its callee. */
export class FlowNode {
  steps: readonly Step[] = [];
  exit: Exit = END;
  successors: FlowNode[] = [];
  /** Position in the last `orderNodes`. */
  index = -1;

  constructor(readonly offset: number) {}
}

/** The nodes that `entry` reaches. Where there is a choice, they keep the order of the code. */
export function orderNodes(entry: FlowNode): FlowNode[] {
  const order = reversePostorder(entry, ({ successors }) => {
    const [first, second] = successors as [FlowNode, FlowNode];
    if (successors.length > 2) return successors.toSorted((a, b) => a.offset - b.offset);
    return successors.length === 2 && second.offset < first.offset ? [second, first] : successors;
  });
  order.forEach((node, index) => {
    node.index = index;
  });
  return order;
}
