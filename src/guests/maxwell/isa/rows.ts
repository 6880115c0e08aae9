/**
 * The instruction set, one row for each layout: mnemonic, opcodes, modifiers, operands.
 * The encodings are those of Mesa's two compilers and of envytools.
 *
 * Opcodes are the top 16 bits, then `/` and their mask. A letter before each says where operands B and C lie:
 *
 *   r  B in a register      c  B in a constant bank      i  B immediate      x  C in a constant bank
 *
 * Modifiers:
 *
 *   SAT@50         a flag at bit 50                 HI             a flag that the opcode implies
 *   round@39       a list of `CHOICES` at bit 39    to=part@8      the same, under another name
 *   x=list@8+12    its top bit lies apart, at bit 12
 *
 * Operands, destinations first:
 *
 *   R8  P39  SR20        register, predicate, special register at that bit
 *   U20:5  S20:24  F20   unsigned, signed and 32-bit float immediates, with their width
 *   Bi Bf Bd Bh Bu  C    B (as an immediate: integer, float, double, pair of halves, 16 bits) and C
 *   K  T                 a word of a constant bank; a target relative to the next instruction
 *   [S20:24]  [S30:22*4] memory at the register of bit 8 plus an offset; `a[…]` an attribute, `c[…]` a bank
 *   28?U20:5/R20         the first if bit 28 is set, else the second
 *
 * After an operand: `-48` negates, `|46` takes the absolute value, `~39` inverts, `.word@53` selects a part.
 */
export type Row = readonly [mnemonic: string, opcodes: string, modifiers: string, operands: string];

const SIGNED_SOURCES = (b: string): string => `R8 -48 |46, ${b} -45 |49`;
const SET_SOURCES = (b: string): string => `R8 -43 |54, ${b} -53 |44, P39 ~42`;
const SETP_OPERANDS = (b: string): string => `P3, P0, R8 -43 |7, ${b} -6 |44, P39 ~42`;

const FLOAT = [
  ["FADD", "r5c58 c4c58 i3858/fff8", "FTZ@44 round@39 SAT@50 CC@47", `R0, ${SIGNED_SOURCES("Bf")}`],
  ["FADD32I", "0800/fc00", "FTZ@55 CC@52", "R0, R8 -56 |54, F20 -53 |57"],
  ["FMUL", "r5c68 c4c68 i3868/fff8", "denormal@44 scale@41 round@39 SAT@50 CC@47", "R0, R8, Bf -48"],
  ["FMUL32I", "1e00/ff00", "denormal@53 SAT@55 CC@52", "R0, R8, F20"],
  ["FFMA", "r5980 c4980 i3280 x5180/ff80", "denormal@53 round@51 SAT@50 CC@47", "R0, R8, Bf -48, C -49"],
  ["FFMA32I", "0c00/fc00", "denormal@53 SAT@55 CC@52", "R0, R8 -56, F20, R0 -57"],
  ["FMNMX", "r5c60 c4c60 i3860/fff8", "FTZ@44 CC@47", `R0, ${SIGNED_SOURCES("Bf")}, P39 ~42`],
  ["FCMP", "r5ba0 c4ba0 i36a0 x53a0/fff0", "floatCompare@48 FTZ@47", "R0, R8, Bf, C"],
  ["FSET", "r5800 c4800 i3000/ff00", "BF@52 floatCompare@48 FTZ@55 combine@45 CC@47", `R0, ${SET_SOURCES("Bf")}`],
  ["FSETP", "r5bb0 c4bb0 i36b0/fff0", "floatCompare@48 FTZ@47 combine@45", SETP_OPERANDS("Bf")],
  ["FCHK", "r5c88 c4c88 i3888/fff8", "DIVIDE", `P3, ${SIGNED_SOURCES("Bf")}`],
  ["FSWZADD", "50f8/fff8", "FTZ@44 round@39 NDV@38 CC@47", "R0, R8, R20, U28:8"],
  ["RRO", "r5c90 c4c90 i3890/fff8", "reduction@39", "R0, Bf -45 |49"],
  ["MUFU", "5080/fff8", "function@20 SAT@50", "R0, R8 -48 |46"],
  ["DADD", "r5c70 c4c70 i3870/fff8", "round@39 CC@47", `R0, ${SIGNED_SOURCES("Bd")}`],
  ["DMUL", "r5c80 c4c80 i3880/fff8", "round@39 CC@47", "R0, R8, Bd -48"],
  ["DFMA", "r5b70 c4b70 i3670 x5370/fff0", "round@50 CC@47", "R0, R8, Bd -48, C -49"],
  ["DMNMX", "r5c50 c4c50 i3850/fff8", "CC@47", `R0, ${SIGNED_SOURCES("Bd")}, P39 ~42`],
  ["DSET", "r5900 c4900 i3200/ff80", "BF@52 floatCompare@48 combine@45 CC@47", `R0, ${SET_SOURCES("Bd")}`],
  ["DSETP", "r5b80 c4b80 i3680/fff0", "floatCompare@48 combine@45", SETP_OPERANDS("Bd")],
] as const;

const HALF_A = "R8 -43 |44 .halves@47";
const HALF_B = "R20 -31 |30 .halves@28";

/** The Switch's GM20B has these; the desktop Maxwells do not. */
const HALF = [
  ["HADD2", "5d10/fff8", "halfResult@49 FTZ@39 SAT@32", `R0, ${HALF_A}, ${HALF_B}`],
  ["HADD2", "7a80/fe80", "halfResult@49 FTZ@39 SAT@52", `R0, ${HALF_A}, K -56 |54`],
  ["HADD2", "i7a00/fe80", "halfResult@49 FTZ@39 SAT@52", `R0, ${HALF_A}, Bh`],
  ["HADD2_32I", "2c00/fe00", "FTZ@55 SAT@52", "R0, R8 -56 .halves@53, U20:32"],
  ["HMUL2", "5d08/fff8", "halfResult@49 denormal@39 SAT@32", `R0, R8 |44 .halves@47, ${HALF_B}`],
  ["HMUL2", "7880/fe80", "halfResult@49 denormal@39 SAT@52", `R0, ${HALF_A}, K |54`],
  ["HMUL2", "i7800/fe80", "halfResult@49 denormal@39 SAT@52", `R0, ${HALF_A}, Bh`],
  ["HMUL2_32I", "2a00/fe00", "denormal@55 SAT@52", "R0, R8 .halves@53, U20:32"],
  [
    "HFMA2",
    "5d00/fff8",
    "halfResult@49 denormal@37 SAT@32",
    "R0, R8 .halves@47, R20 -31 .halves@28, R39 -30 .halves@35",
  ],
  ["HFMA2", "7080/f880", "halfResult@49 denormal@57 SAT@52", "R0, R8 .halves@47, K -56, R39 -51 .halves@53"],
  ["HFMA2", "6080/f880", "halfResult@49 denormal@57 SAT@52", "R0, R8 .halves@47, R39 -56 .halves@53, K -51"],
  ["HFMA2", "i7000/f880", "halfResult@49 denormal@57 SAT@52", "R0, R8 .halves@47, Bh, R39 -51 .halves@53"],
  ["HFMA2_32I", "2800/fe00", "denormal@55", "R0, R8 .halves@53, U20:32, R0 -52"],
  ["HSET2", "5d18/fff8", "BF@49 floatCompare@35 FTZ@50 combine@45", `R0, ${HALF_A}, ${HALF_B}, P39 ~42`],
  ["HSET2", "7c80/fe80", "BF@53 floatCompare@49 FTZ@54 combine@45", `R0, ${HALF_A}, K -56, P39 ~42`],
  ["HSET2", "i7c00/fe80", "BF@53 floatCompare@49 FTZ@54 combine@45", `R0, ${HALF_A}, Bh, P39 ~42`],
  ["HSETP2", "5d20/fff8", "floatCompare@35 H_AND@49 FTZ@6 combine@45", `P3, P0, ${HALF_A}, ${HALF_B}, P39 ~42`],
  ["HSETP2", "7e80/fe80", "floatCompare@49 H_AND@53 FTZ@6 combine@45", `P3, P0, ${HALF_A}, K -56 |54, P39 ~42`],
  ["HSETP2", "i7e00/fe80", "floatCompare@49 H_AND@53 FTZ@6 combine@45", `P3, P0, ${HALF_A}, Bh, P39 ~42`],
] as const;

const XMAD_SIGNS = "signA=sign16@48 signB=sign16@49";

const INTEGER = [
  ["IADD", "r5c10 c4c10 i3810/fff8", "SAT@50 X@43 CC@47", "R0, R8 -49, Bi -48"],
  ["IADD32I", "1c00/fe00", "SAT@54 X@53 CC@52", "R0, R8 -56, U20:32 -55"],
  ["IADD3", "5cc0/fff0", "shift@37 X@48 CC@47", "R0, R8 -51 .part@35, R20 -50 .part@33, R39 -49 .part@31"],
  ["IADD3", "c4cc0 i38c0/fff0", "X@48 CC@47", "R0, R8 -51, Bi -50, R39 -49"],
  ["ISCADD", "r5c18 c4c18 i3818/fff8", "CC@47", "R0, R8 -49, Bi -48, U39:5"],
  ["ISCADD32I", "1400/fc00", "CC@52", "R0, R8, U20:32, U53:5"],
  ["LEA", "r5bd0 c4bd0 i36d0/fff8", "X@46 CC@47", "R0, P48, R8 -45, Bi, U39:5"],
  ["LEA", "5bd8/fff8", "HI X@38 CC@47", "R0, P48, R8 -37, R20, U28:5, R39"],
  ["LEA", "1800/fc00", "HI X@57 CC@47", "R0, P48, R8 -56, K, U51:5, R39"],
  ["IMUL", "r5c38 c4c38 i3838/fff8", "signA=sign32@40 signB=sign32@41 HI@39 CC@47", "R0, R8, Bi"],
  ["IMUL32I", "1f00/ff00", "signA=sign32@54 signB=sign32@55 HI@53 CC@52", "R0, R8, U20:32"],
  [
    "IMAD",
    "r5a00 c4a00 i3400 x5200/ff80",
    "signA=sign32@48 signB=sign32@53 HI@54 SAT@50 X@49 CC@47",
    "R0, R8, Bi -51, C -52",
  ],
  ["IMAD32I", "1000/fc00", "signA=sign32@54 signB=sign32@57 HI@53 CC@52", "R0, R8, U20:32 -56, R0 -55"],
  ["IMADSP", "r5a80 c4a80 i3480 x5280/ff80", "CC@47", "R0, R8, Bi, C, U48:7"],
  ["IDP", "r53f8 c53d8/fff8", "", "R0, R8, Bi, R39, U47:4"],
  ["XMAD", "5b00/ffc0", `${XMAD_SIGNS} PSL@36 MRG@37 addend@50 X@38 CC@47`, "R0, R8 .word@53, R20 .word@35, R39"],
  ["XMAD", "i3600/ffc0", `${XMAD_SIGNS} PSL@36 MRG@37 addend@50 X@38 CC@47`, "R0, R8 .word@53, Bu, R39"],
  [
    "XMAD",
    "4e00/fe00",
    `${XMAD_SIGNS} PSL@55 MRG@56 addend=shortAddend@50 X@54 CC@47`,
    "R0, R8 .word@53, K .word@52, R39",
  ],
  ["XMAD", "5100/ff80", `${XMAD_SIGNS} addend=shortAddend@50 X@54 CC@47`, "R0, R8 .word@53, R39 .word@52, K"],
  ["IMNMX", "r5c20 c4c20 i3820/fff8", "sign@48 extended@43 CC@47", "R0, R8, Bi, P39 ~42"],
  ["ICMP", "r5b40 c4b40 i3640 x5340/fff0", "integerCompare@49 sign@48", "R0, R8, Bi, C"],
  ["ISET", "r5b50 c4b50 i3650/fff0", "BF@44 integerCompare@49 sign@48 X@43 combine@45 CC@47", "R0, R8, Bi, P39 ~42"],
  ["ISETP", "r5b60 c4b60 i3660/fff0", "integerCompare@49 sign@48 X@43 combine@45", "P3, P0, R8, Bi, P39 ~42"],
] as const;

const BITS = [
  ["LOP", "r5c40 c4c40 i3840/fff8", "logic@41 X@43 test@44 CC@47", "R0, P48, R8 ~39, Bi ~40"],
  ["LOP32I", "0400/fc00", "logic@53 X@57 CC@52", "R0, R8 ~55, U20:32 ~56"],
  ["LOP3", "5be0/fff8", "LUT X@38 test@36 CC@47", "R0, P48, R8, R20, R39, U28:8"],
  ["LOP3", "0200/fe00", "LUT X@56 CC@47", "R0, R8, K, R39, U48:8"],
  ["LOP3", "i3c00/fc00", "LUT X@57 CC@47", "R0, R8, Bi, R39, U48:8"],
  ["SHL", "r5c48 c4c48 i3848/fff8", "W@39 X@43 CC@47", "R0, R8, Bi"],
  ["SHR", "r5c28 c4c28 i3828/fff8", "sign@48 W@39 X@44 BREV@40 CC@47", "R0, R8, Bi"],
  ["SHF", "5bf8/fff8", "L W@50 funnel@37 HI@48 X@49 CC@47", "R0, R8, R20, R39"],
  ["SHF", "36f8/fef8", "L W@50 funnel@37 HI@48 X@49 CC@47", "R0, R8, U20:6, R39"],
  ["SHF", "5cf8/fff8", "R W@50 funnel@37 HI@48 X@49 CC@47", "R0, R8, R20, R39"],
  ["SHF", "38f8/fef8", "R W@50 funnel@37 HI@48 X@49 CC@47", "R0, R8, U20:6, R39"],
  ["BFE", "r5c00 c4c00 i3800/fff8", "sign@48 BREV@40 CC@47", "R0, R8, Bi"],
  ["BFI", "r5bf0 c4bf0 i36f0 x53f0/fff8", "CC@47", "R0, R8, Bi, C"],
  ["FLO", "r5c30 c4c30 i3830/fff8", "sign@48 SH@41 CC@47", "R0, Bi ~40"],
  ["POPC", "r5c08 c4c08 i3808/fff8", "", "R0, Bi ~40"],
  ["PRMT", "r5bc0 c4bc0 i36c0 x53c0/fff0", "permute@48", "R0, R8, Bi, C"],
] as const;

const VIDEO_SIGNS = "signA=signedness@48 signB=signedness@49";
const VIDEO_RESULT = "signD=signedness@54 SAT@55 videoStage@51 CC@47";
const VIDEO_A = "R8 .videoPart@36";
const VIDEO_B = "50?R20 .videoPart@28/U20:16";

const VIDEO = [
  ["VADD", "2000/fc00", `${VIDEO_SIGNS} NEG_A@57 NEG_B@56 ${VIDEO_RESULT}`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VABSDIFF", "5400/ff00", `${VIDEO_SIGNS} ${VIDEO_RESULT}`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VABSDIFF4", "5000/ff80", `${VIDEO_SIGNS} SAT@50 ACC@53`, "R0, R8, R20, R39, U28:11, U51:2"],
  ["VMNMX", "3a00/fe00", `${VIDEO_SIGNS} MX@56 ${VIDEO_RESULT}`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VSHL", "5700/ff00", `signA=signedness@48 W@49 ${VIDEO_RESULT}`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VSHR", "5600/ff00", `signA=signedness@48 W@49 ${VIDEO_RESULT}`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VMAD", "5f00/ff00", `${VIDEO_SIGNS} NEG_A@54 videoScale@51 SAT@55 CC@47`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39 -53`],
  ["VSET", "4000/fe00", `integerCompare@54 ${VIDEO_SIGNS} videoStage@51 CC@47`, `R0, ${VIDEO_A}, ${VIDEO_B}, R39`],
  ["VSETP", "50f0/fff8", `integerCompare@43+47 ${VIDEO_SIGNS} combine@45`, `P3, P0, ${VIDEO_A}, ${VIDEO_B}, P39 ~42`],
] as const;

const MOVES = [
  ["MOV", "r5c98 c4c98 i3898/fff8", "", "R0, Bi, U39:4"],
  ["MOV32I", "0100/fff0", "", "R0, U20:32, U12:4"],
  ["SEL", "r5ca0 c4ca0 i38a0/fff8", "", "R0, R8, Bi, P39 ~42"],
  [
    "F2F",
    "r5ca8 c4ca8 i38a8/fff8",
    "FTZ@44 to=floatType@8 from=floatType@10 INTEGRAL@42 round@39 SAT@50 CC@47",
    "R0, Bf -45 |49 .word@41",
  ],
  [
    "F2I",
    "r5cb0 c4cb0 i38b0/fff8",
    "FTZ@44 to=integerType@8+12 from=floatType@10 integerRound@39 CC@47",
    "R0, Bf -45 |49 .word@41",
  ],
  ["I2F", "r5cb8 c4cb8 i38b8/fff8", "to=floatType@8 from=integerType@10+13 round@39 CC@47", "R0, Bi -45 |49 .byte@41"],
  [
    "I2I",
    "r5ce0 c4ce0 i38e0/fff8",
    "to=integerType@8+12 from=integerType@10+13 SAT@50 CC@47",
    "R0, Bi -45 |49 .byte@41",
  ],
  ["P2R", "r5ce8 c4ce8 i38e8/fff8", "file@40 byte@41", "R0, R8, Bi"],
  ["R2P", "r5cf0 c4cf0 i38f0/fff8", "file@40", "R8 .byte@41, Bi"],
  ["PSET", "5088/fff8", "BF@44 first=combine@24 combine@45 CC@47", "R0, P12 ~15, P29 ~32, P39 ~42"],
  ["PSETP", "5090/fff8", "first=combine@24 combine@45", "P3, P0, P12 ~15, P29 ~32, P39 ~42"],
  ["CSET", "5098/fff8", "BF@44 condition@8 combine@45 CC@47", "R0, P39 ~42"],
  ["CSETP", "50a0/fff8", "condition@8 combine@45", "P3, P0, P39 ~42"],
  ["S2R", "f0c8/fff8", "", "R0, SR20"],
  ["CS2R", "50c8/fff8", "", "R0, SR20"],
  ["LEPC", "50d0/fff8", "", "R0"],
] as const;

const MEMORY = [
  ["LDC", "ef90/fff8", "indexing@44 size@48", "R0, c[S20:16]"],
  ["LD", "8000/e000", "E@52 loadCache@56 size@53", "R0, [S20:32], P58"],
  ["ST", "a000/e000", "E@52 storeCache@56 size@53", "[S20:32], R0, P58"],
  ["LDG", "eed0/fff8", "E@45 loadCache@46 size@48", "R0, [S20:24]"],
  ["STG", "eed8/fff8", "E@45 storeCache@46 size@48", "[S20:24], R0"],
  ["LDL", "ef40/fff8", "loadCache@44 size@48", "R0, [S20:24]"],
  ["STL", "ef50/fff8", "storeCache@44 size@48", "[S20:24], R0"],
  ["LDS", "ef48/fff8", "U@44 size@48", "R0, [S20:24]"],
  ["STS", "ef58/fff8", "size@48", "[S20:24], R0"],
  ["ATOM", "ed00/ff00", "E@48 atomic@52 type=atomicType@49", "R0, [S28:20], R20"],
  ["ATOM", "eef0/fff0", "E@48 CAS type=swapType@49", "R0, [S28:20], R20, U50:2"],
  ["ATOMS", "ec00/ff00", "atomic@52 type=sharedType@28", "R0, [S30:22*4], R20"],
  ["ATOMS", "ee00/ff80", "swap@53 type=swapType@52", "R0, [S30:22*4], R20"],
  ["RED", "ebf8/fff8", "E@48 atomic=reduce@23 type=atomicType@20", "[S28:20], R0"],
  ["CCTL", "ef60/ffe0", "E@52 cacheOperation@0", "[S22:30*4]"],
  ["CCTLL", "ef80/fff8", "cacheOperation@0", "[S22:22*4]"],
  ["CCTLT", "ebe8 ebf0/fff8", "", ""],
  ["MEMBAR", "ef98/fff8", "scope@8", ""],
  ["BAR", "f0a8/fff8", "barrier@32 barrierReduction@35", "43?U8:8/R8, 44?U20:12/R20, P39 ~42"],
  ["B2R", "f0b8/fff8", "RESULT@32 WARP@33", "R0, P45, U8:8"],
  ["R2B", "f0c0/fff8", "RESULT@32 WARP@33", "U28:4, R20"],
  ["DEPBAR", "f0f0/fff8", "LE@29", "U26:3, U20:6, U0:6"],
  ["VOTE", "50d8/fff8", "vote@48", "R0, P45, P39 ~42"],
  ["VOTE", "50e0/fff8", "VTG", "U20:28"],
  ["SHFL", "ef10/fff8", "shuffle@30", "R0, P48, R8, 28?U20:5/R20, 29?U34:13/R39"],
] as const;

const GRAPHICS = [
  ["ALD", "efd8/fff8", "O@32 P@31 attributeSize@47", "R0, a[U20:10], R39"],
  ["AST", "eff0/fff8", "P@31 attributeSize@47", "a[U20:10], R0, R39"],
  ["AL2P", "efa0/fff8", "O@32 attributeSize@47", "R0, P44, R8, S20:11"],
  ["IPA", "e000/ff00", "IDX@38 interpolation@54 location@52 SAT@51", "R0, a[U28:10], R20, R39, P47 ~50"],
  ["ISBERD", "efd0/fff8", "O@32 entry@33 SKEW@31", "R0, R8"],
  ["OUT", "rfbe0 cebe0 if6e0/fff8", "output@39", "R0, R8, Bi"],
  ["PIXLD", "efe8/fff8", "pixel@31", "R0, P45, [S20:8]"],
  ["STP", "eea0/fff8", "WAIT@31", "U20:8"],
] as const;

/** A bound texture is named by its word in the texture bank; with `B`, a source register holds the handle. */
const BOUND = "R0, R8, R20, U31:4, P51, U36:13";
const BINDLESS = "R0, R8, R20, U31:4, P51";
const SURFACE_HANDLE = "51?U36:13/R39";
const SURFACE_ATOMIC = "surface@33 BA@28 clamp@49";

const IMAGES = [
  ["TEX", "c000/f800", "shape@28 lod@55 AOFFI@54 DC@50 LC@58 NDV@35 NODEP@49", BOUND],
  ["TEX", "de80/ffc0", "B shape@28 lod@37 AOFFI@36 DC@50 LC@40 NDV@35 NODEP@49", BINDLESS],
  ["TLD", "dc00/ff00", "shape@28 lod=fetchLod@55 AOFFI@35 MS@50 CL@54 NODEP@49", BOUND],
  ["TLD", "dd00/ff00", "B shape@28 lod=fetchLod@55 AOFFI@35 MS@50 CL@54 NODEP@49", BINDLESS],
  ["TLD4", "c800/fc00", "shape@28 component@56 offsets@54 DC@50 NDV@35 NODEP@49", BOUND],
  ["TLD4", "dec0/ffc0", "B shape@28 component@38 offsets@36 DC@50 NDV@35 NODEP@49", BINDLESS],
  ["TXD", "de00/ffc0", "shape@28 AOFFI@35 LC@50 NODEP@49", BOUND],
  ["TXD", "de40/ffc0", "B shape@28 AOFFI@35 LC@50 NODEP@49", BINDLESS],
  ["TMML", "df58/fff8", "shape@28 NDV@35 NODEP@49", "R0, R8, R20, U31:4, U36:13"],
  ["TMML", "df60/fff8", "B shape@28 NDV@35 NODEP@49", "R0, R8, R20, U31:4"],
  ["TXQ", "df48/fff8", "NODEP@49", "R0, R8, U22:6, U31:4, U36:13"],
  ["TXQ", "df50/fff8", "B NODEP@49", "R0, R8, U22:6, U31:4"],
  ["TXA", "df40/fff8", "NDV@35 NODEP@49", "R0, R8, U31:4, U36:13"],
  ["TEXS", "d000/f600", "precision@59 sampleForm@53 NODEP@49", "R0, R28, R8, R20, U50:3, U36:13"],
  ["TLDS", "d200/f600", "precision@59 fetchForm@53 NODEP@49", "R0, R28, R8, R20, U50:3, U36:13"],
  ["TLD4S", "df00/ff40", "F16@55 component@52 AOFFI@51 DC@50 NODEP@49", "R0, R28, R8, R20, U36:13"],
  ["SULD", "eb00/fff0", "P surface@33 loadCache@24 clamp@49", `R0, R8, ${SURFACE_HANDLE}, U20:4`],
  ["SULD", "eb10/fff0", "D surface@33 BA@23 loadCache@24 size@20 clamp@49", `R0, R8, ${SURFACE_HANDLE}`],
  ["SUST", "eb20/fff0", "P surface@33 storeCache@24 clamp@49", `R8, R0, ${SURFACE_HANDLE}, U20:4`],
  ["SUST", "eb30/fff0", "D surface@33 BA@23 storeCache@24 size@20 clamp@49", `R8, R0, ${SURFACE_HANDLE}`],
  [
    "SURED",
    "eb40/ffe0",
    "access@52 surface@33 BA@23 atomic=reduce@24 type=atomicType@20 clamp@49",
    `R8, R0, ${SURFACE_HANDLE}`,
  ],
  ["SUATOM", "ea00/ffc0", `D ${SURFACE_ATOMIC} atomic@29 type=atomicType@51`, "R0, R8, R20, U36:13"],
  ["SUATOM", "ea60/ffe0", `access@52 ${SURFACE_ATOMIC} atomic@29 type=atomicType@36`, "R0, R8, R20, R39"],
  ["SUATOM", "ea80/ffc0", `D ${SURFACE_ATOMIC} CAS type=atomicType@51`, "R0, R8, R20, U36:13"],
  ["SUATOM", "eac0/ffe0", `access@52 ${SURFACE_ATOMIC} CAS type=atomicType@36`, "R0, R8, R20, R39"],
] as const;

const RELATIVE = "5?k[S20:16]/T";
const ABSOLUTE = "5?k[S20:16]/U20:32";

const FLOW = [
  ["BRA", "e240/fff0", "U@7 LMT@6 condition@0", RELATIVE],
  ["JMP", "e210/fff0", "U@7 LMT@6 condition@0", ABSOLUTE],
  ["BRX", "e250/fff0", "LMT@6 condition@0", "5?c[S20:16]/[S20:24]"],
  ["JMX", "e200/fff0", "LMT@6 condition@0", "5?c[S20:16]/[S20:32]"],
  ["SYNC", "f0f8/fff8", "condition@0", ""],
  ["BRK", "e340/fff0", "condition@0", ""],
  ["CONT", "e350/fff0", "condition@0", ""],
  ["RET", "e320/fff0", "condition@0", ""],
  ["LONGJMP", "e310/fff0", "condition@0", ""],
  ["EXIT", "e300/fff0", "KEEPREFCOUNT@5 condition@0", ""],
  ["KIL", "e330/fff0", "condition@0", ""],
  ["NOP", "50b0/fff8", "TRIG@13", ""],
] as const;

/** These have no predicate. Compilers leave that field 0, which would read as P0, or write 7. */
export const UNPREDICATED = [
  ["SSY", "e290/fff0", "", RELATIVE],
  ["PBK", "e2a0/fff0", "", RELATIVE],
  ["PCNT", "e2b0/fff0", "", RELATIVE],
  ["PRET", "e270/fff0", "", RELATIVE],
  ["PLONGJMP", "e280/fff0", "", RELATIVE],
  ["PEXIT", "e230/fff0", "", "T"],
  ["CAL", "e260/fff0", "", RELATIVE],
  ["JCAL", "e220/fff0", "", ABSOLUTE],
  ["SAM", "e370/fff0", "", ""],
  ["RAM", "e380/fff0", "", ""],
  ["RTT", "e360/fff0", "", ""],
  ["IDE", "e390/fff0", "DI@5", "U20:16"],
  ["BPT", "e3a0/fff0", "", "U6:3, U20:20"],
  ["GETCRSPTR", "e2c0/fff0", "", "R0"],
  ["SETCRSPTR", "e2e0/fff0", "", "R8"],
  ["GETLMEMBASE", "e2d0/fff0", "", "R0"],
  ["SETLMEMBASE", "e2f0/fff0", "", "R8"],
] as const;

export const PREDICATED = [
  ...FLOAT,
  ...HALF,
  ...INTEGER,
  ...BITS,
  ...VIDEO,
  ...MOVES,
  ...MEMORY,
  ...GRAPHICS,
  ...IMAGES,
  ...FLOW,
] as const;

/** The name of an instruction family. */
export type Mnemonic = (typeof PREDICATED | typeof UNPREDICATED)[number][0];
