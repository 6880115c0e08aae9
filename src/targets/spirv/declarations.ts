/** Gives ids to what lies outside functions, and declares each thing at its first use, after what it depends on. */
import { type Scalar, signedValue, type Value } from "../../ir/bits.js";
import { Func } from "../../ir/func.js";
import { type Annotation, type Decorated, Global, type Module, type Operand } from "../../ir/module.js";
import {
  type ArrayType,
  F32,
  type ImageType,
  isScalar,
  memberType,
  type PointerType,
  type ScalarType,
  type StructType,
  type Type,
  U32,
} from "../../ir/types.js";
import { AddressingModel, SpvOp, StorageClass } from "../../spirv-binary/enums.js";
import { operandsOf, Role } from "../../spirv-binary/grammar.js";
import { decodeString, encodeString } from "../../spirv-binary/words.js";
import { getOrMake } from "../../support/maps.js";
import type { Requirements } from "./requirements.js";
import type { Section, Sections } from "./section.js";

const NO_MEMBER = -1;
const isLiteral = (operand: Operand): operand is number => typeof operand === "number";
const newTable = (): Map<Scalar, number> => new Map();

export class Declarations {
  private readonly ids = new Map<Type | Global | Func, number>();
  private readonly declaredGlobals = new Set<Global>();
  private readonly scalars = new Map<ScalarType, Map<Scalar, number>>();
  /** Declarations that are told apart by their words alone. */
  private readonly shared = new Map<string, number>();
  private readonly importedSets = new Map<string, number>();
  /** Pointers that have been declared forward, and are defined once no struct is half declared. */
  private readonly forwarded: PointerType[] = [];
  private openStructs = 0;
  /** Most instructions have one of two types, and the rest mostly that of their neighbour. */
  private wordId = 0;
  private floatId = 0;
  private lastType: Type | null = null;
  private lastTypeId = 0;

  constructor(
    private readonly module: Module,
    private readonly out: Sections,
    private readonly needs: Requirements,
  ) {}

  operand(operand: Operand): number {
    if (typeof operand === "number") return operand;
    if (operand instanceof Func) return this.reserve(operand);
    if (!(operand instanceof Global)) return this.type(operand);
    // Debug information may refer forward, so it is declared in the module's order and never on demand.
    return isExtendedInstruction(operand) ? this.reserve(operand) : this.global(operand);
  }

  type(type: Type): number {
    if (type === U32) {
      this.wordId ||= this.declareType(U32);
      return this.wordId;
    }
    if (type === F32) {
      this.floatId ||= this.declareType(F32);
      return this.floatId;
    }
    if (type !== this.lastType) {
      this.lastTypeId = this.ids.get(type) ?? this.declareType(type);
      this.lastType = type;
    }
    return this.lastTypeId;
  }

  functionType(fn: Func): number {
    const types = [fn.returnType, ...fn.parameters.map((parameter) => parameter.type)];
    return this.share(SpvOp.TypeFunction, 0, this.operands(types));
  }

  scalar(type: ScalarType, bits: Scalar): number {
    const table = getOrMake(this.scalars, type, newTable);
    // As signed keys, words stay small integers.
    const key = typeof bits === "number" ? bits | 0 : bits;
    let id = table.get(key);
    if (id === undefined) {
      id = this.declareConstant(this.out.newId(), type, bits);
      table.set(key, id);
    }
    return id;
  }

  zero(type: Type): number {
    if (isScalar(type)) return this.scalar(type, type.bits === 64 ? 0n : 0);
    return this.share(SpvOp.ConstantNull, this.type(type), []);
  }

  /** Guests get zero, so that a driver cannot make anything of a register that was never written. */
  undef(type: Type): number {
    const hasZero = type.kind !== "pointer" && type.kind !== "image" && type.kind !== "sampler";
    return this.module.source === null && hasZero ? this.zero(type) : this.share(SpvOp.Undef, this.type(type), []);
  }

  importedSet(name: string): number {
    return getOrMake(this.importedSets, name, () => {
      const id = this.out.newId();
      this.out.imports.add(SpvOp.ExtInstImport, [id], encodeString(name));
      return id;
    });
  }

  global(global: Global, section = this.sectionOf(global)): number {
    if (this.declaredGlobals.has(global)) return this.ids.get(global)!;
    this.declaredGlobals.add(global);
    if (global.opcode === SpvOp.ExtInstImport) {
      this.ids.set(global, this.importedSet(decodeString(global.operands as number[], 0)));
    } else if (global.kind === "constant" && global.name === null && global.decorations.length === 0) {
      this.ids.set(global, this.constant(global.type, global.value!));
    } else if (global.kind === "constant") {
      this.declareConstant(this.reserve(global), global.type, global.value!);
    } else {
      this.declareInstruction(global, section);
    }
    const id = this.ids.get(global) ?? 0;
    this.annotate(id, global);
    return id;
  }

  annotate(id: number, { name, decorations }: Decorated): void {
    if (name !== null) this.name(id, NO_MEMBER, name);
    for (const decoration of decorations) this.decorate(id, NO_MEMBER, decoration);
  }

  /** Decorates an instruction's result with something that takes no operand. */
  flag(id: number, decoration: number): void {
    const { annotations } = this.out;
    annotations.begin(SpvOp.Decorate);
    annotations.word(id);
    annotations.word(decoration);
    annotations.end();
  }

  operands(operands: readonly Operand[]): number[] {
    return operands.map((operand) => this.operand(operand));
  }

  private name(id: number, member: number, name: string): void {
    const { names } = this.out;
    names.begin(member === NO_MEMBER ? SpvOp.Name : SpvOp.MemberName);
    names.word(id);
    if (member !== NO_MEMBER) names.word(member);
    names.string(name);
    names.end();
  }

  private decorate(id: number, member: number, { kind, operands, opcode }: Annotation): void {
    const { annotations } = this.out;
    // Declaring an operand may add decorations of its own.
    const words = operands.every(isLiteral) ? operands : this.operands(operands);
    this.needs.decoration(kind, words[0] ?? 0);
    annotations.begin(opcode ?? (member === NO_MEMBER ? SpvOp.Decorate : SpvOp.MemberDecorate));
    annotations.word(id);
    if (member !== NO_MEMBER) annotations.word(member);
    annotations.word(kind);
    annotations.all(words);
    annotations.end();
  }

  private reserve(thing: Type | Global | Func): number {
    let id = this.ids.get(thing);
    if (id === undefined) {
      id = this.out.newId();
      this.ids.set(thing, id);
    }
    return id;
  }

  /** `type` is 0 where the instruction has no result type. */
  private share(opcode: number, type: number, operands: number[]): number {
    return getOrMake(this.shared, `${opcode} ${type} ${operands}`, () => {
      const id = this.out.newId();
      this.out.declarations.add(opcode, type === 0 ? [id, ...operands] : [type, id, ...operands]);
      return id;
    });
  }

  private constant(type: Type, value: Value): number {
    if (typeof value !== "object") return this.scalar(type as ScalarType, value);
    if (type.kind !== "vector" && isZero(value)) return this.zero(type);
    return this.share(SpvOp.ConstantComposite, this.type(type), this.parts(type, value));
  }

  private parts(type: Type, parts: readonly Value[]): number[] {
    return parts.map((part, index) => this.constant(memberType(type, index)!, part));
  }

  private declareConstant(id: number, type: Type, value: Value): number {
    const head = [this.type(type), id];
    const { declarations } = this.out;
    if (type === U32 || type === F32) {
      declarations.begin(SpvOp.Constant);
      declarations.all(head);
      declarations.word(value as number);
      declarations.end();
    } else if (typeof value === "object") declarations.add(SpvOp.ConstantComposite, head, this.parts(type, value));
    else if (type.kind === "bool") declarations.add(value ? SpvOp.ConstantTrue : SpvOp.ConstantFalse, head);
    else declarations.add(SpvOp.Constant, head, literalWords(type as ScalarType, value));
    return id;
  }

  /** Declares a variable or an opaque global. */
  private declareInstruction(global: Global, section: Section): void {
    const isVariable = global.kind === "variable";
    const opcode = isVariable ? SpvOp.Variable : global.opcode;
    const operands = isVariable ? [(global.type as PointerType).storage] : global.operands.slice();
    if (global.initializer !== null) operands.push(this.initializer(global.initializer, operands[0]));
    const has = (wanted: number): boolean => isVariable || operandsOf(opcode)!.some(({ role }) => role === wanted);
    const head = has(Role.Type) ? [this.type(global.type)] : [];
    if (has(Role.Result)) head.push(this.reserve(global));
    const words = this.operands(operands);
    const line = this.module.lines.size > 0 ? this.module.lines.get(global) : undefined;
    if (line !== undefined) section.add(SpvOp.Line, [this.global(line.file), line.line, line.column]);
    section.add(opcode, head, words);
    if (line !== undefined) section.add(SpvOp.NoLine, []);
  }

  /** Vulkan takes no other zero than OpConstantNull for workgroup memory. */
  private initializer(value: Global, storage: Operand | undefined): number {
    const isNull = storage === StorageClass.Workgroup && value.kind === "constant" && isZero(value.value!);
    return isNull ? this.share(SpvOp.ConstantNull, this.type(value.type), []) : this.global(value);
  }

  private sectionOf({ opcode }: Global): Section {
    switch (opcode) {
      case SpvOp.String:
      case SpvOp.Source:
      case SpvOp.SourceContinued:
      case SpvOp.SourceExtension:
        return this.out.sources;
      case SpvOp.ModuleProcessed:
        return this.out.processes;
      case SpvOp.SamplerImageAddressingModeNV:
        return this.out.entryPoints;
      default:
        return this.out.declarations;
    }
  }

  private declareType(type: Type): number {
    this.needs.type(type);
    if (type.kind === "struct") return this.declareStruct(type);
    if (type.kind === "pointer" && this.openStructs > 0 && this.mayBeRecursive(type)) {
      this.forwarded.push(type);
      this.out.declarations.add(SpvOp.TypeForwardPointer, [this.reserve(type), type.storage]);
      return this.reserve(type);
    }
    const form = this.typeForm(type);
    const opcode = form[0];
    const words: number[] = [];
    for (let i = 1; i < form.length; i++) words.push(this.operand(form[i]!));
    // A struct among the operands may have led back to this very type.
    if (this.ids.has(type)) return this.reserve(type);
    // SPIR-V forbids two declarations of one function type, and `functionType` makes them too.
    // Nor may modules that were linked together each bring their own ray query or acceleration structure.
    if (opcode === SpvOp.TypeFunction || (type.kind === "opaque" && words.length === 0))
      this.ids.set(type, this.share(opcode, 0, words));
    else this.out.declarations.add(opcode, [this.reserve(type)], words);
    this.annotateType(type);
    return this.reserve(type);
  }

  private annotateType(type: Type): void {
    const decorated = "decorations" in type ? type : this.module.source?.typeAnnotations.get(type);
    if (decorated !== undefined) this.annotate(this.reserve(type), decorated);
  }

  private mayBeRecursive({ storage, pointee }: PointerType): boolean {
    const addressing = this.module.source?.addressingModel;
    const isPhysical = addressing === AddressingModel.Physical32 || addressing === AddressingModel.Physical64;
    return pointee.kind === "struct" && (isPhysical || storage === StorageClass.PhysicalStorageBuffer);
  }

  private declareStruct(type: StructType): number {
    this.openStructs++;
    const members = type.members.map((member) => this.type(member.type));
    this.openStructs--;
    const id = this.reserve(type);
    this.out.declarations.add(SpvOp.TypeStruct, [id], members);
    this.annotate(id, type);
    for (const [index, { name, decorations }] of type.members.entries()) {
      if (name !== null) this.name(id, index, name);
      for (const decoration of decorations) this.decorate(id, index, decoration);
    }
    if (this.openStructs === 0) this.defineForwarded();
    return id;
  }

  private defineForwarded(): void {
    this.openStructs++;
    for (let pointer = this.forwarded.pop(); pointer !== undefined; pointer = this.forwarded.pop()) {
      const pointee = this.type(pointer.pointee);
      this.out.declarations.add(SpvOp.TypePointer, [this.reserve(pointer), pointer.storage, pointee]);
      this.annotateType(pointer);
    }
    this.openStructs--;
  }

  /** The opcode that declares a type, and its operands. */
  private typeForm(type: Exclude<Type, StructType>): [number, ...Operand[]] {
    switch (type.kind) {
      case "void":
        return [SpvOp.TypeVoid];
      case "bool":
        return [SpvOp.TypeBool];
      case "int":
        return [SpvOp.TypeInt, type.bits, Number(type.signed)];
      case "float":
        return [SpvOp.TypeFloat, type.bits];
      case "vector":
        return [SpvOp.TypeVector, type.element, type.count];
      case "matrix":
        return [SpvOp.TypeMatrix, type.element, type.count];
      case "array":
        return this.arrayForm(type);
      case "pointer":
        return [SpvOp.TypePointer, type.storage, type.pointee];
      case "image":
        return imageForm(type);
      case "sampler":
        return [SpvOp.TypeSampler];
      case "sampledImage":
        return [SpvOp.TypeSampledImage, type.image];
      case "opaque":
        return [type.opcode, ...type.operands];
    }
  }

  private arrayForm({ element, count }: ArrayType): [number, ...Operand[]] {
    if (count === null) return [SpvOp.TypeRuntimeArray, element];
    return [SpvOp.TypeArray, element, typeof count === "number" ? this.scalar(U32, count) : count];
  }
}

function imageForm(image: ImageType): [number, ...Operand[]] {
  const { texel, dim, depth, arrayed, multisampled, sampled, format, access } = image;
  const qualifier = access === undefined ? [] : [access];
  return [SpvOp.TypeImage, texel, dim, depth, Number(arrayed), Number(multisampled), sampled, format, ...qualifier];
}

function isExtendedInstruction({ opcode }: Global): boolean {
  return opcode === SpvOp.ExtInst || opcode === SpvOp.ExtInstWithForwardRefsKHR;
}

function isZero(value: Value): boolean {
  return typeof value === "object" ? value.every(isZero) : !value;
}

/** A number as OpConstant and OpSwitch spell it: low word first, and a narrow signed one sign-extended. */
export function literalWords(type: ScalarType, bits: Scalar): number[] {
  if (type.bits === 64) return [Number(BigInt(bits) & 0xffffffffn), Number(BigInt(bits) >> 32n)];
  return [(type.signed ? Number(signedValue(bits, type.bits)) : Number(bits)) >>> 0];
}
