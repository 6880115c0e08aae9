/** Reads constants, variables and the other declarations outside functions. */
import { type Scalar, type Value, wrap } from "../../ir/bits.js";
import { Global } from "../../ir/module.js";
import { derivedValue } from "../../ir/spirv-rows.js";
import { isScalar, memberType, partCount, type ScalarType, type Type, VOID } from "../../ir/types.js";
import { type Instruction, malformed } from "../../spirv-binary/binary.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { overBudget } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import type { ModuleScope } from "./scope.js";

const PLAIN_CONSTANTS: ReadonlySet<number> = new Set([
  SpvOp.ConstantTrue,
  SpvOp.ConstantFalse,
  SpvOp.Constant,
  SpvOp.ConstantComposite,
  SpvOp.ConstantNull,
]);

export class GlobalReader {
  private readonly scalarCounts = new Map<Type, number>();

  constructor(private readonly scope: ModuleScope) {}

  /** Declares the instruction's result, and adds it to `list` unless it is a plain constant. */
  read(instruction: Instruction, list: Global[]): void {
    const { scope } = this;
    const { opcode, result } = instruction;
    const type = instruction.type === 0 ? VOID : scope.type(instruction.type, instruction);
    const value = overBudget("constantScalars", this.scalarCount(type)) ? null : this.statedValue(instruction, type);
    let global: Global;
    if (opcode === SpvOp.Variable) global = this.variable(instruction, type);
    else if (value !== null && PLAIN_CONSTANTS.has(opcode)) global = new Global("constant", type);
    else global = this.opaque(instruction, type);
    global.value = value ?? defaultOf(global, instruction);

    if (result !== 0) scope.declared[result] = global;
    const isPlain = global.kind === "constant" || opcode === SpvOp.Undef || opcode === SpvOp.ConstantNull;
    if (isPlain && !scope.annotations.has(result)) scope.unlisted.add(global);
    else list.push(global);
    if (global.kind === "variable") scope.noteLine(global);
  }

  private variable(instruction: Instruction, type: Type): Global {
    if (type.kind !== "pointer" || type.storage !== this.scope.word(instruction, 0)) {
      throw malformed(instruction, "has a type that is no pointer to its storage class");
    }
    const global = new Global("variable", type);
    if (instruction.end - instruction.operands > 1) {
      global.initializer = this.scope.list(this.scope.global(this.scope.word(instruction, 1), instruction));
    }
    return global;
  }

  private opaque(instruction: Instruction, type: Type): Global {
    const promised = this.scope.declared[instruction.result];
    const global = promised instanceof Global ? promised : new Global("opaque", type);
    global.type = type;
    global.opcode = instruction.opcode;
    global.operands = this.scope.operands(instruction, instruction.operands);
    return global;
  }

  /** The value of a constant, or the default of a specialisation constant, where the instruction spells it out. */
  private statedValue(instruction: Instruction, type: Type): Value | null {
    switch (instruction.opcode) {
      case SpvOp.ConstantTrue:
      case SpvOp.SpecConstantTrue:
      case SpvOp.ConstantFalse:
      case SpvOp.SpecConstantFalse:
        if (type.kind !== "bool") throw malformed(instruction, "has a type that is not bool");
        return Number(instruction.opcode === SpvOp.ConstantTrue || instruction.opcode === SpvOp.SpecConstantTrue);
      case SpvOp.Constant:
      case SpvOp.SpecConstant:
        if (!isScalar(type) || instruction.end - instruction.operands !== (type.bits === 64 ? 2 : 1)) {
          throw malformed(instruction, "has a value that does not fit its type");
        }
        return literalAt(this.scope.binary.words, instruction.operands, type);
      case SpvOp.ConstantNull:
        return zeroOf(type);
      case SpvOp.ConstantComposite:
        return this.compositeValue(instruction, type);
      default:
        return null;
    }
  }

  private compositeValue(instruction: Instruction, type: Type): Value | null {
    const ids = [...this.scope.binary.words.subarray(instruction.operands, instruction.end)];
    const parts = ids.map((id) => this.scope.global(id, instruction));
    const areAlike = parts.every((part, index) => part.type === memberType(type, index));
    if (isScalar(type) || parts.length !== partCount(type) || !areAlike) {
      throw malformed(instruction, "has parts that do not fit its type");
    }
    return parts.every((part) => part.kind === "constant") ? parts.map((part) => part.value!) : null;
  }

  /** Infinite for a type that a `Value` cannot hold. */
  private scalarCount(type: Type): number {
    if (isScalar(type)) return 1;
    return getOrMake(this.scalarCounts, type, () => {
      if (type.kind === "struct") return type.members.reduce((sum, member) => sum + this.scalarCount(member.type), 1);
      if ("element" in type && typeof type.count === "number") return type.count * this.scalarCount(type.element);
      return Number.POSITIVE_INFINITY;
    });
  }
}

function defaultOf(global: Global, instruction: Instruction): Value | null {
  try {
    return derivedValue(global);
  } catch (error) {
    // The meanings of operations trust their operands' types, which nothing has checked here.
    if (!(error instanceof TypeError || error instanceof RangeError || error instanceof SyntaxError)) throw error;
    throw malformed(instruction, "has operands of the wrong types");
  }
}

function zeroOf(type: Type): Value {
  if (isScalar(type)) return wrap(0, type.bits);
  if (type.kind === "struct") return type.members.map((member) => zeroOf(member.type));
  return new Array<Value>(partCount(type)).fill(zeroOf(memberType(type, 0)!));
}

/** A number as OpConstant and OpSwitch spell it. */
export function literalAt(words: Uint32Array, at: number, type: ScalarType): Scalar {
  return type.bits === 64 ? (BigInt(words[at + 1]!) << 32n) | BigInt(words[at]!) : wrap(words[at]!, type.bits);
}
