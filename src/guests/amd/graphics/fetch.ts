/**
 * A PS4 vertex shader calls a routine that the game builds for its vertex layout. That is inlined, from the state or from
 * guest memory. Where neither has it, the host's vertex inputs fill the registers in its place.
 */
import { type Assumption, assumption } from "../../../host/assumptions.js";
import { guestAddress } from "../../../host/origins.js";
import { loadBuiltIn } from "../../../ir/built-ins.js";
import { annotation } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { F32, I32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { badInput } from "../../../support/errors.js";
import { AMD_ASSUMED } from "../assumptions.js";
import type { Instruction } from "../isa/instruction.js";
import { vgpr } from "../isa/operands.js";
import { writesRegister } from "../isa/writes.js";
import { readBeforeWritten } from "../lift/entry-uses.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import type { AmdState, VertexInput } from "../state.js";

const SCALARS = { float: F32, uint: U32, sint: I32 } as const;
const USER_SGPRS = 16;
const S_SETPC = 0xbe802000;
/** The console's compiler starts attribute n at the (n + 1)th four VGPRs. */
const ATTRIBUTE_VGPRS = 4;
const MOST_ATTRIBUTES = 16;

/** `start` is the code up to its first call. A fetch shader's address is user data. */
export function fetchCallOf(start: readonly Instruction[]): Instruction | undefined {
  const call = start.find(({ name }) => name === "s_swappc_b64");
  if (call === undefined || call.src0 >= USER_SGPRS) return undefined;
  return start.some((inst) => inst.offset < call.offset && writesRegister(inst, call.src0, 64)) ? undefined : call;
}

export function refuseLoneFetch(code: readonly Instruction[]): void {
  if (
    code.at(-1)!.name !== "s_setpc_b64" ||
    code.some(({ name }) => /^(exp|s_endpgm|s_getpc_b64|s_swappc_b64)$/.test(name))
  )
    return;
  throw badInput("this is a fetch shader, which is part of the vertex shader that calls it", {
    advice: "Compile that, with this file beside it.",
  });
}

export function isInMemory({ src0 }: Instruction, { userData, readMemory, indirectTargets }: AmdState): boolean {
  const [low, high] = [userData?.[src0], userData?.[src0 + 1]];
  if (indirectTargets?.length) return true;
  return low !== undefined && high !== undefined && readMemory?.(guestAddress(low, high), 4) !== undefined;
}

/** The code of a fetch shader that only returns. */
export const emptyFetch = (call: Instruction): number[] => [S_SETPC | call.dst];

/** The state's inputs, or else those that the code reads. */
export function inferVertexInputs(
  code: readonly Instruction[],
  state: AmdState,
): Assumption & { value: readonly VertexInput[] } {
  if (state.vertexInputs) {
    return assumption(
      AMD_ASSUMED.vertexInputs,
      state.vertexInputs,
      "no fetch shader was given, so the host gives these inputs",
    );
  }
  const read = readBeforeWritten(code);
  const inputs = Array.from({ length: MOST_ATTRIBUTES }, (_, location) => {
    const register = ATTRIBUTE_VGPRS * (location + 1);
    return {
      location,
      register,
      components: [0, 1, 2, 3].findLastIndex((index) => read.has(vgpr(register + index))) + 1,
    };
  }).filter(({ components }) => components > 0);
  return assumption(AMD_ASSUMED.vertexInputs, inputs, "no fetch shader was given, and the code reads these registers");
}

const loadInputs: Lift = (cx, call) => {
  const { b, module, state } = cx;
  cx.write64(call.dst, cx.codeAddress(call.end));
  for (const [index, { location, register, components }] of state.vertexInputs!.entries()) {
    if (state.vertexInputs!.findIndex((other) => other.location === location) < index) {
      throw badInput(`two vertex inputs have the location ${location}`, { advice: "Check `vertexInputs`." });
    }
    const type = state.attributeTypes?.[location];
    if (!type) cx.assume(AMD_ASSUMED.floatAttributes, ["float"], "the code does not say what its inputs hold");
    const place = [annotation(Decoration.Location, location)];
    const input = module.addVariable(
      StorageClass.Input,
      vectorType(SCALARS[type ?? "float"], 4),
      `attribute${location}`,
      place,
    );
    const value = b.load(cx.fn.global(input));
    for (let part = 0; part < components; part++)
      cx.write(vgpr(register + part), b.bitcast(U32, b.extract(value, part)));
  }
};

/** A rate of 0 never moves on. */
export function prepareFetch(cx: Lifter): void {
  const { b, program, state } = cx;
  if (program.emptyFetchCall) cx.overrides.set(program.emptyFetchCall, loadInputs);
  const instance = loadBuiltIn(b, cx.module, BuiltIn.InstanceIndex, U32);
  const read = readBeforeWritten(program.nodes.flatMap(({ steps }) => steps).filter((step) => "opcode" in step));
  for (const step of [0, 1]) {
    const rate = state.instanceStepRates?.[step];
    if (rate === undefined && read.has(vgpr(1 + step))) {
      cx.assume(AMD_ASSUMED.stepRates, [1, 1], `the code reads its instance from v${1 + step}`);
    }
    cx.vectors.writeAllLanes(vgpr(1 + step), rate === 0 ? b.u32(0) : b.on(op.udiv, instance, rate ?? 1));
  }
}
