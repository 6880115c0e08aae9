/** SPIR-V's ray queries, which the IR carries as opaque operations. */
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { BOOL, F32, matrixType, type Type, U32, VOID, vectorType } from "../ir/types.js";
import { SpvOp } from "../spirv-binary/enums.js";
import { newLocal } from "./pointers.js";
import type { Register } from "./registers.js";

export const VEC3 = vectorType(F32, 3);

/** What a query can say of its candidate or committed hit, under the register's name where there is one. */
const PROPERTIES = {
  type: [SpvOp.RayQueryGetIntersectionTypeKHR, U32],
  t: [SpvOp.RayQueryGetIntersectionTKHR, F32],
  recordOffset: [SpvOp.RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, U32],
  barycentrics: [SpvOp.RayQueryGetIntersectionBarycentricsKHR, vectorType(F32, 2)],
  frontFace: [SpvOp.RayQueryGetIntersectionFrontFaceKHR, BOOL],
  instance: [SpvOp.RayQueryGetIntersectionInstanceIdKHR, U32],
  customIndex: [SpvOp.RayQueryGetIntersectionInstanceCustomIndexKHR, U32],
  primitive: [SpvOp.RayQueryGetIntersectionPrimitiveIndexKHR, U32],
  geometry: [SpvOp.RayQueryGetIntersectionGeometryIndexKHR, U32],
  objectOrigin: [SpvOp.RayQueryGetIntersectionObjectRayOriginKHR, VEC3],
  objectDirection: [SpvOp.RayQueryGetIntersectionObjectRayDirectionKHR, VEC3],
  objectToWorld: [SpvOp.RayQueryGetIntersectionObjectToWorldKHR, matrixType(VEC3, 4)],
  worldToObject: [SpvOp.RayQueryGetIntersectionWorldToObjectKHR, matrixType(VEC3, 4)],
} as const;

type Property = keyof typeof PROPERTIES;

export function isProperty(register: Register): register is Register & Property {
  return register in PROPERTIES;
}

export class RayQuery {
  private readonly variable: Inst;

  /** The builder must still be in the function's first block. */
  constructor(private readonly b: Builder) {
    const type: Type = { kind: "opaque", opcode: SpvOp.TypeRayQueryKHR, operands: [], name: null, decorations: [] };
    this.variable = b.append(newLocal(b.fn, type));
  }

  /** `which` is a `RayQueryIntersection`. */
  get(property: Property, which: number): Inst {
    const [opcode, type] = PROPERTIES[property];
    return this.ask(opcode, type, this.b.u32(which));
  }

  ask(opcode: number, type: Type, ...args: Inst[]): Inst {
    const operands = [this.variable, ...args];
    return this.b.emit(op.opaque, type, operands, { opcode, operands: operands.map(() => null) });
  }

  tell(opcode: number, ...args: Inst[]): void {
    this.ask(opcode, VOID, ...args);
  }
}
