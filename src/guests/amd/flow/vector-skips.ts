/** While MODE's VSKIP is set, GCN passes over every vector instruction. So each run of them gets a branch round it. */
import { unsupported } from "../../../support/errors.js";
import { HardwareRegister, hardwareField } from "../isa/fields.js";
import { Instruction } from "../isa/instruction.js";
import { FlowNode, JUMP, orderNodes, type Step } from "./graph.js";

export const VSKIP = 28;

export function setsVectorSkip(inst: Instruction): boolean {
  if (!inst.name.startsWith("s_setreg")) return inst.name === "s_setvskip";
  const { register, offset, count } = hardwareField(inst);
  return register === HardwareRegister.mode && offset <= VSKIP && offset + count > VSKIP;
}

function isVector(step: Step): boolean {
  if (step instanceof Instruction) return !step.name.startsWith("s_");
  throw unsupported("the code spills scalars to vector registers, and may skip vector instructions", {
    offset: step.offset,
  });
}

export function branchRoundVectors(nodes: readonly FlowNode[]): FlowNode[] {
  for (let node of nodes) {
    for (let start = node.steps.findIndex(isVector); start >= 0; start = node.steps.findIndex(isVector)) {
      const { steps, exit, successors } = node;
      const after = steps.findIndex((step, index) => index > start && !isVector(step));
      const end = after < 0 ? steps.length : after;
      const [run, rest] = [new FlowNode(steps[start]!.offset), new FlowNode(steps[end - 1]!.offset + 1)];
      Object.assign(rest, { steps: steps.slice(end), exit, successors });
      Object.assign(run, { steps: steps.slice(start, end), exit: JUMP, successors: [rest] });
      Object.assign(node, { steps: steps.slice(0, start), exit: { kind: "skip" }, successors: [run, rest] });
      node = rest;
    }
  }
  return orderNodes(nodes[0]!);
}
