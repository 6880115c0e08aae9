import { badInput, WaveliftError } from "../../../support/errors.js";
import { LIMITS, tooMany } from "../../../support/limits.js";
import type { Decoder } from "../isa/decode.js";
import { HINTS } from "../isa/hints.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode, Trait } from "../isa/opcode.js";

/** How an instruction leaves its block. */
export type Transfer = "end" | "jump" | "branch" | "call" | "indirectJump" | "indirectCall" | "stack";

const TRANSFERS = new Map<string, Transfer>([
  ["s_endpgm", "end"],
  ["s_endpgm_saved", "end"],
  ["s_endpgm_ordered_ps_done", "end"],
  ["s_code_end", "end"],
  ["s_branch", "jump"],
  ["s_cbranch_scc0", "branch"],
  ["s_cbranch_scc1", "branch"],
  ["s_cbranch_vccz", "branch"],
  ["s_cbranch_vccnz", "branch"],
  ["s_cbranch_execz", "branch"],
  ["s_cbranch_execnz", "branch"],
  ["s_subvector_loop_begin", "branch"],
  ["s_subvector_loop_end", "branch"],
  ["s_cbranch_i_fork", "branch"],
  ["s_cbranch_g_fork", "stack"],
  ["s_cbranch_join", "stack"],
  ["s_call_b64", "call"],
  ["s_setpc_b64", "indirectJump"],
  ["s_swappc_b64", "indirectCall"],
]);

/** The trap of `llvm.trap`. A handler returns from the others. */
const ABORT_TRAP = 2;
const BRANCH_TO_PREVIOUS = 0xbf82fffe;

/** An image instruction with twelve listed addresses. */
const LONGEST_INSTRUCTION = 20;

export const transferOf = byOpcode(({ name }) => TRANSFERS.get(name));
const mayStop = byOpcode(({ name }) => /^s_(trap|sethalt|setkill)$/.test(name));
const isHint = byOpcode(({ name, traits }) => HINTS.has(name) && !(traits & Trait.release));

/** A basic block of the code itself, shared by all the calls that reach it. */
export interface CodeBlock {
  /** What it does, without hints and without `last`. */
  readonly body: readonly Instruction[];
  /** The instruction that ends it, or none where it runs into the next block. */
  readonly last: Instruction | undefined;
  readonly end: number;
  /** How many instructions it has in all. */
  readonly count: number;
}

/** The instructions that control can reach. Only those are decoded, since data may lie between them. */
export class CodeMap {
  /** In the order in which they were found. */
  readonly instructions: Instruction[] = [];
  /** Counts the times that a block which was already handed out had to be cut in two. */
  splits = 0;
  /** Where the call at an offset leads, whatever its registers hold. */
  readonly linked = new Map<number, number>();
  private readonly byOffset = new Map<number, Instruction>();
  private readonly leaders = new Set<number>();
  private readonly blocks = new Map<number, CodeBlock>();
  private readonly pending: number[] = [];
  private readonly jumps: Instruction[] = [];

  constructor(
    readonly decoder: Decoder,
    private readonly hasTrapHandler: boolean,
  ) {}

  /** Like `transferOf`, but it knows the traps and halts from which a wave never goes on. */
  transfer(inst: Instruction): Transfer | undefined {
    return mayStop(inst.opcode) && this.stops(inst) ? "end" : transferOf(inst.opcode);
  }

  private stops({ name, simm16, end }: Instruction): boolean {
    if (end === this.decoder.byteLength) return true;
    if (name === "s_trap") return this.hasTrapHandler && (simm16 & 0xff) === ABORT_TRAP;
    return (simm16 & 1) === 1 && (name === "s_setkill" || this.decoder.word(end) === BRANCH_TO_PREVIOUS);
  }

  /** Decodes all that direct branches reach from `start`. A call is left for the caller to follow. */
  explore(start: number, from?: Instruction): void {
    this.addLeader(start, from);
    for (let offset = this.pending.pop(); offset !== undefined; offset = this.pending.pop()) {
      this.decodeRun(offset);
    }
    for (const jump of this.jumps.splice(0)) this.checkSkipped(jump);
  }

  /** Whether a branch leaves the code at its far end, which ends the program. */
  runsPastEnd(branch: Instruction): boolean {
    const { byteLength } = this.decoder;
    return branch.offset < byteLength && branch.target >= byteLength;
  }

  blockAt(start: number): CodeBlock {
    let block = this.blocks.get(start);
    if (block === undefined) {
      block = this.cutBlock(start);
      this.blocks.set(start, block);
    }
    return block;
  }

  /** For when a hint has turned out to mean something. */
  forgetBlocks(): void {
    this.blocks.clear();
  }

  private cutBlock(start: number): CodeBlock {
    const body: Instruction[] = [];
    for (let offset = start, count = 1; ; count++) {
      const inst = this.byOffset.get(offset)!;
      offset = inst.end;
      if (this.transfer(inst) !== undefined) return { body, last: inst, end: offset, count };
      if (!isHint(inst.opcode)) body.push(inst);
      if (this.leaders.has(offset)) return { body, last: undefined, end: offset, count };
    }
  }

  private addLeader(offset: number, from: Instruction | undefined): void {
    if (this.leaders.has(offset)) return;
    if (from !== undefined && offset !== from.end) this.checkTarget(offset, from);
    this.leaders.add(offset);
    if (!this.byOffset.has(offset)) this.pending.push(offset);
    else if (this.isInsideBlock(offset)) {
      this.blocks.clear();
      this.splits++;
    }
  }

  private isInsideBlock(offset: number): boolean {
    if (this.blocks.size === 0) return false;
    let start = offset - 4;
    while (!this.leaders.has(start)) start -= 4;
    return (this.blocks.get(start)?.end ?? start) > offset;
  }

  private checkTarget(target: number, from: Instruction): void {
    if (target % 4 !== 0 || this.decoder.word(target) === undefined) {
      throw badInput(`the branch goes to offset ${target}, where there is no code`, {
        offset: from.offset,
        instruction: from.name,
        advice: "Dump the shader from its first instruction; give code that it calls as `memory` in the state.",
      });
    }
    for (let start = target - 4; start > target - LONGEST_INSTRUCTION; start -= 4) {
      const inst = this.byOffset.get(start);
      if (inst !== undefined && inst.end > target) throw intoInstruction(target, inst);
    }
  }

  /** Decodes straight on, through conditional branches, so that their targets are checked against this run. */
  private decodeRun(start: number): void {
    for (let offset = start; !this.byOffset.has(offset); ) {
      const inst = this.add(this.decoder.decode(offset));
      const transfer = this.transfer(inst);
      if ((transfer === "jump" || transfer === "branch") && !this.runsPastEnd(inst)) this.addLeader(inst.target, inst);
      if (transfer === "jump") this.jumps.push(inst);
      if (transfer === "branch" || transfer === "stack") this.leaders.add(inst.end);
      else if (transfer !== undefined) return;
      offset = inst.end;
    }
  }

  /** What a jump passes over may be data. Where it all reads as code, the jump must not land inside an instruction. */
  private checkSkipped(jump: Instruction): void {
    for (let offset = jump.end; offset < jump.target && !this.byOffset.has(offset); ) {
      const inst = this.decodeIfCode(offset);
      if (inst === undefined || transferOf(inst.opcode) === "jump") return;
      this.checkWhole(inst);
      offset = inst.end;
    }
  }

  private decodeIfCode(offset: number): Instruction | undefined {
    try {
      return this.decoder.decode(offset);
    } catch (error) {
      if (error instanceof WaveliftError) return undefined;
      throw error;
    }
  }

  private checkWhole(inst: Instruction): void {
    for (let inner = inst.offset + 4; inner < inst.end; inner += 4) {
      if (this.leaders.has(inner)) throw intoInstruction(inner, inst);
    }
  }

  private add(inst: Instruction): Instruction {
    this.checkWhole(inst);
    if (inst.word0 === 0) throw this.decoder.unknownOpcode(inst.offset);
    if (this.instructions.length >= LIMITS.instructions) throw tooMany("instructions", inst.offset);
    this.instructions.push(inst);
    this.byOffset.set(inst.offset, inst);
    return inst;
  }
}

function intoInstruction(target: number, inst: Instruction): WaveliftError {
  return badInput(`a branch goes to offset 0x${target.toString(16)}, in the middle of an instruction`, {
    offset: inst.offset,
    instruction: inst.name,
    advice: "The code is damaged, or is of another generation: dump it again.",
  });
}
