/** A PS5 shader: a header that lists its registers, and its code. */

import { ASSUMED, assumption } from "../../../host/assumptions.js";
import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { ContainedEntry, Container } from "../../guest.js";
import type { AmdState } from "../state.js";
import { inputControls, parameterLocations } from "./ps5-semantics.js";
import { Context, type HardwareStage, Sh, stateFromRegisters } from "./registers.js";

const MAGIC = "1234";
const VERSION = 0x18;

/** Offsets in the header. */
const Field = {
  version: 0x04,
  contextRegisters: 0x18,
  shRegisters: 0x20,
  specials: 0x28,
  inputs: 0x30,
  outputs: 0x38,
  codeBytes: 0x44,
  inputCount: 0x50,
  scratchDwords: 0x54,
  outputCount: 0x56,
  specialsBytes: 0x58,
  type: 0x5a,
  contextCount: 0x5b,
  shCount: 0x5c,
} as const;

/** Offsets in the specials, which hold the registers that the driver sets as it draws or dispatches. */
const Special = { shaderStages: 0x0c, dispatchModifier: 0x10 } as const;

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
  const specials = arrayAt(header, Field.specials, header.u16(Field.specialsBytes));
  const special = (at: number): number | undefined => (at + 4 <= specials.bytes.length ? specials.u32(at) : undefined);
  sh.set(Sh.dispatchInitiator, special(Special.dispatchModifier) ?? sh.get(Sh.dispatchInitiator));
  context.set(Context.shaderStages, context.get(Context.shaderStages) ?? special(Special.shaderStages));

  const state = stateFromRegisters(
    hardwareStage(header),
    (register) => sh.get(register),
    (register) => context.get(register),
  );
  state.target = "gfx1013";
  state.scratchBytes = 4 * header.u16(Field.scratchDwords);
  const entry: ContainedEntry<AmdState> = { name: "main", offset: 0, state };
  if (state.stage === "vertex") {
    if (context.get(Context.shaderStages) === undefined) {
      entry.assumptions = [assumption(ASSUMED.stage, "vertex", "the header names only the hardware's geometry stage")];
    }
    state.paramLocations = parameterLocations(semantics(header, Field.outputs, header.u16(Field.outputCount)));
  } else if (state.stage === "fragment" && state.psInputCntl === undefined && header.u32(Field.inputCount) > 0) {
    const { controls, guess } = inputControls(semantics(header, Field.inputs, header.u32(Field.inputCount)));
    state.psInputCntl = controls;
    entry.assumptions = guess && [guess];
  }
  return { format: "ps5-package", code, entries: [entry] };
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

function registerList(header: ByteReader, pointer: number, countField: number): Map<number, number | undefined> {
  const count = header.u8(countField);
  const list = arrayAt(header, pointer, 8 * count);
  return new Map(Array.from({ length: count }, (_, i) => [list.u32(8 * i), list.u32(8 * i + 4)]));
}

function semantics(header: ByteReader, pointer: number, count: number): number[] {
  if (count > 32) throw badInput(`the PS5 shader header lists ${count} varyings`, { offset: pointer });
  const list = arrayAt(header, pointer, 4 * count);
  return Array.from({ length: count }, (_, i) => list.u32(4 * i));
}
