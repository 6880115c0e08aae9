/** Operands are numbered as the hardware numbers sources: SGPRs from 0, special values, then VGPRs from 256. */
export const Operand = {
  lastSgpr: 105,
  vccLo: 106,
  vccHi: 107,
  firstTrapTemp: 108,
  lastTrapTemp: 123,
  m0: 124,
  /** Reads as zero and drops writes; in an address, it means "no register". */
  null: 125,
  execLo: 126,
  execHi: 127,
  /** The inline integers are 0 to 64, then -1 to -16. */
  zero: 128,
  sixtyFour: 192,
  minusOne: 193,
  minusSixteen: 208,
  dpp8: 233,
  dpp8FetchInactive: 234,
  sharedBase: 235,
  sharedLimit: 236,
  privateBase: 237,
  privateLimit: 238,
  popsExitingWaveId: 239,
  firstFloat: 240,
  lastFloat: 248,
  sdwa: 249,
  dpp16: 250,
  vccz: 251,
  execz: 252,
  scc: 253,
  ldsDirect: 254,
  literal: 255,
  firstVgpr: 256,
} as const;

/** As LLVM spells them. */
export const OPERAND_NAMES = new Map<number, string>([
  [Operand.vccLo, "vcc_lo"],
  [Operand.vccHi, "vcc_hi"],
  [Operand.m0, "m0"],
  [Operand.null, "null"],
  [Operand.execLo, "exec_lo"],
  [Operand.execHi, "exec_hi"],
  [Operand.sharedBase, "src_shared_base"],
  [Operand.sharedLimit, "src_shared_limit"],
  [Operand.privateBase, "src_private_base"],
  [Operand.privateLimit, "src_private_limit"],
  [Operand.popsExitingWaveId, "src_pops_exiting_wave_id"],
  [Operand.vccz, "src_vccz"],
  [Operand.execz, "src_execz"],
  [Operand.scc, "src_scc"],
  [Operand.ldsDirect, "src_lds_direct"],
]);

/** The inline floats, from `Operand.firstFloat`. The last is 1 / (2 pi), which the hardware has rounded down. */
export const INLINE_FLOATS = [0.5, -0.5, 1, -1, 2, -2, 4, -4, 0.15915494309189532] as const;

/** The operand number of VGPR `index`. */
export function vgpr(index: number): number {
  return Operand.firstVgpr + index;
}

export const LAST_VGPR = vgpr(255);

export function isVgpr(operand: number): boolean {
  return operand >= Operand.firstVgpr;
}

export function isInlineInteger(operand: number): boolean {
  return operand >= Operand.zero && operand <= Operand.minusSixteen;
}

export function isInlineFloat(operand: number): boolean {
  return operand >= Operand.firstFloat && operand <= Operand.lastFloat;
}

export function inlineInteger(operand: number): number {
  return operand <= Operand.sixtyFour ? operand - Operand.zero : Operand.sixtyFour - operand;
}
