/** Reads type declarations. What the IR has no type for becomes an opaque one. */

import {
  arrayType,
  BOOL,
  floatType,
  imageType,
  intType,
  isScalar,
  matrixType,
  pointerType,
  SAMPLER,
  type StructType,
  sampledImageType,
  structType,
  type Type,
  VOID,
  vectorType,
} from "../../ir/types.js";
import { type Instruction, malformed, placeOf } from "../../spirv-binary/binary.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { Role } from "../../spirv-binary/grammar.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { getOrMake } from "../../support/maps.js";
import { undecorated } from "./annotations.js";
import type { ModuleScope } from "./scope.js";

export class TypeReader {
  /** Structs that a pointer named before their definition, by id. */
  private readonly promised = new Map<number, StructType>();
  private readonly depths = new Map<number, number>();

  constructor(private readonly scope: ModuleScope) {}

  read(instruction: Instruction): void {
    const { declared, module } = this.scope;
    if (instruction.opcode === SpvOp.TypeForwardPointer) {
      this.declareForward(instruction);
      return;
    }
    this.checkDepth(instruction);
    declared[instruction.result] ??= this.modelled(instruction) ?? this.opaque(instruction);
    module.source!.types.push(declared[instruction.result] as Type);
  }

  /** Every walk over types may then recurse. */
  private checkDepth(instruction: Instruction): void {
    const { words, roles } = this.scope.binary;
    let depth = 0;
    for (let at = instruction.operands; at < instruction.end; at++) {
      if (roles[at] === Role.Id) depth = Math.max(depth, 1 + (this.depths.get(words[at]!) ?? 0));
    }
    if (depth > LIMITS.typeNesting) {
      throw pastLimit(`types are nested more than ${LIMITS.typeNesting} deep`, placeOf(instruction));
    }
    this.depths.set(instruction.result, depth);
  }

  private declareForward(instruction: Instruction): void {
    const { scope } = this;
    const id = scope.word(instruction, 0);
    const pointer = scope.binary.definitions[id]!;
    if (pointer.opcode === SpvOp.TypeUntypedPointerKHR) {
      scope.declared[id] ??= this.opaque(pointer);
      return;
    }
    const pointeeId = scope.word(pointer, 1);
    if (pointer.opcode !== SpvOp.TypePointer || scope.binary.definitions[pointeeId]!.opcode !== SpvOp.TypeStruct) {
      throw malformed(instruction, `declares %${id}, which is no pointer to a struct`);
    }
    const pointee = (scope.declared[pointeeId] as StructType | undefined) ?? this.struct(pointeeId);
    scope.declared[id] ??= this.pointer(pointer, pointee);
  }

  private struct(id: number): StructType {
    return getOrMake(this.promised, id, () => structType([]));
  }

  /** A decorated pointer is a type of its own, since two may differ in nothing but their stride. */
  private pointer(instruction: Instruction, pointee: Type): Type {
    const type = pointerType(this.scope.word(instruction, 0), pointee);
    return this.scope.annotations.has(instruction.result) ? { ...type } : type;
  }

  private opaque(instruction: Instruction): Type {
    const operands = this.scope.operands(instruction, instruction.operands);
    return { kind: "opaque", opcode: instruction.opcode, operands, ...undecorated() };
  }

  private modelled(instruction: Instruction): Type | undefined {
    const count = instruction.end - instruction.operands;
    const word = (index: number): number => this.scope.word(instruction, index);
    const type = (index: number): Type => this.scope.type(word(index), instruction);
    switch (instruction.opcode) {
      case SpvOp.TypeVoid:
        return VOID;
      case SpvOp.TypeBool:
        return BOOL;
      case SpvOp.TypeInt:
        return [8, 16, 32, 64].includes(word(0)) ? intType(word(0), word(1) !== 0) : undefined;
      case SpvOp.TypeFloat:
        return [16, 32, 64].includes(word(0)) && count === 1 ? floatType(word(0)) : undefined;
      case SpvOp.TypeVector: {
        const element = type(0);
        return isScalar(element) ? vectorType(element, word(1)) : undefined;
      }
      case SpvOp.TypeMatrix: {
        const column = type(0);
        return column.kind === "vector" ? matrixType(column, word(1)) : undefined;
      }
      case SpvOp.TypeArray: {
        const length = this.scope.global(word(1), instruction);
        const isPlain = length.kind === "constant" && Number(length.value) <= 0xffffffff;
        return arrayType(type(0), isPlain ? Number(length.value) : this.scope.list(length));
      }
      case SpvOp.TypeRuntimeArray:
        return arrayType(type(0), null);
      case SpvOp.TypeStruct: {
        const struct = this.struct(instruction.result);
        for (let index = 0; index < count; index++) struct.members.push({ type: type(index), ...undecorated() });
        return struct;
      }
      case SpvOp.TypePointer:
        return this.pointer(instruction, type(1));
      case SpvOp.TypeImage:
        return this.image(instruction, type(0));
      case SpvOp.TypeSampler:
        return SAMPLER;
      case SpvOp.TypeSampledImage: {
        const image = type(0);
        return image.kind === "image" ? sampledImageType(image) : undefined;
      }
      default:
        return undefined;
    }
  }

  private image(instruction: Instruction, texel: Type): Type | undefined {
    if (!isScalar(texel) && texel.kind !== "void") return undefined;
    const words = this.scope.binary.words.subarray(instruction.operands + 1, instruction.end);
    const [dim = 0, depth = 0, arrayed, multisampled, sampled = 0, format = 0, access] = words;
    return imageType({ texel, dim, depth, arrayed: !!arrayed, multisampled: !!multisampled, sampled, format, access });
  }
}
