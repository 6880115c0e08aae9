/** Prints an entry point. The passes have left only what WGSL has a spelling for. */

import type { Inst } from "../../ir/inst.js";
import type { EntryPoint, Global } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { pointeeOf, type StructType, scalarOf, type Type } from "../../ir/types.js";
import { ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { opcodeName } from "../../spirv-binary/grammar.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { workgroupSize } from "../legalize/constants.js";
import {
  atom,
  byOperation,
  call,
  type Expression,
  infix,
  postfix,
  prefix,
  swizzled,
  wholeNumber,
} from "../text/expression.js";
import { BodyPrinter, type Line } from "../text/printer.js";
import { childrenOf, type LoopStatement, type Statement, type SwitchStatement } from "../text/statements.js";
import type { Declarations } from "./declarations.js";
import {
  type Builtin,
  isBuiltinCall,
  lacks,
  type StageInterface,
  type StageVariable,
  type WgslModule,
} from "./module.js";

/** The operations whose rows have the names of WGSL's functions. */
const NAMED_ALIKE: readonly Op[] = [
  ...[op.floor, op.ceil, op.trunc, op.fract, op.sqrt, op.mix, op.step, op.fma, op.ldexp, op.exp, op.exp2, op.log],
  ...[op.log2, op.pow, op.sin, op.cos, op.tan, op.asin, op.acos, op.atan, op.atan2, op.sinh, op.cosh, op.tanh],
  ...[op.asinh, op.acosh, op.atanh, op.radians, op.degrees, op.dot, op.length, op.distance, op.normalize, op.cross],
  ...[op.faceForward, op.reflect, op.refract, op.transpose, op.determinant, op.quantizeToF16],
];

/** WGSL's functions that take an operation's operands as they are. */
const FUNCTIONS = byOperation([
  ...NAMED_ALIKE.map((row) => [row.name, row] as const),
  ["abs", op.iabs, op.fabs],
  ["sign", op.isign, op.fsign],
  ["min", op.umin, op.smin, op.fmin],
  ["max", op.umax, op.smax, op.fmax],
  ["clamp", op.uclamp, op.sclamp, op.fclamp],
  ["round", op.round, op.roundEven],
  ["inverseSqrt", op.rsqrt],
  ["smoothstep", op.smoothStep],
  ["extractBits", op.ubfe, op.sbfe],
  ["insertBits", op.bfi],
  ["reverseBits", op.bitReverse],
  ["countOneBits", op.bitCount],
  ["firstTrailingBit", op.findLsb],
  ["firstLeadingBit", op.findUMsb, op.findSMsb],
  ["any", op.anyOf],
  ["all", op.allOf],
  ["pack2x16float", op.packHalf2x16],
  ["pack4x8snorm", op.packSnorm4x8],
  ["pack4x8unorm", op.packUnorm4x8],
  ["pack2x16snorm", op.packSnorm2x16],
  ["pack2x16unorm", op.packUnorm2x16],
  ["unpack2x16float", op.unpackHalf2x16],
  ["unpack4x8snorm", op.unpackSnorm4x8],
  ["unpack4x8unorm", op.unpackUnorm4x8],
  ["unpack2x16snorm", op.unpackSnorm2x16],
  ["unpack2x16unorm", op.unpackUnorm2x16],
]);

const DERIVATIVES: ReadonlySet<Op> = new Set<Op>([
  ...[op.dPdx, op.dPdy, op.fwidth, op.dPdxFine, op.dPdyFine, op.fwidthFine],
  ...[op.dPdxCoarse, op.dPdyCoarse, op.fwidthCoarse],
]);

const CONVERSIONS: ReadonlySet<Op> = new Set<Op>([
  op.fconvert,
  op.ftou,
  op.ftos,
  op.utof,
  op.stof,
  op.uconvert,
  op.sconvert,
]);

export function printEntryPoint(entry: EntryPoint, name: string, wgsl: WgslModule, declarations: Declarations): Line[] {
  return new EntryPrinter(entry, wgsl, declarations).print(name);
}

/** WGSL counts a statement and its braces as a level each. */
function depthOf(statements: readonly Statement[]): number {
  let deepest = 0;
  for (const statement of statements) {
    const own = statement.kind === "switch" ? 3 : 2;
    for (const child of childrenOf(statement)) deepest = Math.max(deepest, own + depthOf(child));
  }
  return deepest;
}

function leavesLoop(statement: Statement, mayBreak = true): boolean {
  if (statement.kind === "break") return mayBreak;
  if (statement.kind === "exit") return statement.terminator.op !== op.unreachable;
  return childrenOf(statement).some((child) =>
    child.some((each) => leavesLoop(each, mayBreak && statement.kind === "if")),
  );
}

class EntryPrinter extends BodyPrinter {
  private readonly stage: StageInterface;

  constructor(
    private readonly entry: EntryPoint,
    private readonly wgsl: WgslModule,
    private readonly declarations: Declarations,
  ) {
    super(entry.func, declarations.names);
    this.stage = wgsl.interfaces.get(entry)!;
  }

  print(name: string): Line[] {
    if (depthOf(this.body) + 2 > LIMITS.wgslNesting) {
      throw pastLimit(`control flow is nested more than ${LIMITS.wgslNesting} levels deep, which is WGSL's limit`, {
        advice: "Use the dispatch structurizer, which does not nest.",
      });
    }
    const { inputs, outputs } = this.stage;
    const result = outputs.length > 0 ? this.names.fresh("Output_") : undefined;
    if (result !== undefined) this.list(`struct ${result} {`, outputs, "}", "");
    this.line(this.stageAttributes());
    const tail = result === undefined ? ") {" : `) -> ${result} {`;
    if (inputs.length === 0) this.line(`fn ${name}(${tail}`);
    else this.list(`fn ${name}(`, inputs, tail);
    this.indented(() => {
      if (result !== undefined) this.line(`var out: ${result};`);
      this.statements(this.shownBody);
      if (result !== undefined && !this.lines.at(-1)!.text.startsWith("  return")) this.line("return out;");
    });
    this.line("}");
    return this.lines;
  }

  private list(head: string, ports: readonly StageVariable[], ...tail: string[]): void {
    this.line(head);
    for (const { variable, attributes } of ports) {
      this.line(`  ${attributes} ${this.portName(variable)}: ${this.declarations.type(pointeeOf(variable))},`);
    }
    for (const text of tail) this.line(text);
  }

  private portName(variable: Global): string {
    return this.names.of(variable, variable.name, "location_");
  }

  private stageAttributes(): string {
    const { entry, wgsl, declarations } = this;
    if (entry.model !== ExecutionModel.GLCompute)
      return entry.model === ExecutionModel.Vertex ? "@vertex" : "@fragment";
    const sizes = workgroupSize(wgsl.module, entry).map((size) => {
      if (typeof size === "number") return size;
      return wgsl.overrides.has(size) ? `u32(${declarations.global(size)})` : size.value;
    });
    const pin = wgsl.features.has("subgroup-size-control") ? ` @subgroup_size(${wgsl.options.pinnedSubgroupSize})` : "";
    return `@compute @workgroup_size(${sizes.join(", ")})${pin}`;
  }

  protected leaf(value: Inst): Expression {
    const { declarations } = this;
    if (value.op === op.constant) return declarations.constant(value.type, op.constant.of(value));
    if (value.op !== op.global) return declarations.zero(value.type);
    const global = op.global.of(value);
    if (global.kind === "constant") return declarations.constant(global.type, global.value!);
    if (storageOf(global) === StorageClass.Input) return atom(this.portName(global));
    return atom(
      storageOf(global) === StorageClass.Output ? `out.${this.portName(global)}` : declarations.global(global),
    );
  }

  protected operation(inst: Inst, args: Expression[]): Expression {
    const { op: row, type } = inst;
    const [x, y, z] = args as [Expression, Expression, Expression];
    if (type.kind === "vector" && (row === op.and || row === op.or)) return infix(x, row === op.and ? "&" : "|", y);
    const common = this.commonOperation(inst, args);
    if (common !== undefined) return common;
    if (FUNCTIONS.has(row)) return call(FUNCTIONS.get(row)!, args);
    if (CONVERSIONS.has(row)) return call(this.declarations.type(type), args);
    if (isBuiltinCall(inst)) return builtinCall(inst, args);
    if (DERIVATIVES.has(row)) {
      this.wgsl.directives.add("diagnostic(off, derivative_uniformity);");
      return call(row.name.replace("dP", "dp"), args);
    }
    switch (row) {
      case op.select:
        return call("select", [z, y, x]);
      case op.bitcast: {
        const areIntegers = scalarOf(type).kind === "int" && scalarOf(inst.args[0]!.type).kind === "int";
        return call(areIntegers ? this.declarations.type(type) : `bitcast<${this.declarations.type(type)}>`, args);
      }
      case op.construct: {
        const isSplat = type.kind === "vector" && inst.args.length === type.count && new Set(inst.args).size === 1;
        return call(this.declarations.type(type), isSplat ? [x] : args);
      }
      case op.swizzle:
        return swizzled(x, op.swizzle.of(inst));
      case op.demote:
        return atom("discard");
      default:
        throw lacks(`counterpart of ${opcodeName(row.spirv)}`, inst);
    }
  }

  protected member(type: StructType, index: number): string {
    return this.declarations.member(type, index);
  }

  protected declaration(name: string, type: Type, value: Expression | undefined, isVariable: boolean): string {
    if (value === undefined) return `var ${name}: ${this.declarations.type(type)}`;
    return `${isVariable ? "var" : "let"} ${name} = ${value.text}`;
  }

  protected discarded(value: Expression): string {
    return `_ = ${value.text};`;
  }

  /** WGSL's `discard` leaves the invocation running as a helper. */
  protected exit(terminator: Inst): void {
    if (terminator.op === op.unreachable) return;
    this.note(terminator);
    if (terminator.op !== op.return) this.line("discard;");
    this.line(this.stage.outputs.length > 0 ? "return out;" : "return;");
  }

  protected loop({ body, continuing, leaveIf }: LoopStatement): void {
    this.line("loop {");
    this.indented(() => {
      // WGSL refuses a loop that has no way out.
      if (leaveIf === undefined && !body.some((statement) => leavesLoop(statement))) this.line("if (false) { break; }");
      this.statements(body);
      if (continuing.length === 0 && leaveIf === undefined) return;
      this.line("continuing {");
      this.indented(() => {
        const test = this.continuing(continuing, leaveIf);
        if (test !== undefined) this.line(`break if ${test.text};`);
      });
      this.line("}");
    });
    this.line("}");
  }

  protected switch({ terminator, cases }: SwitchStatement): void {
    this.note(terminator);
    this.line(`switch (${this.operand(terminator.args[0]!).text}) {`);
    this.indented(() => {
      for (const { values, isDefault, body } of cases) {
        this.line(isDefault ? "default {" : `case ${values.map((value) => `${wholeNumber(value)}u`).join(", ")} {`);
        this.block(body);
        this.line("}");
      }
    });
    this.line("}");
  }
}

function builtinCall(inst: Inst, args: Expression[]): Expression {
  const { name, member } = inst.data as Builtin;
  const isAddress = (arg: Inst): boolean =>
    arg.type.kind === "pointer" && storageOf(arg) !== StorageClass.UniformConstant;
  const operands = args.map((arg, index) => (isAddress(inst.args[index]!) ? prefix("&", arg) : arg));
  const whole = name === "" ? operands[0]! : call(name, operands);
  return member === undefined ? whole : postfix(whole, `.${member}`);
}
