/** The input variables behind RDNA2's attributes, and the barycentrics for code that does more than interpolate. */

import type { Builder } from "../../../ir/builder.js";
import { loadBuiltIn } from "../../../ir/built-ins.js";
import { type Inst, NO_OFFSET } from "../../../ir/inst.js";
import { annotation, type Global, type Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, F32, type PointerType, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { AttributeParameter, Barycentrics } from "../ops.js";

const VEC4 = vectorType(F32, 4);

/** How a location is read: at some of the `Barycentrics`, as its provoking vertex's value, or in any other way. */
export type Reading = number | "flat" | "vertices";

const isLinear = (pair: number): boolean => pair >= Barycentrics.LinearSample;
const sampling = (pair: number): number => pair % Barycentrics.LinearSample;

export class AttributeInputs {
  private readonly readings = new Map<number, Set<Reading>>();
  private readonly variables = new Map<number, Global>();

  constructor(
    private readonly module: Module,
    public hasBarycentrics: boolean,
  ) {}

  /** To be called for every read before any is built. */
  note(slot: number, reading: Reading): void {
    const readings = this.readings.get(slot >> 2) ?? new Set();
    this.readings.set(slot >> 2, readings.add(reading));
  }

  /** Whether the readings of a location are more than one declaration allows, so that it is read by vertex. */
  isByVertex(slot: number): boolean {
    const readings = [...this.readings.get(slot >> 2)!];
    const kinds = new Set(readings.map((reading) => (typeof reading === "number" ? isLinear(reading) : reading)));
    return kinds.size > 1 || kinds.has("vertices");
  }

  /** An attribute's value at one of the `Barycentrics`. */
  interpolated(b: Builder, slot: number, pair: number): Inst {
    const readings = [...this.readings.get(slot >> 2)!] as number[];
    const declared = readings.length === 1 ? sampling(pair) : Barycentrics.PerspectiveCenter;
    const decorations = [
      ...(isLinear(pair) ? [Decoration.NoPerspective] : []),
      ...(declared === Barycentrics.PerspectiveSample ? [Decoration.Sample] : []),
      ...(declared === Barycentrics.PerspectiveCentroid ? [Decoration.Centroid] : []),
    ];
    const variable = this.variable(slot, decorations);
    if (sampling(pair) === declared) return b.load(b.accessChain(variable, b.u32(slot & 3)));
    return b.extract(this.sampled(b, variable, pair), slot & 3);
  }

  parameter(b: Builder, slot: number, which: number): Inst {
    if (!this.isByVertex(slot)) return b.load(b.accessChain(this.variable(slot, [Decoration.Flat]), b.u32(slot & 3)));
    this.needBarycentrics(b, "the code reads an attribute's values at the vertices");
    const atVertex = (vertex: number) =>
      b.load(b.accessChain(this.variable(slot, [Decoration.PerVertexKHR]), b.u32(vertex), b.u32(slot & 3)));
    if (which >= AttributeParameter.P0) return atVertex(which - AttributeParameter.P0);
    return b.op(op.fsub, atVertex(which + 1), atVertex(0));
  }

  /** `index` is as in `amdOp.barycentric`. */
  barycentric(b: Builder, index: number): Inst {
    const pair = index >> 1;
    if (pair === Barycentrics.PullModel) {
      throw unsupported("the code reads the pull model's inputs, which Vulkan does not have");
    }
    this.needBarycentrics(b, "the code computes with its barycentrics");
    const builtIn = isLinear(pair) ? BuiltIn.BaryCoordNoPerspKHR : BuiltIn.BaryCoordKHR;
    const atCenter = loadBuiltIn(b, this.module, builtIn, vectorType(F32, 3));
    const isCenter = sampling(pair) === Barycentrics.PerspectiveCenter;
    return b.extract(isCenter ? atCenter : this.sampled(b, op.global.of(atCenter.args[0]!), pair), 1 + (index & 1));
  }

  private sampled(b: Builder, variable: Global, pair: number): Inst {
    const { pointee } = variable.type as PointerType;
    const pointer = b.fn.global(variable);
    if (sampling(pair) === Barycentrics.PerspectiveCentroid) {
      return b.emit(op.interpolateAtCentroid, pointee, [pointer]);
    }
    return b.emit(op.interpolateAtSample, pointee, [pointer, loadBuiltIn(b, this.module, BuiltIn.SampleId, U32)]);
  }

  private variable(slot: number, decorations: number[]): Global {
    const location = slot >> 2;
    let variable = this.variables.get(location);
    const type = decorations.includes(Decoration.PerVertexKHR) ? arrayType(VEC4, 3) : VEC4;
    if (variable && (variable.type as PointerType).pointee.kind !== type.kind) {
      throw unsupported(`the code both finishes an interpolation of parameter ${location} and uses its first step`);
    }
    if (!variable) {
      const all = [annotation(Decoration.Location, location), ...decorations.map((kind) => annotation(kind))];
      variable = this.module.addVariable(StorageClass.Input, type, `param${location}`, all);
      this.variables.set(location, variable);
    }
    return variable;
  }

  private needBarycentrics(b: Builder, reason: string): void {
    if (this.hasBarycentrics) return;
    const offset = b.offset === NO_OFFSET ? undefined : b.offset;
    throw unsupported(reason, { offset, advice: "Use a host with fragmentShaderBarycentric." });
  }
}
