/**
 * `ds_ordered_count`: each wave adds to a counter in GDS, or swaps it, in the order in which the waves were launched.
 * The waves of a workgroup take turns between barriers. One workgroup cannot wait for another, so the host dispatches them in turn.
 */

import { guestAtomic } from "../../../ir/guest.js";
import { InstFlag } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { AMD_ASSUMED } from "../assumptions.js";
import type { FlowNode } from "../flow/graph.js";
import { ldsFields } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import { wavesOfGroup } from "../lift/compute.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { inGds, isFirstActive } from "./lds.js";

const OPERATIONS = ["add", "exchange"] as const;

const orderedCount: Lift = (cx, inst) => {
  const { b } = cx;
  const { result, address, offset0, offset1 } = ldsFields(inst);
  const atomic = OPERATIONS[bits(offset1, 4, 2)];
  if (atomic === undefined) throw cx.unsupported("the manual does not say where its counter wraps");
  // One counter takes the first active lane's value. Of several, each has the lane of its number.
  const counters = bits(offset1, 6, 2) + 1;
  const takesPart = b.and(cx.active, counters === 1 ? isFirstActive(cx) : b.ult(cx.laneId(), counters));
  const first = b.add(b.bitAnd(b.field(cx.read(Operand.m0), 16, 16), 0xfffc), offset0 & 0xfc);
  const place = b.bitAnd(counters === 1 ? first : b.add(first, b.shl(cx.laneId(), 2)), 0xffff);

  const turns = wavesOfGroup(cx);
  const flags = turns === 1 || canWait(cx, inst) ? 0 : InstFlag.WholeGroup;
  if (cx.state.stage === "compute") cx.program.needs.groupsInTurn = true;
  else cx.assume(AMD_ASSUMED.orderedCount, "any order", "these waves cannot wait for each other at ds_ordered_count");
  let old = b.u32(0);
  for (let turn = 0; turn < turns; turn++) {
    if (turn > 0) b.op(op.waveBarrier).flags = flags;
    const isNow = turns === 1 ? takesPart : b.and(takesPart, b.eq(b.emit(op.waveId, U32, []), turn));
    old = b.select(isNow, guestAtomic(b, inGds(cx, place, isNow), { bytes: 4, atomic }, [cx.read(address)]), old);
  }
  cx.write(result, counters === 1 ? b.emit(op.readFirstLane, U32, [old, cx.active]) : old);
};

/** A wave that goes round our barriers would count one of the shader's own for them, and pass that too soon. */
function canWait({ program }: Lifter, inst: Instruction): boolean {
  const holding = (test: (step: Instruction) => boolean): FlowNode[] =>
    program.nodes.filter(({ steps }) => steps.some((step) => "opcode" in step && test(step)));
  const [counting, barriers] = [holding((step) => step === inst), holding(({ name }) => name === "s_barrier")];
  const reached = (from: readonly FlowNode[], avoiding: readonly FlowNode[]): Set<FlowNode> => {
    const nodes = new Set(from.filter((node) => !avoiding.includes(node)));
    for (const node of nodes) for (const next of node.successors) if (!avoiding.includes(next)) nodes.add(next);
    return nodes;
  };
  const after = reached(
    counting.flatMap(({ successors }) => successors),
    [],
  );
  const entry = program.nodes.slice(0, 1);
  const round = reached(entry, counting);
  const repeats = counting.some((node) => after.has(node));
  const allCount = ![...round].some(({ exit }) => exit.kind === "end");
  const comesFirst = (node: FlowNode): boolean => !counting.some((each) => reached(entry, [node]).has(each));
  return barriers.every((node) => !repeats && (allCount || !round.has(node) || comesFirst(node)));
}

export function orderedCountLift({ name }: Opcode): Lift | undefined {
  return name === "ds_ordered_count" ? orderedCount : undefined;
}
