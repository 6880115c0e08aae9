/**
 * Takes the culling out of a primitive shader. It tests triangles against the rasteriser's state, through LDS, only to
 * spare the rasteriser that work; a user register turns it on for each draw. The host's rasteriser culls for itself.
 *
 *   if (settings & CULL) { LDS, barriers, compaction } else { allocate };  export   →   allocate;  export
 */
import type { Assumption } from "../../../host/assumptions.js";
import { assumption } from "../../../host/assumptions.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { type FlowNode, JUMP } from "../flow/graph.js";
import { Instruction } from "../isa/instruction.js";
import { exportsPrimitive } from "../lift/user-data.js";

type Test = (inst: Instruction) => boolean;

const usesLds: Test = ({ encoding, name }) => encoding === "DS" && !/swizzle|permute/.test(name);
const isSeenOutside: Test = (inst) =>
  (inst.encoding === "EXP" && !exportsPrimitive(inst)) || /^(?!scratch).*_(store|atomic)/.test(inst.name);

/** `nodes` are in reverse postorder. Where it finds the switch, it makes that a jump, and says so. */
export function bypassCulling(nodes: readonly FlowNode[]): Assumption | undefined {
  const firstUse = nodes.findIndex((node) => holds(node, usesLds));
  for (const node of nodes.slice(0, Math.max(firstUse, 0))) {
    const { exit, successors } = node;
    if (exit.kind !== "test" || exit.register !== "scc") continue;
    const way = successors.find((each, side) => avoidsCulling(each, successors[1 - side]!));
    if (way === undefined) continue;
    node.exit = JUMP;
    node.successors = [way];
    const branch = `the branch at 0x${exit.instruction.offset.toString(16)}`;
    return assumption(AMD_ASSUMED.culling, true, `${branch} is taken to turn culling on, which is left to the host`);
  }
  return undefined;
}

/** Whether `plain` makes primitives with no LDS, and `culling` adds only work that stays in the workgroup, and then
 * allocates room for what is left. */
function avoidsCulling(plain: FlowNode, culling: FlowNode): boolean {
  const kept = reachedFrom(plain);
  const dropped = [...reachedFrom(culling)].filter((node) => !kept.has(node));
  const any = (nodes: readonly FlowNode[], test: Test): boolean => nodes.some((node) => holds(node, test));
  return (
    any([...kept], exportsPrimitive) &&
    !any([...kept], usesLds) &&
    any(dropped, usesLds) &&
    any(dropped, ({ name }) => name === "s_sendmsg") &&
    !any(dropped, isSeenOutside)
  );
}

function reachedFrom(start: FlowNode): Set<FlowNode> {
  const reached = new Set([start]);
  for (const { successors } of reached) for (const next of successors) reached.add(next);
  return reached;
}

function holds({ steps }: FlowNode, test: Test): boolean {
  return steps.some((step) => step instanceof Instruction && test(step));
}
