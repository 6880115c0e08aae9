/**
 * The buffer of work, in words: a header, each vertex's outputs, a table for restarts, and then a record for each run of the
 * geometry stage. A record has room for the most that one run emits, so no run waits for another.
 */
import type { Count, DrawBuffer } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, type Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { arrayBlock, Bindings } from "../../resources/bindings.js";
import { Decoration, ExecutionMode, StorageClass } from "../../spirv-binary/enums.js";
import { divided, drawValue, onWords, product, sum, type Term } from "../arithmetic.js";
import type { Pipeline } from "../pipeline.js";
import { type Assembly, INPUT_MODES } from "../primitives.js";
import type { HostStage } from "../stage.js";
import { streamOf } from "../values.js";
import type { Word } from "../words.js";

/** The primitives that restarts leave of an instance; by stream, those that fit; by buffer, where they go. */
export const Header = { primitives: 0, fitting: 1, starts: 5, words: 9 } as const;

/** A stream's part of a record. */
export interface StreamLayout {
  stream: number;
  /** Of each vertex. */
  words: Word[];
  /** Where its count of primitives lies, that of all earlier records, and its list of their corners. */
  count: number;
  earlier: number;
  corners: number;
}

export class WorkLayout {
  readonly assembly: Assembly;
  readonly restarts: boolean;
  readonly invocations: number;
  /** The first is the one that is drawn. */
  readonly streams: StreamLayout[];
  /** Of what the geometry stage emits. */
  readonly emitted: { primitives: number; corners: number; vertices: number; start: number; words: number };
  readonly recordWords: number;

  constructor(
    readonly pipeline: Pipeline,
    /** What the geometry stage reads of each vertex. */
    readonly vertexWords: readonly Word[],
    geometry: HostStage,
  ) {
    const { state } = pipeline;
    this.assembly = pipeline.assembly;
    this.restarts = state.primitiveRestart === true && state.indexBits !== undefined;
    this.invocations = geometry.mode(ExecutionMode.Invocations) ?? 1;
    const { mostPrimitives: primitives, primitiveVertices: corners, outputVertices: vertices } = geometry;
    const emits = geometry.fn.withOp(op.outputs);
    const size = 2 + primitives * corners;
    this.streams = [...new Set([0, ...emits.map(streamOf)])].map((stream, index) => ({
      stream,
      words: [...new Set(emits.filter((inst) => streamOf(inst) === stream).flatMap(op.outputs.of))],
      count: index * size,
      earlier: index * size + 1,
      corners: index * size + 2,
    }));
    const words = Math.max(...this.streams.map((each) => each.words.length));
    this.emitted = { primitives, corners, vertices, start: this.streams.length * size, words };
    this.recordWords = this.emitted.start + vertices * words;
  }

  /** The vertices of a draw's first primitive. */
  get firstVertices(): number {
    return INPUT_MODES[this.assembly.primitive].vertices;
  }

  get bytes(): Count {
    const vertices = this.vertexWords.length + (this.restarts ? 2 : 0);
    return { vertices: 4 * vertices, primitives: 4 * this.invocations * this.recordWords, constant: 4 * Header.words };
  }

  /** How many primitives that many vertices make. */
  primitivesOf(b: Builder, vertices: Inst): Inst {
    const further = divided(b, sum(b, vertices, -this.firstVertices), this.assembly.step)[0];
    return b.select(onWords(b, op.uge, vertices, this.firstVertices), sum(b, further, 1), b.u32(0));
  }

  vertexCount(b: Builder): Inst {
    return product(b, drawValue(b, "vertexCount"), drawValue(b, "instanceCount"));
  }

  recordCount(b: Builder): Inst {
    const primitives = this.primitivesOf(b, drawValue(b, "vertexCount"));
    return product(b, product(b, primitives, drawValue(b, "instanceCount")), this.invocations);
  }

  vertexAt(b: Builder, vertex: Inst): Inst {
    return sum(b, product(b, vertex, this.vertexWords.length), Header.words);
  }

  /** Two words for each index: where its strip starts, and where the primitive of its number ends. */
  restartAt(b: Builder, index: Term): Inst {
    return sum(b, this.vertexAt(b, this.vertexCount(b)), product(b, index, 2));
  }

  recordAt(b: Builder, record: Inst): Inst {
    return sum(
      b,
      this.restartAt(b, this.restarts ? drawValue(b, "vertexCount") : 0),
      product(b, record, this.recordWords),
    );
  }

  /** Where a corner of one of a record's primitives has its words. */
  cornerAt(b: Builder, work: WordBuffer, record: Inst, stream: StreamLayout, corner: Inst): Inst {
    const slot = work.load(b, record, stream.corners, corner);
    return sum(b, record, product(b, slot, this.emitted.words), this.emitted.start);
  }

  bind(stage: HostStage, role: Pick<DrawBuffer, "kind" | "index">, isWritten = false): WordBuffer {
    const { host, takenSlots } = this.pipeline.shared;
    const bindings = new Bindings(stage.module, host, takenSlots);
    const slot = bindings.take("buffers", `${role.kind}${role.index ?? ""}`);
    const variable = bindings.declare(slot, StorageClass.StorageBuffer, arrayBlock(U32, 4, null));
    if (!isWritten) variable.decorations.push(annotation(Decoration.NonWritable));
    stage.drawBuffers.push({ ...slot, ...role, readonly: !isWritten });
    return new WordBuffer(variable);
  }
}

/** Each place is a sum of terms, which count words. */
export class WordBuffer {
  constructor(private readonly variable: Global) {}

  load(b: Builder, ...place: Term[]): Inst {
    return b.load(b.accessChain(this.variable, b.u32(0), sum(b, ...place)));
  }

  /** Past the end it gives 0, whatever the host would. */
  loadChecked(b: Builder, place: Inst): Inst {
    const length = b.emit(op.arrayLength, U32, [b.fn.global(this.variable)], [0]);
    const isInside = b.op(op.ult, place, length);
    return b.select(isInside, this.load(b, b.select(isInside, place, b.u32(0))), b.u32(0));
  }

  store(b: Builder, value: Inst, ...place: Term[]): void {
    b.store(b.accessChain(this.variable, b.u32(0), sum(b, ...place)), b.bitcast(U32, value));
  }
}
