/** From the register lists of PS5 headers and PAL metadata to machine state. */
import type { Stage } from "../../state.js";
import { bit, bits } from "../isa/instruction.js";
import type { AmdState } from "../state.js";

/** A register's value by its number within its bank. */
export type RegisterBank = (register: number) => number | undefined;

/** PGM_RSRC1 of each hardware stage, in the SH bank. PGM_RSRC2 follows it. */
export const RSRC1 = { ps: 0x0a, vs: 0x4a, gs: 0x8a, hs: 0x10a, cs: 0x212 } as const;
export type HardwareStage = keyof typeof RSRC1;

export const Sh = { dispatchInitiator: 0x200, threadsX: 0x207, computeRsrc3: 0x228 } as const;

/** By the state's fields. `psInputCntl` is the first of 32. */
export const Context = {
  cbShaderMask: 0x8f,
  psInputCntl: 0x191,
  psInputEna: 0x1b3,
  psInputAddr: 0x1b4,
  psInControl: 0x1b6,
  barycCntl: 0x1b8,
  depthExportFormat: 0x1c4,
  colorExportFormat: 0x1c5,
  dbShaderControl: 0x203,
  vsOutCntl: 0x207,
  shaderStages: 0x2d5,
} as const;

/** The bit for wave32: in the dispatch initiator, SPI_PS_IN_CONTROL, or VGT_SHADER_STAGES_EN. */
const WAVE32_BIT = { cs: 15, ps: 15, hs: 21, gs: 22, vs: 23 } as const;

export function stateFromRegisters(stage: HardwareStage, sh: RegisterBank, context: RegisterBank): AmdState {
  const rsrc2 = sh(RSRC1[stage] + 1);
  const launch =
    stage === "cs" ? sh(Sh.dispatchInitiator) : context(stage === "ps" ? Context.psInControl : Context.shaderStages);
  const state: AmdState = {
    stage: stageOf(stage, launch ?? 0),
    rsrc1: sh(RSRC1[stage]),
    rsrc2,
    // A graphics stage counts its shared VGPRs in RSRC2. Its own RSRC3 only picks compute units.
    rsrc3: stage === "cs" ? sh(Sh.computeRsrc3) : bits(rsrc2 ?? 0, 28, 4) || undefined,
    waveSize: launch === undefined ? undefined : bit(launch, WAVE32_BIT[stage]) ? 32 : 64,
  };
  if (stage === "cs") {
    const [x, y, z] = [0, 1, 2].map((axis) => (sh(Sh.threadsX + axis) ?? 0) & 0xffff);
    return { ...state, workgroupSize: x ? [x, y || 1, z || 1] : undefined };
  }
  if (stage === "ps") return { ...state, ...fragmentState(context) };
  return stage === "hs" ? state : { ...state, ngg: stage === "gs", vsOutCntl: context(Context.vsOutCntl) };
}

/** The hardware's vertex and geometry stages run whichever shader comes last, as VGT_SHADER_STAGES_EN says. */
function stageOf(stage: HardwareStage, stages: number): Stage {
  if (stage === "vs") return bits(stages, 6, 2) === 0 ? "vertex" : bit(stages, 6) ? "tess-evaluation" : "geometry";
  if (stage !== "gs") return stage === "cs" ? "compute" : stage === "ps" ? "fragment" : "tess-control";
  const isMesh = bits(stages, 19, 2) !== 0;
  return bit(stages, 5) || isMesh ? "geometry" : bits(stages, 3, 2) === 1 ? "tess-evaluation" : "vertex";
}

function fragmentState(context: RegisterBank): AmdState {
  const controls = Array.from({ length: 32 }, (_, i) => context(Context.psInputCntl + i));
  const count = controls.findLastIndex((control) => control !== undefined) + 1;
  const { psInputCntl, vsOutCntl, shaderStages, ...whole } = Context;
  return {
    ...Object.fromEntries(Object.entries(whole).map(([field, register]) => [field, context(register)])),
    psInputCntl: count ? controls.slice(0, count).map((control, i) => control ?? i) : undefined,
  };
}
