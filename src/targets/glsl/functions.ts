/** Prints one function: its signature, its accesses to memory, and whatever other files spell of its operations. */
import type { Func } from "../../ir/func.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { isOpaque, type OpaqueInstruction } from "../../ir/ops/core.js";
import { op } from "../../ir/ops/index.js";
import { isChain, storageOf } from "../../ir/pointers.js";
import { isScalar, memberType, pointeeOf, type StructType, scalarOf, type Type, U64 } from "../../ir/types.js";
import { ExecutionModel, Scope, SpvOp, StorageClass } from "../../spirv-binary/enums.js";
import { classOf, opcodeName } from "../../spirv-binary/grammar.js";
import { isAtomic } from "../legalize/pointers.js";
import { integersLike } from "../legalize/values.js";
import { atom, call, type Expression, postfix, swizzled } from "../text/expression.js";
import type { Line } from "../text/printer.js";
import { isBlock } from "./blocks.js";
import { isSignedBuiltIn } from "./built-ins.js";
import { isSubgroupOperation, spellAtomic, spellBarrier, spellSubgroupOperation } from "./cooperation.js";
import { spellImageOperation } from "./images.js";
import { literalParts, Operands, withSignedness } from "./operands.js";
import { channels, integerDot, spellOperation } from "./operations.js";
import { glslOp, notInGlsl } from "./ops.js";
import type { Spelt } from "./spelling.js";
import type { GlslStage } from "./stage.js";
import { assignment, StatementPrinter } from "./statements.js";
import type { Variables } from "./variables.js";

/** Instructions that the IR does not model, and that are a plain call in GLSL. */
const OPAQUE_CALLS: Readonly<Record<number, readonly [name: string, extension?: string]>> = {
  [SpvOp.IsHelperInvocationEXT]: ["helperInvocationEXT", "EXT_demote_to_helper_invocation"],
  [SpvOp.EmitStreamVertex]: ["EmitStreamVertex"],
  [SpvOp.EndStreamPrimitive]: ["EndStreamPrimitive"],
  [SpvOp.BeginInvocationInterlockEXT]: ["beginInvocationInterlockARB", "ARB_fragment_shader_interlock"],
  [SpvOp.EndInvocationInterlockEXT]: ["endInvocationInterlockARB", "ARB_fragment_shader_interlock"],
};

const opcodeOf = (inst: Inst): number => (isOpaque(inst) ? (inst.data as OpaqueInstruction).opcode : inst.op.spirv);
const isAddress = (value: Inst): boolean => storageOf(value) === StorageClass.PhysicalStorageBuffer;

export class FunctionPrinter extends StatementPrinter {
  private hasReturned = false;

  constructor(
    fn: Func,
    private readonly variables: Variables,
    private readonly stage: GlslStage,
  ) {
    super(fn, variables.spelling);
  }

  private functionName(fn: Func): string {
    return fn === this.variables.entry.func ? "main" : this.names.of(fn, fn.name, "function");
  }

  print(): Line[] {
    const { fn, spelling } = this;
    const parameters = fn.parameters.map((parameter) => {
      const name = this.names.of(parameter, parameter.decorated?.name, "parameter");
      if (parameter.type.kind !== "pointer" || isAddress(parameter)) return spelling.declaration(parameter.type, name);
      return (
        (storageOf(parameter) === StorageClass.Function ? "inout " : "") +
        spelling.declaration(pointeeOf(parameter), name)
      );
    });
    this.line(`${spelling.type(fn.returnType)} ${this.functionName(fn)}(${parameters.join(", ")}) {`);
    this.printBody();
    // glslang wants a return even of a function that never ends.
    if (!this.hasReturned && fn.returnType.kind !== "void") this.line(`  return ${spelling.zero(fn.returnType).text};`);
    this.line("}");
    return this.lines;
  }

  protected override nameOf(value: Inst): string {
    const variable = this.variableOf(value);
    const { suggestions } = this.stage;
    return this.names.of(
      variable,
      variable.decorated?.name ?? suggestions.get(variable) ?? suggestions.get(value),
      "t",
    );
  }

  protected override note(inst: Inst): void {
    super.note(inst);
    for (const replaced of this.stage.standsFor.get(inst) ?? []) super.note(replaced);
  }

  protected leaf(value: Inst): Spelt {
    const { spelling } = this;
    if (value.op === op.constant) return spelling.constant(value.type, op.constant.of(value));
    if (value.op === op.parameter) return atom(this.nameOf(value));
    if (value.op !== op.global) return spelling.zero(value.type);
    const global = op.global.of(value);
    // A chain spells its variable with the indexes that are part of its name.
    return global.kind === "variable" && this.variables.needsIndexes(global) ? atom("") : this.variables.value(global);
  }

  protected operation(inst: Inst, args: Spelt[]): Expression {
    const operands = new Operands(this.spelling, inst, args);
    const accesses =
      inst.args[0] !== undefined &&
      classOf(inst.op.spirv) !== "Conversion" &&
      (isAtomic(inst) || classOf(inst.op.spirv) === "Memory");
    if (accesses && isAddress(inst.args[0]!) && !isChain(inst.args[0]!) && !isBlock(pointeeOf(inst.args[0]!)))
      args[0] = postfix(args[0]!, ".value");
    if (inst.args.some((arg, index) => isAddress(arg) && isChain(arg) && !(accesses && index === 0)))
      throw notInGlsl("addresses of a block's members", inst);
    if (isAtomic(inst)) return spellAtomic(operands);
    const opcode = opcodeOf(inst);
    if (opcode >= SpvOp.SDot && opcode <= SpvOp.SUDotAccSat) return integerDot(operands, opcode);
    if (isSubgroupOperation(inst)) return spellSubgroupOperation(operands);
    const value =
      spellOperation(operands) ?? spellImageOperation(operands) ?? this.access(operands) ?? this.control(operands);
    if (value) return value;
    throw notInGlsl(isOpaque(inst) ? opcodeName(opcode) : inst.op.name, inst);
  }

  /** What a pointer leads to, with the signedness that it is declared with. */
  private storedType(pointer: Inst): Type {
    const type = pointeeOf(pointer);
    const signed = scalarOf(type).kind === "int" ? isSignedBuiltIn(pointer) : undefined;
    return signed === undefined ? type : integersLike(type, signed);
  }

  private access(operands: Operands): Spelt | undefined {
    const { inst, spelling } = operands;
    const [first] = inst.args as [Inst];
    const x = operands.at(0);
    switch (inst.op) {
      case op.extract: {
        const path = op.extract.of(inst);
        const type = path.reduce((whole, index) => memberType(whole, index)!, first.type);
        return spelling.signed(
          first.type.kind === "vector" ? channels(first, x, path) : this.part(x, first.type, path),
          type,
          inst.type,
        );
      }
      case op.accessChain:
        return this.chain(operands);
      case op.load:
        return spelling.signed(x, this.storedType(first), inst.type);
      case op.store:
        return atom(assignment(x.text, operands.as(1, this.storedType(first))));
      case glslOp.storePicked:
        return atom(
          assignment(
            swizzled(x, glslOp.storePicked.of(inst)).text,
            operands.signed(1, scalarOf(pointeeOf(first)).signed),
          ),
        );
      case op.arrayLength: {
        const block = pointeeOf(first) as StructType;
        const member = this.member(block, op.arrayLength.of(inst)[0]!);
        return operands.result(atom(`${x.text ? `${x.text}.` : ""}${member}.length()`), true);
      }
      case op.toPointer:
        return call(spelling.type(inst.type), [operands.as(0, U64)]);
      case op.fromPointer:
        return call(spelling.type(inst.type), [x]);
      default:
        return undefined;
    }
  }

  private chain(operands: Operands): Expression {
    const { inst, spelling } = operands;
    const [root, ...rest] = inst.args as [Inst, ...Inst[]];
    const indexes = rest.map((index, at): number | Expression => {
      const spelt = operands.at(at + 1);
      if (index.op === op.constant) return Number(index.data);
      // An index may have either sign, and that of a control shader's outputs must be gl_InvocationID as it stands.
      const bare =
        scalarOf(index.type).bits === 32 ? spelt.text.replace(/^u?int\((gl_\w+)\)$/, "$1") : `uint(${spelt.text})`;
      const varies = at === 0 && (inst.flags | index.flags) & InstFlag.NonUniform && pointeeOf(root).kind === "array";
      return atom(varies ? spelling.needing("EXT_nonuniform_qualifier", `nonuniformEXT(${bare})`) : bare);
    });
    if (root.op !== op.global) return this.part(operands.at(0), pointeeOf(root), indexes);
    const { start, type, taken } = this.variables.start(op.global.of(root) as Global, indexes);
    return this.part(start, type, indexes.slice(taken));
  }

  private control(operands: Operands): Spelt | undefined {
    const { inst, spelling } = operands;
    switch (inst.op) {
      case op.call: {
        const callee = op.call.of(inst);
        return call(
          this.functionName(callee),
          callee.parameters.map(({ type }, index) => operands.as(index, type)),
        );
      }
      case op.controlBarrier:
        return this.variables.entry.model === ExecutionModel.TessellationControl
          ? this.patchBarrier(operands)
          : spellBarrier(operands);
      case op.memoryBarrier:
        return spellBarrier(operands) ?? atom("");
      case op.demote:
        return atom(spelling.needing("EXT_demote_to_helper_invocation", "demote"));
      case op.emitVertex:
        return call("EmitVertex", []);
      case op.endPrimitive:
        return call("EndPrimitive", []);
      case op.readClock: {
        const isDevice = literalParts(inst.args[0]!)?.[0] === Scope.Device;
        const words = isScalar(inst.type) ? "" : "2x32";
        spelling.type(inst.type);
        return call(
          spelling.needing(
            isDevice ? "EXT_shader_realtime_clock" : "ARB_shader_clock",
            isDevice ? `clockRealtime${words}EXT` : `clock${words}ARB`,
          ),
          [],
        );
      }
      default: {
        const [name, extension] = OPAQUE_CALLS[opcodeOf(inst)] ?? [];
        if (extension) spelling.needing(extension, null);
        return name === undefined
          ? undefined
          : call(
              name,
              inst.args.map((_, index) => operands.signed(index, true)),
            );
      }
    }
  }

  /** GLSL allows a control shader's barrier only at the top of `main`, before any return. */
  private patchBarrier(operands: Operands): Spelt {
    const isAtTop = this.fn === this.variables.entry.func && this.indentation.length === 2 && !this.hasReturned;
    const isPlain = literalParts(operands.inst.args[2]!)?.[0] === 0;
    return isAtTop && isPlain ? call("barrier", []) : operands.verbatim();
  }

  protected exit(terminator: Inst): void {
    const [value] = terminator.args;
    const result = value && withSignedness(this.spelling, value, this.operand(value), this.fn.returnType);
    this.note(terminator);
    this.hasReturned ||= terminator.op !== op.kill && terminator.op !== op.terminateInvocation;
    if (terminator.op === op.return) this.line("return;");
    else if (terminator.op === op.returnValue) this.line(`return ${result!.text};`);
    else if (terminator.op === op.kill || terminator.op === op.terminateInvocation) this.line("discard;");
    else if (terminator.op !== op.unreachable) throw notInGlsl(opcodeName(opcodeOf(terminator)), terminator);
    else
      this.line(
        this.fn.returnType.kind === "void" ? "return;" : `return ${this.spelling.zero(this.fn.returnType).text};`,
      );
  }
}
