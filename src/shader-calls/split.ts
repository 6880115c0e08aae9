/**
 * Makes each piece a compute shader of its own, for a host that schedules them. Registers and frames lie in one
 * storage buffer, and a queue says whose turn it is. A piece never moves `frame`, and knows nothing of its caller: it
 * only leaves an action, and the host keeps the stack.
 */

import type { Size3 } from "../guests/state.js";
import type { Builder } from "../ir/builder.js";
import { keepOnlySuccessor, orderBlocks, successorIndex } from "../ir/cfg.js";
import { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { VOID } from "../ir/types.js";
import { inlineCalls } from "../opt/inline.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { isNot, returnIf } from "./flow.js";
import { ACTIONS, CALLS_LAYOUT_VERSION, type SplitLayout } from "./layout.js";
import { layoutOf, type PreparedPipeline } from "./prepare.js";
import { type Register, read, wordName, write } from "./registers.js";
import { type Call, plainBuilder, rewritePlainly, runPiece } from "./shader.js";
import { HANDLE_BYTES, HEADER } from "./tables.js";
import { indexWord, plus } from "./words.js";

/** The registers that the host reads or writes. They come first, in this order. */
const HOST_REGISTERS = [
  ...(["action", "next", "resume", "frame"] satisfies Register[]),
  ...[0, 1, 2].map((axis) => wordName("launchId", axis)),
  ...[0, 1, 2].map((axis) => wordName("launchSize", axis)),
];

interface SplitPipeline {
  pieces: { piece: number; file: string; module: Module }[];
  layout: SplitLayout;
}

export function splitPipeline(prepared: PreparedPipeline, workgroupSize: Size3): SplitPipeline {
  return new Splitter(prepared, workgroupSize).split();
}

function act(b: Builder, action: number, next: Inst): void {
  write(b, "action", action);
  write(b, "next", next);
}

class Splitter {
  /** The word of each register. */
  private readonly registers = new Map(HOST_REGISTERS.map((name, word) => [name, word]));
  private readonly pieces: SplitPipeline["pieces"] = [];

  constructor(
    private readonly prepared: PreparedPipeline,
    private readonly workgroupSize: Size3,
  ) {}

  split(): SplitPipeline {
    const { prepared, pieces, registers } = this;
    const { linkage, shaders } = prepared;
    const traversal = prepared.buildTraversal({
      jump: (b, piece) => act(b, ACTIONS.jump, piece),
      return: (b) => write(b, "action", ACTIONS.return),
      missingEntry: (b) => write(b, "action", ACTIONS.missingEntry),
    });
    for (const shader of shaders.filter(({ start }) => start >= 0)) {
      const { start, calls, stage } = shader;
      this.addPiece(start, stage, calls, (b) => runPiece(b, shader, b.u32(start)));
      for (const { resume } of calls)
        this.addPiece(resume, `${stage}-resume`, calls, (b) => runPiece(b, shader, b.u32(resume)));
    }
    if (traversal)
      this.addPiece(prepared.numbering.traversal, "traversal", [], (b) => b.emit(op.call, VOID, [], traversal));
    pieces.sort((a, b) => a.piece - b.piece);
    const layout: SplitLayout = {
      version: CALLS_LAYOUT_VERSION,
      workgroupSize: [...this.workgroupSize],
      tables: linkage.placeOf("tables"),
      state: linkage.placeOf("state")!,
      queue: linkage.placeOf("queue")!,
      registerBytes: 4 * registers.size,
      registers: Object.fromEntries([...registers].map(([name, word]) => [name, 4 * word])),
      actions: ACTIONS,
      pieces: pieces.map(({ piece, file }) => ({ piece, file })),
      shaders: shaders.map(layoutOf),
    };
    return { pieces, layout };
  }

  private addPiece(piece: number, name: string, calls: readonly Call[], run: (b: Builder) => void): void {
    const { linkage, tables } = this.prepared;
    const b = plainBuilder(new Func("main"));
    const turn = linkage.invocationId(b, 0);
    returnIf(b, b.op(op.uge, turn, b.load(linkage.wordOf(b, "queue", b.u32(0)))));
    const base = b.op(op.lshr, b.load(linkage.wordOf(b, "queue", plus(b, turn, 1))), b.u32(2));
    write(b, "action", ACTIONS.return);
    if (piece === 0 && tables.areBound)
      write(b, "record", plus(b, linkage.tableWord(b, b.u32(HEADER.raygen)), HANDLE_BYTES));
    run(b);
    b.terminate(op.return);

    const module = linkage.moduleOf(b.fn, this.workgroupSize);
    inlineCalls(module);
    keepOnePiece(b.fn);
    this.lowerCalls(b.fn, calls);
    this.lowerState(b.fn, base);
    removeDeadCode(b.fn);
    linkage.finish(module);
    this.pieces.push({ piece, file: `${piece}-${name}.spv`, module });
  }

  private lowerCalls(fn: Func, calls: readonly Call[]): void {
    const { numbering, tables, linkage } = this.prepared;
    rewritePlainly(fn, (inst, b) => {
      if (inst.op === op.resumeCall) return null;
      if (inst.op === op.readFrame || inst.op === op.writeFrame) {
        const word = linkage.wordOf(
          b,
          "state",
          b.op(op.iadd, b.op(op.lshr, read(b, "frame"), b.u32(2)), inst.args[0]!),
        );
        return access(b, word, inst.args[1]);
      }
      if (inst.op !== op.shaderCall) return undefined;
      const { kind, resume } = calls[op.shaderCall.of(inst)]!;
      write(b, "resume", resume);
      if (kind === "trace") {
        act(b, ACTIONS.call, b.u32(numbering.traversal));
        return null;
      }
      const { exists, isEmpty, group } = tables.lookUp(b, "callables", indexWord(b, inst.args[0]!));
      returnIf(b, isNot(b, exists), () => write(b, "action", ACTIONS.missingEntry));
      returnIf(b, isEmpty, () => act(b, ACTIONS.jump, b.u32(resume)));
      act(b, ACTIONS.call, plus(b, group, numbering.callables));
      return null;
    });
  }

  /** `base` is the word at which the invocation's registers start. */
  private lowerState(fn: Func, base: Inst): void {
    const { registers } = this;
    rewritePlainly(fn, (inst, b) => {
      if (inst.op !== op.readRegister && inst.op !== op.writeRegister) return undefined;
      const name = op.readRegister.of(inst);
      if (!registers.has(name)) registers.set(name, registers.size);
      return access(b, this.prepared.linkage.wordOf(b, "state", plus(b, base, registers.get(name)!)), inst.args[0]);
    });
  }
}

/** Stores the value if there is one, and else loads. */
function access(b: Builder, pointer: Inst, value: Inst | undefined): Inst | null {
  if (!value) return b.load(pointer);
  b.store(pointer, value);
  return null;
}

/** The switch at the shader's start now has a constant selector. What only its other cases reach goes. */
function keepOnePiece(fn: Func): void {
  for (const block of fn.blocks) {
    const { op: opcode, args } = block.terminator!;
    if (opcode !== op.switch || args[0]!.op !== op.constant) continue;
    keepOnlySuccessor(fn, block, block.successors[successorIndex(block.terminator!, op.constant.of(args[0]!))]!);
  }
  orderBlocks(fn);
}
