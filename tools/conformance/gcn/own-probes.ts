/** Probes of what only GCN has, judged by our reading of the Sea Islands manual. */
import { times } from "../../../src/support/lists.js";
import { type Expected, exactly, joinWords, type Probe, splitWords, UNWRITTEN } from "../rdna2/probes/probe.js";

function probe(opcodes: string, code: string, expected: Expected): Probe {
  return { opcodes: opcodes.split(" "), code, input: (_, random) => [...random.words(16)], fault: exactly(expected) };
}

const FILL = times(
  4,
  (at) => `buffer_store_dwordx4 v[${8 + 4 * at}:${11 + 4 * at}], v2, s[8:11], 0 offen offset:${16 * at}`,
).join("\n");

/** s[32:35] describes the lane's cell, in words, with this stride and this many records. */
const cell = (stride: number, records: number, last = 0x27fac): string => `${FILL}
  s_add_u32 s32, s8, s14
  s_mov_b32 s33, ${stride << 16}
  s_mov_b32 s34, ${records}
  s_mov_b32 s35, ${last}`;

const moved = (...registers: number[]): string =>
  registers.map((register, index) => `v_mov_b32 v${24 + index}, s${register}`).join("\n");

/** For one lane. */
export const LANE_PROBES: readonly Probe[] = [
  probe(
    "s_buffer_load_dword s_load_dword",
    `s_add_u32 s32, s0, s15
     s_mov_b32 s33, 0
     s_load_dword s40, s[32:33], 3
     s_mov_b32 s34, 12
     s_load_dword s41, s[32:33], s34
     s_sub_u32 s32, s32, 0x1000
     s_load_dword s42, s[32:33], 0x405
     ${moved(40, 41, 42)}`,
    (input) => [input[3]!, input[3]!, input[5]!],
  ),
  probe(
    "v_add_i32 v_addc_u32 v_sub_i32 v_subb_u32",
    `v_add_i32 v24, s[32:33], v8, v10
     v_sub_i32 v26, vcc, v8, v10
     v_addc_u32 v25, s[34:35], v9, v11, s[32:33]
     v_subb_u32 v27, vcc, v9, v11, vcc`,
    ([a, b, c, d]) => [1n, -1n].flatMap((sign) => splitWords(joinWords([a!, b!]) + sign * joinWords([c!, d!]), 2)),
  ),
  probe(
    "buffer_load_dword buffer_store_dword",
    `${FILL}
     s_mov_b64 s[32:33], 4
     s_mov_b32 s34, 0
     s_mov_b32 s35, 0xf000
     v_add_i32 v32, vcc, s8, v2
     v_mov_b32 v33, 0
     buffer_store_dword v9, v[32:33], s[32:35], 8 addr64 offset:4
     buffer_load_dword v24, v[32:33], s[32:35], 0 addr64 offset:4
     buffer_load_dword v25, v2, s[8:11], 0 offen offset:16`,
    (input) => [input[2]!, input[1]!],
  ),
  probe(
    "ds_write_b32 ds_read_b32",
    `ds_write_b64 v3, v[8:9]
     s_mov_b32 m0, 4
     ds_write_b32 v3, v10 offset:4
     ds_read_b32 v24, v3
     ds_read_b32 v25, v3 offset:4
     s_mov_b32 m0, -1
     ds_read_b32 v26, v3 offset:4`,
    (input) => [input[0]!, 0, input[1]!],
  ),
  probe(
    "s_dcache_inv s_dcache_inv_vol buffer_wbinvl1 buffer_wbinvl1_vol",
    "s_dcache_inv\n s_dcache_inv_vol\n buffer_wbinvl1\n buffer_wbinvl1_vol\n v_mov_b32 v24, v8",
    (input) => [input[0]!],
  ),
  probe(
    "s_setvskip",
    `s_mov_b32 s32, 7
     s_setvskip s16, s17
     v_mov_b32 v24, v8
     s_getreg_b32 s33, hwreg(HW_REG_MODE, 28, 1)
     v_readfirstlane_b32 s32, v9
     s_setvskip 0, 0
     v_mov_b32 v25, s32
     v_mov_b32 v26, s33`,
    ([x, y]) => ((x! >>> y!) & 1 ? [UNWRITTEN, 7, 1] : [x!, y!, 0]),
  ),
  probe(
    "s_setreg_b32 s_setreg_imm32_b32 s_getreg_b32",
    `s_setreg_b32 hwreg(HW_REG_MODE, 6, 2), s16
     s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 1
     s_getreg_b32 s32, hwreg(HW_REG_MODE, 4, 4)
     v_mov_b32 v24, s32`,
    (input) => [1 | ((input[0]! & 3) << 2)],
  ),
  probe(
    "s_getpc_b64 s_swappc_b64 s_setpc_b64 s_branch s_sendmsg",
    `s_getpc_b64 s[36:37]
     from: s_add_u32 s36, s36, triple-from
     s_addc_u32 s37, s37, 0
     s_swappc_b64 s[38:39], s[36:37]
     s_branch called
     triple: v_mul_lo_u32 v24, v8, 3
     s_setpc_b64 s[38:39]
     called: s_sendmsg sendmsg(MSG_INTERRUPT)`,
    (input) => [input[0]! * 3],
  ),
  ...[1, -1].map((step) => {
    const name = step > 0 ? "ds_append" : "ds_consume";
    const code = `ds_write_b32 v3, v8\n s_mov_b32 m0, 0\n ${name} v24\n s_mov_b32 m0, -1\n ds_read_b32 v25, v3`;
    return probe(name, code, (input) => [input[0]!, input[0]! + step]);
  }),
  probe(
    "ds_condxchg32_rtn_b64 s_barrier",
    "ds_write_b64 v3, v[8:9]\n s_barrier\n ds_condxchg32_rtn_b64 v[24:25], v3, v[10:11]\n ds_read_b64 v[26:27], v3",
    (input) => [
      ...input.slice(0, 2),
      ...[0, 1].map((at) => (input[2 + at]! >>> 31 ? input[2 + at]! & 0x7fffffff : input[at]!)),
    ],
  ),
];

/** The cell's own descriptor is made at run time, so these share no shader with the others. */
export const RANGE_PROBES: readonly Probe[] = [
  probe(
    "buffer_load_dword",
    `${cell(8, 3)}
     v_and_b32 v32, 3, v8
     buffer_load_dword v24, v32, s[32:35], 0 idxen offset:4`,
    (input) => [(input[0]! & 3) < 3 ? input[2 * (input[0]! & 3) + 1]! : 0],
  ),
  probe(
    "buffer_load_dword",
    `${cell(0, 8)}
     v_and_b32 v32, 12, v8
     buffer_load_dword v24, v32, s[32:35], 0 offen`,
    (input) => [(input[0]! & 12) < 8 ? input[(input[0]! & 12) / 4]! : 0],
  ),
  probe("buffer_load_dword", `${cell(0, 64, 0xfac)}\n buffer_load_dword v24, off, s[32:35], 0`, () => [0]),
];

/** The stack takes the first SGPRs, so they are put aside. Each lane notes which arms ran, and after how many others. */
function forks(name: string, fork: (mask: string, label: string) => string): Probe {
  const each = (line: (index: number) => string): string => times(12, line).join("\n");
  const arm = (value: number): string => `v_mov_b32 v24, ${value}\n v_mov_b32 v25, s60\n s_add_u32 s60, s60, 1`;
  return {
    opcodes: [name, "s_cbranch_join"],
    code: `${each((index) => `s_mov_b32 s${64 + index}, s${index}`)}
      s_mov_b64 s[50:51], exec
      s_mov_b32 s60, 0
      v_cmp_ne_u32 s[52:53], 0, v8
      v_cmp_ne_u32 s[54:55], 0, v9
      s_getreg_b32 s56, hwreg(HW_REG_MODE, 29, 3)
      ${fork("s[52:53]", `${name}_outer`)}
      ${arm(1)}
      s_branch ${name}_join
      ${name}_outer: ${fork("s[54:55]", `${name}_inner`)}
      ${arm(2)}
      s_branch ${name}_join
      ${name}_inner: ${arm(3)}
      ${name}_join: s_cbranch_join s56
      s_mov_b64 exec, s[50:51]
      v_mov_b32 v26, s60
      ${each((index) => `s_mov_b32 s${index}, s${64 + index}`)}`,
    input: (lane, random) => [0, 1].map((at) => Number(random.chance([0, 0.2, 0.8, 1][(lane >> (6 + 2 * at)) & 3]!))),
    fault: exactly(([x, y], lane, all) => {
      const armOf = (input: number[]): number => (input[0] ? 2 + input[1]! : 1);
      const wave = all.slice(lane & -64, (lane & -64) + 64).map(armOf);
      const lanes = (arms: number[]): number => wave.filter((each) => arms.includes(each)).length;
      const inTurn = (failing: number[], passing: number[]): number[] =>
        lanes(failing) < lanes(passing) ? [...failing, ...passing] : [...passing, ...failing];
      const order = inTurn([1], inTurn([2], [3])).filter((each) => wave.includes(each));
      return [armOf([x!, y!]), order.indexOf(armOf([x!, y!])), order.length];
    }),
  };
}

export const FORK_PROBES: readonly Probe[] = [
  forks("s_cbranch_i_fork", (mask, label) => `s_cbranch_i_fork ${mask}, ${label}`),
  forks(
    "s_cbranch_g_fork",
    (mask, label) => `s_getpc_b64 s[58:59]
      ${label}_from: s_add_u32 s58, s58, ${label}-${label}_from
      s_addc_u32 s59, s59, 0
      s_cbranch_g_fork ${mask}, s[58:59]`,
  ),
];
