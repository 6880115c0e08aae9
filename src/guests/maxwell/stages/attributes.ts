/** The stage's interface: a variable for each part of the attribute space, declared when it is first used. */

import type { HostOptions } from "../../../host/options.js";
import { popCount } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import { builtInOutputDecorations } from "../../../ir/built-ins.js";
import { inGuestPixels } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { type Annotation, annotation, type Global, type Module } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import {
  arrayType,
  BOOL,
  F32,
  I32,
  type PointerType,
  type ScalarType,
  type Type,
  U32,
  vectorType,
} from "../../../ir/types.js";
import { INPUT_MODES } from "../../../link/primitives.js";
import { BuiltIn, Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import { hex } from "../../../support/bytes.js";
import { unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { NumericType } from "../../state.js";
import { Interpolation } from "../header.js";
import type { Shader } from "../shader.js";
import {
  Address,
  type AttributeUse,
  DISTANCES,
  DISTANCES_LOCATION,
  findAttributeUse,
  locationOf,
  PatchAddress,
} from "./attribute-map.js";
import { declareCaptures } from "./captures.js";
import { inputPrimitiveOf, outputVerticesOf } from "./modes.js";

export const NUMERIC_TYPES: Readonly<Record<NumericType, ScalarType>> = { float: F32, uint: U32, sint: I32 };
const MOST_PATCH_VERTICES = 32;

const isLastOfVector = (address: number): boolean => address % 16 === 12;

/** One of the four attribute spaces. */
export interface Space {
  output: boolean;
  patch: boolean;
}

export const INPUTS: Space = { output: false, patch: false };
export const OUTPUTS: Space = { output: true, patch: false };

/** Where one word lies. */
export interface Slot {
  variable: Global;
  /** Whether the variable has an element for each vertex. */
  perVertex: boolean;
  component: number | undefined;
}

export class Attributes {
  readonly use: AttributeUse;
  /** The length of per-vertex inputs, in the stages that have them. */
  readonly inputVertices: number | undefined;
  private readonly outputVertices: number | undefined;
  private readonly variables = new Map<string, Global>();
  /** By twice the vector's number, plus one for an output. */
  private readonly generics = new Map<number, Slot>();
  /** By twice the built-in, plus one for an output. */
  private readonly builtIns = new Map<number, Global>();

  private readonly captures: Map<number, Global[]>;
  /** By address, what VertexA has left in place of an input. */
  private readonly handedOn = new Map<number, Inst>();

  constructor(
    private readonly module: Module,
    private readonly b: Builder,
    private readonly shader: Shader,
    private readonly host: HostOptions,
  ) {
    const { stage } = shader;
    this.use = findAttributeUse(shader);
    this.captures = declareCaptures(module, shader);
    if (stage === "geometry") this.inputVertices = INPUT_MODES[inputPrimitiveOf(shader)].vertices;
    if (stage === "tess-control" || stage === "tess-evaluation") this.inputVertices = MOST_PATCH_VERTICES;
    if (stage === "tess-control") this.outputVertices = outputVerticesOf(shader);
  }

  /** The value of a built-in input. */
  builtIn(builtIn: number, type: Type): Inst {
    return this.b.load(this.builtInVariable(INPUTS, builtIn, type));
  }

  builtInVariable(space: Space, builtIn: number, type: Type): Global {
    const known = this.builtIns.get(2 * builtIn + Number(space.output));
    if (known) return known;
    const flat = this.shader.stage === "fragment" && !space.output && (type === U32 || type === I32);
    const decorations = space.output ? builtInOutputDecorations(builtIn) : [annotation(Decoration.BuiltIn, builtIn)];
    if (flat) decorations.push(annotation(Decoration.Flat));
    const variable = this.declare(
      space,
      `${space.output ? "out" : "in"}${nameOf(BuiltIn, builtIn)}`,
      type,
      decorations,
    );
    this.builtIns.set(2 * builtIn + Number(space.output), variable);
    return variable;
  }

  /** Undefined for a word that the host has no place for. */
  slot(space: Space, address: number): Slot | undefined {
    if (space.patch) return this.patchSlot(space, address);
    const component = (address >> 2) & 3;
    const location = locationOf(address, this.shader);
    if (location !== undefined) return this.generic(space, address, location);
    if ((address & ~31) === Address.Distances) {
      const isPassed = this.shader.isLinked && this.shader.stage !== (space.output ? "fragment" : "vertex");
      return isPassed ? this.passedDistance(space, address) : this.distance(space, address);
    }
    const fragment = this.shader.stage === "fragment";
    if ((address & ~15) === Address.Position) {
      return this.vertexBuiltIn(space, fragment ? BuiltIn.FragCoord : BuiltIn.Position, vectorType(F32, 4), component);
    }
    if (address === Address.PointSize) {
      return fragment || (this.shader.stage === "vertex" && !space.output)
        ? undefined
        : this.vertexBuiltIn(space, BuiltIn.PointSize, F32);
    }
    const found = this.primitiveBuiltIn(space, address);
    if (!found) return undefined;
    const [builtIn, type] = found;
    const variable = this.builtInVariable(builtIn === BuiltIn.TessCoord ? INPUTS : space, builtIn, type);
    return { variable, perVertex: false, component: type.kind === "vector" ? component : undefined };
  }

  /** `vertex` counts only where the slot has an element for each. */
  pointer({ variable, perVertex, component }: Slot, vertex: Inst): Inst {
    const { b } = this;
    if (component === undefined) return perVertex ? b.accessChain(variable, vertex) : b.fn.global(variable);
    return perVertex ? b.accessChain(variable, vertex, b.u32(component)) : b.accessChain(variable, b.u32(component));
  }

  /** A word's bits. One that nothing supplies reads as 0, or as 1.0 in a vector's last place. */
  read(space: Space, address: number, vertex: Inst): Inst {
    const { b } = this;
    const handed = space.output ? undefined : this.handedOn.get(address);
    if (handed) return handed;
    const isReplaced = this.isPointCoordinate(address);
    if (isReplaced && address % 16 < 8) return this.read(space, Address.PointCoord + (address % 16), vertex);
    const slot = isReplaced ? undefined : this.slot(space, address);
    if (!slot) return b.bitcast(U32, b.f32(isLastOfVector(address) ? 1 : 0));
    const value = b.load(this.pointer(slot, vertex));
    if (value.type === BOOL) return b.select(value, b.u32(-1), b.u32(0));
    if (this.shader.stage === "fragment" && (address & ~4) === Address.Position) {
      return b.bitcast(U32, inGuestPixels(b, value, this.host));
    }
    // The guest counts instances from 0, and Vulkan from the draw's first.
    const isInstance = address === Address.InstanceId && !space.patch;
    return isInstance ? b.op(op.isub, value, this.builtIn(BuiltIn.BaseInstance, U32)) : b.bitcast(U32, value);
  }

  /** The generic attributes that VertexA has written are VertexB's inputs from here on. */
  handOn(written: Uint8Array): void {
    for (let address: number = Address.Generic; address < Address.GenericEnd; address += 4) {
      if (written[address / 4]) this.handedOn.set(address, this.read(OUTPUTS, address, this.b.u32(0)));
    }
  }

  write(space: Space, address: number, vertex: Inst, word: Inst, predicate: Inst): void {
    const { b } = this;
    const { pointSize, clampColors } = this.shader.state;
    let value = word;
    if (clampColors && address >= Address.FrontColors && address < Address.Distances) {
      value = b.op(op.nclamp, b.bitcast(F32, value), b.f32(0), b.f32(1));
    }
    this.capture(address, value, predicate);
    if (!space.patch && address === Address.PointSize && pointSize !== undefined) value = b.f32(pointSize);
    this.store(this.slot(space, address), vertex, value, predicate);
    if (this.shader.isLinked && !space.patch && (address & ~31) === Address.Distances) {
      this.store(this.distance(space, address), vertex, value, predicate);
    }
  }

  /** Vulkan has no fixed point size, so each vertex carries it. */
  writeFixedPointSize(): void {
    const { b, shader } = this;
    const { pointSize } = shader.state;
    if (pointSize !== undefined)
      this.store(this.slot(OUTPUTS, Address.PointSize), b.u32(0), b.f32(pointSize), b.bool(true));
  }

  /** What is captured and never written is 0, or 1.0 in a vector's last place. */
  initializeCaptures(): void {
    const { b } = this;
    for (const address of this.captures.keys())
      this.capture(address, b.f32(isLastOfVector(address) ? 1 : 0), b.bool(true));
  }

  private capture(address: number, word: Inst, predicate: Inst): void {
    for (const variable of this.captures.get(address) ?? []) {
      this.store({ variable, perVertex: false, component: undefined }, this.b.u32(0), word, predicate);
    }
  }

  /** Whether the address is of a fixed texture coordinate that the point's own takes the place of. */
  isPointCoordinate(address: number): boolean {
    const { stage, state } = this.shader;
    const unit = (address - Address.TextureCoordinates) >> 4;
    return stage === "fragment" && unit >= 0 && (((state.pointCoordReplace ?? 0) >> unit) & 1) === 1;
  }

  private store(slot: Slot | undefined, vertex: Inst, word: Inst, predicate: Inst): void {
    if (!slot) return;
    const { b } = this;
    const pointer = this.pointer(slot, vertex);
    const value = b.bitcast((pointer.type as PointerType).pointee, word);
    if (predicate === b.bool(true)) b.store(pointer, value);
    else b.op(op.storeIf, predicate, pointer, value);
  }

  declare(space: Space, name: string, type: Type, decorations: Annotation[]): Global {
    const known = this.variables.get(name);
    if (known) return known;
    const all = space.patch ? [...decorations, annotation(Decoration.Patch)] : decorations;
    const variable = this.module.addVariable(space.output ? StorageClass.Output : StorageClass.Input, type, name, all);
    this.variables.set(name, variable);
    return variable;
  }

  private perVertex(space: Space, type: Type): [Type, boolean] {
    const count = space.output ? this.outputVertices : this.inputVertices;
    return count === undefined ? [type, false] : [arrayType(type, count), true];
  }

  private vertexBuiltIn(space: Space, builtIn: number, element: Type, component?: number): Slot {
    const [type, perVertex] = this.perVertex(space, element);
    return { variable: this.builtInVariable(space, builtIn, type), perVertex, component };
  }

  private primitiveBuiltIn({ output }: Space, address: number): [number, Type] | undefined {
    const { stage } = this.shader;
    if (stage === "tess-evaluation" && (address & ~7) === Address.TessCoord)
      return [BuiltIn.TessCoord, vectorType(F32, 3)];
    if (address === Address.PrimitiveId) {
      return (output ? stage === "geometry" : stage !== "vertex") ? [BuiltIn.PrimitiveId, U32] : undefined;
    }
    if (output ? stage !== "tess-control" : stage === "fragment") {
      if (address === Address.ViewportMask && output) return [BuiltIn.ViewportMaskNV, U32];
      if (address === Address.Layer) return [BuiltIn.Layer, U32];
      if (address === Address.ViewportIndex) return [BuiltIn.ViewportIndex, U32];
    }
    if (stage === "vertex" && !output && address === Address.VertexId) return [BuiltIn.VertexIndex, U32];
    if (stage === "vertex" && !output && address === Address.InstanceId) return [BuiltIn.InstanceIndex, U32];
    if (stage === "fragment" && (address & ~7) === Address.PointCoord) return [BuiltIn.PointCoord, vectorType(F32, 2)];
    return stage === "fragment" && address === Address.FrontFacing ? [BuiltIn.FrontFacing, BOOL] : undefined;
  }

  private generic(space: Space, address: number, location: number): Slot {
    const key = 2 * (address >> 4) + Number(space.output);
    const { variable, perVertex } = this.generics.get(key) ?? this.declareGeneric(space, address, location);
    const slot = { variable, perVertex, component: (address >> 2) & 3 };
    this.generics.set(key, slot);
    return slot;
  }

  private declareGeneric(space: Space, address: number, location: number): Slot {
    const { stage, state } = this.shader;
    const used = space.output ? this.use.outputs : this.use.inputs;
    const wordsAt = (first: number): Uint8Array => used.subarray(first >> 2, (first >> 2) + 4);
    const isShared = address >= Address.GenericEnd && !this.shader.isLinked;
    if (isShared && (location < 0 || wordsAt(Address.Generic + 16 * location).some(Boolean))) {
      throw unsupported(`the fixed varying a[${hex(address)}] needs location ${location}, which is not free`, {
        advice: "Move the fixed varyings of every stage with `fixedVaryingLocation`.",
      });
    }
    const decorations = [annotation(Decoration.Location, location)];
    const interpolation = stage === "fragment" ? this.interpolation(address) : undefined;
    if (interpolation === Interpolation.Flat) decorations.push(annotation(Decoration.Flat));
    if (interpolation === Interpolation.Linear) decorations.push(annotation(Decoration.NoPerspective));
    if (stage === "fragment" && state.sampleShading) decorations.push(annotation(Decoration.Sample));
    const element =
      stage === "vertex" && !space.output ? NUMERIC_TYPES[state.attributeTypes?.[location] ?? "float"] : F32;
    const [type, perVertex] = this.perVertex(space, vectorType(element, 4));
    const variable = this.declare(space, `${space.output ? "out" : "in"}${location}`, type, decorations);
    return { variable, perVertex, component: (address >> 2) & 3 };
  }

  /** Vulkan interpolates all the components of a location alike. */
  interpolation(address: number): number {
    const modes = times(4, (word) => this.use.inputs[(address >> 4) * 4 + word]!).filter((mode) => mode !== 0);
    if (modes.some((mode) => mode !== modes[0]) && (address & ~15) !== Address.PointCoord) {
      throw unsupported(`the components of a[${hex(address & ~15)}] are interpolated in different ways`);
    }
    return this.use.inputs[address >> 2] || (modes[0] ?? Interpolation.Perspective);
  }

  /** The next stage reads a distance by its address, whether or not it clips. */
  private passedDistance(space: Space, address: number): Slot {
    const location = DISTANCES_LOCATION + ((address - Address.Distances) >> 4);
    const [type, perVertex] = this.perVertex(space, vectorType(F32, 4));
    const name = `${space.output ? "out" : "in"}${location}`;
    const variable = this.declare(space, name, type, [annotation(Decoration.Location, location)]);
    return { variable, perVertex, component: (address >> 2) & 3 };
  }

  /** The eight distances are shared out between clipping and culling by the draw's state. */
  private distance(space: Space, address: number): Slot | undefined {
    const { stage, state } = this.shader;
    const index = (address - Address.Distances) / 4;
    if (stage === "vertex" && !space.output) return undefined;
    const used = space.output ? this.use.outputs : this.use.inputs;
    let present = 0;
    for (let at = 0; at < DISTANCES; at++) if (used[Address.Distances / 4 + at]) present = (2 << at) - 1;
    if (present === 0) return undefined;
    const cull = present & (state.cullDistances ?? 0);
    const clip = present & ~cull & (space.output ? (state.clipDistances ?? 0xff) : 0xff);
    const mask = [clip, cull].find((each) => (each >> index) & 1);
    if (mask === undefined) return undefined;
    const builtIn = mask === cull ? BuiltIn.CullDistance : BuiltIn.ClipDistance;
    return this.vertexBuiltIn(space, builtIn, arrayType(F32, popCount(mask)), popCount(mask & (2 ** index - 1)));
  }

  private patchSlot(space: Space, address: number): Slot | undefined {
    const component = (address >> 2) & 3;
    if (address < PatchAddress.LevelsEnd) {
      const outer = address < PatchAddress.InnerLevels;
      const type = arrayType(F32, outer ? 4 : 2);
      const variable = this.builtInVariable(space, outer ? BuiltIn.TessLevelOuter : BuiltIn.TessLevelInner, type);
      return { variable, perVertex: false, component };
    }
    if (address < PatchAddress.Generic || address >= PatchAddress.GenericEnd) return undefined;
    const location = (address - PatchAddress.Generic) >> 4;
    const variable = this.declare(space, `patch${location}`, vectorType(F32, 4), [
      annotation(Decoration.Location, location),
    ]);
    return { variable, perVertex: false, component };
  }
}
