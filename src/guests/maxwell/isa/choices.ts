/**
 * The names of the values of every multi-bit modifier, in the order of their encoding.
 * A name in parentheses is the default, which listings leave out. `?` is a value that the hardware rejects.
 */
const FLOAT_COMPARES = "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU";
const ATOMIC_OPERATIONS = "ADD MIN MAX INC DEC AND OR XOR";

export const CHOICES: Readonly<Record<string, string>> = {
  round: "(RN) RM RP RZ",
  integerRound: "(ROUND) FLOOR CEIL TRUNC",
  denormal: "(KEEP) FTZ FMZ ?",
  scale: "(M1) D2 D4 D8 M8 M4 M2 ?",
  floatCompare: `${FLOAT_COMPARES} T`,
  integerCompare: "F LT EQ LE GT NE GE T",
  condition: `${FLOAT_COMPARES} (T) OFF LO SFF LS HI SFT HS OFT CSM_TA CSM_TR CSM_MX FCSM_TA FCSM_TR FCSM_MX RLE RGT`,
  combine: "AND OR XOR ?",
  logic: "AND OR XOR PASS_B",
  test: "(F) T Z NZ",
  function: "COS SIN EX2 LG2 RCP RSQ RCP64H RSQ64H SQRT ? ? ? ? ? ? ?",
  reduction: "SINCOS EX2",

  sign: "U32 (S32)",
  sign32: "U32 S32",
  sign16: "U16 S16",
  signedness: "U S",
  floatType: "? F16 F32 F64",
  integerType: "U8 U16 U32 U64 S8 S16 S32 S64",
  byte: "(B0) B1 B2 B3",
  word: "(H0) H1",
  part: "(32) H0 H1 ?",
  shift: "(NONE) RS LS ?",
  extended: "(NONE) XLO XMED XHI",
  funnel: "(32) ? U64 S64",
  permute: "(IDX) F4E B4E RC8 ECL ECR RC16 ?",
  addend: "(C32) CLO CHI CSFU CBCC ? ? ?",
  shortAddend: "(C32) CLO CHI CSFU",
  file: "PR CC",

  halves: "(H1_H0) F32 H0_H0 H1_H1",
  halfResult: "(F16_V2) F32 MRG_H0 MRG_H1",
  videoPart: "B0 B1 B2 B3 H0 H1 (32) ?",
  videoStage: "MRG_16H MRG_16L MRG_8B0 MRG_8B2 ACC MIN MAX (PASS)",
  videoScale: "(NONE) SHR_7 SHR_15 ?",

  size: "U8 S8 U16 S16 (32) 64 128 U.128",
  attributeSize: "(32) 64 96 128",
  indexing: "(IA) IL IS ISL",
  loadCache: "(CA) CG CI CV",
  storeCache: "(WB) CG CS WT",
  atomic: `${ATOMIC_OPERATIONS} EXCH ? SAFEADD ? ? ? ? ?`,
  reduce: ATOMIC_OPERATIONS,
  atomicType: "(U32) S32 U64 F32 F16x2 S64 SD32 SD64",
  sharedType: "(U32) S32 U64 S64",
  swapType: "(U32) U64",
  swap: "CAST CAST.SPIN CAS ?",
  scope: "CTA GL SYS VC",
  cacheOperation: "QRY1 PF1 PF1.5 PF2 WB IV IVALL RS RSLB ? ? ? ? ? ? ?",
  barrier: "SYNC ARV RED SCAN",
  barrierReduction: "(POPC) AND OR ?",

  vote: "ALL ANY EQ ?",
  shuffle: "IDX UP DOWN BFLY",
  interpolation: "PASS (MUL) CONSTANT SC",
  location: "(CENTER) CENTROID OFFSET ?",
  pixel: "MSCOUNT COVMASK COVERED OFFSET CENTROID_OFFSET MY_INDEX ? ?",
  output: "? EMIT CUT EMIT_THEN_CUT",
  entry: "(MAP) PATCH PRIM ATTR",

  shape: "1D ARRAY_1D 2D ARRAY_2D 3D ? CUBE ARRAY_CUBE",
  lod: "(AUTO) LZ LB LL ? ? LBA LLA",
  fetchLod: "LZ LL",
  component: "R G B A",
  offsets: "(NONE) AOFFI PTP ?",
  precision: "F16 (F32)",
  sampleForm:
    "1D.LZ 2D 2D.LZ 2D.LL 2D.DC 2D.LL.DC 2D.LZ.DC ARRAY_2D ARRAY_2D.LZ ARRAY_2D.LZ.DC 3D 3D.LZ CUBE CUBE.LL ? ?",
  fetchForm: "1D.LZ 1D.LL 2D.LZ ? 2D.LZ.AOFFI 2D.LL 2D.LZ.MS 3D.LZ ARRAY_2D.LZ ? ? ? 2D.LL.AOFFI ? ? ?",
  surface: "1D 1D_BUFFER 1D_ARRAY 2D 2D_ARRAY 3D ? ?",
  access: "P D",
  clamp: "IGN (NEAR) TRAP ?",
};

const THREAD_REGISTERS = ["TID", "TID.X", "TID.Y", "TID.Z", "CTA_PARAM", "CTAID.X", "CTAID.Y", "CTAID.Z", "NTID"];

function numbered(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => prefix + index);
}

/** Runs of consecutive special registers, by the number of the first. */
const SPECIAL_REGISTERS: readonly (readonly [number, readonly string[]])[] = [
  [0x00, ["LANEID", "CLOCK", "VIRTCFG", "VIRTID", ...numbered("PM", 8)]],
  [0x0f, ["ORDERING_TICKET", "PRIM_TYPE", "INVOCATION_ID", "Y_DIRECTION", "THREAD_KILL", "SHADER_TYPE"]],
  [0x15, ["DIRECTCBEWRITEADDRESSLOW", "DIRECTCBEWRITEADDRESSHIGH", "DIRECTCBEWRITEENABLED"]],
  [0x18, numbered("MACHINE_ID_", 4)],
  [0x1c, ["AFFINITY", "INVOCATION_INFO", "WSCALEFACTOR_XY", "WSCALEFACTOR_Z", ...THREAD_REGISTERS]],
  [0x30, ["SWINLO", "SWINSZ", "SMEMSZ", "SMEMBANKS", "LWINLO", "LWINSZ", "LMEMLOSZ", "LMEMHIOFF"]],
  [0x38, ["EQMASK", "LTMASK", "LEMASK", "GTMASK", "GEMASK"]],
  [0x40, ["GLOBALERRORSTATUS"]],
  [0x42, ["WARPERRORSTATUS"]],
  [0x48, numbered("PM_HI", 8)],
  [0x50, ["CLOCKLO", "CLOCKHI", "GLOBALTIMERLO", "GLOBALTIMERHI"]],
  [0xff, ["ZERO"]],
];

/** The name of a special register without its `SR_`, or its number where it has none. */
export function specialRegisterName(index: number): string {
  const run = SPECIAL_REGISTERS.findLast(([first]) => first <= index)!;
  return run[1][index - run[0]] ?? String(index);
}

export const FLOAT_CODES = CHOICES.floatCompare!.split(" ");
export const INTEGER_CODES = CHOICES.integerCompare!.split(" ");
