/** The instructions of the stages before the rasteriser, and what those stages do on entry and exit. */

import { possibleBits } from "../../../ir/identities/integer.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32, vectorType } from "../../../ir/types.js";
import { INPUT_MODES } from "../../../link/primitives.js";
import { BuiltIn } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { ATTRIBUTE_BYTES } from "../header.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import type { Context, Lifts } from "../lift/context.js";
import { Address, DISTANCES, locationOf, PatchAddress, storedAddresses, wordCount } from "./attribute-map.js";
import { INPUTS, OUTPUTS, type Space } from "./attributes.js";
import { streamsOf } from "./captures.js";
import { inputPrimitiveOf } from "./modes.js";

function addressesIn(map: Uint8Array): number[] {
  const addresses: number[] = [];
  for (let word = 0; word < map.length; word++) if (map[word]) addresses.push(4 * word);
  return addresses;
}

/** The addresses that an indexed access may reach. */
function declaredIn({ attributes, shader }: Context, { output, patch }: Space): number[] {
  if (!patch) return addressesIn(output ? attributes.use.outputs : attributes.use.inputs);
  return addressesIn(new Uint8Array(shader.header?.patchWords || PatchAddress.GenericEnd / 4).fill(1));
}

/**
 * Calls `visit` for each word that an address may name, with the test of whether it does. An index that steps by
 * whole vectors leaves the component known.
 */
export function forEachCandidate(
  cx: Context,
  space: Space,
  address: Inst,
  visit: (candidate: number, hit: Inst) => void,
): void {
  const { b } = cx;
  if (address.op === op.constant) {
    visit(Number(address.data) & (ATTRIBUTE_BYTES - 4), b.bool(true));
    return;
  }
  const hasBase = address.op === op.iadd && address.args[1]!.op === op.constant;
  const index = hasBase ? address.args[0]! : address;
  const base = hasBase ? Number(address.args[1]!.data) : 0;
  const steps = possibleBits(index);
  for (const candidate of declaredIn(cx, space)) {
    if (((candidate - base) & ~steps) === 0) visit(candidate, b.op(op.ieq, index, b.u32(candidate - base)));
  }
}

function wordAddresses(cx: Context, instruction: Instruction, { register, value }: Operand): Inst[] {
  const index = cx.registers.word(register);
  return times(wordCount(instruction), (word) => cx.b.op(op.iadd, index, cx.b.u32(value + 4 * word)));
}

function loadAttribute(cx: Context, instruction: Instruction): void {
  const { b, attributes } = cx;
  const [destination, address, handle] = instruction.operands;
  const space = { output: instruction.has("O"), patch: instruction.has("P") };
  // The load also runs where its predicate is false, so the vertex must exist.
  const vertex = b.select(cx.registers.guard, cx.word(handle!), b.u32(0));
  const words = wordAddresses(cx, instruction, address!).map((at) => {
    let word = b.u32(0);
    forEachCandidate(cx, space, at, (candidate, hit) => {
      word = b.select(hit, attributes.read(space, candidate, vertex), word);
    });
    return word;
  });
  cx.setWords(destination!.register, words);
}

function storeAttribute(cx: Context, instruction: Instruction): void {
  const { b, attributes, registers } = cx;
  const [address, source] = instruction.operands;
  const space = { output: true, patch: instruction.has("P") };
  const vertex = cx.stage === "tess-control" ? attributes.builtIn(BuiltIn.InvocationId, U32) : b.u32(0);
  const words = cx.words(source!.register, wordCount(instruction));
  for (const [index, at] of wordAddresses(cx, instruction, address!).entries()) {
    forEachCandidate(cx, space, at, (candidate, hit) =>
      attributes.write(space, candidate, vertex, words[index]!, b.and(registers.guard, hit)),
    );
  }
}

/** Physical addresses are the hardware's packing of the attributes. Here they are the logical ones. */
function physicalAddress(cx: Context, instruction: Instruction): void {
  const [, valid, index, offset] = instruction.operands;
  cx.refusePredicate(instruction, valid!, "whether the attribute exists");
  cx.setResult(instruction, cx.b.op(op.iadd, cx.word(index!), cx.word(offset!)));
}

/** Maps a vertex's index to its handle. Here they are the same. */
function vertexHandle(cx: Context, instruction: Instruction): void {
  if (instruction.choice("entry") !== "MAP" || instruction.has("O")) {
    throw cx.unsupported(instruction, "it reads the hardware's own layout of the vertices");
  }
  cx.setResult(instruction, cx.word(instruction.operands[1]!));
}

/** Vulkan clips and culls by every distance that is declared, and 0 does neither. */
function clearDistances({ b, attributes }: Context): void {
  for (let index = 0; index < DISTANCES; index++) {
    attributes.write(OUTPUTS, Address.Distances + 4 * index, b.u32(0), b.u32(0), b.bool(true));
  }
}

function emitVertex(cx: Context, stream = 0): void {
  const { b } = cx;
  cx.attributes.writeFixedPointSize();
  if (stream === 0) b.op(op.emitVertex);
  else b.op(op.emitStreamVertex, b.u32(stream));
  clearDistances(cx);
}

function output(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const action = instruction.choice("output")!;
  const named = cx.word(instruction.operands[2]!);
  for (const stream of streamsOf(cx.shader)) {
    b.ifThen(b.and(cx.registers.guard, b.op(op.ieq, named, b.u32(stream))), () => {
      if (action.startsWith("EMIT")) emitVertex(cx, stream);
      if (!action.endsWith("CUT")) return;
      if (stream === 0) b.op(op.endPrimitive);
      else b.op(op.endStreamPrimitive, b.u32(stream));
    });
  }
  cx.setResult(instruction, b.u32(0));
}

/** Outputs that are never written hold (0, 0, 0, 1), and the next stage may read them. */
export function initializeOutputs(cx: Context): void {
  const { b, attributes, shader, stage } = cx;
  attributes.initializeCaptures();
  if (stage === "geometry") clearDistances(cx);
  if (stage !== "vertex" && stage !== "tess-evaluation") return;
  clearDistances(cx);
  cx.attributes.writeFixedPointSize();
  const vectors = addressesIn(attributes.use.outputs).filter((address) => locationOf(address, shader) !== undefined);
  const variables = [Address.Position, ...vectors].map((address) => attributes.slot(OUTPUTS, address)!.variable);
  const initial = b.construct(
    vectorType(F32, 4),
    [0, 0, 0, 1].map((value) => b.f32(value)),
  );
  for (const variable of new Set(variables)) b.store(variable, initial);
}

/** A passthrough geometry shader writes only what belongs to the primitive. All else goes on as it came. */
export function passPrimitiveOn(cx: Context): void {
  const { b, attributes } = cx;
  const own = [...new Set(storedAddresses(cx.shader))];
  const ownValues = own.map((address) => attributes.read(OUTPUTS, address, b.u32(0)));
  const passed = addressesIn(attributes.use.inputs).filter((address) => address >= Address.PointSize);
  for (const vertex of INPUT_MODES[inputPrimitiveOf(cx.shader)].corners.map((index) => b.u32(index))) {
    for (const address of passed)
      attributes.write(OUTPUTS, address, vertex, attributes.read(INPUTS, address, vertex), b.bool(true));
    for (const [index, address] of own.entries())
      attributes.write(OUTPUTS, address, vertex, ownValues[index]!, b.bool(true));
    emitVertex(cx);
  }
}

export const vertexLifts: Lifts = {
  ALD: loadAttribute,
  AST: storeAttribute,
  AL2P: physicalAddress,
  ISBERD: vertexHandle,
  OUT: output,
};
