/** Gathers the pieces of a shader's inputs or outputs into WGSL's, and gives those their types and attributes. */
import { type Annotation, annotationValue, type EntryPoint, type Global } from "../../../ir/module.js";
import { BOOL, F16, F32, F64, I32, partCount, scalarOf, type Type, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Decoration, ExecutionModel, StorageClass } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import { groupBy } from "../../../support/maps.js";
import { lacks, type StageVariable, type WgslModule, type WgslVarying } from "../module.js";

const U32X3 = vectorType(U32, 3);
const F32X4 = vectorType(F32, 4);

/** WGSL's name and type for each built-in that it has, and the extension that it needs. */
const BUILT_INS: Readonly<Record<number, readonly [name: string, type: Type | null, extension?: string]>> = {
  [BuiltIn.Position]: ["position", F32X4],
  [BuiltIn.ClipDistance]: ["clip_distances", null, "clip_distances"],
  [BuiltIn.VertexIndex]: ["vertex_index", U32],
  [BuiltIn.InstanceIndex]: ["instance_index", U32],
  [BuiltIn.FragCoord]: ["position", F32X4],
  [BuiltIn.FrontFacing]: ["front_facing", BOOL],
  [BuiltIn.PrimitiveId]: ["primitive_index", U32, "primitive_index"],
  [BuiltIn.SampleId]: ["sample_index", U32],
  [BuiltIn.SampleMask]: ["sample_mask", U32],
  [BuiltIn.FragDepth]: ["frag_depth", F32],
  [BuiltIn.LocalInvocationId]: ["local_invocation_id", U32X3],
  [BuiltIn.LocalInvocationIndex]: ["local_invocation_index", U32],
  [BuiltIn.GlobalInvocationId]: ["global_invocation_id", U32X3],
  [BuiltIn.WorkgroupId]: ["workgroup_id", U32X3],
  [BuiltIn.NumWorkgroups]: ["num_workgroups", U32X3],
  [BuiltIn.SubgroupSize]: ["subgroup_size", U32, "subgroups"],
  [BuiltIn.SubgroupLocalInvocationId]: ["subgroup_invocation_id", U32, "subgroups"],
  [BuiltIn.SubgroupId]: ["subgroup_id", U32, "subgroups"],
  [BuiltIn.NumSubgroups]: ["num_subgroups", U32, "subgroups"],
};

/** A part of one of the shader's variables that is one built-in, or lies within one location. */
export interface Piece {
  variable: Global;
  indexes: number[];
  type: Type;
  name: string | null;
  /** Its own, and those of what holds it. */
  decorations: Annotation[];
  location: number;
}

/** One of WGSL's inputs or outputs, with the pieces that it carries. */
export interface Port extends StageVariable {
  pieces: Piece[];
}

const SCALARS = { f32: F32, f16: F16, i32: I32, u32: U32 };

const decoration = (piece: Piece, kind: number): number | undefined => annotationValue(piece.decorations, kind);
const has = (piece: Piece, kind: number): boolean => decoration(piece, kind) !== undefined;

export function componentOf(piece: Piece): number {
  return decoration(piece, Decoration.Component) ?? 0;
}

/** A 64-bit integer takes two. */
export function componentCount(type: Type): number {
  return partCount(type) || (scalarOf(type).bits === 64 ? 2 : 1);
}

export function portsOf(wgsl: WgslModule, { model }: EntryPoint, storage: number, pieces: Piece[]): Port[] {
  const located = pieces.filter((piece) => !has(piece, Decoration.BuiltIn));
  const builtIns = groups(
    pieces.filter((piece) => !located.includes(piece)),
    (piece) => decoration(piece, Decoration.BuiltIn)!,
  );
  const isVertexOutput = model === ExecutionModel.Vertex && storage === StorageClass.Output;
  if (isVertexOutput && !builtIns.has(BuiltIn.Position)) builtIns.set(BuiltIn.Position, []);
  const ports = [...builtIns].map(([builtIn, each]) => builtInPort(wgsl, model, storage, builtIn, each));

  const isBlended = located.some((piece) => decoration(piece, Decoration.Index) === 1);
  if (isBlended) wgsl.enable("dual_source_blending");
  const locations = groups(located, (piece) =>
    isBlended ? (decoration(piece, Decoration.Index) ?? 0) : piece.location,
  );
  const wanted = isVertexOutput ? wgsl.options.varyings : undefined;
  const isVarying = isVertexOutput || (model === ExecutionModel.Fragment && storage === StorageClass.Input);
  for (const varying of wanted ?? [...locations].map(([location, each]) => describe(wgsl, location, each))) {
    const { location, type, components } = varying;
    const carried = locations.get(location) ?? [];
    const shape = components === 1 ? SCALARS[type] : vectorType(SCALARS[type], components);
    const variable = wgsl.module.addVariable(storage, shape, carried[0]?.name ?? null);
    const place = isBlended ? `@location(0) @blend_src(${location})` : `@location(${Number(location)})`;
    ports.push({
      variable,
      pieces: carried,
      attributes: place,
      ...(isVarying && { varying, attributes: place + interpolation(varying) }),
    });
  }
  return ports;
}

function groups(pieces: Piece[], keyOf: (piece: Piece) => number): Map<number, Piece[]> {
  return new Map([...groupBy(pieces, keyOf)].sort(([a], [b]) => a - b));
}

function builtInPort(wgsl: WgslModule, model: number, storage: number, builtIn: number, pieces: Piece[]): Port {
  const [name, type, extension] = BUILT_INS[builtIn] ?? [];
  if (name === undefined || (builtIn === BuiltIn.ClipDistance && storage === StorageClass.Input)) {
    throw lacks(`built-in ${nameOf(BuiltIn, builtIn)}`);
  }
  if (extension === "subgroups") wgsl.needSubgroups(model);
  else if (extension !== undefined) wgsl.enable(extension);
  if (name === "subgroup_id" || name === "num_subgroups") wgsl.directives.add("requires subgroup_id;");
  const isInvariant = name === "position" && pieces.some((piece) => has(piece, Decoration.Invariant));
  const variable = wgsl.module.addVariable(storage, type ?? pieces[0]!.type, name);
  return { variable, pieces, attributes: `@builtin(${name})${isInvariant ? " @invariant" : ""}` };
}

function describe(wgsl: WgslModule, location: number, pieces: Piece[]): WgslVarying {
  const first = pieces[0]!;
  const scalar = scalarOf(first.type);
  if (scalar === F64) throw lacks("64-bit floats");
  const isHalf = scalar === F16 && wgsl.options.profile.features.shaderFloat16;
  const type = scalar.kind === "float" ? (isHalf ? "f16" : "f32") : scalar.signed && scalar.bits < 64 ? "i32" : "u32";
  if (has(first, Decoration.PerVertexKHR)) throw lacks("inputs that are read by vertex");
  const components = Math.max(...pieces.map((piece) => componentOf(piece) + componentCount(piece.type)));
  if (has(first, Decoration.Flat) || scalar.kind === "int")
    return { location, type, components, interpolation: "flat" };
  const interpolation = has(first, Decoration.NoPerspective) ? "linear" : "perspective";
  const sampling = has(first, Decoration.Sample) ? "sample" : has(first, Decoration.Centroid) ? "centroid" : undefined;
  return { location, type, components, interpolation, ...(sampling && { sampling }) };
}

function interpolation({ interpolation, sampling }: WgslVarying): string {
  if (sampling !== undefined) return ` @interpolate(${interpolation}, ${sampling})`;
  return interpolation === "perspective" ? "" : ` @interpolate(${interpolation})`;
}
