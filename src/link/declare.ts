/**
 * Gives an open stage variables again, as its ports lay them out.
 *
 *   outputs(a: input(b))   →   store(varying0, construct(load(varying2.y)))
 */
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { annotation, type Global } from "../ir/module.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { arrayType, pointeeOf, type Type, U32, vectorType } from "../ir/types.js";
import { Decoration, ExecutionMode, StorageClass } from "../spirv-binary/enums.js";
import { getOrMake } from "../support/maps.js";
import { naturalPorts, type Port } from "./ports.js";
import type { HostStage } from "./stage.js";
import { bitsOf, INPUT_OPS, streamOf, valuesOf } from "./values.js";
import type { Word } from "./words.js";

const STAGE_OPS = new OpSet([...INPUT_OPS.members, op.outputs, op.loadOutput, op.storeOutput]);

/** Inputs that no port holds are the system's, or the host's attributes. */
export function declareInterface(stage: HostStage, passed: readonly Port[], outputs: readonly Port[]): void {
  const { fn } = stage;
  const isPassed = new Set(passed.flatMap(({ words }) => words));
  const others = fn
    .withOp(INPUT_OPS)
    .map(op.input.of)
    .filter((word) => !isPassed.has(word));
  const ins = new Variables(stage, [...passed, ...naturalPorts(stage, others, false)], StorageClass.Input);
  const outs = new Variables(stage, outputs, StorageClass.Output);
  const hasStreams = outputs.some(({ stream }) => stream);

  rewriteOps(fn, STAGE_OPS, (inst, b) => {
    const { args } = inst;
    const word = op.input.of(inst);
    if (inst.op === op.input) return b.bitcast(U32, b.load(ins.pointer(b, word, args[0])));
    if (inst.op === op.loadOutput) return b.bitcast(U32, b.load(outs.pointer(b, word, args[0])));
    if (inst.op === op.inputAt) return b.bitcast(U32, ins.interpolated(b, word, args));
    if (inst.op === op.storeOutput) {
      const pointer = outs.pointer(b, word, args[2]);
      b.op(op.storeIf, args[0]!, pointer, b.bitcast(pointeeOf(pointer), args[1]!));
      return null;
    }
    const values = valuesOf(inst);
    for (const port of outputs.filter(({ stream = 0 }) => stream === streamOf(inst))) {
      const parts = port.words.map((each) => b.bitcast(port.element, bitsOf(b, values, each)));
      const variable = outs.variable(port, false);
      b.store(variable, isComposite(port) ? b.construct(pointeeOf(variable), parts) : parts[0]!);
    }
    if (hasStreams) b.op(op.emitStreamVertex, args[0]!);
    else if (stage.stage === "geometry") b.op(op.emitVertex);
    return null;
  });
  if (hasStreams) rewriteOps(fn, op.endPrimitive, (_, b) => b.op(op.endStreamPrimitive, b.u32(0)));
  if (stage.captures.size > 0) stage.entry.modes.push(annotation(ExecutionMode.Xfb));
}

const OF_INPUTS: readonly number[] = [Decoration.PerVertexKHR];
const OF_OUTPUTS: readonly number[] = [Decoration.XfbBuffer, Decoration.XfbStride, Decoration.Offset];

const isComposite = ({ words, isArray }: Port): boolean => words.length > 1 || isArray === true;

class Variables {
  private readonly places = new Map<Word, [port: Port, component: number]>();
  private readonly declared = new Map<Port, Global>();

  constructor(
    private readonly stage: HostStage,
    ports: readonly Port[],
    private readonly storage: number,
  ) {
    for (const port of ports) for (const [index, word] of port.words.entries()) this.places.set(word, [port, index]);
  }

  variable(port: Port, hasVertices: boolean): Global {
    const { stage, storage } = this;
    const isOutput = storage === StorageClass.Output;
    return getOrMake(this.declared, port, () => {
      const { name, words, element, isArray } = port;
      let type: Type = !isComposite(port) ? element : (isArray ? arrayType : vectorType)(element, words.length);
      if (hasVertices) type = arrayType(type, isOutput ? stage.outputVertices : stage.inputVertices);
      const decorations = port.decorations.filter(({ kind }) => !(isOutput ? OF_INPUTS : OF_OUTPUTS).includes(kind));
      return stage.module.addVariable(storage, type, `${isOutput ? "out" : "in"}${name}`, decorations);
    });
  }

  pointer(b: Builder, word: Word, vertex: Inst | undefined): Inst {
    const [port, component] = this.places.get(word)!;
    const variable = this.variable(port, vertex !== undefined);
    const indexes = [...(vertex ? [vertex] : []), ...(isComposite(port) ? [b.u32(component)] : [])];
    return indexes.length > 0 ? b.accessChain(variable, ...indexes) : b.fn.global(variable);
  }

  interpolated(b: Builder, word: Word, place: Inst[]): Inst {
    const [port, component] = this.places.get(word)!;
    const variable = this.variable(port, false);
    const elsewhere = place[0]?.type === U32 ? op.interpolateAtSample : op.interpolateAtOffset;
    const opcode = place.length === 0 ? op.interpolateAtCentroid : elsewhere;
    const whole = b.emit(opcode, pointeeOf(variable), [b.fn.global(variable), ...place]);
    return isComposite(port) ? b.extract(whole, component) : whole;
  }
}
