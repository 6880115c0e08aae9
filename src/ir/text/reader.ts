/** Reads what `spell.ts` writes, and the declarations of types and globals, each when it is first referred to. */
import { BuiltIn, Decoration, StorageClass } from "../../spirv-binary/enums.js";
import type { Value } from "../bits.js";
import { type Annotation, type Decorated, Global, type Operand } from "../module.js";
import {
  type ArrayType,
  arrayType,
  BOOL,
  floatType,
  type ImageType,
  imageType,
  intType,
  matrixType,
  type OpaqueType,
  pointerType,
  SAMPLER,
  sampledImageType,
  structType,
  type Type,
  VOID,
  vectorType,
} from "../types.js";
import { isPlainName, type Named, type NominalType } from "./names.js";
import type { Tokens } from "./tokens.js";

const NUMERIC_TYPE = /^(?:bool|([uif])(8|16|32|64))(?:x(\d+))?(?:x(\d+))?$/;
const KEYWORD_DATA = new Map<string, unknown>([
  ["null", null],
  ["undefined", undefined],
  ["true", true],
  ["false", false],
]);

const JSON_STRING = /^"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"$/u;

export const isNumber = (token: string): boolean => /^-?\d/.test(token);

/** The name that a reference such as `@buffer` implies. */
export const impliedName = (reference: string): string | null =>
  isPlainName(reference.slice(1)) ? reference.slice(1) : null;

export class Reader {
  /** Where each type and global is declared, by its reference. */
  readonly positions = new Map<string, number>();
  readonly declared = new Map<string, Named>();

  constructor(readonly tokens: Tokens) {}

  /** What the next token, which starts with `sigil`, refers to. */
  reference<Thing extends Named>(sigil: string): Thing {
    if (this.tokens.peek()[0] !== sigil) throw this.tokens.unexpected(`a name that starts with ${sigil}`);
    return this.resolve(this.tokens.next()) as Thing;
  }

  resolve(name: string): Named {
    const known = this.declared.get(name);
    if (known !== undefined) return known;
    const position = this.positions.get(name);
    if (position === undefined) throw this.tokens.error(`${name} is not declared, or is declared in terms of itself`);
    this.positions.delete(name);
    return this.tokens.at(position + 1, () => {
      const thing = name[0] === "$" ? this.nominalType(name) : this.global(name);
      this.declared.set(name, thing);
      Object.assign(thing, this.decorated(impliedName(name)));
      this.tokens.expect("\n");
      return thing;
    });
  }

  number(): number {
    const value = Number(this.tokens.peek());
    if (!isNumber(this.tokens.peek()) || Number.isNaN(value)) throw this.tokens.unexpected("a number");
    this.tokens.next();
    return value;
  }

  string(): string {
    if (!JSON_STRING.test(this.tokens.peek())) throw this.tokens.unexpected("a string");
    return JSON.parse(this.tokens.next()) as string;
  }

  /** A member of one of SPIR-V's enumerations, by name or number. */
  member(members: Readonly<Record<string, number>>): number {
    if (!Object.hasOwn(members, this.tokens.peek())) return this.number();
    return members[this.tokens.next()]!;
  }

  type(): Type {
    const { tokens } = this;
    if (tokens.peek()[0] === "$") return this.reference<NominalType>("$");
    if (tokens.take("void")) return VOID;
    if (tokens.take("sampler")) return SAMPLER;
    if (tokens.peek(1) === "<") return this.genericType();
    const match = NUMERIC_TYPE.exec(tokens.peek());
    if (match === null) throw tokens.unexpected("a type");
    tokens.next();
    const [, letter, bits, rows, columns] = match;
    const scalar = !letter ? BOOL : letter === "f" ? floatType(Number(bits)) : intType(Number(bits), letter === "i");
    if (rows === undefined) return scalar;
    const vector = vectorType(scalar, Number(rows));
    return columns === undefined ? vector : matrixType(vector, Number(columns));
  }

  data(): unknown {
    const { tokens } = this;
    const token = tokens.peek();
    if (KEYWORD_DATA.has(token)) return KEYWORD_DATA.get(tokens.next());
    if (/^(-?\d+|0x[\da-f]+)n$/.test(token)) return BigInt(tokens.next().slice(0, -1));
    if (isNumber(token)) return this.number();
    if (token[0] === '"') return this.string();
    if (/^[@&^]/.test(token)) return this.resolve(tokens.next());
    if (tokens.take("[")) return tokens.list("]", () => this.data());
    if (tokens.take("{")) return Object.fromEntries(tokens.list("}", () => this.field()));
    return this.type();
  }

  annotations(kinds: Readonly<Record<string, number>>): Annotation[] {
    const { tokens } = this;
    if (!tokens.take("[")) return [];
    return tokens.list("]", () => {
      const kind = this.member(kinds);
      if (kinds === Decoration && kind === Decoration.BuiltIn) return { kind, operands: [this.member(BuiltIn)] };
      const operands: Operand[] = [];
      while (tokens.peek() !== "," && tokens.peek() !== "]") operands.push(this.data() as Operand);
      return { kind, operands };
    });
  }

  /** An optional name and optional decorations. */
  decorated(defaultName: string | null): Decorated {
    const name = this.tokens.peek()[0] === '"' ? this.string() : defaultName;
    return { name, decorations: this.annotations(Decoration) };
  }

  private field(): [string, unknown] {
    const key = this.tokens.peek()[0] === '"' ? this.string() : this.tokens.next();
    this.tokens.expect(":");
    return [key, this.data()];
  }

  private genericType(): Type {
    const { tokens } = this;
    const name = tokens.next();
    tokens.expect("<");
    let type: Type;
    if (name === "image") type = imageType(this.data() as ImageType);
    else if (name === "sampled") type = sampledImageType(this.type() as ImageType);
    else if (name === "ptr") {
      const storage = this.member(StorageClass);
      tokens.expect(",");
      type = pointerType(storage, this.type());
    } else throw tokens.error(`there is no type ${name}`);
    tokens.expect(">");
    return type;
  }

  private nominalType(name: string): NominalType {
    const { tokens } = this;
    tokens.expect("=");
    if (tokens.take("opaque")) {
      const opcode = this.number();
      const operands = this.data() as Operand[];
      return { kind: "opaque", opcode, operands, name: null, decorations: [] } satisfies OpaqueType;
    }
    if (tokens.take("array")) {
      tokens.expect("<");
      const element = this.type();
      const count = tokens.take(",") ? (this.data() as ArrayType["count"]) : null;
      tokens.expect(">");
      return arrayType(element, count);
    }
    tokens.expect("struct");
    tokens.expect("{");
    // Declared before its members, which may point back at it.
    const struct = structType([]);
    this.declared.set(name, struct);
    struct.members.push(...tokens.list("}", () => ({ type: this.type(), ...this.decorated(null) })));
    return struct;
  }

  private global(name: string): Global {
    const { tokens } = this;
    tokens.expect(":");
    const type = this.type();
    tokens.expect("=");
    const kind = (["variable", "constant", "opaque"] as const).find((word) => tokens.take(word));
    if (kind === undefined) throw tokens.unexpected("`variable`, `constant` or `opaque`");
    const global = new Global(kind, type);
    this.declared.set(name, global);
    if (kind === "constant") global.value = this.data() as Value;
    if (kind === "opaque") {
      global.opcode = this.number();
      global.operands = this.data() as Operand[];
    }
    if (tokens.take("from")) global.initializer = this.reference<Global>("@");
    return global;
  }
}
