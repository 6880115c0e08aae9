/** The scalars of a stage's inputs and outputs, each known by its place and not by its variable. */
import { BuiltIn, Decoration, ExecutionModel, StorageClass } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import { annotationValue, type Decorated, type Global } from "./module.js";
import { storageOf } from "./pointers.js";
import { isScalar, mapParts, pointeeOf, type ScalarType, type Type } from "./types.js";

export interface PortScalar {
  /** `location 2.y`, `Position.x`, `ClipDistance[1]`. */
  place: string;
  /** Undefined for a built-in. */
  location?: number;
  /** Where the stage sees several vertices. */
  vertex?: number;
  /** The indexes that lead to it from the variable. */
  path: number[];
  type: ScalarType;
}

const PER_VERTEX: readonly number[] = [BuiltIn.Position, BuiltIn.PointSize, BuiltIn.ClipDistance, BuiltIn.CullDistance];

function hasVertices(variable: Global, model: number): boolean {
  const value = (kind: number): number | undefined => annotationValue(variable.decorations, kind);
  const isArrayed =
    storageOf(variable) === StorageClass.Input
      ? (model >= ExecutionModel.TessellationControl && model <= ExecutionModel.Geometry) ||
        value(Decoration.PerVertexKHR) !== undefined
      : model === ExecutionModel.TessellationControl;
  const isOfVertex =
    value(Decoration.Patch) === undefined && PER_VERTEX.includes(value(Decoration.BuiltIn) ?? BuiltIn.Position);
  return isArrayed && isOfVertex && pointeeOf(variable).kind === "array";
}

export function portScalars(variable: Global, model: number): PortScalar[] {
  const scalars: PortScalar[] = [];
  let location = 0;
  const visit = (type: Type, path: number[], vertex: number | undefined, holder: Decorated, builtIn?: string): void => {
    if (isScalar(type) || type.kind === "vector") {
      const first = annotationValue(holder.decorations, Decoration.Component) ?? 0;
      const parts = isScalar(type)
        ? [{ path, type }]
        : mapParts(type, (index) => ({ path: [...path, index], type: type.element }));
      for (const [index, part] of parts.entries()) {
        const component = builtIn && parts.length === 1 ? "" : `.${"xyzw"[first + index]}`;
        scalars.push({
          ...part,
          vertex,
          place: (builtIn ?? `location ${location}`) + component,
          location: builtIn ? undefined : location,
        });
      }
      location += parts.length > 2 && parts[0]!.type.bits === 64 ? 2 : 1;
    } else if (type.kind === "struct") {
      for (const [index, member] of type.members.entries()) enter(member.type, [...path, index], vertex, member);
    } else {
      mapParts(type, (index, part) => visit(part, [...path, index], vertex, holder, builtIn && `${builtIn}[${index}]`));
    }
  };
  const enter = (type: Type, path: number[], vertex: number | undefined, holder: Decorated): void => {
    const builtIn = annotationValue(holder.decorations, Decoration.BuiltIn);
    location = annotationValue(holder.decorations, Decoration.Location) ?? location;
    visit(type, path, vertex, holder, builtIn === undefined ? undefined : nameOf(BuiltIn, builtIn));
  };
  const whole = pointeeOf(variable);
  if (hasVertices(variable, model)) mapParts(whole, (vertex, type) => enter(type, [vertex], vertex, variable));
  else enter(whole, [], undefined, variable);
  return scalars;
}
