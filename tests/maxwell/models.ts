/**
 * What instructions compute, in plain arithmetic on unbounded integers and doubles. These cover the families and
 * modifiers that no open compiler emits. A model takes the row R0 to R7, and gives R8 onward.
 */
import { f16FromBits, f16ToBits, f32FromBits, f32ToBits, f64FromBits, f64ToBits } from "../../src/ir/bits.js";

const U = BigInt;
const S = (word) => BigInt(word | 0);
const low = (value) => Number(BigInt.asUintN(32, BigInt(value)));
const both = (value) => [low(value), low(BigInt(value) >> 32n)];
const pair = (lo, hi) => (U(hi) << 32n) | U(lo);
const mask = (test) => (test ? 0xffffffff : 0);
const clamp = (value, least, most) => [least, value, most].sort((a, b) => Number(a - b))[1];
const byte = (word, index) => (word >>> (8 * index)) & 255;
const signedByte = (word, index) => (byte(word, index) << 24) >> 24;
const F = f32FromBits;
const D = (lo, hi) => f64FromBits(pair(lo, hi));
const halves = (word) => [f16FromBits(word & 0xffff), f16FromBits(word >>> 16)];
const packed = (first, second) => (f16ToBits(first) | (f16ToBits(second) << 16)) >>> 0;
const eachHalf = (operation) => (words) =>
  packed(...[0, 1].map((at) => operation(...words.slice(0, 3).map((word) => halves(word)[at]))));

/** Rounds an exact value to a float, towards a number. */
function towards(exact, goal) {
  const near = Math.fround(exact);
  const wrongSide = goal > exact ? near < exact : near > exact;
  if (!wrongSide) return f32ToBits(near);
  return f32ToBits(near) + (Math.abs(near) < Math.abs(exact) ? 1 : -1);
}

/** Copies P0 and P1, or the four flags, into R9. */
const PREDICATES = "; P2R.PR R9, RZ, 0x3";
const FLAGS = "; P2R.CC R9, RZ, 0xf";
const flagsOf = (wide, signed) =>
  Number(low(wide) === 0) |
  ((low(wide) >>> 31) << 1) |
  (Number(wide >> 32n) << 2) |
  (Number(signed !== S(low(wide))) << 3);

/** Each is the code, then the model. The rows are of the kind that the group names. */
export const MODELS = {
  words: [
    [`IADD.CC R8, R0, R1${FLAGS}`, ([a, b]) => [low(a + b), flagsOf(U(a) + U(b), S(a) + S(b))]],
    [`IADD.CC R8, R0, -R1${FLAGS}`, ([a, b]) => [low(a - b), flagsOf(U(a) + U(~b >>> 0) + 1n, S(a) - S(b))]],
    [
      "IADD.SAT R8, R0, R1; IADD R9, -R0, -R1",
      ([a, b]) => [low(clamp(S(a) + S(b), -(2n ** 31n), 2n ** 31n - 1n)), low(a + b + 1)],
    ],
    ["IADD.CC R8, R0, -R2; IADD.X R9, R1, -R3", ([a, b, c, d]) => both(pair(a, b) - pair(c, d))],
    [
      "IADD.CC R8, R0, R3; IADD.X.CC R9, R1, R4; IADD32I.X R10, R2, 0x80000001",
      ([a, b, c, d, e]) => [
        ...both(pair(a, b) + pair(d, e)),
        low(U(c) + 0x80000001n + ((pair(a, b) + pair(d, e)) >> 64n)),
      ],
    ],
    [
      "IADD3 R8, R0, -R1.H1, R2.H0; IADD3.RS R9, R0, R1, R2; IADD3.LS R10, R0, R1, R2",
      ([a, b, c]) => [
        low(a - (b >>> 16) + (c & 0xffff)),
        low(((U(a) + U(b)) >> 16n) + U(c)),
        low(((U(a) + U(b)) << 16n) + U(c)),
      ],
    ],
    [
      "ISCADD R8, -R0, R1, 0x3; ISCADD32I R9, R0, 0x12345678, 0x1f",
      ([a, b]) => [low(b - 8 * a), low((U(a) << 31n) + 0x12345678n)],
    ],
    [
      "LEA.CC R8, PT, R0, R2, 0x5; LEA.HI.X R9, PT, R0, R3, 0x5, R1",
      ([a, b, c, d]) => both((pair(a, b) << 5n) + pair(c, d)),
    ],
    [
      "IMUL.S32.U32.HI R8, R0, R1; IMUL32I.S32.S32.HI R9, R0, 0x80000003",
      ([a, b]) => [low((S(a) * U(b)) >> 32n), low((S(a) * S(0x80000003)) >> 32n)],
    ],
    [
      "IMAD.U32.U32.HI R8, R0, R1, R2; IMAD.S32.S32 R9, R0, -R1, R2; MOV R10, R2, 0xf; IMAD32I.U32.U32 R10, R0, 0x10001, R10",
      ([a, b, c]) => [low(((U(a) * U(b)) >> 32n) + U(c)), low(U(c) - U(a) * U(b)), low(U(a) * 0x10001n + U(c))],
    ],
    [
      "XMAD.S16.U16.CHI R8, R0.H1, R1, R2; XMAD.U16.S16.PSL.CLO R9, R0, R1.H1, R2; XMAD.U16.U16.MRG R10, R0, R1, R2",
      ([a, b, c]) => [
        low((a >> 16) * (b & 0xffff) + (c >>> 16)),
        low((a & 0xffff) * (b >> 16) * 65536 + (c & 0xffff)),
        low((low((a & 0xffff) * (b & 0xffff) + c) & 0xffff) | (b << 16)),
      ],
    ],
    [
      "IADD.CC RZ, R0, -R2; ISET.LT.X.AND R8, R1, R3, PT; ISET.BF.LE.U32.X.AND R9, R1, R3, PT",
      ([a, b, c, d]) => [
        mask(BigInt.asIntN(64, pair(a, b)) < BigInt.asIntN(64, pair(c, d))),
        pair(a, b) <= pair(c, d) ? 0x3f800000 : 0,
      ],
    ],
    [
      `R2P.CC R2, 0xf; ISET.EQ.U32.X.AND R8, R0, R1, PT; ISETP.LE.X.AND P0, P1, R0, R1, PT${PREDICATES}`,
      ([a, b, c]) => {
        const [zero, borrow] = [(c & 1) === 1, c & 4 ? 0 : 1];
        const difference = (a | 0) - (b | 0) - borrow;
        return [mask(zero && a - b === borrow), difference < 0 || (zero && difference === 0) ? 1 : 2];
      },
    ],
    [
      "IADD3.CC R8, R0, R2, R4; IADD3.X R9, R1, R3, R5; IADD3.CC R10, R0, -R2, -R4; IADD3.X R11, R1, -R3, -R5",
      ([a, b, c, d, e, f]) => [
        ...both(pair(a, b) + pair(c, d) + pair(e, f)),
        ...both(pair(a, b) - pair(c, d) - pair(e, f)),
      ],
    ],
    ["IADD.CC R8, R0, R2; IADD3.X R9, R1, R3, R4", ([a, b, c, d, e]) => both(pair(a, b) + pair(c, d) + pair(0, e))],
    [
      `ISETP.GT.AND P2, PT, R2, RZ, PT; ISETP.LT.U32.XOR P0, P1, R0, R1, !P2${PREDICATES}`,
      ([a, b, c]) => [0, a < b === S(c) > 0 ? 1 : 2],
    ],
    ["ICMP.LE R8, R0, R1, R2; IMNMX.U32 R9, R0, R1, !PT", ([a, b, c]) => [S(c) <= 0 ? a : b, Math.max(a, b)]],
    [
      "IMNMX.XHI.CC R9, R1, R3, PT; IMNMX.U32.XLO R8, R0, R2, PT",
      ([a, b, c, d]) => (BigInt.asIntN(64, pair(a, b)) < BigInt.asIntN(64, pair(c, d)) ? [a, b] : [c, d]),
    ],
    [
      "IADD.CC RZ, R0, -R1; CSET.HI.AND R8, PT; CSETP.OFT.AND P0, P1, PT; CSET.BF.GT.AND R10, PT; P2R.PR R9, RZ, 0x3",
      ([a, b]) => [mask(a > b), S(a) - S(b) !== S(low(a - b)) ? 1 : 2, S(a) > S(b) ? 0x3f800000 : 0],
    ],
    [
      "R2P.PR R0.B1, 0x7f; PSET.OR.XOR R8, P0, !P3, P6; PSETP.XOR.AND P0, P1, P2, P4, PT; P2R.PR.B2 R9, R1, 0x43; SEL R10, R1, R2, !P5",
      ([a, b, c]) => {
        const p = (index) => (a >>> (8 + index)) & 1;
        const bits = (p(2) ^ p(4)) | ((1 ^ p(2) ^ p(4)) << 1) | (p(6) << 6);
        return [mask((p(0) | (1 ^ p(3))) ^ p(6)), low((b & ~(0x43 << 16)) | (bits << 16)), p(5) ? c : b];
      },
    ],
    [
      `LOP.AND.NZ R8, P0, ~R0, R1; LOP32I.XOR R10, R0, ~0xf0f0f0f0; P2R.PR R9, RZ, 0x1`,
      ([a, b]) => [low(~a & b), Number((~a & b) !== 0), low(a ^ 0x0f0f0f0f)],
    ],
    [
      "LOP3.LUT R8, PT, R0, R1, R2, 0xe8; LOP3.LUT R9, PT, R0, R1, R2, 0x1b; LOP3.LUT R10, R0, -0x100, R2, 0xb4",
      ([a, b, c]) => [low((a & b) | (a & c) | (b & c)), low(~((a & c) | (b & ~c))), low(a ^ (-0x100 & ~c))],
    ],
    [
      "SHL R8, R0, R1; SHR R9, R0, R1; SHR.U32.W R10, R0, R1",
      ([a, b]) => [b > 31 ? 0 : low(a << b), low(a >> Math.min(b, 31)), a >>> b],
    ],
    [
      "SHF.L R8, R0, R2, R1; SHF.R.W R9, R0, R2, R1; SHF.R.S64.HI R10, R0, R2, R1; SHF.L.U64 R11, R0, R2, R1",
      ([a, b, c]) => {
        const value = pair(a, b);
        const far = U(Math.min(c, 64));
        return [
          low((value << U(Math.min(c, 32))) >> 32n),
          low(value >> U(c % 32)),
          low((BigInt.asIntN(64, value) >> far) >> 32n),
          low((value << far) >> 32n),
        ];
      },
    ],
    [
      "LOP32I.AND R1, R1, 0x3f3f; BFE.U32 R8, R0, R1; BFE R9, R0, R1; BFI R10, R0, R1, R2",
      ([a, b, c]) => {
        const [at, length] = [U(b & 63), (b >> 8) & 63];
        const field = ((1n << U(length)) - 1n) << at;
        return [
          low((U(a) & field) >> at),
          low(BigInt.asIntN(length, S(a) >> at)),
          low((U(c) & ~field) | ((U(a) << at) & field)),
        ];
      },
    ],
    [
      "FLO.U32.SH R8, R0; FLO R9, R0; POPC R10, ~R0",
      ([a]) => [
        a ? Math.clz32(a) : 0xffffffff,
        low(31 - Math.clz32(a >> 31 ? ~a : a)),
        32 - a.toString(2).replaceAll("0", "").length,
      ],
    ],
    [
      "PRMT R8, R0, R2, R1; PRMT.F4E R9, R0, R2, R1; PRMT R10, R0, 0x4421, RZ",
      ([a, b, c]) => {
        const picked = (nibble) => signedByte(nibble & 4 ? b : a, nibble & 3) >> (nibble & 8 ? 7 : 0);
        const word = [0, 1, 2, 3].reduce((all, at) => all | ((picked((c >>> (4 * at)) & 15) & 255) << (8 * at)), 0);
        return [low(word), low(pair(a, b) >> U(8 * (c & 3))), (a >>> 8) & 0xffff];
      },
    ],
    // Constant selectors that extract a field, with zeros or with signs above it.
    ...[
      [0x8880, 0x9991, 0xbbb3, 0x9910],
      [0xbb32, 0xa210, 0x4b43, 0xcdf2],
    ].map((selectors) => [
      selectors.map((selector, at) => `PRMT R${8 + at}, R0, ${selector}, RZ`).join("; "),
      ([a]) => {
        const picked = (nibble) => (nibble & 4 ? 0 : signedByte(a, nibble & 3) >> (nibble & 8 ? 7 : 0)) & 255;
        return selectors.map((selector) =>
          low([0, 1, 2, 3].reduce((all, at) => all | (picked((selector >> (4 * at)) & 15) << (8 * at)), 0)),
        );
      },
    ]),
    [
      "I2I.S8.S32.SAT R8, R0; I2I.U16.S8 R9, R0.B2; I2I.S32.U32.SAT R10, R0; I2I.S32.S16 R11, -|R0|",
      ([a]) => [
        low(clamp(a | 0, -128, 127)),
        signedByte(a, 2) & 0xffff,
        Math.min(a, 2 ** 31 - 1),
        low(-Math.abs((a << 16) >> 16)),
      ],
    ],
    [
      "I2F.F32.U32.RZ R8, R0; I2F.F32.S32.RM R9, R0; I2F.F32.S32.RP R10, R0; I2F.F32.S32 R11, |R0|",
      ([a]) => [towards(a, 0), towards(a | 0, -Infinity), towards(a | 0, Infinity), f32ToBits(Math.abs(a | 0) | 0)],
    ],
    [
      "I2F.F32.U32.RM R8, -R0; I2F.F32.U32.RZ R9, -R0; I2F.F32.S8 R10, -R0.B1; I2F.F32.S16 R11, -|R0|",
      ([a]) => [
        towards(0 - a, -Infinity),
        towards(0 - a, 0),
        f32ToBits((-signedByte(a, 1) << 24) >> 24),
        f32ToBits((-Math.abs((a << 16) >> 16) << 16) >> 16),
      ],
    ],
    [
      "VMNMX.U.U.MX.S.MAX R8, R0, R1, R2; VMNMX.S.S.U.MIN R9, R0, R1, R2; VADD.U.U.S.MIN R10, R0, R1, R2; VABSDIFF.U.U.S.MAX R11, R0, R1, R2",
      ([a, b, c]) =>
        [
          Math.max(Math.max(a, b) | 0, c | 0),
          Math.min(Math.min(a | 0, b | 0) >>> 0, c),
          Math.min((a + b) | 0, c | 0),
          Math.max(Math.abs(a - b) | 0, c | 0),
        ].map(low),
    ],
    [
      "VADD.S.U.S.SAT R8, R0, R1, RZ; VADD.U.S.NEG_B.U.SAT.MRG_8B2 R9, R0.B1, R1.H1, R2; VABSDIFF.U.S.U.ACC R10, R0.B3, R1.B0, R2",
      ([a, b, c]) => [
        low(clamp(S(a) + U(b), -(2n ** 31n), 2n ** 31n - 1n)),
        low((c & ~0xff0000) | (clamp(byte(a, 1) - (b >> 16), 0, 255) << 16)),
        low(Math.abs(byte(a, 3) - signedByte(b, 0)) + c),
      ],
    ],
    [
      "VMNMX.S.S.MX.S.MIN R8, R0, R1, R2; VMNMX.U.U.U.MAX R9, R0, R1, R2; VSET.LT.S.U R10, R0, R1, RZ",
      ([a, b, c]) => [low(Math.min(Math.max(a | 0, b | 0), c | 0)), Math.max(Math.min(a, b), c), Number((a | 0) < b)],
    ],
    [
      "VSHL.U.U.SAT R8, R0.H0, R1.B0, RZ; VSHR.S.W.S R9, R0, R1, RZ",
      ([a, b]) => [Math.min((a & 0xffff) * 2 ** Math.min(b & 255, 32), 2 ** 32 - 1), low(a >> b)],
    ],
    [
      `VMAD.U.U R8, R0.B2, R1.B0, R2; VMAD.S.S.SHR_7.SAT R10, R0, R1.H1, R2; VSETP.GE.S.U.AND P0, P1, R0.H1, 0x40, PT${PREDICATES}`,
      ([a, b, c]) => [
        low(byte(a, 2) * byte(b, 0) + c),
        a >> 16 >= 0x40 ? 1 : 2,
        low(clamp((S(a) * U(b >> 16) + S(c)) >> 7n, -(2n ** 31n), 2n ** 31n - 1n)),
      ],
    ],
    [
      "NOP; DEPBAR 0x0, 0x0, 0x0; IDE 0x0; CCTL.E.IV [R30]; CCTLL.IV [0x0]; CCTLT; SAM; MOV32I R8, 0x5, 0xf; RAM; CS2R R9, SR_ZERO",
      () => [5, 0],
    ],
  ],

  /** Of moderate size, so that products and sums are exact as doubles. */
  floats: [
    [
      "FADD.RZ R8, R0, R1; FADD.RM R9, R0, -R1; FMUL.RP R10, R0, R1; FMUL.RZ R11, R0, R1",
      ([a, b]) => [
        towards(F(a) + F(b), 0),
        F(a) === F(b) ? 0x80000000 : towards(F(a) - F(b), -Infinity),
        towards(F(a) * F(b), Infinity),
        towards(F(a) * F(b), 0),
      ],
    ],
    [
      "LOP32I.AND R0, R0, 0xfffff000; FFMA.RZ R8, R0, R1, R2; FFMA.RP R9, R0, -R1, R2",
      ([a, b, c]) => [
        towards(F((a & ~0xfff) >>> 0) * F(b) + F(c), 0),
        towards(F(c) - F((a & ~0xfff) >>> 0) * F(b), Infinity),
      ],
    ],
    [
      "FMUL.D4.SAT R8, R0, R1; FADD32I R9, -|R0|, 0.3; FMUL32I R10, R0, 0.3; MOV R11, R2, 0xf; FFMA32I R11, -R0, 0.5, R11",
      ([a, b, c]) =>
        [
          clamp((F(a) * F(b)) / 4, 0, 1),
          Math.fround(0.3) - Math.abs(F(a)),
          F(a) * Math.fround(0.3),
          F(c) - F(a) / 2,
        ].map(f32ToBits),
    ],
    ["MOV32I R3, 0x7f800000, 0xf; FMUL.FMZ R8, R3, RZ; FFMA.FMZ R9, RZ, R3, R0", ([a]) => [0, a]],
    [
      "FCMP.GEU R8, R0, R1, R2; FMNMX R9, R0, -R1, !PT; FSET.BF.LT.OR R10, R0, |R1|, !PT",
      ([a, b, c]) => [F(c) >= 0 ? a : b, f32ToBits(Math.max(F(a), -F(b))), F(a) < Math.abs(F(b)) ? 0x3f800000 : 0],
    ],
    [
      "FADD.CC RZ, R0, -R1; CSET.LT.AND R8, PT; CSET.GEU.AND R9, PT; CSET.EQ.AND R10, PT",
      ([a, b]) => [mask(F(a) < F(b)), mask(F(a) >= F(b)), mask(F(a) === F(b))],
    ],
    [`FCHK.DIVIDE P0, R0, R1; FCHK.DIVIDE P1, R0, RZ${PREDICATES}`, () => [0, 2]],
    [
      "FMUL R3, R0, 1073741824; F2I.S32.F32.TRUNC R8, R3; F2I.U32.F32.CEIL R9, R3; F2I.U8.F32.FLOOR R10, R0; MOV32I R3, 0x7fc00000, 0xf; F2I.S32.F32 R11, R3",
      ([a]) => [
        low(clamp(Math.trunc(F(a) * 2 ** 30), -(2 ** 31), 2 ** 31 - 1)),
        low(clamp(Math.ceil(F(a) * 2 ** 30), 0, 2 ** 32 - 1)),
        low(clamp(Math.floor(F(a)), 0, 255)),
        0,
      ],
    ],
    [
      "F2F.F16.F32.RZ R8, R0; F2F.F32.F32.INTEGRAL.RM R9, R0; F2F.F32.F16 R10, -R8",
      ([a]) => [f16ToBits(F((a & ~0x1fff) >>> 0)), f32ToBits(Math.floor(F(a))), f32ToBits(-F((a & ~0x1fff) >>> 0))],
    ],
    [
      "F2F.F64.F32 R4, R0; F2F.F64.F32 R6, R1; DMUL R2, R4, R6; F2F.F32.F64.RZ R8, R2; DSET.BF.GT.AND R9, R4, -R6, PT; DMNMX R10, R4, R6, PT",
      ([a, b]) => [towards(F(a) * F(b), 0), F(a) > -F(b) ? 0x3f800000 : 0, ...both(f64ToBits(Math.min(F(a), F(b))))],
    ],
    [
      "F2F.F64.F32 R4, R0; DADD R8, R4, 2.5; DFMA R6, R4, 1099511627776, R4; F2I.S64.F64.FLOOR R10, R6",
      ([a]) => [...both(f64ToBits(F(a) + 2.5)), ...both(Math.floor(F(a) * 2 ** 40 + F(a)))],
    ],
    [
      "I2F.F64.S8 R4, R0; DMUL R4, R4, 0.25; F2F.F64.F64.INTEGRAL R8, R4; F2I.S32.F64 R10, R4",
      ([a]) => {
        const even = 2 ** 52 + Math.abs(signedByte(a, 0)) / 4 - 2 ** 52;
        const rounded = signedByte(a, 0) < 0 ? -even : even;
        return [...both(f64ToBits(rounded)), low(rounded)];
      },
    ],
    ["LOP32I.AND R3, R0, 0x7ff00000; MUFU.RCP64H R8, R3", ([a]) => [both(f64ToBits(1 / D(0, a & 0x7ff00000)))[1]]],
  ],

  /** Pairs with few bits, whose products and sums are exact. */
  halves: [
    ["HADD2 R8, R0, -R1", (row) => [eachHalf((a, b) => a - b)(row)]],
    ["HMUL2.SAT R8, |R0|, R1", (row) => [eachHalf((a, b) => Math.max(0, Math.min(Math.abs(a) * b, 1)))(row)]],
    ["HFMA2 R8, R0, R1, -R2", (row) => [eachHalf((a, b, c) => a * b - c)(row)]],
    [
      "HADD2.F32 R8, R0.H1_H1, R1.H0_H0; HMUL2 R9, R0, 0xc0003800; MOV R10, R2, 0xf; HADD2.MRG_H1 R10, R8.F32, R1",
      ([a, b, c]) => {
        const sum = halves(a)[1] + halves(b)[0];
        return [f32ToBits(sum), packed(halves(a)[0] / 2, halves(a)[1] * -2), packed(halves(c)[0], sum + halves(b)[1])];
      },
    ],
    [
      "HADD2_32I R8, -R0, 0x3c004000; HMUL2_32I R9, R0.H0_H0, 0x44004000; MOV R10, R2, 0xf; HFMA2_32I R10, R0, 0x40004000, -R10",
      (row) => {
        const [first, second] = halves(row[0]);
        return [packed(2 - first, 1 - second), packed(2 * first, 4 * first), eachHalf((a, _, c) => 2 * a - c)(row)];
      },
    ],
    [
      `HSET2.LT.AND R8, R0, R1, PT; HSET2.BF.GE.AND R10, R0, R1, PT; HSETP2.GT.AND P0, P1, R0, R1, PT${PREDICATES}`,
      ([a, b]) => {
        const bits = (test, [first, second]) =>
          low((test(halves(a)[0], halves(b)[0]) ? first : 0) | (test(halves(a)[1], halves(b)[1]) ? second : 0));
        return [
          bits((x, y) => x < y, [0xffff, 0xffff0000]),
          bits((x, y) => x > y, [1, 2]),
          bits((x, y) => x >= y, [0x3c00, 0x3c000000]),
        ];
      },
    ],
  ],
};
