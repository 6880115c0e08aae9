/** Reads the text that `print.ts` writes. Values and blocks may have any names, and be used before they are defined. */
import { Capability, ExecutionMode, ExecutionModel } from "../spirv-binary/enums.js";
import { floatWriter, wrap } from "./bits.js";
import { addEdge } from "./cfg.js";
import { Func } from "./func.js";
import { type Block, type Inst, InstFlag } from "./inst.js";
import { type EntryPoint, type Global, Module } from "./module.js";
import { ALL_OPS, type Op } from "./op.js";
import { isTerminator } from "./ops/core.js";
import { op } from "./ops/index.js";
import { impliedName, isNumber, Reader } from "./text/reader.js";
import { END, Tokens } from "./text/tokens.js";
import { BOOL, isScalar, type Type, U32, VOID } from "./types.js";

export function parseModule(text: string): Module {
  const reader = new Reader(new Tokens(text));
  const { tokens } = reader;
  const module = new Module();
  tokens.at(0, () => findDeclarations(reader));
  while (!tokens.isDone) {
    if (/^[$@]/.test(tokens.peek())) {
      const thing = reader.resolve(tokens.peek());
      if (tokens.peek()[0] === "@") module.globals.push(thing as Global);
      tokens.skipLine();
      continue;
    }
    if (tokens.take("wave")) module.waveSize = reader.number();
    else if (tokens.take("shared")) module.sharedBytes = reader.number();
    else if (tokens.take("scratch")) module.scratchBytes = reader.number();
    else if (tokens.take("capability")) module.capabilities.add(reader.member(Capability));
    else if (tokens.take("extension")) module.extensions.add(reader.string());
    else if (tokens.take("entry")) module.entryPoints.push(parseEntryPoint(reader));
    else if (tokens.take("func")) module.functions.push(new FunctionParser(reader).parse());
    else throw tokens.unexpected("a declaration");
    tokens.expect(END);
  }
  return module;
}

function findDeclarations({ tokens, positions, declared }: Reader): void {
  for (; !tokens.isDone; tokens.skipLine()) {
    const name = tokens.peek(tokens.peek() === "func" ? 1 : 0);
    if (!/^[$@&]/.test(name)) continue;
    if (positions.has(name) || declared.has(name)) throw tokens.error(`${name} is declared twice`);
    if (name[0] === "&") declared.set(name, new Func(impliedName(name)));
    else positions.set(name, tokens.position);
  }
}

function parseEntryPoint(reader: Reader): EntryPoint {
  const model = reader.member(ExecutionModel);
  const name = reader.string();
  const func = reader.reference<Func>("&");
  const modes = reader.annotations(ExecutionMode);
  return { name, model, func, modes, interface: reader.tokens.take("with") ? (reader.data() as Global[]) : [] };
}

const ATTRIBUTE_START = /^(\n|->|!.*|at|as)$/;

class FunctionParser {
  private readonly tokens: Tokens;
  private readonly fn: Func;
  private readonly blocks = new Map<string, Block>();
  private readonly values = new Map<string, Inst>();
  /** Values that have been used and not yet defined. */
  private readonly awaited = new Set<string>();
  /** For each phi, the block that each operand comes from. */
  private readonly sources = new Map<Inst, Block[]>();

  constructor(private readonly reader: Reader) {
    this.tokens = reader.tokens;
    this.fn = reader.reference<Func>("&");
  }

  parse(): Func {
    const { tokens } = this;
    this.signature();
    while (tokens.take("var")) this.variable();
    tokens.at(tokens.position, () => this.findBlocks());
    while (tokens.peek() !== "}") this.block();
    for (const name of this.awaited) throw tokens.error(`${name} is used and never defined`);
    for (const [phi, sources] of this.sources) this.orderOperands(phi, sources);
    tokens.expect("}");
    return this.fn;
  }

  private signature(): void {
    const { tokens, reader, fn } = this;
    tokens.expect("(");
    tokens.list(")", () => {
      const name = tokens.next();
      tokens.expect(":");
      this.values.set(name, this.attributes(fn.addParameter(reader.type())));
    });
    if (tokens.take("->")) fn.returnType = reader.type();
    if (tokens.take("control")) fn.control = reader.number();
    Object.assign(fn, reader.decorated(fn.name));
    tokens.expect("{");
    tokens.expect(END);
  }

  private variable(): void {
    const { tokens, reader } = this;
    const name = tokens.next();
    tokens.expect(":");
    reader.declared.set(name, this.fn.addVariable(reader.type(), name.slice(1), tokens.take("!PerLane")));
    tokens.expect(END);
  }

  private get isAtLabel(): boolean {
    return /^[a-z_]/i.test(this.tokens.peek()) && this.tokens.peek(1) === ":";
  }

  private findBlocks(): void {
    const { tokens } = this;
    for (; tokens.peek() !== "}"; tokens.skipLine()) {
      if (!this.isAtLabel) continue;
      if (this.blocks.has(tokens.peek())) throw tokens.error(`there are two blocks named ${tokens.peek()}`);
      this.blocks.set(tokens.peek(), this.fn.addBlock());
    }
  }

  private label(): Block {
    const block = this.blocks.get(this.tokens.peek());
    if (block === undefined) throw this.tokens.unexpected("the name of a block");
    this.tokens.next();
    return block;
  }

  private block(): void {
    const { tokens, reader } = this;
    const block = this.label();
    tokens.expect(":");
    if (tokens.take("merge")) block.merge = this.label();
    if (tokens.take("continue")) block.continueTarget = this.label();
    if (tokens.take("control")) block.control = reader.data() as number[];
    if (tokens.peek() !== END) block.name = reader.string();
    tokens.expect(END);
    while (block.terminator === null && tokens.peek() !== "}" && !this.isAtLabel) this.instruction(block);
  }

  private instruction(block: Block): void {
    const { tokens } = this;
    const inst = tokens.peek()[0] === "%" ? this.definition() : this.fn.create(op.undef, VOID, []);
    inst.block = block;
    if (!opNamed(tokens.peek())) throw tokens.unexpected("an opcode");
    this.fn.changeOp(inst, opNamed(tokens.next())!);
    if (tokens.take("<")) {
      inst.data = this.reader.data();
      tokens.expect(">");
    }
    if (inst.op === op.switch && !hasCases(inst.data)) throw tokens.error("a switch needs its values and targets");
    inst.args = this.operands(inst);
    if (tokens.take("->")) {
      do addEdge(block, this.label());
      while (tokens.take(","));
    }
    this.attributes(inst);
    tokens.expect(END);
    if (isTerminator(inst.op)) block.terminator = inst;
    else (inst.op === op.phi ? block.phis : block.insts).push(inst);
  }

  private definition(): Inst {
    const { tokens } = this;
    const name = tokens.next();
    const inst = this.value(name);
    if (!this.awaited.delete(name)) throw tokens.error(`${name} is defined twice`);
    tokens.expect(":");
    inst.type = this.reader.type();
    tokens.expect("=");
    return inst;
  }

  /** The value of a name. Before its definition it is an instruction that the definition will fill in. */
  private value(name: string): Inst {
    let inst = this.values.get(name);
    if (inst === undefined) {
      inst = this.fn.create(op.undef, VOID, []);
      this.values.set(name, inst);
      this.awaited.add(name);
    }
    return inst;
  }

  private operands(inst: Inst): Inst[] {
    const args: Inst[] = [];
    if (inst.op === op.phi) this.sources.set(inst, []);
    if (ATTRIBUTE_START.test(this.tokens.peek())) return args;
    do {
      this.sources.get(inst)?.push(this.label());
      args.push(this.operand());
    } while (this.tokens.take(","));
    return args;
  }

  private operand(): Inst {
    const { tokens, fn } = this;
    const token = tokens.peek();
    if (token[0] === "@") return fn.global(this.reader.reference<Global>("@"));
    if (!isNumber(token) && !/^(%.+|true|false|undef|zero)$/.test(token)) throw tokens.unexpected("an operand");
    tokens.next();
    if (token[0] === "%") return this.value(token);
    if (token === "true" || token === "false") return fn.constant(BOOL, Number(token === "true"));
    const type = tokens.take(":") ? this.reader.type() : U32;
    if (token === "undef") return fn.undef(type);
    return token === "zero" ? fn.zero(type) : this.constant(token, type);
  }

  /** Hexadecimal digits are bits, whatever the type. */
  private constant(token: string, type: Type): Inst {
    const isInteger = /^(-?\d+|0x[\da-f]+)$/i.test(token);
    const isDecimalFloat = type.kind === "float" && !token.startsWith("0x") && !Number.isNaN(Number(token));
    if (!isScalar(type) || !(isInteger || isDecimalFloat)) throw this.tokens.error(`${token} is not of that type`);
    const bits = isDecimalFloat ? floatWriter(type.bits)(Number(token)) : wrap(BigInt(token), type.bits);
    return this.fn.constant(type, bits);
  }

  private attributes(inst: Inst): Inst {
    const { tokens, reader } = this;
    for (const [name, flag] of Object.entries(InstFlag)) {
      if (tokens.take(`!${name}`)) inst.flags |= flag;
    }
    if (tokens.take("at")) inst.offset = reader.number();
    if (tokens.take("as")) inst.decorated = reader.decorated(null);
    return inst;
  }

  private orderOperands(phi: Inst, sources: Block[]): void {
    const { predecessors } = phi.block!;
    if (sources.length !== predecessors.length || !predecessors.every((block) => sources.includes(block))) {
      const name = [...this.values].find(([, inst]) => inst === phi)?.[0];
      throw this.tokens.error(`the phi ${name} does not list each predecessor of its block once`);
    }
    phi.args = predecessors.map((block) => phi.args[sources.indexOf(block)]!);
  }
}

function hasCases(data: unknown): boolean {
  const { values, targets } = (data ?? {}) as Record<string, unknown>;
  return Array.isArray(values) && Array.isArray(targets);
}

/** Guests and targets have opcodes of their own. */
function opNamed(name: string): Op | undefined {
  return ALL_OPS.find((opcode) => opcode.name === name);
}
