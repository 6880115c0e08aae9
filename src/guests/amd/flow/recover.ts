/**
 * Builds the program's flow graph, with a copy of each callee for each call.
 *
 * Calls and returns go through registers, so the graph grows together with a propagation of the constants in
 * SGPRs and in spilled lanes. Code with no call and no spill skips the propagation.
 */

import type { Assumption } from "../../../host/assumptions.js";
import { assumption } from "../../../host/assumptions.js";
import { pastLimit, unsupported, type WaveliftError } from "../../../support/errors.js";
import { LIMITS, tooMany } from "../../../support/limits.js";
import { ADDRESS_SPACE } from "../../state.js";
import { AMD_ASSUMED } from "../assumptions.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode } from "../isa/opcode.js";
import { vgpr } from "../isa/operands.js";
import type { AmdState } from "../state.js";
import { type CodeBlock, type CodeMap, transferOf } from "./code-map.js";
import { type CodeSpace, evaluate } from "./evaluate.js";
import { FlowNode, JUMP } from "./graph.js";
import { boundByCheck, listedTargets, tableTargets } from "./jump-tables.js";
import { Known } from "./known.js";
import { SpillWalk, StackSlots } from "./spills.js";

const needsConstants = byOpcode(({ name }) => /^(s_(setpc|swappc|call)_b64|v_writelane_b32)$/.test(name));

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
  readonly assumptions: Assumption[];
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
}

interface Visit {
  readonly node: FlowNode;
  readonly frame: Frame;
  /** What holds on entry, if constants are followed. */
  readonly known: Known | undefined;
}

/** `code` must have been explored from `start`. */
export function recoverFlow(code: CodeMap, start: number, space: CodeSpace, state: AmdState): Flow {
  let slotsAreVariables = true;
  let readsUserData = false;
  for (;;) {
    const splits = code.splits;
    const slots = slotsAreVariables ? new StackSlots() : undefined;
    const recovery = new Recovery(code, space, state, slots);
    const entry = recovery.run(start, entryKnowledge(code, state, readsUserData));
    if (code.splits !== splits) continue;
    if (recovery.unresolved !== undefined) {
      // User data is a last resort, since it ties the output to one draw's values.
      if (readsUserData || state.userData === undefined) throw unknownTarget(recovery.unresolved);
      readsUserData = true;
    } else if (slots?.areVariables() === false) {
      slotsAreVariables = false;
    } else {
      const assumptions: Assumption[] = [];
      if (readsUserData) {
        const reason = "a call or jump takes its target from user data, so the output holds only for that target";
        assumptions.push(assumption(AMD_ASSUMED.fixedCallTarget, state.userData, reason));
      }
      return { entry, instructions: recovery.instructions, assumptions };
    }
  }
}

function entryKnowledge(code: CodeMap, state: AmdState, readsUserData: boolean): Known | undefined {
  if (!code.instructions.some(({ opcode }) => needsConstants(opcode))) return undefined;
  const known = new Known();
  for (let index = 0; index < (state.kernel ? 3 : ENTRY_VGPRS); index++) known.forget(vgpr(index));
  for (const [index, word] of (readsUserData ? state.userData! : []).entries()) known.set(index, word >>> 0);
  return known;
}

class Recovery {
  instructions = 0;
  /** A jump or call whose target could not be found. */
  unresolved: Instruction | undefined;
  private readonly queue = new Set<Visit>();
  private readonly pastEnd = new FlowNode(Number.MAX_SAFE_INTEGER);
  private frames = 0;
  private visits = 0;

  constructor(
    private readonly code: CodeMap,
    private readonly space: CodeSpace,
    private readonly state: AmdState,
    private readonly slots: StackSlots | undefined,
  ) {}

  run(start: number, known: Known | undefined): FlowNode {
    const entry = this.reach(this.newFrame(undefined, start, undefined), start, known);
    for (const visit of this.queue) {
      this.queue.delete(visit);
      this.process(visit);
      if (this.unresolved !== undefined) break;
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
    const transfer = last && transferOf(last.opcode);
    if (last === undefined || transfer === "jump") {
      node.exit = JUMP;
      node.successors = [last ? this.branchTarget(frame, last, known) : this.reach(frame, block.end, known)];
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
      node.exit = { kind: "subvector", instruction };
      node.successors = [this.branchTarget(frame, instruction, known), this.reach(frame, block.end, known)];
      return;
    }
    const { register, jumpsIfSet } = testOf(instruction.opcode);
    node.exit = { kind: "test", register, instruction };
    node.successors = [false, true].map((isSet) => {
      const onEdge = register === "scc" ? known?.copy() : known;
      if (register === "scc" && onEdge) boundByCheck(block.body, isSet, onEdge, this.space.waveSize);
      return isSet === jumpsIfSet
        ? this.branchTarget(frame, instruction, onEdge)
        : this.reach(frame, block.end, onEdge);
    });
  }

  private transferThroughRegisters(visit: Visit, block: CodeBlock, instruction: Instruction, known: Known): void {
    const { node, frame } = visit;
    const addresses = this.targets(visit, block, instruction, known);
    if (addresses === undefined) {
      this.unresolved = instruction;
      return;
    }
    const isCall = transferOf(instruction.opcode) !== "indirectJump";
    if (isCall) evaluate(instruction, known, this.space);
    if (isCall && addresses.length === 1) node.steps = [...node.steps, instruction];
    node.exit = addresses.length === 1 ? JUMP : { kind: "indirect", instruction, addresses };
    node.successors = addresses.map((address) => {
      const offset = distance(this.space.codeAddress, address);
      this.code.explore(offset, instruction);
      const next = frameReturnedTo(frame, offset) ?? (isCall ? this.callee(frame, instruction, offset) : frame);
      return this.reach(next, offset, known);
    });
  }

  private targets(visit: Visit, block: CodeBlock, inst: Instruction, known: Known): readonly number[] | undefined {
    if (transferOf(inst.opcode) === "call") return [this.space.codeAddress + inst.target];
    const listed = listedTargets(inst, known);
    if (listed !== undefined) return listed;
    const supplied = this.state.indirectTargets?.map((target) => target % ADDRESS_SPACE);
    const table = tableTargets(block.body, inst, visit.known!, this.space, Boolean(supplied?.length));
    return table ?? (supplied?.length ? [...new Set(supplied)] : undefined);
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

/** The shorter way round the address space, so that code before the file has a negative offset. */
function distance(from: number, to: number): number {
  return ((to - from + 1.5 * ADDRESS_SPACE) % ADDRESS_SPACE) - ADDRESS_SPACE / 2;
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
