/** Execution modes and memory sizes: from the header or the state, and else inferred from the code. */

import type { AssumptionRow } from "../../../host/assumptions.js";
import { ASSUMED, assume } from "../../../host/assumptions.js";
import { type Annotation, annotation } from "../../../ir/module.js";
import { INPUT_MODES, OUTPUT_MODES } from "../../../link/primitives.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import { badInput } from "../../../support/errors.js";
import type { InputPrimitive, OutputPrimitive, Size3, Tessellation } from "../../state.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { specialRegisterName } from "../isa/choices.js";
import { type Instruction, RZ } from "../isa/instruction.js";
import { whereIs } from "../program.js";
import type { Shader } from "../shader.js";

const HEADER_TOPOLOGIES: Readonly<Record<number, OutputPrimitive>> = {
  1: "points",
  6: "line-strip",
  7: "triangle-strip",
};

const MODES = {
  triangles: ExecutionMode.Triangles,
  quads: ExecutionMode.Quads,
  isolines: ExecutionMode.Isolines,
  equal: ExecutionMode.SpacingEqual,
  "fractional-odd": ExecutionMode.SpacingFractionalOdd,
  "fractional-even": ExecutionMode.SpacingFractionalEven,
  clockwise: ExecutionMode.VertexOrderCw,
  "counter-clockwise": ExecutionMode.VertexOrderCcw,
} as const;

/** What is taken where the code indexes memory and nothing gives its size. */
const UNKNOWN_LOCAL_BYTES = 4096;
/** Local addresses count modulo this. */
export const LOCAL_WINDOW_BYTES = 1 << 24;
/** The most vertices that every Vulkan host lets a geometry shader emit. */
const MOST_VERTICES = 256;

export function workgroupSizeOf({ state, instructions, assumptions }: Shader): Size3 {
  if (state.workgroupSize) return state.workgroupSize;
  const reads = (name: string): boolean =>
    instructions.some(
      ({ operands: [, source] }) => source?.kind === "special" && specialRegisterName(source.register) === name,
    );
  const size: Size3 = reads("TID.Z") ? [4, 4, 4] : reads("TID.Y") ? [8, 8, 1] : [64, 1, 1];
  return assume(assumptions, ASSUMED.workgroupSize, size, "the code shows only which axes of the thread's id it reads");
}

export function inputPrimitiveOf({ state, assumptions }: Shader): InputPrimitive {
  return (
    state.inputPrimitive ??
    assume<InputPrimitive>(assumptions, MAXWELL_ASSUMED.inputPrimitive, "triangles", "the draw decides it")
  );
}

function contradiction(what: string, instruction?: Instruction): Error {
  return badInput(`the header ${what}`, {
    ...(instruction ? whereIs(instruction) : { offset: 0 }),
    advice: 'Give the header that belongs to this code, or strip it and put `"header": false` in the state.',
  });
}

/** A patch's output vertices, or the most that a geometry shader emits. */
export function outputVerticesOf(shader: Shader): number {
  const { stage, header, state, assumptions, instructions, flow } = shader;
  if (header?.passthrough) return INPUT_MODES[inputPrimitiveOf(shader)].vertices;
  const given = header
    ? stage === "geometry"
      ? header.maxVertices
      : header.threadsPerPrimitive
    : state.outputVertices;
  if (given === 0) throw contradiction(`gives this ${stage} shader no output vertex`);
  if (given !== undefined) return given;
  if (stage !== "geometry")
    return assume(assumptions, MAXWELL_ASSUMED.outputVertices, 3, "there is no header to give the patch's size");
  const loops = flow.blocks.some(({ place, successors }) =>
    successors.some((next) => next.place.position <= place.position),
  );
  const emits = instructions.filter((instruction) => instruction.choice("output")?.startsWith("EMIT")).length;
  const reason = loops ? "there is no header, and the code may emit in a loop" : "the code emits no more";
  return assume(assumptions, MAXWELL_ASSUMED.outputVertices, loops ? MOST_VERTICES : Math.max(emits, 1), reason);
}

function outputPrimitiveOf(shader: Shader): OutputPrimitive {
  const { header, state, assumptions } = shader;
  if (!header) {
    return (
      state.outputPrimitive ??
      assume<OutputPrimitive>(assumptions, MAXWELL_ASSUMED.outputPrimitive, "triangle-strip", "there is no header")
    );
  }
  const primitive = header.passthrough
    ? INPUT_MODES[inputPrimitiveOf(shader)].passes
    : HEADER_TOPOLOGIES[header.topology];
  if (!primitive) throw contradiction(`gives the geometry shader the topology ${header.topology}, which is none`);
  return primitive;
}

function tessellationModes({ state, assumptions }: Shader): Annotation[] {
  const usual: Tessellation = { domain: "triangles", spacing: "equal", output: "counter-clockwise" };
  const { domain, spacing, output } =
    state.tessellation ?? assume(assumptions, MAXWELL_ASSUMED.tessellation, usual, "no header holds it");
  const order = output === "points" ? [ExecutionMode.PointMode, ExecutionMode.VertexOrderCcw] : [MODES[output]];
  return [MODES[domain], MODES[spacing], ...order].map((mode) => annotation(mode));
}

export function executionModes(shader: Shader): Annotation[] {
  const { stage, header, state } = shader;
  switch (stage) {
    case "compute":
      return [annotation(ExecutionMode.LocalSize, ...workgroupSizeOf(shader))];
    case "vertex":
      return [];
    case "tess-control":
      return [annotation(ExecutionMode.OutputVertices, outputVerticesOf(shader))];
    case "tess-evaluation":
      return tessellationModes(shader);
    case "geometry":
      return [
        annotation(INPUT_MODES[inputPrimitiveOf(shader)].mode),
        annotation(OUTPUT_MODES[outputPrimitiveOf(shader)].mode),
        annotation(ExecutionMode.OutputVertices, outputVerticesOf(shader)),
        annotation(ExecutionMode.Invocations, header?.threadsPerPrimitive || state.instances || 1),
      ];
    case "fragment": {
      const seesTests = state.earlyFragmentTests && state.postDepthCoverage && shader.mnemonics.has("PIXLD");
      return [
        ExecutionMode.OriginUpperLeft,
        ...(state.earlyFragmentTests ? [ExecutionMode.EarlyFragmentTests] : []),
        ...(seesTests ? [ExecutionMode.PostDepthCoverage] : []),
      ].map((mode) => annotation(mode));
    }
  }
}

/** The bytes that accesses reach, or `otherwise` where a register takes part in an address. */
function inferBytes(shader: Shader, row: AssumptionRow, accesses: Instruction[], otherwise: number): number {
  const addresses = accesses.map(({ operands }) => operands.find(({ kind }) => kind === "memory")!);
  const end = addresses.reduce((highest, { value }) => Math.max(highest, value + 16), 0);
  if (addresses.every(({ register }) => register === RZ))
    return assume(shader.assumptions, row, end, "the code reaches no further");
  return assume(shader.assumptions, row, Math.max(end, otherwise), "the code indexes that memory");
}

export function sharedBytesOf(shader: Shader, hostLimit: number): number {
  const accesses = shader.instructions.filter(
    ({ mnemonic }) => mnemonic === "LDS" || mnemonic === "STS" || mnemonic === "ATOMS",
  );
  if (accesses.length === 0) return 0;
  if (shader.state.sharedBytes !== 0)
    return shader.state.sharedBytes ?? inferBytes(shader, ASSUMED.sharedBytes, accesses, hostLimit);
  throw badInput("the code uses shared memory, but `sharedBytes` is 0", {
    ...whereIs(accesses[0]!),
    advice: "Give its size in the state, or leave the field out to have it inferred.",
  });
}

export function localBytesOf(shader: Shader): number {
  const accesses = shader.instructions.filter(({ mnemonic }) => mnemonic === "LDL" || mnemonic === "STL");
  if (accesses.length === 0) return 0;
  const given = shader.state.localBytes || shader.header?.localBytes;
  if (given === 0) throw contradiction("gives the shader no local memory, but the code uses some", accesses[0]);
  return given ?? inferBytes(shader, { ...ASSUMED.privateBytes, field: "localBytes" }, accesses, UNKNOWN_LOCAL_BYTES);
}

export function localHighBytesOf({ state, header }: Shader): number {
  return state.localHighBytes ?? header?.localHighBytes ?? 0;
}
