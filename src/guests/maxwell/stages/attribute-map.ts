/** What lies at each address of the attribute space, and which of it a shader uses. */

import { assume } from "../../../host/assumptions.js";
import { hex } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import { byteTable } from "../../../support/tables.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { ATTRIBUTE_BYTES, FOG, Interpolation } from "../header.js";
import { type Instruction, RZ } from "../isa/instruction.js";
import { whereIs } from "../program.js";
import type { Shader } from "../shader.js";

export const Address = {
  PrimitiveId: 0x60,
  Layer: 0x64,
  ViewportIndex: 0x68,
  PointSize: 0x6c,
  Position: 0x70,
  PositionW: 0x7c,
  Generic: 0x80,
  GenericEnd: 0x280,
  FrontColors: 0x280,
  BackColors: 0x2a0,
  Distances: 0x2c0,
  PointCoord: 0x2e0,
  TessCoord: 0x2f0,
  InstanceId: 0x2f8,
  VertexId: 0x2fc,
  TextureCoordinates: 0x300,
  ViewportMask: 0x3a0,
  FrontFacing: 0x3fc,
} as const;

export const DISTANCES = 8;

/** A patch has a space of its own. */
export const PatchAddress = {
  OuterLevels: 0x00,
  InnerLevels: 0x10,
  LevelsEnd: 0x18,
  Generic: 0x20,
  GenericEnd: 0x200,
} as const;

/**
 * OpenGL's fixed varyings have addresses of their own and no location. They take the highest locations, counting
 * down in this order: front colours, texture coordinates, back colours, fog.
 */
const FIXED_VARYINGS = [0x280, 0x290, ...times(10, (unit) => 0x300 + 16 * unit), 0x2a0, 0x2b0, 0x2e0];
/** The last generic attribute is left free: Mesa writes the clip vertex there. */
const FIRST_FIXED_LOCATION = 30;

/** Linking packs the varyings, so until then these can lie past the generic ones. */
const LINKED_FIXED_LOCATION = 31 + FIXED_VARYINGS.length;
export const DISTANCES_LOCATION = LINKED_FIXED_LOCATION + 1;

/** The location of the vector that holds an address, where the address is not a built-in's. */
export function locationOf(address: number, { state, isLinked }: Shader): number | undefined {
  if (address >= Address.Generic && address < Address.GenericEnd) return (address - Address.Generic) >> 4;
  const index = (address & ~15) === Address.PointCoord && address !== FOG ? -1 : FIXED_VARYINGS.indexOf(address & ~15);
  const first = isLinked ? LINKED_FIXED_LOCATION : (state.fixedVaryingLocation ?? FIRST_FIXED_LOCATION);
  return index < 0 ? undefined : first - index;
}

/** Nonzero for each word that is used. A fragment shader's inputs hold their `Interpolation`. */
export interface AttributeUse {
  inputs: Uint8Array;
  outputs: Uint8Array;
}

export function wordCount(instruction: Instruction): number {
  return Number(instruction.choice("attributeSize")) / 32;
}

/** Without a header, only the code tells how an input is interpolated. */
function interpolationOf(shader: Shader, instruction: Instruction, address: number, readsW: boolean): number {
  const mode = instruction.choice("interpolation");
  const declared = shader.header?.inputs[address / 4];
  if (locationOf(address, shader) === undefined) return Interpolation.Linear;
  if (mode === "MUL" && declared === Interpolation.Flat) {
    throw badInput(`the header makes the input a[${hex(address)}] flat, but the code interpolates it`, {
      ...whereIs(instruction),
      advice: 'Give the header that belongs to this code, or strip it and put `"header": false` in the state.',
    });
  }
  if (mode === "CONSTANT" || (mode === "SC" && shader.state.flatShading)) return Interpolation.Flat;
  if (declared) return declared;
  if (mode !== "PASS") return Interpolation.Perspective;
  if (!shader.header) {
    const taken = readsW ? "with perspective, since the code reads w" : "linearly, since the code never reads w";
    assume(
      shader.assumptions,
      MAXWELL_ASSUMED.passInterpolation,
      false,
      `without one, the inputs of IPA.PASS are interpolated ${taken}`,
    );
  }
  return readsW ? Interpolation.Perspective : Interpolation.Linear;
}

/** A passthrough shader's header lists only what it reads, and the hardware hands on all that arrives. */
function passAll({ arriving, state }: Shader, inputs: Uint8Array, outputs: Uint8Array): void {
  for (const [word, isWritten] of arriving?.subarray(0, Address.ViewportMask / 4).entries() ?? [])
    if (4 * word >= Address.PointSize) inputs[word]! |= isWritten;
  for (const [location, mask] of state.previousOutputs?.entries() ?? []) {
    for (const at of [0, 1, 2, 3]) inputs[Address.Generic / 4 + 4 * location + at]! |= (mask >> at) & 1;
  }
  inputs.fill(1, Address.Position / 4, Address.Generic / 4);
  const distances = Address.Distances / 4;
  outputs.set(inputs.subarray(distances, distances + DISTANCES), distances);
}

/** The words that the code stores to by a constant address. */
export function storedAddresses({ instructions }: Shader): number[] {
  return instructions.flatMap((instruction) => {
    const operand = instruction.operands.find(({ kind }) => kind === "attribute");
    if (instruction.mnemonic !== "AST" || operand?.register !== RZ) return [];
    return times(wordCount(instruction), (word) => operand.value + 4 * word);
  });
}

/** What the header declares, with what the code names. Without a header, an indexed access may reach any generic. */
export function findAttributeUse(shader: Shader): AttributeUse {
  const { header, instructions } = shader;
  const [inputs, outputs] = [byteTable(ATTRIBUTE_BYTES / 4), byteTable(ATTRIBUTE_BYTES / 4)];
  if (shader.stage === "compute") return { inputs, outputs };
  if (header) inputs.set(header.inputs);
  if (header) outputs.set(header.outputs);
  if (header?.passthrough) passAll(shader, inputs, outputs);
  const accesses = instructions.filter(({ layout }) => layout.hasAttribute);
  const readsW = accesses.some(
    ({ mnemonic, operands }) => mnemonic === "IPA" && operands[1]!.value === Address.PositionW,
  );
  for (const instruction of accesses) {
    const operand = instruction.operands.find(({ kind }) => kind === "attribute");
    if (!operand || instruction.has("P")) continue;
    const interpolates = instruction.mnemonic === "IPA";
    const map = instruction.mnemonic === "AST" || instruction.has("O") ? outputs : inputs;
    const indexed = operand.register !== RZ && (!interpolates || instruction.has("IDX"));
    if (indexed && header) continue;
    const first = indexed ? Address.Generic : operand.value;
    const end = indexed ? Address.GenericEnd : first + 4 * (interpolates ? 1 : wordCount(instruction));
    const use = interpolates ? interpolationOf(shader, instruction, first, readsW) : 1;
    for (let word = first >> 2; word < end >> 2; word++) map[word] = use;
  }
  if (shader.stage === "fragment" && shader.state.twoSidedColors) {
    inputs.copyWithin(Address.BackColors / 4, Address.FrontColors / 4, Address.BackColors / 4);
  }
  return { inputs, outputs };
}
