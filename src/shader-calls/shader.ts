/** The shaders of a ray-tracing pipeline and their calls, as the steps of the lowering see them. */

import { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { rewrite } from "../ir/rewrite.js";
import { type Type, VOID } from "../ir/types.js";
import type { ErrorDetails } from "../support/errors.js";
import type { FrameSlot, RayStage } from "./layout.js";

export type CallKind = "callable" | "trace";

export interface Call {
  kind: CallKind;
  /** The `shaderCall` instruction. */
  inst: Inst;
  payload: Type;
  /** The number of the piece that goes on after it. */
  resume: number;
  /** The words of the caller's frame that must outlast the call, and what is in them. */
  frameWords: number;
  slots: FrameSlot[];
  /** The words that spilling every live variable and value would take. */
  spillAllWords: number;
}

export class Shader {
  /** With every function call inlined. */
  readonly fn: Func;
  readonly calls: Call[] = [];
  /** The type of the payload or callable data that it receives, if it declares one. */
  incoming: Type | undefined;
  /** The number of the piece that starts it. Any-hit and intersection shaders have none. */
  start = -1;
  /** The variables that live at the bottom of its frame, since they are indexed at run time. */
  readonly residents: FrameSlot[] = [];
  residentWords = 0;
  /** The words that it would take to give a slot of its own to everything that is live across some call. */
  spillAllWords = 0;

  /** `module` has just this shader's entry point. */
  constructor(
    readonly name: string,
    readonly stage: RayStage,
    readonly module: Module,
  ) {
    this.fn = module.entryPoints[0]!.func;
  }

  get frameWords(): number {
    return this.calls.reduce((most, call) => Math.max(most, call.frameWords), this.residentWords);
  }

  countSpill(words: number, liveAcross: readonly Call[]): void {
    if (liveAcross.length > 0) this.spillAllWords += words;
    for (const call of liveAcross) call.spillAllWords += words;
  }

  placeOf(call: Call): ErrorDetails {
    return { file: this.name, offset: call.inst.offset };
  }
}

export interface HitGroup {
  closestHit?: Shader;
  anyHit?: Shader;
  intersection?: Shader;
}

export interface Pipeline {
  raygen: Shader;
  callables: Shader[];
  misses: Shader[];
  hitGroups: HitGroup[];
}

export function shadersOf({ raygen, callables, misses, hitGroups }: Pipeline): Shader[] {
  const inGroups = hitGroups.flatMap(({ closestHit, anyHit, intersection }) => [closestHit, anyHit, intersection]);
  return [raygen, ...callables, ...misses, ...inGroups.filter((shader) => shader !== undefined)];
}

/** A builder that folds nothing: the shaders' arithmetic must reach the driver as it was written. */
export function plainBuilder(fn: Func, block?: Block): Builder {
  const b = new Builder(fn);
  b.folding = false;
  b.floatFlags = 0;
  if (block) b.block = block;
  return b;
}

/** `rewrite` with such a builder. */
export function rewritePlainly(fn: Func, replace: (inst: Inst, b: Builder) => Inst | null | undefined): void {
  rewrite(fn, (inst, b) => {
    b.folding = false;
    b.floatFlags = 0;
    return replace(inst, b);
  });
}

/** Puts what `build` makes ahead of a block's instructions. It must add no control flow. */
export function prepend(fn: Func, block: Block, build: (b: Builder) => void): void {
  const { insts } = block;
  block.insts = [];
  build(plainBuilder(fn, block));
  block.insts = block.insts.concat(insts);
}

/** A shader with no calls has just one piece, and so no parameter. */
export function runPiece(b: Builder, { fn }: Shader, piece: Inst): void {
  b.emit(op.call, VOID, fn.parameters.length > 0 ? [piece] : [], fn);
}
