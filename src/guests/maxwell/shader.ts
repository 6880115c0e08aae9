/** A shader ready to be lifted: its header, flow and stage, with whatever the state left open inferred. */

import { ASSUMED, type Assumption, assume } from "../../host/assumptions.js";
import { badInput } from "../../support/errors.js";
import { byteTable } from "../../support/tables.js";
import type { Stage } from "../state.js";
import { MAXWELL_ASSUMED } from "./assumptions.js";
import { type Flow, recoverFlow } from "./flow/blocks.js";
import { HEADER_BYTES, type Header, readHeader } from "./header.js";
import { specialRegisterName } from "./isa/choices.js";
import { Instruction } from "./isa/instruction.js";
import { allLayouts } from "./isa/layout.js";
import type { Mnemonic } from "./isa/rows.js";
import { Program, whereIs } from "./program.js";
import type { MaxwellState } from "./state.js";

const BEFORE_RASTER: readonly Stage[] = ["vertex", "tess-evaluation", "tess-control", "geometry"];
const TESS_COORDINATES = [0x2f0, 0x2f4];

export interface Shader {
  readonly program: Program;
  readonly header: Header | undefined;
  readonly stage: Stage;
  readonly flow: Flow;
  /** All that the flow reaches, but for the instructions that make it up. */
  readonly instructions: readonly Instruction[];
  /** The families of those. */
  readonly mnemonics: ReadonlySet<Mnemonic>;
  readonly state: MaxwellState;
  readonly assumptions: Assumption[];
  /** VertexA, which runs first. The header and the instructions above are then those of both. */
  readonly firstHalf?: Shader;
  /** It is one of a pipeline's, so its varyings need no location that a host has. */
  readonly isLinked?: boolean;
  /** Nonzero for each word that the stage before writes, where that is known. */
  readonly arriving?: Uint8Array;
}

/** The header at `offset`, as the state says or else as the bytes show. */
export function findHeader(
  code: Uint8Array,
  offset: number,
  state: MaxwellState,
  assumptions: Assumption[],
): Header | undefined {
  if (state.header === false || (state.stage === "compute" && !state.header)) return undefined;
  const header = readHeader(code.subarray(offset));
  if (!header && (state.header ?? state.stage !== undefined)) {
    throw badInput("the code does not start with a program header", {
      offset,
      advice: 'Dump the 0x50 bytes before the code too, or put `"header": false` in the state to have them inferred.',
    });
  }
  if (header && state.stage && header.stage !== state.stage) {
    throw badInput(`the header is a ${header.stage} shader's, but the stage was given as ${state.stage}`, {
      offset,
      advice: "Leave the stage out, or correct it.",
    });
  }
  if (state.header === undefined && !state.stage) {
    assume(
      assumptions,
      MAXWELL_ASSUMED.header,
      header !== undefined,
      `the first word is ${header ? "" : "not "}a program header's`,
    );
  }
  return header;
}

/** The stages that can run an instruction, the likeliest first, where not all can. */
function stagesFor(instruction: Instruction): readonly Stage[] | undefined {
  switch (instruction.mnemonic) {
    case "IPA":
    case "KIL":
    case "PIXLD":
      return ["fragment"];
    case "OUT":
      return ["geometry"];
    case "AST":
      return instruction.has("P") ? ["tess-control"] : BEFORE_RASTER;
    case "ALD":
      if (instruction.has("O") && TESS_COORDINATES.includes(instruction.operands[1]!.value)) return ["tess-evaluation"];
      return instruction.has("P") ? ["tess-evaluation", "tess-control"] : BEFORE_RASTER;
    case "ISBERD":
      return ["tess-evaluation", "tess-control", "geometry"];
    case "LDS":
    case "STS":
    case "ATOMS":
      return ["compute"];
    case "BAR":
      return ["compute", "tess-control"];
    case "S2R":
      return specialRegisterStages(specialRegisterName(instruction.operands[1]!.register));
    default:
      return undefined;
  }
}

function specialRegisterStages(name: string): readonly Stage[] | undefined {
  if (name === "INVOCATION_ID") return ["tess-control", "geometry"];
  return /^(N?TID|CTAID)/.test(name) ? ["compute"] : undefined;
}

function inferStage(instructions: readonly Instruction[], assumptions: Assumption[]): Stage {
  let possible: readonly Stage[] | undefined;
  let reason = "";
  for (const instruction of instructions) {
    const stages = stagesFor(instruction)?.filter((stage) => possible?.includes(stage) ?? true);
    if (!stages?.length || stages.length === possible?.length) continue;
    possible = stages;
    reason = `the code has ${instruction.mnemonic}`;
  }
  if (possible) return assume(assumptions, ASSUMED.stage, possible[0]!, reason);
  // What is left of a fragment shader is its registers; a compute shader must store something.
  const stores = instructions.some(({ mnemonic }) => /^(STG?|RED|ATOM|SUST|SURED|SUATOM)$/.test(mnemonic));
  return assume(
    assumptions,
    ASSUMED.stage,
    stores ? "compute" : "fragment",
    `the code has no attributes and ${stores ? "writes" : "writes no"} memory`,
  );
}

function checkStage(instructions: readonly Instruction[], stage: Stage, header: Header | undefined): void {
  const misfit = instructions.find((instruction) => stagesFor(instruction)?.includes(stage) === false);
  if (!misfit) return;
  const claim = header ? `the header says ${stage}` : `the stage is ${stage}`;
  throw badInput(`${claim}, but this ${misfit.mnemonic} belongs in ${stagesFor(misfit)!.join(" or ")} shaders`, {
    ...whereIs(misfit),
    advice: header
      ? 'Give the header that belongs to this code, or strip it and put `"header": false` in the state.'
      : "Give the right stage with --stage, or leave it out to have it inferred.",
  });
}

/** `offset` is where the header starts, or the code where there is none. */
export function openShader(code: Uint8Array, offset: number, state: MaxwellState, assumptions: Assumption[]): Shader {
  const header = findHeader(code, offset, state, assumptions);
  const program = new Program(code, offset + (header ? HEADER_BYTES : 0), state);
  const flow = recoverFlow(program, assumptions);
  const instructions: Instruction[] = [];
  const mnemonics = new Set<Mnemonic>();
  const seenLayouts = byteTable(allLayouts().length);
  for (const { steps } of flow.blocks) {
    for (const step of steps) {
      if (!(step instanceof Instruction)) continue;
      if (!seenLayouts[step.layout.index]) mnemonics.add(step.mnemonic);
      seenLayouts[step.layout.index] = 1;
      instructions.push(step);
    }
  }
  const stage = header?.stage ?? state.stage ?? inferStage(instructions, assumptions);
  checkStage(instructions, stage, header);
  return { program, header, stage, flow, instructions, mnemonics, state, assumptions };
}

/** With its first half, where the file holds one. */
export function openProgram(code: Uint8Array, offset: number, state: MaxwellState): Shader {
  const shader = openShader(code, offset, state, []);
  if (state.vertexA === undefined) return shader;
  const first = openShader(code, state.vertexA, state, []);
  if (shader.stage === "vertex" && first.stage === "vertex") return withFirstHalf(shader, first);
  throw badInput(`\`vertexA\` joins a ${first.stage} shader and a ${shader.stage} shader`, { offset: state.vertexA });
}

export function withFirstHalf(second: Shader, first: Shader): Shader {
  const [one, other] = [first.header, second.header];
  const either = (map: "inputs" | "outputs"): Uint8Array => one![map].map((used, word) => used | other![map][word]!);
  const most = (size: "localBytes" | "localHighBytes"): number => Math.max(one![size], other![size]);
  const [ownBank, firstBank] = [second.state.readConstantBank, first.state.readConstantBank];
  return {
    ...second,
    header: one &&
      other && {
        ...other,
        inputs: either("inputs"),
        outputs: either("outputs"),
        localBytes: most("localBytes"),
        localHighBytes: most("localHighBytes"),
      },
    instructions: [...first.instructions, ...second.instructions],
    mnemonics: new Set([...first.mnemonics, ...second.mnemonics]),
    // The two share their banks.
    state: { ...first.state, ...second.state, readConstantBank: (...at) => ownBank?.(...at) ?? firstBank?.(...at) },
    assumptions: [...first.assumptions, ...second.assumptions],
    firstHalf: first,
  };
}
