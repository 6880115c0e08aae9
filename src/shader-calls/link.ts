/**
 * Links the pieces into one compute shader, under a scheduler that runs whichever piece `next` names.
 *
 *   loop { raygen(next)
 *          loop { shaders that call; traversal; shaders that do not; until next is the raygen's } }
 *
 * Invocations wait for each other before every piece of the ray-generation shader, as they would after an inlined
 * call, and one turn of the inner loop takes a ray from its caller to its end. Registers are private scalars, which
 * drivers keep in real registers. So are frames, except those of a recursive pipeline, which lie on a private stack.
 */

import type { Size3 } from "../guests/state.js";
import type { Builder } from "../ir/builder.js";
import { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import type { Global, Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { arrayType, U32, VOID } from "../ir/types.js";
import { Scope } from "../spirv-binary/enums.js";
import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { isEqual, isNot, loop, returnIf, switchOn } from "./flow.js";
import { CALLS_LAYOUT_VERSION, type LinkedLayout, STATUS } from "./layout.js";
import { privateVariable } from "./linkage.js";
import { layoutOf, type PreparedPipeline } from "./prepare.js";
import { read, registerOf, write } from "./registers.js";
import { type Call, plainBuilder, rewritePlainly, runPiece, type Shader } from "./shader.js";
import { HANDLE_BYTES, HEADER } from "./tables.js";
import { type FixedPlace, fixedPlaces } from "./targets.js";
import { indexWord, plus } from "./words.js";

/** In `next`: the invocation has ended. */
const DONE = 0xffffffff;
const DEFAULT_MAX_DEPTH = 32;

interface LinkOptions {
  workgroupSize: Size3;
  launchSize: Size3 | undefined;
  maxDepth: number | undefined;
  status: boolean;
}

export function linkPipeline(
  prepared: PreparedPipeline,
  options: LinkOptions,
): { module: Module; layout: LinkedLayout } {
  return new Linker(prepared, options).link();
}

class Linker {
  private readonly registers = new Map<string, Global>();
  private readonly raygen: Shader;
  /** The shaders that can run as pieces. */
  private readonly scheduled: Shader[];
  /** Those whose frames have a fixed place: all of them, or with recursion just the ray-generation shader. */
  private readonly places: ReadonlyMap<Shader, FixedPlace>;
  private readonly maxDepth: number | undefined;
  private readonly fixedWords: number;
  private readonly stackWords: number;
  private readonly stack: Global;

  constructor(
    private readonly prepared: PreparedPipeline,
    private readonly options: LinkOptions,
  ) {
    this.raygen = prepared.pipeline.raygen;
    const fixed = fixedPlaces(this.raygen, prepared.targets);
    this.places = fixed ?? new Map([[this.raygen, { start: 0, depth: 0 }]]);
    this.scheduled = prepared.shaders.filter((shader) => (fixed ? fixed.has(shader) : shader.start >= 0));
    const places = [...this.places];
    // A trace that runs no shader is still a call.
    const deepest = Math.max(...places.map(([{ calls }, { depth }]) => depth + Math.min(calls.length, 1)));
    const { maxDepth } = options;
    this.maxDepth = fixed ? (deepest > (maxDepth ?? deepest) ? maxDepth : undefined) : (maxDepth ?? DEFAULT_MAX_DEPTH);
    this.fixedWords = Math.max(...places.map(([{ frameWords }, { start }]) => start + frameWords));
    const largest = Math.max(0, ...this.scheduled.slice(1).map((shader) => shader.frameWords));
    this.stackWords = this.fixedWords + (fixed ? 0 : this.maxDepth! * largest);
    if (4 * this.stackWords > LIMITS.stackBytes) {
      throw pastLimit(`each invocation needs a stack of ${4 * this.stackWords} bytes, over ${LIMITS.stackBytes}`, {
        advice: "Lower the depth, or keep less across calls.",
      });
    }
    this.stack = privateVariable(arrayType(U32, Math.max(this.stackWords, 1)), "stack");
  }

  link(): { module: Module; layout: LinkedLayout } {
    const { linkage, shaders } = this.prepared;
    const traversal = this.prepared.buildTraversal({
      jump: (b, piece) => write(b, "next", piece),
      return: (b) => write(b, "next", read(b, "link")),
      missingEntry: (b) => this.fail(b, STATUS.missingEntry),
    });
    for (const shader of this.scheduled) this.lowerCallsAndFrame(shader);
    const module = linkage.moduleOf(this.buildScheduler(traversal), this.options.workgroupSize);
    for (const fn of module.functions) this.lowerRegisters(fn);
    linkage.finish(module);
    const layout: LinkedLayout = {
      version: CALLS_LAYOUT_VERSION,
      workgroupSize: [...this.options.workgroupSize],
      tables: linkage.placeOf("tables"),
      status: linkage.placeOf("status"),
      maxDepth: this.maxDepth,
      stackBytes: 4 * this.stackWords,
      shaders: shaders.map(layoutOf),
    };
    return { module, layout };
  }

  private buildScheduler(traversal: Func | undefined): Func {
    const { raygen, prepared } = this;
    const b = plainBuilder(new Func("main"));
    const outside = [0, 1, 2].map((axis) =>
      b.op(op.uge, prepared.linkage.invocationId(b, axis), this.launchSize(b, axis)),
    );
    returnIf(
      b,
      outside.reduce((any, each) => b.or(any, each)),
    );
    // Declared whether or not anything can fail, so that the host's bindings do not depend on that.
    if (this.options.status) prepared.linkage.wordOf(b, "status", b.u32(0));
    if (prepared.tables.areBound)
      write(b, "record", plus(b, prepared.linkage.tableWord(b, b.u32(HEADER.raygen)), HANDLE_BYTES));
    write(b, "next", raygen.start);
    write(b, "depth", 0);
    write(b, "frame", this.fixedWords);

    const runAmong = (shaders: readonly Shader[]): void => {
      const next = read(b, "next");
      const piecesOf = ({ start, calls }: Shader): number[] => [start, ...calls.map((call) => call.resume)];
      switchOn(
        b,
        next,
        shaders.map((shader) => ({ values: piecesOf(shader), body: () => runPiece(b, shader, next) })),
      );
    };
    const callees = this.scheduled.slice(1);
    loop(b, (endIf) => {
      const next = read(b, "next");
      write(b, "next", DONE);
      runPiece(b, raygen, next);
      loop(b, (leaveIf) => {
        leaveIf(b.op(op.uge, read(b, "next"), b.u32(raygen.calls[0]?.resume ?? DONE)));
        runAmong(callees.filter((shader) => shader.calls.length > 0));
        if (traversal) {
          const traces = isEqual(b, read(b, "next"), prepared.numbering.traversal);
          b.ifThen(traces, () => b.emit(op.call, VOID, [], traversal));
        }
        runAmong(callees.filter((shader) => shader.calls.length === 0));
      });
      endIf(isEqual(b, read(b, "next"), DONE));
    });
    b.terminate(op.return);
    return b.fn;
  }

  private launchSize(b: Builder, axis: number): Inst {
    const { launchSize } = this.options;
    return launchSize ? b.u32(launchSize[axis]!) : this.prepared.linkage.tableWord(b, b.u32(HEADER.launchSize + axis));
  }

  /** Ends the invocation. */
  private fail(b: Builder, bit: number): void {
    write(b, "next", DONE);
    if (!this.options.status) return;
    const { linkage } = this.prepared;
    const scope = linkage.hasVulkanMemoryModel ? Scope.QueueFamily : Scope.Device;
    b.emit(op.atomicOr, U32, [linkage.wordOf(b, "status", b.u32(0)), b.u32(scope), b.u32(0), b.u32(bit)]);
  }

  private lowerCallsAndFrame(shader: Shader): void {
    rewritePlainly(shader.fn, (inst, b) => {
      if (inst.op === op.readFrame) return b.load(this.frameWord(b, shader, inst.args[0]!));
      if (inst.op === op.writeFrame) b.store(this.frameWord(b, shader, inst.args[0]!), inst.args[1]!);
      else if (inst.op === op.shaderCall) this.call(b, shader, shader.calls[op.shaderCall.of(inst)]!);
      else if (inst.op === op.resumeCall) this.move(b, shader, shader.calls[op.resumeCall.of(inst)]!, -1);
      else return undefined;
      return null;
    });
  }

  private frameWord(b: Builder, shader: Shader, index: Inst): Inst {
    const start = this.places.get(shader)?.start;
    if (start === undefined) return b.accessChain(this.stack, b.op(op.iadd, read(b, "frame"), index));
    const isSlot = index.op === op.constant && (index.data as number) >= shader.residentWords;
    if (isSlot) return b.fn.global(this.register(`slot${start + (index.data as number)}`));
    return b.accessChain(this.stack, plus(b, index, start));
  }

  /** Steps into a call, or with -1 back out of it. */
  private move(b: Builder, caller: Shader, { frameWords }: Call, direction: 1 | -1): void {
    if (this.maxDepth !== undefined) write(b, "depth", plus(b, read(b, "depth"), direction));
    if (!this.places.has(caller)) write(b, "frame", plus(b, read(b, "frame"), direction * frameWords));
  }

  private call(b: Builder, caller: Shader, call: Call): void {
    const { numbering, tables } = this.prepared;
    if (this.maxDepth !== undefined && caller !== this.raygen) {
      returnIf(b, b.op(op.uge, read(b, "depth"), b.u32(this.maxDepth)), () => this.fail(b, STATUS.pastDepth));
    }
    this.move(b, caller, call, 1);
    write(b, "link", call.resume);
    if (call.kind === "trace") {
      write(b, "next", numbering.traversal);
      return;
    }
    const { exists, isEmpty, group } = tables.lookUp(b, "callables", indexWord(b, call.inst.args[0]!));
    returnIf(b, isNot(b, exists), () => this.fail(b, STATUS.missingEntry));
    returnIf(b, isEmpty, () => write(b, "next", call.resume));
    write(b, "next", plus(b, group, numbering.callables));
  }

  private register(name: string): Global {
    if (!this.registers.has(name)) this.registers.set(name, privateVariable(U32, name));
    return this.registers.get(name)!;
  }

  private lowerRegisters(fn: Func): void {
    rewritePlainly(fn, (inst, b) => {
      if (inst.op !== op.readRegister && inst.op !== op.writeRegister) return undefined;
      const { register, word } = registerOf(inst);
      if (register === "launchId") return this.prepared.linkage.invocationId(b, word);
      if (register === "launchSize") return this.launchSize(b, word);
      const variable = this.register(op.readRegister.of(inst));
      if (inst.op === op.readRegister) return b.load(variable);
      b.store(variable, inst.args[0]!);
      return null;
    });
  }
}
