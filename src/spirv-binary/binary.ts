/**
 * Splits a SPIR-V binary into instructions and says what each word is. It checks what every later reader relies on:
 * lengths, operand counts, and that each id in use is defined exactly once.
 */

import { viewOf, wordsOf } from "../support/bytes.js";
import { badInput, type ErrorDetails, pastLimit, unsupported, type WaveliftError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { SpvOp } from "./enums.js";
import { enumKindOf, type OperandSpec, opcodeName, operandsOf, parseSignature, Role } from "./grammar.js";
import { EXTENDED_SIGNATURES } from "./grammar-tables.js";
import { decodeString, HEADER_WORDS, MAGIC, MAX_ID_BOUND, stringEnd, versionWord } from "./words.js";

export interface Instruction {
  readonly opcode: number;
  /** Index of its first word. */
  readonly start: number;
  /** Index of the first word after the result type and result. */
  operands: number;
  readonly end: number;
  /** The id of its result type, or 0. */
  type: number;
  /** The id that it defines, or 0. */
  result: number;
}

export interface Binary {
  /** The whole module, in this machine's byte order. */
  readonly words: Uint32Array;
  /** The `Role` of each word. */
  readonly roles: Uint8Array;
  readonly version: number;
  readonly bound: number;
  readonly instructions: readonly Instruction[];
  /** The instruction that defines each id. */
  readonly definitions: readonly (Instruction | undefined)[];
}

const REBUILD_ADVICE = "Rebuild the module; spirv-val may say more.";

/** Whether the bytes start with SPIR-V's magic number, in either byte order. */
export function isSpirvBinary(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && [true, false].some((littleEndian) => viewOf(bytes).getUint32(0, littleEndian) === MAGIC);
}

/** Whether the bytes look like the text that spirv-dis prints and spirv-as reads. */
export function isSpirvAssembly(bytes: Uint8Array): boolean {
  const text = new TextDecoder().decode(bytes.subarray(0, 1 << 16));
  return /^\s*(; SPIR-V|Op(Capability|MemoryModel)\s)/m.test(text);
}

/** The error for a module that breaks SPIR-V's rules at an instruction. */
export function malformed(instruction: Instruction, cause: string): WaveliftError {
  const message = `${opcodeName(instruction.opcode)} at word ${instruction.start} ${cause}`;
  return badInput(message, { ...placeOf(instruction), advice: REBUILD_ADVICE });
}

export function placeOf(instruction: Instruction): ErrorDetails {
  return { offset: 4 * instruction.start, instruction: opcodeName(instruction.opcode) };
}

export function readBinary(bytes: Uint8Array): Binary {
  const words = readWords(bytes);
  checkHeader(words);
  checkLength(words);
  const reader = new InstructionReader(words);
  const instructions: Instruction[] = [];
  for (let at = HEADER_WORDS; at < words.length; ) {
    const instruction = reader.read(at);
    instructions.push(instruction);
    at = instruction.end;
  }
  const { roles, definitions } = reader;
  const binary = { words, roles, version: words[1]!, bound: words[3]!, instructions, definitions };
  checkUses(binary);
  return binary;
}

function badWord(at: number, cause: string): WaveliftError {
  return badInput(`${cause}, at word ${at}`, { offset: 4 * at, advice: REBUILD_ADVICE });
}

function readWords(bytes: Uint8Array): Uint32Array {
  if (!isSpirvBinary(bytes)) {
    if (!isSpirvAssembly(bytes)) throw badWord(0, "SPIR-V's magic number is missing");
    throw badInput("this is SPIR-V assembly text, not a binary", { advice: "Assemble it with spirv-as first." });
  }
  if (bytes.length % 4 !== 0) throw badWord(bytes.length >> 2, "the module ends in the middle of a word");
  if (bytes.length < 4 * HEADER_WORDS) throw badWord(bytes.length >> 2, "the module ends inside its header");
  const view = viewOf(bytes);
  const words = wordsOf(bytes);
  return words[0] === MAGIC ? words.slice() : words.map((_, i) => view.getUint32(4 * i));
}

function checkHeader(words: Uint32Array): void {
  const version = words[1]!;
  if ((version & 0xffff00ff) !== versionWord(1, 0)) throw badWord(1, `0x${version.toString(16)} is no SPIR-V version`);
  if (words[3]! > MAX_ID_BOUND) {
    throw pastLimit(`the id bound ${words[3]} at word 3 is above SPIR-V's limit of ${MAX_ID_BOUND}`, {
      offset: 12,
      advice: "Renumber the ids with spirv-opt --compact-ids.",
    });
  }
}

/** Counting first is far cheaper than reading. A word count of 0 is left for the reader to name. */
function checkLength(words: Uint32Array): void {
  if (words.length <= LIMITS.spirvFunctions) return;
  let [instructions, blocks, functions] = [0, 0, 0];
  for (let at = HEADER_WORDS; at < words.length && words[at]! >>> 16 > 0; at += words[at]! >>> 16) {
    const opcode = words[at]! & 0xffff;
    let past: string;
    if (++instructions > LIMITS.spirvInstructions) past = `${LIMITS.spirvInstructions} instructions`;
    else if (opcode === SpvOp.Label && ++blocks > LIMITS.spirvBlocks) past = `${LIMITS.spirvBlocks} blocks`;
    else if (opcode === SpvOp.Function && ++functions > LIMITS.spirvFunctions)
      past = `${LIMITS.spirvFunctions} functions`;
    else continue;
    throw pastLimit(`the module has more than ${past}`, {
      offset: 4 * at,
      advice: "Split it by entry point.",
    });
  }
}

function checkUses({ words, roles, instructions, definitions }: Binary): void {
  for (const instruction of instructions) {
    for (let at = instruction.start + 1; at < instruction.end; at++) {
      if ((roles[at] === Role.Id || roles[at] === Role.Type) && definitions[words[at]!] === undefined) {
        throw malformed(instruction, `uses %${words[at]}, which is never defined`);
      }
    }
  }
}

/** Matches the words of each instruction against the grammar. */
class InstructionReader {
  readonly roles: Uint8Array;
  readonly definitions: (Instruction | undefined)[];
  private readonly words: Uint32Array;
  private instruction!: Instruction;
  private at = 0;
  /** Whether this instruction holds an enumerant that is newer than our grammar, and so may have parameters. */
  private sawUnknownEnumerant = false;

  constructor(words: Uint32Array) {
    this.words = words;
    this.roles = new Uint8Array(words.length);
    this.definitions = new Array(words[3]!).fill(undefined);
  }

  read(start: number): Instruction {
    const head = this.words[start]!;
    const opcode = head & 0xffff;
    const instruction = { opcode, start, operands: start + 1, end: start + (head >>> 16), type: 0, result: 0 };
    if (instruction.end === start) throw malformed(instruction, "has a word count of 0");
    if (instruction.end > this.words.length) throw malformed(instruction, "runs past the end of the module");
    this.instruction = instruction;
    this.at = start + 1;
    this.sawUnknownEnumerant = false;
    this.readOperands(this.grammarOf(opcode));
    if (opcode === SpvOp.ExtInst || opcode === SpvOp.ExtInstWithForwardRefsKHR) this.markExtendedLiterals();
    if (this.at < instruction.end) this.readSurplus();
    return instruction;
  }

  private grammarOf(opcode: number): readonly OperandSpec[] {
    const specs = operandsOf(opcode);
    if (specs === undefined) throw this.tooNew(`opcode ${opcode}`);
    return specs;
  }

  private tooNew(what: string): WaveliftError {
    return unsupported(`${what} at word ${this.instruction.start} is not in wavelift's SPIR-V grammar`, {
      offset: 4 * this.instruction.start,
      advice: "If the module is valid, it uses an extension that is newer than this release of wavelift.",
    });
  }

  private readOperands(specs: readonly OperandSpec[]): void {
    const { end } = this.instruction;
    for (const { role, optional, repeated } of specs) {
      if (!optional || this.at < end) this.readOperand(role);
      while (repeated && this.at < end) this.readOperand(role);
    }
  }

  private take(role: number): number {
    if (this.at >= this.instruction.end) throw malformed(this.instruction, "has too few operands");
    this.roles[this.at] = role;
    return this.words[this.at++]!;
  }

  private readOperand(role: number): void {
    switch (role) {
      case Role.Type:
        this.instruction.type = this.take(role);
        this.instruction.operands = this.at;
        break;
      case Role.Result:
        this.define(this.take(role));
        break;
      case Role.Id:
      case Role.Word:
        this.take(role);
        break;
      case Role.String:
        this.readString();
        break;
      case Role.Opcode:
        this.readOperands(this.grammarOf(this.take(role)).filter((spec) => spec.role > Role.Result));
        break;
      case Role.Case:
        this.take(Role.Word);
        if (this.selectorIsWide()) this.take(Role.Word);
        this.take(Role.Id);
        break;
      case Role.IdWord:
        this.take(Role.Id);
        this.take(Role.Word);
        break;
      default:
        this.readEnumerant(role);
    }
  }

  private define(id: number): void {
    const { instruction, definitions } = this;
    if (id === 0 || id >= definitions.length) {
      throw malformed(instruction, `defines %${id}, outside the header's bound of ${definitions.length}`);
    }
    if (definitions[id] !== undefined) throw malformed(instruction, `defines %${id} a second time`);
    definitions[id] = instruction;
    instruction.result = id;
    instruction.operands = this.at;
  }

  private readString(): void {
    const end = stringEnd(this.words, this.at, this.instruction.end);
    if (end < 0) throw malformed(this.instruction, "has a string with no end");
    this.roles.fill(Role.String, this.at, end);
    this.at = end;
  }

  private selectorIsWide(): boolean {
    const id = this.words[this.instruction.operands]!;
    const type = this.definitions[this.definitions[id]?.type ?? 0];
    if (type?.opcode !== SpvOp.TypeInt) throw malformed(this.instruction, `selects on %${id}, which is no integer`);
    return this.words[type.operands]! > 32;
  }

  private readEnumerant(role: number): void {
    const { members, isMask, parameters } = enumKindOf(role);
    const value = this.take(role);
    if (parameters === undefined) return;
    const readMember = (member: number): void => {
      const signature = parameters[member];
      if (signature !== undefined) this.readOperands(parseSignature(signature));
      else if (this.at < this.instruction.end && !Object.values(members).includes(member)) {
        this.sawUnknownEnumerant = true;
      }
    };
    if (!isMask) readMember(value);
    for (let bits = isMask ? value : 0; bits !== 0; bits &= bits - 1) readMember((bits & -bits) >>> 0);
  }

  /** The core grammar calls all operands of an extended instruction ids, but a few sets mix literals in. */
  private markExtendedLiterals(): void {
    const { words, instruction } = this;
    const set = this.definitions[words[instruction.operands]!];
    if (set?.opcode !== SpvOp.ExtInstImport) throw malformed(instruction, "names no imported instruction set");
    const signature = EXTENDED_SIGNATURES[decodeString(words, set.operands)]?.[words[instruction.operands + 1]!];
    if (typeof signature !== "string") return;
    this.at = instruction.operands + 2;
    this.readOperands(parseSignature(signature));
    while (this.at < instruction.end) this.take(Role.Word);
  }

  /** The opcode of a decoration or mode tells ids from literals, so an unknown one can still pass through. */
  private readSurplus(): void {
    const { opcode, end } = this.instruction;
    if (!this.sawUnknownEnumerant) throw malformed(this.instruction, "has too many operands");
    const role = PARAMETER_ROLES[opcode];
    if (role === undefined) throw this.tooNew(`an operand of ${opcodeName(opcode)}`);
    this.roles.fill(role, this.at, end);
  }
}

const PARAMETER_ROLES: Readonly<Record<number, number>> = {
  [SpvOp.Decorate]: Role.Word,
  [SpvOp.MemberDecorate]: Role.Word,
  [SpvOp.ExecutionMode]: Role.Word,
  [SpvOp.DecorateString]: Role.String,
  [SpvOp.MemberDecorateString]: Role.String,
  [SpvOp.DecorateId]: Role.Id,
  [SpvOp.ExecutionModeId]: Role.Id,
};
