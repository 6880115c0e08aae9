/** Prints an entry point. The passes have left only what WGSL has a spelling for. */

import type { Inst } from "../../ir/inst.js";
import type { EntryPoint, Global } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { memberType, scalarOf, type Type } from "../../ir/types.js";
import { ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { opcodeName } from "../../spirv-binary/grammar.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import {
  atom,
  call,
  type Expression,
  INFIX_OPERATORS,
  infix,
  not,
  PREFIX_OPERATORS,
  postfix,
  prefix,
  wholeNumber,
} from "../text/expression.js";
import { BodyPrinter, type Line } from "../text/printer.js";
import {
  childrenOf,
  type LoopStatement,
  type Statement,
  type SwitchStatement,
  statementsOf,
} from "../text/statements.js";
import type { Declarations } from "./declarations.js";
import {
  type Builtin,
  isBuiltinCall,
  lacks,
  type StageInterface,
  type StageVariable,
  type WgslModule,
} from "./module.js";
import { workgroupSize } from "./passes/constants.js";
import { pointeeOf, storageOf } from "./values.js";

/** WGSL's functions that take an operation's operands as they are. Where the row's name is WGSL's, it stands alone. */
const FUNCTION_ROWS: readonly (Op | readonly [string, ...Op[]])[] = [
  ...[op.floor, op.ceil, op.trunc, op.fract, op.sqrt, op.mix, op.step, op.fma, op.ldexp, op.exp, op.exp2, op.log],
  ...[op.log2, op.pow, op.sin, op.cos, op.tan, op.asin, op.acos, op.atan, op.atan2, op.sinh, op.cosh, op.tanh],
  ...[op.asinh, op.acosh, op.atanh, op.radians, op.degrees, op.dot, op.length, op.distance, op.normalize, op.cross],
  ...[op.faceForward, op.reflect, op.refract, op.transpose, op.determinant, op.quantizeToF16],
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
];

const FUNCTIONS = new Map(
  FUNCTION_ROWS.flatMap((entry): [Op, string][] => {
    if ("name" in entry) return [[entry, entry.name]];
    const [name, ...rows] = entry;
    return rows.map((row) => [row, name]);
  }),
);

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

export function printEntryPoint(
  entry: EntryPoint,
  name: string,
  target: WgslModule,
  declarations: Declarations,
): Line[] {
  return new EntryPrinter(entry, target, declarations).print(name);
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
    private readonly target: WgslModule,
    private readonly declarations: Declarations,
  ) {
    super(entry.func, statementsOf(entry.func), declarations.names);
    this.stage = target.interfaces.get(entry)!;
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
      const last = this.body.at(-1);
      this.statements(last?.kind === "exit" && last.terminator.op === op.return ? this.body.slice(0, -1) : this.body);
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
    const { entry, target, declarations } = this;
    if (entry.model !== ExecutionModel.GLCompute)
      return entry.model === ExecutionModel.Vertex ? "@vertex" : "@fragment";
    const sizes = workgroupSize(target.module, entry).map((size) => {
      if (typeof size === "number") return size;
      return target.overrides.has(size) ? `u32(${declarations.global(size)})` : size.value;
    });
    return `@compute @workgroup_size(${sizes.join(", ")})`;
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
    const operator = INFIX_OPERATORS.get(row);
    if (operator !== undefined) {
      const isVectorLogic = type.kind === "vector" && (row === op.and || row === op.or);
      return infix(x, isVectorLogic ? operator[0]! : operator, y, scalarOf(inst.args[0]!.type).kind !== "float");
    }
    if (PREFIX_OPERATORS.has(row)) return prefix(PREFIX_OPERATORS.get(row)!, x);
    if (FUNCTIONS.has(row)) return call(FUNCTIONS.get(row)!, args);
    if (CONVERSIONS.has(row)) return call(this.declarations.type(type), args);
    if (isBuiltinCall(inst)) return builtinCall(inst, args);
    if (DERIVATIVES.has(row)) {
      this.target.directives.add("diagnostic(off, derivative_uniformity);");
      return call(row.name.replace("dP", "dp"), args);
    }
    switch (row) {
      case op.not:
        return not(x);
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
      case op.extract:
        return this.part(x, inst.args[0]!.type, op.extract.of(inst)[0]!);
      case op.extractDynamic:
        return postfix(x, `[${y.text}]`);
      case op.swizzle:
        return postfix(
          x,
          `.${op.swizzle
            .of(inst)
            .map((index) => "xyzw"[index])
            .join("")}`,
        );
      case op.accessChain:
        return this.reference(inst, args);
      case op.copy:
      case op.load:
        return x;
      case op.store:
        return { text: `${x.text} = ${y.text}` };
      case op.demote:
        return atom("discard");
      default:
        throw lacks(`counterpart of ${opcodeName(row.spirv)}`, inst);
    }
  }

  private part(whole: Expression, type: Type, index: number): Expression {
    if (type.kind === "struct") return postfix(whole, `.${this.declarations.member(type, index)}`);
    return postfix(whole, type.kind === "vector" ? `.${"xyzw"[index]}` : `[${index}]`);
  }

  private reference(chain: Inst, [base, ...indexes]: Expression[]): Expression {
    let type = pointeeOf(chain.args[0]!);
    return indexes.reduce((whole, text, at) => {
      const index = chain.args[at + 1]!;
      const outer = type;
      type = memberType(type, Number(index.data))!;
      return index.op === op.constant ? this.part(whole, outer, Number(index.data)) : postfix(whole, `[${text.text}]`);
    }, base!);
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
        this.indented(() => this.statements(body));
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
