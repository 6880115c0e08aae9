/**
 * Builds the program's flow graph, with a copy of each callee for each call.
 *
 * Calls and returns go through registers, so the graph grows together with a propagation of the constants in
 * SGPRs and in spilled lanes. Code with no call and no spill skips the propagation.
 */

import { pastLimit, unsupported, type WaveliftError } from "../../../support/errors.js";
import { LIMITS, tooMany } from "../../../support/limits.js";
import { ADDRESS_SPACE } from "../../state.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode } from "../isa/opcode.js";
import { Operand, vgpr } from "../isa/operands.js";
import type { AmdState } from "../state.js";
import { type CodeBlock, type CodeMap, transferOf } from "./code-map.js";
import type { CodeSpace } from "./code-space.js";
import { evaluate } from "./evaluate.js";
import { FlowNode, JUMP, STACK_DEPTH } from "./graph.js";
import { listedTargets, type Target, tableTargets } from "./jump-tables.js";
import { Known } from "./known.js";
import { LaneBounds } from "./lane-bounds.js";
import { SpillWalk, StackSlots } from "./spills.js";

const needsConstants = byOpcode(({ name }) =>
  /^(s_(setpc|swappc|call)_b64|v_writelane_b32|s_cbranch_g_fork)$/.test(name),
);

const testOf = byOpcode(({ name }) => ({
  register: name.includes("scc") ? ("scc" as const) : name.includes("vcc") ? ("vcc" as const) : ("exec" as const),
  jumpsIfSet: name.endsWith("1") || name.endsWith("nz"),
}));

/** VGPRs that the hardware may fill before a shader starts. */
const ENTRY_VGPRS = 24;

export interface Flow {
  readonly entry: FlowNode;
  /** Guest instructions, counting those of a callee once for each call. */
  readonly instructions: number;
}

/** One call in progress, or the shader itself. */
interface Frame {
  readonly id: number;
  readonly caller: Frame | undefined;
  readonly depth: number;
  readonly start: number;
  readonly returnOffset: number | undefined;
  readonly visits: Map<number, Visit>;
  readonly callees: Map<string, Frame>;
  /** Where its forks may leave part of a wave, and the joins that take those up. */
  stack?: { resumes: Set<number>; joins: Set<Visit> };
}

interface Visit {
  readonly node: FlowNode;
  readonly frame: Frame;
  /** What holds on entry, if constants are followed. */
  readonly known: Known | undefined;
}

interface Effort {
  isThorough?: true;
  /** Of `indirectTargets`. */
  takesList?: true;
  readsUserData?: true;
}

/** Each is tried where those before it left a target unknown. User data ties the output to one draw's values. */
const EFFORTS: readonly Effort[] = [
  {},
  { isThorough: true },
  { isThorough: true, takesList: true },
  { isThorough: true, readsUserData: true },
];

/** `code` must have been explored from `start`. `userSgprs` are the registers that start with user data. */
export function recoverFlow(
  code: CodeMap,
  start: number,
  space: CodeSpace,
  state: AmdState,
  userSgprs: readonly number[],
): Flow {
  let slotsAreVariables = true;
  let effort = 0;
  for (;;) {
    const splits = code.splits;
    const slots = slotsAreVariables ? new StackSlots() : undefined;
    const supplied = EFFORTS[effort]!.takesList ? state.indirectTargets : undefined;
    const recovery = new Recovery(code, space, supplied ?? [], slots);
    space.startOver();
    const entry = recovery.run(start, entryKnowledge(code, space, state, EFFORTS[effort]!, userSgprs));
    if (code.splits !== splits) continue;
    if (recovery.failure !== undefined) {
      if (++effort === EFFORTS.length) throw recovery.failure;
    } else if (slots?.areVariables() === false) {
      slotsAreVariables = false;
    } else {
      return { entry, instructions: recovery.instructions };
    }
  }
}

function entryKnowledge(
  code: CodeMap,
  space: CodeSpace,
  state: AmdState,
  effort: Effort,
  userSgprs: readonly number[],
): Known | undefined {
  if (!code.instructions.some(({ opcode }) => needsConstants(opcode))) return undefined;
  const known = new Known(effort.isThorough && new LaneBounds(space.waveSize));
  for (let index = 0; index < (state.kernel ? 3 : ENTRY_VGPRS); index++) known.forget(vgpr(index));
  for (const index of effort.readsUserData ? userSgprs : []) {
    const word = state.userData?.[index];
    if (word !== undefined) known.set(index, space.stateWord({ op: "userData", index }, word >>> 0));
  }
  return known;
}

class Recovery {
  instructions = 0;
  /** Why the target of a jump or call could not be found. */
  failure: WaveliftError | undefined;
  private readonly queue = new Set<Visit>();
  private readonly pastEnd = new FlowNode(Number.MAX_SAFE_INTEGER);
  private frames = 0;
  private visits = 0;

  constructor(
    private readonly code: CodeMap,
    private readonly space: CodeSpace,
    private readonly supplied: readonly number[],
    private readonly slots: StackSlots | undefined,
  ) {}

  run(start: number, known: Known | undefined): FlowNode {
    const entry = this.reach(this.newFrame(undefined, start, undefined), start, known);
    for (const visit of this.queue) {
      this.queue.delete(visit);
      this.process(visit);
      if (this.failure !== undefined) break;
    }
    return entry;
  }

  private newFrame(caller: Frame | undefined, start: number, returnOffset: number | undefined): Frame {
    const depth = caller === undefined ? 0 : caller.depth + 1;
    return { id: this.frames++, caller, depth, start, returnOffset, visits: new Map(), callees: new Map() };
  }

  /** The node for `offset` in `frame`, queued if it is new or if `known` takes something from it. */
  private reach(frame: Frame, offset: number, known: Known | undefined): FlowNode {
    let visit = frame.visits.get(offset);
    if (visit === undefined) {
      visit = { node: new FlowNode(offset), frame, known: known?.copy() };
      frame.visits.set(offset, visit);
      this.queue.add(visit);
      this.instructions += this.code.blockAt(offset).count;
      if (this.instructions > LIMITS.instructions) throw tooMany("instructions", offset);
      if (++this.visits > LIMITS.blocks) throw tooMany("blocks", offset);
    } else if (known !== undefined && visit.known!.meet(known)) {
      this.queue.add(visit);
    }
    return visit.node;
  }

  private process(visit: Visit): void {
    const { node, frame } = visit;
    const block = this.code.blockAt(node.offset);
    const known = visit.known?.copy();
    node.steps = known ? new SpillWalk(this.space, this.slots, frame.id, known).walk(block.body) : block.body;
    const { last } = block;
    const transfer = last && this.code.transfer(last);
    if (last === undefined || transfer === "jump") {
      node.exit = JUMP;
      node.successors = [last ? this.branchTarget(frame, last, known) : this.reach(frame, block.end, known)];
    } else if (transfer === "stack" || (last.isGfx7 && last.encoding === "SOPK" && transfer === "branch")) {
      this.forkOrJoin(visit, last, known);
    } else if (transfer === "branch") {
      this.branch(visit, block, last, known);
    } else if (transfer !== "end") {
      this.transferThroughRegisters(visit, block, last, known!);
    }
  }

  private branchTarget(frame: Frame, branch: Instruction, known: Known | undefined): FlowNode {
    return this.code.runsPastEnd(branch) ? this.pastEnd : this.reach(frame, branch.target, known);
  }

  private branch({ node, frame }: Visit, block: CodeBlock, instruction: Instruction, known: Known | undefined): void {
    if (instruction.encoding === "SOPK") {
      known?.forget(instruction.dst);
      known?.bounds?.forgetMask(Operand.execLo);
      known?.bounds?.forgetMask(instruction.dst);
      node.exit = { kind: "subvector", instruction };
      node.successors = [this.branchTarget(frame, instruction, known), this.reach(frame, block.end, known)];
      return;
    }
    const { register, jumpsIfSet } = testOf(instruction.opcode);
    node.exit = { kind: "test", register, instruction };
    node.successors = [false, true].map((isSet) => {
      const onEdge =
        register === "exec" ? known : known?.where(register === "scc" ? Operand.scc : Operand.vccLo, isSet);
      return isSet === jumpsIfSet
        ? this.branchTarget(frame, instruction, onEdge)
        : this.reach(frame, block.end, onEdge);
    });
  }

  private forkOrJoin(visit: Visit, instruction: Instruction, known: Known | undefined): void {
    const { node, frame } = visit;
    frame.stack ??= { resumes: new Set(), joins: new Set() };
    const { resumes, joins } = frame.stack;
    const isJoin = instruction.encoding === "SOP1";
    const targets = isJoin
      ? resumes
      : instruction.encoding === "SOPK"
        ? [instruction.target]
        : this.forked(instruction, known!);
    const offsets = [...(isJoin ? new Set([instruction.end, ...targets]) : [instruction.end, ...targets])];
    if (isJoin) joins.add(visit);
    else if (offsets.some((offset) => !resumes.has(offset))) for (const join of joins) this.queue.add(join);
    for (const offset of isJoin ? [] : offsets) resumes.add(offset);
    for (let register = 0; register < 4 * STACK_DEPTH; register++) known?.forget(register);
    known?.bounds?.forgetMask(Operand.execLo);
    node.exit = { kind: isJoin ? "join" : "fork", instruction, offsets };
    node.successors = offsets.map((offset) => {
      this.code.explore(offset, instruction);
      return this.reach(frame, offset, known);
    });
  }

  private forked(fork: Instruction, known: Known): number[] {
    const [target, other] = listedTargets({ src0: fork.src1 }, known, this.space) ?? [];
    if (target === undefined || other !== undefined) {
      this.failure = unknownTarget(fork);
      return [];
    }
    this.space.relyOn(target.basis);
    return [this.space.offsetOf(target.address)];
  }

  private transferThroughRegisters(visit: Visit, block: CodeBlock, instruction: Instruction, known: Known): void {
    const { node, frame } = visit;
    const { space } = this;
    const found = this.targets(visit, block, instruction, known);
    if (found === undefined) return;
    const basis = found.targets.flatMap((target) => target.basis);
    const addresses = [...new Set(found.targets.map(({ address }) => address))];
    const offsets = addresses.map((address) => space.offsetOf(address));
    const isChecked =
      found.isOpen ||
      (addresses.length > 1 && (known.bounds !== undefined || basis.some(({ reads }) => reads.length > 0)));
    const isSwitch = isChecked || addresses.length > 1;
    const isRelative = offsets.some((offset) => space.isInFile(offset));
    space.relyOn(basis);
    if (isSwitch && isRelative && !offsets.every((offset) => space.isInFile(offset))) space.relyOn([space.placement]);

    const isCall = transferOf(instruction.opcode) !== "indirectJump";
    if (isCall) evaluate(instruction, known, space);
    if (isCall && !isSwitch) node.steps = [...node.steps, instruction];
    node.exit = isSwitch ? { kind: "indirect", instruction, addresses, isRelative } : JUMP;
    node.successors = offsets.map((offset) => {
      this.code.explore(offset, instruction);
      const next = frameReturnedTo(frame, offset) ?? (isCall ? this.callee(frame, instruction, offset) : frame);
      return this.reach(next, offset, known);
    });
    if (isChecked) node.successors.push(this.pastEnd);
  }

  /** They are open where nothing in the code shows that there are no others. */
  private targets(
    visit: Visit,
    block: CodeBlock,
    inst: Instruction,
    known: Known,
  ): { targets: Target[]; isOpen: boolean } | undefined {
    const { space, supplied } = this;
    const at = (address: number): Target => ({ address: (address + ADDRESS_SPACE) % ADDRESS_SPACE, basis: [] });
    const direct = transferOf(inst.opcode) === "call" ? inst.target : this.code.linked.get(inst.offset);
    const found =
      direct !== undefined
        ? [at(space.codeAddress + direct)]
        : (listedTargets(inst, known, space) ?? tableTargets(block.body, inst, visit.known!, space));
    if (Array.isArray(found)) return { targets: found, isOpen: false };
    if (supplied.length > 0) return { targets: supplied.map(at), isOpen: true };
    this.failure = found ?? unknownTarget(inst);
    return undefined;
  }

  private callee(caller: Frame, call: Instruction, start: number): Frame {
    const key = `${call.offset}:${start}`;
    let callee = caller.callees.get(key);
    if (callee === undefined) {
      checkCall(caller, call, start);
      if (this.frames > LIMITS.calls) throw tooMany("calls", call.offset);
      callee = this.newFrame(caller, start, call.end);
      caller.callees.set(key, callee);
    }
    return callee;
  }
}

/** The frame that goes on at `offset`, if that is where one of the calls in progress returns. */
function frameReturnedTo(frame: Frame, offset: number): Frame | undefined {
  for (let inner: Frame | undefined = frame; inner !== undefined; inner = inner.caller) {
    if (inner.returnOffset === offset) return inner.caller;
  }
  return undefined;
}

function checkCall(caller: Frame, call: Instruction, start: number): void {
  const where = { offset: call.offset, instruction: call.name };
  for (let frame: Frame | undefined = caller; frame !== undefined; frame = frame.caller) {
    if (frame.start === start) {
      throw unsupported(`the function at offset 0x${start.toString(16)} is recursive, and SPIR-V has no recursion`, {
        ...where,
        advice: "Rewrite the recursion as a loop, or replace this shader.",
      });
    }
  }
  if (caller.depth >= LIMITS.callDepth) {
    throw pastLimit(`calls nest more than ${LIMITS.callDepth} deep`, { ...where, advice: "Check the dump." });
  }
}

function unknownTarget({ offset, name }: Instruction): WaveliftError {
  return unsupported("the target of this jump or call is not known until the shader runs", {
    offset,
    instruction: name,
    advice: "Give its table as `memory`, or list the addresses that it can reach as `indirectTargets`, in the state.",
  });
}
