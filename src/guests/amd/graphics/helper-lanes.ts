/**
 * Helper lanes and discards.
 *
 * Compilers keep a mask of the live lanes, widen EXEC to whole quads for derivatives, and narrow it again for stores.
 * Vulkan does all that by itself, so helpers count as live here, and a discard leaves the masks alone:
 *
 *   s_andn2 exec, exec, X;  s_andn2 live, live, X;  s_cbranch_scc0 dead   →   terminateIf(X)
 *
 * The masks then fold to nothing. Code that could tell the difference keeps the guest's own masks.
 */

import { loadBuiltIn } from "../../../ir/built-ins.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL } from "../../../ir/types.js";
import { BuiltIn } from "../../../spirv-binary/enums.js";
import type { FlowNode } from "../flow/graph.js";
import { exportFields } from "../isa/fields.js";
import { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import { writesExec, writesRegister } from "../isa/writes.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { readersOf } from "./register-uses.js";

const COUNTS_LANES = /^(v_mbcnt|s_bcnt1|s_ff1|v_readlane|v_permlane|ds_b?permute)/;

const isWqm = ({ name }: Instruction): boolean => name.startsWith("s_wqm");
const isAndNot = ({ name }: Instruction): boolean => name.startsWith("s_andn2_b");

/** Whether this lane starts with its bit of EXEC set. Also arranges how `s_wqm` and discards are lifted. */
export function startsLive(cx: Lifter): Inst {
  const { b, program } = cx;
  const exists = b.emit(op.laneExists, BOOL, []);
  for (const inst of program.instructions) {
    if (inst.name === `s_wqm_b${cx.waveSize}`) cx.overrides.set(inst, wholeQuads);
  }
  const opening = program.nodes[0]!.steps.find((step) => step instanceof Instruction && writesExec(step));
  // Every quad starts with a live lane.
  if (opening instanceof Instruction && isWqm(opening)) {
    cx.overrides.set(opening, () => writeLanes(cx, opening, exists));
  }
  const discards = program.nodes.map((node) => maskUpdates(cx, node)).filter((updates) => updates.length > 0);
  if (canTellHelpers(cx, new Set(discards.flat()))) {
    return b.and(exists, b.not(loadBuiltIn(b, cx.module, BuiltIn.HelperInvocation, BOOL)));
  }
  const needsHelpers = program.instructions.some(isWqm);
  for (const updates of discards) {
    const demotes = needsHelpers && updates.length === 1 && !updates.some(writesExec);
    for (const inst of updates) {
      cx.overrides.set(inst, keepMask(inst === updates[0] ? (demotes ? op.demoteIf : op.terminateIf) : undefined));
    }
  }
  return exists;
}

/** The code counts lanes, or reads the mask of live lanes for another purpose than to steer them. */
function canTellHelpers(cx: Lifter, discards: ReadonlySet<Instruction>): boolean {
  const { instructions } = cx.program;
  if (instructions.some(({ name }) => COUNTS_LANES.test(name))) return true;
  const widening = instructions.findIndex(isWqm);
  const saving = instructions.findLastIndex(
    (inst, index) => index < widening && inst.name.startsWith("s_mov_b") && inst.src0 === Operand.execLo,
  );
  if (saving < 0) return false;
  const steers = (inst: Instruction) =>
    writesExec(inst) || isWqm(inst) || discards.has(inst) || inst.name.startsWith("s_mov_b");
  return !readersOf(cx, instructions[saving]!.dst, saving + 1).every(steers);
}

/** The instructions that take the same lanes out of masks, before a branch that ends the wave if none is left. */
function maskUpdates({ program, waveSize }: Lifter, { exit, steps, successors }: FlowNode): Instruction[] {
  if (exit.kind !== "test" || exit.register !== "scc") return [];
  const code = steps.filter((step) => step instanceof Instruction);
  const last = code.findLast(({ encoding, name }) => encoding.startsWith("SOP") && !/^s_(mov|waitcnt$)/.test(name));
  if (!last || !isAndNot(last)) return [];
  if (!onlyDies(successors[0]!) && !endsUnder(successors[0]!, last.dst)) return [];
  const start = code.findLastIndex((inst) => inst.offset < last.offset && writesRegister(inst, last.src1, waveSize));
  const takesThemOut = (inst: Instruction) =>
    isAndNot(inst) && inst.src1 === last.src1 && (inst.dst === inst.src0 || inst === last);
  // LLVM updates EXEC after the branch, and sometimes by the lanes that stay.
  const [next] = successors[1]!.steps;
  const late =
    next instanceof Instruction &&
    next.dst === Operand.execLo &&
    (takesThemOut(next) || keepsTheRest(next, code[start]));
  const isOnlyWayIn = late && program.nodes.filter((node) => node.successors.includes(successors[1]!)).length === 1;
  return [...code.slice(start + 1).filter(takesThemOut), ...(isOnlyWayIn ? [next] : [])];
}

/** Whether `inst` is `exec &= Y`, where the lanes to discard were `Y ^ exec`. */
function keepsTheRest(inst: Instruction, complement: Instruction | undefined): boolean {
  if (!inst.name.startsWith("s_and_b") || inst.src0 !== Operand.execLo || !complement?.name.startsWith("s_xor_b")) {
    return false;
  }
  return complement.src0 === inst.src1 && complement.src1 === Operand.execLo && complement.dst !== inst.src1;
}

/** Whether the code from here exports nothing and ends. */
function onlyDies(start: FlowNode): boolean {
  const nodes = start.exit.kind === "jump" ? [start, start.successors[0]!] : [start];
  const steps = nodes.flatMap((node) => node.steps);
  const isEmptyExport = (step: unknown) =>
    step instanceof Instruction && step.encoding === "EXP" && exportFields(step).enabled === 0;
  const isIdle = (step: unknown) =>
    isEmptyExport(step) || (step instanceof Instruction && step.name.startsWith("s_mov_b"));
  return nodes.at(-1)!.exit.kind === "end" && steps.some(isEmptyExport) && steps.every(isIdle);
}

/** A console's compiler goes to the shader's usual end, which exports under the mask. That is empty on this way there. */
function endsUnder({ steps: [first, ...rest], exit }: FlowNode, mask: number): boolean {
  const takesMask =
    first instanceof Instruction &&
    /^s_mov_b(32|64)$/.test(first.name) &&
    first.dst === Operand.execLo &&
    first.src0 === mask;
  const code = rest.filter((step) => step instanceof Instruction);
  const isIdle =
    code.length === rest.length && code.every((inst) => /^(VOP|EXP)/.test(inst.encoding) && !writesExec(inst));
  const kills = code.some((inst) => inst.encoding === "EXP" && exportFields(inst).validMask);
  return exit.kind === "end" && takesMask && isIdle && kills;
}

function keepMask(discard: Op | undefined): Lift {
  return (cx, inst) => {
    if (discard) cx.b.op(discard, cx.laneBit(cx.readMask(inst.src1)));
    if (inst.dst !== inst.src0) cx.writeMask(inst.dst, cx.readMask(inst.src0));
    cx.scalars.writeScc(cx.b.bool(true));
  };
}

function writeLanes(cx: Lifter, { dst }: Instruction, condition: Inst): void {
  const mask = cx.ballot(condition);
  cx.writeMask(dst, mask);
  cx.scalars.writeScc(() => cx.b.ne(mask, 0));
}

const wholeQuads: Lift = (cx, inst) => writeLanes(cx, inst, cx.b.op(op.anyInQuad, cx.laneBit(cx.readMask(inst.src0))));
