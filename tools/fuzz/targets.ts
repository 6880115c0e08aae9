/** Every parser of ours, with inputs for it. */

import { readFileSync } from "node:fs";
import { encodeFrame, FrameType } from "../../src/cli/serve/frames.js";
import { loadShader } from "../../src/driver/load.js";
import { parseState } from "../../src/driver/state-file.js";
import { parseJson } from "../../src/formats/json.js";
import type { MachineState } from "../../src/guests/index.js";
import { acoCompute, acoGraphics, pipelineLayout } from "../corpus/aco/compile.js";
import { bytesOf } from "../corpus/bytes.js";
import { compileOpenCl } from "../corpus/clang.js";
import { dksh, ps5Header, ps5Package, sharpEmuListing } from "../corpus/containers.js";
import { compileGlsl } from "../corpus/glslang.js";
import { assemble } from "../corpus/llvm-mc.js";
import { nakCompile } from "../corpus/nak/compile.js";
import { type Ps4Shader, ps4Code, ps4Gles, ps4Sb, ps4Shdr } from "../corpus/ps4-files.js";
import type { Random } from "../corpus/random.js";
import { SWITCH_SAMPLES } from "../corpus/switch-samples.js";
import {
  checkArchive,
  checkGuest,
  checkIr,
  checkJob,
  checkListing,
  checkRequests,
  checkSpirv,
  checkUnstructured,
} from "./checks.js";
import {
  amdFrame,
  maxwellFrame,
  withGcnInstruction,
  withMaxwellInstruction,
  withRdna2Instruction,
} from "./instructions.js";
import { mutate, rewire } from "./mutate.js";
import {
  BRANCHES,
  computeSpirv,
  graphicsSpirv,
  HOST,
  IR,
  JOBS,
  KERNEL,
  MAXWELL_STATE,
  SMALL_KERNEL,
  STATE,
} from "./samples.js";

export interface Target {
  /** Its part of a run. Small inputs get more cases than large ones. */
  share: number;
  /** The size of its words, or 0 for text. */
  unit: number;
  samples(): Uint8Array[];
  /** By default it is damaged by bits, words or tokens. */
  mutate?(sample: Uint8Array, random: Random): Uint8Array;
  /** May throw any of wavelift's errors but `bug`. `scratch` is a folder of its own. */
  run(bytes: Uint8Array, scratch: string): void;
}

const text = (source: string): Uint8Array => Buffer.from(source);

function compiled(share: number, unit: number, state: MachineState, samples: () => Uint8Array[]): Target {
  return { share, unit, samples, run: (bytes) => checkGuest(loadShader(bytes, "", { state })) };
}

function listed(share: number, unit: number, state: MachineState, samples: () => Uint8Array[]): Target {
  return { share, unit, samples, run: (bytes) => checkListing(bytes, state) };
}

const aco = (waveSize: 32 | 64): Uint8Array[] => computeSpirv().map((spirv) => acoCompute(spirv, { waveSize }).code);
const acoStage = (stage: "vertex" | "fragment") => (): Uint8Array[] =>
  [false, true].map((ngg) => acoGraphics(graphicsSpirv().vertex, graphicsSpirv().fragment, { ngg })[stage].code);
const nakCode = (spirv: Uint32Array, stage: "vertex" | "fragment" | "compute"): Uint8Array =>
  nakCompile(spirv, stage, pipelineLayout([spirv])).code;
const nak = (): Uint8Array[] => computeSpirv().map((spirv) => nakCode(spirv, "compute"));
const nakStage = (stage: "vertex" | "fragment") => (): Uint8Array[] => [nakCode(graphicsSpirv()[stage], stage)];
const kernels = (): Uint8Array[] => ([32, 64] as const).map((waveSize) => compileOpenCl(KERNEL, { waveSize }).bytes);
const smallKernel = (): Uint8Array => compileOpenCl(SMALL_KERNEL).bytes;
const tiny = (): Uint8Array =>
  assemble("v_lshl_add_u32 v0, v0, 2, 0\nbuffer_store_dword v0, v0, s[0:3], 0 offen\ns_endpgm");

const tinyMaxwell = (): Uint8Array => maxwellFrame("STL [R1], R2; LDL R2, [R3]; STS [R0], R2");

function ps5(): Uint8Array[] {
  const header = ps5Header({ type: 0, code: tiny(), sh: { 519: 64, 520: 1, 521: 1, 530: 1, 531: 8 } });
  return [ps5Package(header, tiny())];
}

function amdOpcodes(share: number, stage: "compute" | "fragment"): Target {
  const target = compiled(share, 4, { isa: "rdna2", stage, waveSize: 64 }, () => [amdFrame(stage)]);
  return { ...target, mutate: withRdna2Instruction };
}

function gcnOpcodes(share: number, stage: "compute" | "fragment"): Target {
  return {
    ...compiled(share, 4, { isa: "gcn", stage }, () => [amdFrame(stage, "gfx700")]),
    mutate: withGcnInstruction,
  };
}

const BONAIRE = { family: "bonaire" } as const;
const gcnStages = (): Uint8Array[] =>
  Object.values(acoGraphics(graphicsSpirv().vertex, graphicsSpirv().fragment, BONAIRE)).map(({ code }) => code);

/** The code is as short as can be, so that most damage is to what lies round it. */
function ps4Files(): Uint8Array[] {
  const gcn = (source: string): Uint8Array => assemble(`${source}\ns_endpgm`, { cpu: "gfx700" });
  const shaders: Ps4Shader[] = [
    { stage: "compute", code: gcn("buffer_store_dword v0, off, s[0:3], 0"), registers: [0, 8, 64, 1, 1] },
    {
      stage: "vertex",
      code: gcn("s_swappc_b64 s[0:1], s[0:1]\nexp pos0 v4, v5, v4, v5 done\nexp param0 v4, v4, v4, v4"),
      slots: [[0x12, 0, 0, 0]],
      registers: [0, 4, 0, 4, 0],
      inputs: [[0, 4, 2]],
      exports: [[0x10, 0]],
    },
    {
      stage: "fragment",
      code: gcn("s_buffer_load_dword s0, s[0:3], 0\nv_interp_mov_f32 v0, p0, attr0.x\nexp mrt0 v0, v0, v0, v0 done vm"),
      slots: [[2, 15, 0, 0]],
      registers: [0, 8, 0, 9, 2, 2, 1, 0, 0x10, 15],
      inputs: [[0x410]],
      embedded: new Uint8Array(16),
    },
  ];
  return shaders.flatMap((shader) => [ps4Code(shader), ps4Shdr(shader), ps4Sb(shader), ps4Gles(shader)]);
}

function maxwellOpcodes(share: number, stage: "compute" | "fragment" | "geometry", keep: string): Target {
  const target = compiled(share, 8, { isa: "maxwell", stage, header: false }, () => [maxwellFrame(keep)]);
  return { ...target, mutate: withMaxwellInstruction };
}

let stateCode: Record<string, Uint8Array> | undefined;

function checkState(bytes: Uint8Array): void {
  const state = parseState(parseJson(bytes));
  stateCode ??= { rdna2: tiny(), gcn: tiny(), maxwell: tinyMaxwell() };
  checkGuest(loadShader(stateCode[state.isa ?? "rdna2"]!, "", { state }));
}

const REQUEST = `{"state": ${STATE}, "host": ${HOST}, "askHost": true, "structurizer": "auto", "waveMode": "lane"}`;
const POINTER_STORE = "v_lshlrev_b32 v0, 2, v0\nglobal_store_dword v0, v0, s[0:1]\ns_endpgm";

/** Half of the time it is the request's text that is damaged, inside a sound frame. */
function mutateFrame(frame: Uint8Array, random: Random): Uint8Array {
  if (random.chance(0.5)) return mutate(frame, 4, random);
  const code = frame.subarray(frame.length - 16);
  return encodeFrame(FrameType.compile, 1, [mutate(text(REQUEST), 0, random), code]);
}

const HEX_FILE = new URL("../../examples/collatz/collatz.txt", import.meta.url);
const tinyHex = (): Uint8Array =>
  text(`00000000: ${Buffer.from(tiny()).toString("hex").replace(/../g, "$& ")} |text|\n`);

export const TARGETS: Record<string, Target> = {
  "rdna2-wave64": compiled(1, 4, { isa: "rdna2", stage: "compute", waveSize: 64 }, () => aco(64)),
  "rdna2-wave32": compiled(1, 4, { isa: "rdna2", stage: "compute", waveSize: 32 }, () => aco(32)),
  "rdna2-vertex": compiled(1, 4, { isa: "rdna2", stage: "vertex" }, acoStage("vertex")),
  "rdna2-fragment": compiled(2, 4, { isa: "rdna2", stage: "fragment" }, acoStage("fragment")),
  "rdna2-compute-opcodes": amdOpcodes(10, "compute"),
  "rdna2-fragment-opcodes": amdOpcodes(6, "fragment"),
  "rdna2-decoder": listed(120, 4, { isa: "rdna2" }, acoStage("fragment")),
  "gcn-compute": compiled(1, 4, { isa: "gcn", stage: "compute" }, () =>
    computeSpirv().map((spirv) => acoCompute(spirv, BONAIRE).code),
  ),
  "gcn-graphics": compiled(2, 4, {}, gcnStages),
  "gcn-compute-opcodes": gcnOpcodes(6, "compute"),
  "gcn-fragment-opcodes": gcnOpcodes(4, "fragment"),
  "gcn-decoder": listed(120, 4, { isa: "gcn" }, gcnStages),
  "gcn-files": compiled(80, 4, {}, ps4Files),
  "gcn-code-object": compiled(4, 4, {}, () => [compileOpenCl(SMALL_KERNEL, { cpu: "gfx700" }).bytes]),
  "maxwell-compute": compiled(1, 8, { isa: "maxwell", stage: "compute" }, nak),
  "maxwell-vertex": compiled(1, 8, { isa: "maxwell" }, nakStage("vertex")),
  "maxwell-fragment": compiled(2, 8, { isa: "maxwell" }, nakStage("fragment")),
  "maxwell-compute-opcodes": maxwellOpcodes(6, "compute", "STS.128 [RZ], R0"),
  "maxwell-fragment-opcodes": maxwellOpcodes(6, "fragment", "NOP"),
  "maxwell-geometry-opcodes": maxwellOpcodes(3, "geometry", "AST.128 a[0x70], R0, RZ"),
  "maxwell-decoder": listed(150, 8, { isa: "maxwell" }, nakStage("fragment")),
  spirv: {
    share: 12,
    unit: 4,
    samples: () => [...computeSpirv(), ...Object.values(graphicsSpirv())].map(bytesOf),
    run: checkSpirv,
  },
  "spirv-flow": {
    share: 2,
    unit: 4,
    samples: () => [bytesOf(compileGlsl(BRANCHES))],
    mutate: rewire,
    run: checkUnstructured,
  },
  kernel: compiled(1, 4, {}, kernels),
  "code-object": compiled(10, 4, {}, () => [smallKernel()]),
  "ps5-package": compiled(220, 4, {}, ps5),
  sharpemu: compiled(220, 0, {}, () => [text(sharpEmuListing(tiny()))]),
  dksh: compiled(15, 4, {}, () => [dksh([{ type: 5, code: tinyMaxwell(), stageData: [32, 1, 1, 256, 64] }])]),
  ...Object.fromEntries(
    Object.entries(SWITCH_SAMPLES).map(([name, samples]): [string, Target] => [
      `switch-${name}`,
      { share: 25, unit: 4, samples, run: checkArchive },
    ]),
  ),
  "hex-text": listed(60, 0, {}, () => [readFileSync(HEX_FILE), tinyHex()]),
  "ir-text": { share: 50, unit: 0, samples: () => [text(IR)], run: checkIr },
  state: { share: 60, unit: 0, samples: () => [text(STATE), text(MAXWELL_STATE)], run: checkState },
  job: {
    share: 10,
    unit: 0,
    samples: () => JOBS.map(text),
    run: (bytes, scratch) => checkJob(bytes, scratch, () => ({ "code.bin": tiny(), "kernel.hsaco": smallKernel() })),
  },
  serve: {
    share: 30,
    unit: 4,
    samples: () => [encodeFrame(FrameType.compile, 1, [REQUEST, assemble(POINTER_STORE)])],
    mutate: mutateFrame,
    run: checkRequests,
  },
};
