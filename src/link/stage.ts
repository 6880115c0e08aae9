/** One of the host's stages, while its pipeline is linked. */

import type { Stage } from "../guests/state.js";
import type { Count, DrawBuffer } from "../host/reflection.js";
import { Builder } from "../ir/builder.js";
import { Func } from "../ir/func.js";
import { type Annotation, annotationValue, type EntryPoint, Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { storageOf } from "../ir/pointers.js";
import { rewriteOps } from "../ir/rewrite.js";
import type { ScalarType } from "../ir/types.js";
import { Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../spirv-binary/enums.js";
import type { Capture } from "./captures.js";
import { openInterface } from "./open.js";
import { INPUT_MODES, OUTPUT_MODES } from "./primitives.js";
import { finish, INPUT_OPS, streamOf, type Values, valuesOf } from "./values.js";
import { builtInOf, vectorOfWord, type Word } from "./words.js";

export const EXECUTION_MODELS: Readonly<Record<Stage, number>> = {
  compute: ExecutionModel.GLCompute,
  vertex: ExecutionModel.Vertex,
  "tess-control": ExecutionModel.TessellationControl,
  "tess-evaluation": ExecutionModel.TessellationEvaluation,
  geometry: ExecutionModel.Geometry,
  fragment: ExecutionModel.Fragment,
};

const MOST_PATCH_VERTICES = 32;

export class HostStage {
  /** Its file's, without the extension. */
  name: string;
  /** Whether its inputs and outputs are operations, and no longer variables. */
  isOpen = false;
  /** By vector: the decorations that say how a fragment's input is interpolated. */
  readonly qualifiers = new Map<number, number[]>();
  /** By vector: the types of attributes and of colours, which the host's formats fix. */
  readonly scalars = new Map<number, ScalarType>();
  captures = new Map<Word, Capture>();
  /** Whether a fragment's `PrimitiveId` is this stage's to give, and not the rasteriser's. */
  numbersPrimitives: boolean;
  /** For a stage that stands in for one before the rasteriser: what the host binds, and how much compute it launches. */
  readonly drawBuffers: DrawBuffer[] = [];
  invocations?: Count;

  constructor(
    public stage: Stage,
    readonly module: Module,
    /** The stage whose code and state it has. Null where that is itself. */
    readonly origin: HostStage | null = null,
  ) {
    this.name = stage;
    this.numbersPrimitives = stage === "geometry";
  }

  /** A stage that the guest has no code for, and a builder at its start. */
  static generated(stage: Stage, modes: Annotation[], beside: HostStage): [HostStage, Builder] {
    const b = new Builder(new Func("main"));
    const module = new Module();
    module.functions.push(b.fn);
    module.entryPoints.push({ name: "main", model: EXECUTION_MODELS[stage], func: b.fn, modes, interface: [] });
    const made = new HostStage(stage, module, beside.origin ?? beside);
    made.isOpen = true;
    return [made, b];
  }

  get entry(): EntryPoint {
    return this.module.entryPoints[0]!;
  }

  /** Whatever works on the function needs it open. */
  get fn(): Func {
    if (!this.isOpen) {
      this.isOpen = true;
      openInterface(this);
    }
    return this.entry.func;
  }

  mode(kind: number): number | undefined {
    return annotationValue(this.entry.modes, kind);
  }

  /** The length of the inputs that it has for each vertex. */
  get inputVertices(): number {
    if (this.stage === "fragment") return 3;
    if (this.stage !== "geometry") return MOST_PATCH_VERTICES;
    return Object.values(INPUT_MODES).find(({ mode }) => this.mode(mode) !== undefined)!.vertices;
  }

  get outputVertices(): number {
    return this.mode(ExecutionMode.OutputVertices) ?? 1;
  }

  /** The vertices of each primitive that a geometry stage emits, and the most primitives. */
  get primitiveVertices(): number {
    return Object.values(OUTPUT_MODES).find(({ mode }) => this.mode(mode) !== undefined)!.vertices;
  }

  /** A generated stage makes just this many: one, or the halves of a rectangle or a quad. */
  get mostPrimitives(): number {
    const inOneStrip = Math.max(this.outputVertices - this.primitiveVertices + 1, 1);
    return this.origin ? Math.min(inOneStrip, 2) : inOneStrip;
  }

  /** These two do not open it. */
  get isCaptured(): boolean {
    return this.isOpen ? this.captures.size > 0 : this.declares(Decoration.XfbBuffer);
  }

  writes(word: Word): boolean {
    if (this.isOpen) return this.written().has(word);
    const builtIn = builtInOf(word);
    return this.declares(
      builtIn === undefined ? Decoration.Location : Decoration.BuiltIn,
      builtIn ?? vectorOfWord(word),
    );
  }

  private declares(kind: number, value?: number): boolean {
    const matches = (found: number | undefined): boolean => found !== undefined && found === (value ?? found);
    const outputs = this.module.source
      ? []
      : this.module.globals.filter((each) => storageOf(each) === StorageClass.Output);
    return outputs.some(({ decorations }) => matches(annotationValue(decorations, kind)));
  }

  reads(word: Word): boolean {
    return this.fn.withOp(INPUT_OPS).some(({ data }) => data === word);
  }

  /** The words that it gives to the next stage. */
  written(): Set<Word> {
    const { fn } = this;
    const finished = fn.withOp(op.outputs).filter((inst) => streamOf(inst) === 0);
    return new Set([...finished.flatMap(op.outputs.of), ...fn.withOp(op.storeOutput).map(op.storeOutput.of)]);
  }

  /** Lets `change` alter each vertex that goes on to the next stage, or each fragment. */
  changeOutputs(change: (values: Values, b: Builder) => void): void {
    rewriteOps(this.fn, op.outputs, (inst, b) => {
      if (streamOf(inst) !== 0) return undefined;
      const values = valuesOf(inst);
      change(values, b);
      finish(b, values);
      return null;
    });
  }
}
