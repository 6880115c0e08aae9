/** A PS5 shader: a header that lists its registers, and its code. */

import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { Container } from "../../guest.js";
import { singleProgram } from "../../guest.js";
import type { AmdState } from "../state.js";
import { type HardwareStage, type RegisterBank, stateFromRegisters } from "./registers.js";

const MAGIC = "1234";
const VERSION = 0x18;

/** Offsets in the header. */
const Field = {
  version: 0x04,
  contextRegisters: 0x18,
  shRegisters: 0x20,
  inputs: 0x30,
  codeBytes: 0x44,
  inputCount: 0x50,
  scratchDwords: 0x54,
  type: 0x5a,
  contextCount: 0x5b,
  shCount: 0x5c,
} as const;

const STAGE_OF_TYPE: readonly HardwareStage[] = ["cs", "ps", "gs", "hs"];
const FUNCTION_TYPE = 8;

export function isPs5Header(bytes: Uint8Array): boolean {
  return hasSignature(bytes, MAGIC) && bytes[Field.version + 1] === 0;
}

export function readPs5Shader(headerBytes: Uint8Array, code: Uint8Array): Container<AmdState> {
  const header = new ByteReader(headerBytes, "the PS5 shader header");
  if (!isPs5Header(headerBytes)) throw badInput("the PS5 shader header does not start with its magic number");
  if (header.u32(Field.version) !== VERSION) {
    throw unsupported(`the PS5 shader header has version ${header.u32(Field.version)}, and only ${VERSION} is known`, {
      offset: Field.version,
      advice: "Compile the code alone, with a state file.",
    });
  }
  if (header.u32(Field.codeBytes) > code.length) {
    throw badInput(`the code is truncated: its header says ${header.u32(Field.codeBytes)} bytes`, {
      offset: code.length,
      advice: "Copy or dump the file again.",
    });
  }
  const sh = registerList(header, Field.shRegisters, Field.shCount);
  const context = registerList(header, Field.contextRegisters, Field.contextCount);
  const state = stateFromRegisters(hardwareStage(header), sh, context);
  state.target = "gfx1013";
  state.scratchBytes = 4 * header.u16(Field.scratchDwords);
  if (state.stage === "fragment") state.psInputCntl ??= inputControls(header);
  return singleProgram("ps5-package", code, state);
}

function hardwareStage(header: ByteReader): HardwareStage {
  const type = header.u8(Field.type);
  const stage = STAGE_OF_TYPE[type];
  if (stage) return stage;
  if (type > FUNCTION_TYPE)
    throw badInput(`the PS5 shader header has the unknown type ${type}`, { offset: Field.type });
  throw unsupported(`this is ${type === FUNCTION_TYPE ? "a function that shaders call" : "half of a merged stage"}`, {
    offset: Field.type,
    advice: "Compile the shader that it belongs to, with this code in the state's memory.",
  });
}

/** A pointer counts from its own field, and 0 is null. */
function arrayAt(header: ByteReader, field: number, length: number): ByteReader {
  const distance = header.i64(field);
  return new ByteReader(header.slice(field + distance, distance ? length : 0), "a list of the PS5 shader header");
}

function registerList(header: ByteReader, pointer: number, countField: number): RegisterBank {
  const count = header.u8(countField);
  const list = arrayAt(header, pointer, 8 * count);
  const values = new Map(Array.from({ length: count }, (_, i) => [list.u32(8 * i), list.u32(8 * i + 4)]));
  return (register) => values.get(register);
}

/** The driver derives SPI_PS_INPUT_CNTL from the input semantics: a slot, a default and flat shading. */
function inputControls(header: ByteReader): AmdState["psInputCntl"] {
  const count = header.u32(Field.inputCount);
  if (count === 0) return undefined;
  if (count > 32) throw badInput(`the PS5 shader header lists ${count} inputs`, { offset: Field.inputCount });
  const semantics = arrayAt(header, Field.inputs, 4 * count);
  return Array.from({ length: count }, (_, i) => {
    const semantic = semantics.u32(4 * i);
    return ((semantic >> 8) & 31) | (((semantic >> 28) & 3) << 8) | (((semantic >> 22) & 1) << 10);
  });
}
