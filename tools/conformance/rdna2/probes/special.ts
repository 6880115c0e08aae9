/** Probes of one lane for what fits no table: relative addressing, division, hardware registers and hints. */
import { HINTS } from "../../../../src/guests/amd/isa/hints.js";
import { allOpcodes } from "../../../../src/guests/amd/isa/opcodes.js";
import * as m from "./bit-model.js";
import { bitsOf, EDGE_COUNT, floatOf, isDenormal, sampleOf, scaled } from "./numbers.js";
import { exactly, hexWords, joinWords, type Probe, registerRange, splitWords, UNWRITTEN } from "./probe.js";

function probe(opcodes: string, code: string, expected: (input: number[]) => number[]): Probe {
  return { opcodes: opcodes.split(" "), code, input: (_, random) => [...random.words(16)], fault: exactly(expected) };
}

/** The first output word that is written, and what goes there and into those after it. */
type Written = (input: number[], low: number, high: number) => [first: number, ...words: number[]];

/** M0 gets two indexes below 4 from the last input word. Scalar results are in s[40:47]. */
function relative(name: string, operands: string, expected: Written): Probe {
  const [mask, isScalar] = [/_2_|swap/.test(name) ? 0x30003 : name.endsWith("64") ? 2 : 3, name.startsWith("s_")];
  const each = (line: (index: number) => string): string => (isScalar ? [0, 1, 2, 3, 4, 5].map(line).join("\n") : "");
  const code = `s_and_b32 m0, s31, ${mask}
    ${each((index) => `s_mov_b32 s${40 + index}, ${UNWRITTEN}`)}
    ${name} ${operands}
    ${each((index) => `v_mov_b32 v${24 + index}, s${40 + index}`)}`;
  return probe(name, code, (input) => {
    const [first, ...words] = expected(input, input[15]! & mask & 3, (input[15]! >> 16) & 3);
    return [0, 1, 2, 3, 4, 5].map((index) => words[index - first] ?? UNWRITTEN);
  });
}

/** The sequence that LLVM emits. Hidden behind a block boundary, its helpers are translated one by one. */
function division(width: 32 | 64, recognisable: boolean): Probe {
  const r = (first: number): string => registerRange("v", first, width / 32);
  const [x, y, d, n, inverse, error, q] = [8, 12, 32, 34, 36, 38, 40].map(r);
  const refine = `v_fma_f${width} ${error}, -${d}, ${inverse}, 1.0\n v_fma_f${width} ${inverse}, ${error}, ${inverse}, ${inverse}`;
  const residual = `v_fma_f${width} ${error}, -${d}, ${q}, ${n}`;
  return {
    opcodes: ["v_div_scale", "v_div_fmas", "v_div_fixup"].map((name) => `${name}_f${width}`),
    code: `v_div_scale_f${width} ${d}, null, ${y}, ${y}, ${x}
      v_div_scale_f${width} ${n}, vcc_lo, ${x}, ${y}, ${x}
      v_rcp_f${width} ${inverse}, ${d}
      ${refine}
      ${width === 64 ? refine : ""}
      v_mul_f${width} ${q}, ${n}, ${inverse}
      ${residual}
      ${width === 32 ? `v_fma_f32 ${q}, ${error}, ${inverse}, ${q}\n ${residual}` : ""}
      ${recognisable ? "" : "s_cmp_eq_u32 s1, 1\n s_cbranch_scc0 1\n s_endpgm"}
      v_div_fmas_f${width} ${q}, ${error}, ${inverse}, ${q}
      v_div_fixup_f${width} ${r(24)}, ${q}, ${y}, ${x}`,
    input: (lane, random) =>
      [lane % EDGE_COUNT, Math.floor(lane / EDGE_COUNT)].flatMap((index) =>
        splitWords(sampleOf(`f${width}`, lane < EDGE_COUNT ** 2 ? index : EDGE_COUNT, random), 4),
      ),
    fault(inputs, outputs, { flushesDenormals }) {
      const wrong = inputs.findIndex((input, lane) => {
        const [top, bottom] = m.fields(joinWords(input), 128, 2) as [bigint, bigint];
        const wanted = bitsOf(floatOf(top, width) / floatOf(bottom, width), width);
        // The helpers round a denormal quotient twice.
        if (isDenormal(wanted, width) && !recognisable) return false;
        if (
          flushesDenormals &&
          [top, bottom, wanted, bitsOf(1 / floatOf(bottom, width), width)].some((bits) => isDenormal(bits, width))
        )
          return false;
        return !Object.is(floatOf(m.unsigned(joinWords(outputs[lane]!), width), width), floatOf(wanted, width));
      });
      return wrong < 0
        ? undefined
        : `${hexWords(inputs[wrong]!.slice(0, 6))} gives ${hexWords(outputs[wrong]!.slice(0, 2))}`;
    },
  };
}

/** 2/π, as fdlibm's table of it begins. */
const TWO_OVER_PI =
  0xa2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1921cfen;
const TWO_OVER_PI_BITS = 392;

const trigPreop: Probe = {
  opcodes: ["v_trig_preop_f64"],
  code: "v_trig_preop_f64 v[24:25], v[8:9], v10",
  input: (_, random) => [...splitWords(bitsOf(1.5 * 2 ** random.between(-20, 220), 64), 2), random.between(0, 2)],
  fault: exactly(([, high, segment]) => {
    const shift = segment! * 53 + Math.max((high! >>> 20) - 1077, 0);
    const bits = m.unsigned(TWO_OVER_PI >> BigInt(TWO_OVER_PI_BITS - shift - 53), 53);
    return splitWords(bitsOf(scaled(Number(bits), -53 - shift), 64), 2);
  }),
};

/** Each hint with operands of zero. A debug branch that jumped would skip the move. */
function hint(name: string): Probe {
  const { encoding, sources } = allOpcodes().find((opcode) => opcode.name === name)!;
  const operands = sources.map((kind) => (kind === "b32" ? "null" : kind === "label" ? "1" : "0")).join(", ");
  const text = encoding === "SMEM" ? `0, ${registerRange("s", 8, sources[0] === "b64" ? 2 : 4)}, 0` : operands;
  return probe(name, `${name} ${text}\n v_mov_b32 v24, v8`, (input) => [input[0]!]);
}

export const SPECIAL_PROBES: readonly Probe[] = [
  relative("s_movrels_b32", "s40, s17", (input, index) => [0, input[1 + index]!]),
  relative("s_movrels_b64", "s[40:41], s[18:19]", (input, index) => [0, input[2 + index]!, input[3 + index]!]),
  relative("s_movreld_b32", "s41, s16", (input, index) => [1 + index, input[0]!]),
  relative("s_movreld_b64", "s[40:41], s[16:17]", (input, index) => [index, input[0]!, input[1]!]),
  relative("s_movrelsd_2_b32", "s41, s16", (input, from, to) => [1 + to, input[from]!]),
  relative("v_movrels_b32", "v24, v9", (input, index) => [0, input[1 + index]!]),
  relative("v_movreld_b32", "v25, v8", (input, index) => [1 + index, input[0]!]),
  relative("v_movrelsd_b32", "v25, v8", (input, index) => [1 + index, input[index]!]),
  relative("v_movrelsd_2_b32", "v25, v8", (input, from, to) => [1 + to, input[from]!]),
  relative("v_movrels_b32", "v24, sext(v9) dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2", (input, index) => [
    0,
    ((input[1 + index]! << 8) >> 24) << 16,
  ]),
  relative("v_movreld_b32", "v25, v8 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1", (input, index) => [
    1 + index,
    (UNWRITTEN & ~0xff00) | ((input[0]! >> 8) & 0xff00),
  ]),
  relative("v_swaprel_b32", "v8, v25", (input, from, to) => [1 + from, input[to]!]),
  probe(
    "s_setreg_b32 s_setreg_imm32_b32 s_getreg_b32 s_denorm_mode",
    `s_denorm_mode 12
     s_setreg_b32 hwreg(HW_REG_MODE, 5, 2), s16
     s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 1), 3
     s_getreg_b32 s32, hwreg(HW_REG_MODE, 4, 6)
     v_mov_b32 v24, s32`,
    (input) => [0b011001 | ((input[0]! & 3) << 1)],
  ),
  probe(
    "v_add_co_u32 v_add_co_ci_u32 s_sub_u32 s_subb_u32",
    `v_add_co_u32 v24, vcc_lo, v8, v10
     v_add_co_ci_u32 v25, vcc_lo, v9, v11, vcc_lo
     v_add_co_ci_u32 v26, vcc_lo, 0, v12, vcc_lo
     s_sub_u32 s32, s16, s18
     s_subb_u32 s33, s17, s19
     v_mov_b32 v27, s32
     v_mov_b32 v28, s33`,
    ([a, b, c, d, e]) => [
      ...splitWords(joinWords([a!, b!, e!]) + joinWords([c!, d!]), 3),
      ...splitWords(joinWords([a!, b!]) - joinWords([c!, d!]), 2),
    ],
  ),
  ...["s_memtime", "s_memrealtime"].map((name) =>
    probe(
      name,
      `${name} s[32:33]
       ${name} s[34:35]
       v_cmp_le_u64 vcc_lo, s[32:33], s[34:35]
       v_cndmask_b32 v24, 0, 1, vcc_lo
       v_cmp_ne_u64 vcc_lo, 0, s[32:33]
       v_cndmask_b32 v25, 0, 1, vcc_lo`,
      () => [1, 1],
    ),
  ),
  trigPreop,
  ...[...HINTS].map(hint),
];

export const DIVISION_PROBES = ([32, 64] as const).flatMap((width) => [division(width, true), division(width, false)]);
