/** From the register lists of PS5 headers and PAL metadata to machine state. */
import type { Stage } from "../../state.js";
import type { AmdState } from "../state.js";

/** A register's value by its number within its bank. */
export type RegisterBank = (register: number) => number | undefined;

/** PGM_RSRC1 of each hardware stage, in the SH bank. PGM_RSRC2 follows it. */
export const RSRC1 = { ps: 0x0a, vs: 0x4a, gs: 0x8a, hs: 0x10a, cs: 0x212 } as const;
export type HardwareStage = keyof typeof RSRC1;

/** The hardware's geometry stage is where a primitive shader runs, and most of those are vertex shaders. */
const STAGE: Record<HardwareStage, Stage> = {
  ps: "fragment",
  vs: "vertex",
  gs: "vertex",
  hs: "tess-control",
  cs: "compute",
};

const COMPUTE_NUM_THREAD_X = 0x207;
const SPI_PS_INPUT_CNTL_0 = 0x191;
const PS_W32_EN = 1 << 15;

export function stateFromRegisters(stage: HardwareStage, sh: RegisterBank, context: RegisterBank): AmdState {
  const state: AmdState = {
    stage: STAGE[stage],
    rsrc1: sh(RSRC1[stage]),
    rsrc2: sh(RSRC1[stage] + 1),
  };
  if (stage === "cs") {
    const [x, y, z] = [0, 1, 2].map((axis) => (sh(COMPUTE_NUM_THREAD_X + axis) ?? 0) & 0xffff);
    return { ...state, workgroupSize: x ? [x, y || 1, z || 1] : undefined };
  }
  if (stage === "ps") return { ...state, ...fragmentState(context) };
  return stage === "hs" ? state : { ...state, ngg: stage === "gs", vsOutCntl: context(0x207) };
}

function fragmentState(context: RegisterBank): AmdState {
  const controls = Array.from({ length: 32 }, (_, i) => context(SPI_PS_INPUT_CNTL_0 + i));
  const count = controls.findLastIndex((control) => control !== undefined) + 1;
  const psInControl = context(0x1b6);
  return {
    psInputCntl: count ? controls.slice(0, count).map((control, i) => control ?? i) : undefined,
    psInputEna: context(0x1b3),
    psInputAddr: context(0x1b4),
    psInControl,
    waveSize: psInControl === undefined ? undefined : psInControl & PS_W32_EN ? 32 : 64,
    depthExportFormat: context(0x1c4),
    colorExportFormat: context(0x1c5),
    dbShaderControl: context(0x203),
  };
}
