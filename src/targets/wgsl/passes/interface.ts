/**
 * Gives an entry point the inputs and outputs that WGSL allows: one scalar or vector for each location, and built-ins
 * of fixed types. The shader's own variables become private ones, filled at its start and copied out where it returns.
 *
 *   in mat2 m at 3;  use m      →      in vec2 a at 3, b at 4;  private m;  m[0] = a;  m[1] = b;  use m
 */

import { ASSUMED, type Assumption, assumption } from "../../../host/assumptions.js";
import type { Value } from "../../../ir/bits.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { initializedOutputs } from "../../../ir/interface.js";
import { type Annotation, annotation, annotationValue, type EntryPoint, type Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { storageOf } from "../../../ir/pointers.js";
import { isScalar, mapParts, partCount, pointeeOf, scalarOf, type Type, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Decoration, ExecutionModel, SpvOp, StorageClass } from "../../../spirv-binary/enums.js";
import { inHostClipSpace } from "../../legalize/clip-space.js";
import { forEachAccess } from "../../legalize/pointers.js";
import { atStart, fromComponents } from "../../legalize/values.js";
import type { WgslModule } from "../module.js";
import { componentCount, componentOf, type Piece, type Port, portsOf } from "./ports.js";

const POINT_SIZE: Assumption = assumption(
  ASSUMED.onePixelPoints,
  1,
  "WebGPU draws every point as one pixel, whatever size the shader writes",
);

export function splitInterfaces(wgsl: WgslModule): void {
  for (const entry of wgsl.module.entryPoints) {
    const used = usedMembers(entry.func);
    const ports = (storage: number): Port[] =>
      portsOf(wgsl, entry, storage, withoutPointSize(wgsl, piecesOf(entry, storage, used)));
    const [inputs, outputs] = [ports(StorageClass.Input), ports(StorageClass.Output)];
    atStart(entry.func, (b) => {
      for (const port of inputs) copyIn(b, port);
    });
    const b = new Builder(entry.func);
    for (b.block of entry.func.blocks.filter((block) => block.terminator!.op === op.return)) {
      for (const port of outputs) b.store(port.variable, adjusted(b, port, gathered(b, port), wgsl));
    }
    wgsl.interfaces.set(entry, { inputs, outputs });
  }
}

/** The size matters only where points are drawn, so it is no reason to refuse the shader. */
function withoutPointSize({ assumptions }: WgslModule, pieces: Piece[]): Piece[] {
  const kept = pieces.filter(
    ({ decorations }) => annotationValue(decorations, Decoration.BuiltIn) !== BuiltIn.PointSize,
  );
  if (kept.length < pieces.length && !assumptions.includes(POINT_SIZE)) assumptions.push(POINT_SIZE);
  return kept;
}

const WHOLE = -1;

/** For each variable that a function uses, the first indexes of its accesses. */
function usedMembers(fn: Func): Map<Global, Set<number>> {
  const used = new Map<Global, Set<number>>();
  forEachAccess(fn, (_, { global, indexes: [first] }) => {
    if (global === undefined) return;
    used.set(
      global,
      (used.get(global) ?? new Set<number>()).add(first?.op === op.constant ? Number(first.data) : WHOLE),
    );
  });
  return used;
}

function piecesOf(entry: EntryPoint, storage: number, used: Map<Global, Set<number>>): Piece[] {
  const pieces: Piece[] = [];
  let location = 0;
  const split = (piece: Piece, own: Annotation[]): void => {
    const { variable, indexes, type } = piece;
    const decorations = own.concat(piece.decorations);
    location = annotationValue(own, Decoration.Location) ?? location;
    if (annotationValue(own, Decoration.BuiltIn) !== undefined) {
      const members = used.get(variable);
      const isUsed = members !== undefined && (indexes.length === 0 || members.has(WHOLE) || members.has(indexes[0]!));
      if (isUsed || startsWithMeaning(piece, own)) pieces.push({ ...piece, decorations });
    } else if (type.kind === "vector" && type.element.bits === 64) {
      const halves = halvesOf({ ...piece, decorations, location });
      pieces.push(...halves);
      location = halves.at(-1)!.location + 1;
    } else if (isScalar(type) || type.kind === "vector") {
      pieces.push({ ...piece, decorations, location: location++ });
    } else {
      mapParts(type, (index, part) => {
        const member = type.kind === "struct" ? type.members[index] : undefined;
        const name = member?.name ?? piece.name;
        split({ ...piece, indexes: [...indexes, index], type: part, name, decorations }, member?.decorations ?? []);
      });
    }
  };
  // The next stage may read an output that this one never writes.
  const isLinked = storage === StorageClass.Output && entry.model === ExecutionModel.Vertex;
  for (const variable of new Set([...used.keys(), ...(isLinked ? entry.interface : initializedOutputs(entry))])) {
    if (storageOf(variable) !== storage) continue;
    const whole = { variable, indexes: [], type: pointeeOf(variable), name: variable.name, decorations: [], location };
    split(whole, variable.decorations);
  }
  return pieces;
}

/** Compilers zero the whole block of built-in outputs, and a distance of 0 clips and culls nothing. */
function startsWithMeaning({ variable: { initializer }, indexes }: Piece, own: Annotation[]): boolean {
  const builtIn = annotationValue(own, Decoration.BuiltIn);
  const isDistance = builtIn === BuiltIn.ClipDistance || builtIn === BuiltIn.CullDistance;
  return initializer !== null && !(isDistance && isZero(initializer, indexes[0]));
}

/** Whether a constant is all zeros, or one member of it. */
function isZero({ value, opcode, operands }: Global, member?: number): boolean {
  const hasNoBits = (part: Value): boolean => (typeof part === "object" ? part.every(hasNoBits) : !part);
  const chosen = <Part>(parts: readonly Part[]): readonly Part[] => (member === undefined ? parts : [parts[member]!]);
  if (value !== null) return typeof value === "object" ? chosen(value).every(hasNoBits) : !value;
  if (opcode === SpvOp.ConstantComposite) return chosen(operands).every((part) => isZero(part as Global));
  return opcode === SpvOp.ConstantNull;
}

/** The components of a vector of 64-bit numbers, two to a location. */
function halvesOf(vector: Piece): Piece[] {
  return mapParts(vector.type, (index, type) => ({
    ...vector,
    type,
    indexes: [...vector.indexes, index],
    location: vector.location + (index >> 1),
    decorations: [annotation(Decoration.Component, componentOf(vector) + 2 * (index & 1)), ...vector.decorations],
  }));
}

/** The sample mask is an array of one word in SPIR-V, and a word in WGSL. */
function pointerTo(b: Builder, piece: Piece, port: Port): Inst {
  const isMask = piece.type.kind === "array" && pointeeOf(port.variable) === U32;
  const indexes = isMask ? [...piece.indexes, 0] : piece.indexes;
  return indexes.length === 0
    ? b.fn.global(piece.variable)
    : b.accessChain(piece.variable, ...indexes.map((i) => b.u32(i)));
}

/** A 16-bit value travels as one of 32 bits, unless it is a half and the host has those. */
function carriedAs(b: Builder, type: Type, value: Inst): Inst {
  const from = scalarOf(value.type);
  if (from.bits === scalarOf(type).bits) return b.bitcast(type, value);
  return b.convert(from.kind === "float" ? op.fconvert : from.signed ? op.sconvert : op.uconvert, type, value);
}

function joined(b: Builder, type: Type, components: Inst[]): Inst {
  const scalar = scalarOf(type);
  if (scalar.bits === 64)
    return b.bitcast(type, b.pack64(b.bitcast(U32, components[0]!), b.bitcast(U32, components[1]!)));
  return fromComponents(
    b,
    type,
    components.map((component) => carriedAs(b, scalar, component)),
  );
}

function inWords(b: Builder, value: Inst): Inst {
  return scalarOf(value.type).bits === 64 ? b.bitcast(vectorType(U32, 2), value) : value;
}

function copyIn(b: Builder, port: Port): void {
  const value = b.load(port.variable);
  for (const piece of port.pieces) {
    const pointer = pointerTo(b, piece, port);
    const type = pointeeOf(pointer);
    if (componentCount(type) === componentCount(value.type) && scalarOf(type).bits !== 64) {
      b.store(pointer, carriedAs(b, type, value));
    } else {
      const components = componentsOf(b, value).splice(componentOf(piece), componentCount(type));
      b.store(pointer, joined(b, type, components));
    }
  }
}

function gathered(b: Builder, port: Port): Inst {
  const type = pointeeOf(port.variable);
  const values = port.pieces.map((piece) => inWords(b, b.load(pointerTo(b, piece, port))));
  if (values.length === 1 && partCount(values[0]!.type) === partCount(type)) return carriedAs(b, type, values[0]!);
  const scalar = scalarOf(type);
  const count = partCount(type) || 1;
  const components = new Array<Inst>(Math.max(count, 4)).fill(b.fn.zero(scalar));
  for (const [index, value] of values.entries()) {
    const parts = componentsOf(b, value).map((part) => carriedAs(b, scalar, part));
    components.splice(componentOf(port.pieces[index]!), parts.length, ...parts);
  }
  return fromComponents(b, type, components.slice(0, count));
}

function adjusted(b: Builder, port: Port, value: Inst, { options: { clipSpace } }: WgslModule): Inst {
  return clipSpace && port.attributes.startsWith("@builtin(position)") ? inHostClipSpace(b, value, clipSpace) : value;
}
