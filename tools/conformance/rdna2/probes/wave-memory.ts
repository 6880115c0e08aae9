/** Probes, for waves of 32, of the memory and control opcodes whose meaning involves a lane's place in its workgroup. */
import { type Expected, exactly, type Probe } from "./probe.js";

const WAVE = 32;
const GROUP = 64;

function probe(opcodes: string, code: string, expected: Expected): Probe {
  return { opcodes: opcodes.split(" "), code, input: (_, random) => [...random.words(4)], fault: exactly(expected) };
}

/** s32 is where the wave's own cells start, in LDS or in memory, and v32 is the neighbour's word there. */
const rowFrom = (cell: string): string => `v_readfirstlane_b32 s32, ${cell}
  s_mov_b32 m0, s32
  v_and_b32 v32, 31, v0
  v_xor_b32 v32, 1, v32
  v_lshl_add_u32 v32, v32, 2, s32`;

const GLOBAL_ROW = `${rowFrom("v2")}\n s_add_u32 s34, s8, s32\n s_mov_b32 s35, 0`;
const RELEASE = "s_waitcnt_vscnt null, 0\n s_barrier\n buffer_gl0_inv\n buffer_gl1_inv";

function counter(name: string, step: number): Probe {
  const code = `${rowFrom("v3")}
    v_mov_b32 v33, 100
    ds_write_b32 v3, v33
    s_mov_b32 s33, exec_lo
    s_mov_b32 exec_lo, 0x70f
    ${name} v24
    s_mov_b32 exec_lo, s33
    v_readfirstlane_b32 s33, v24
    v_mov_b32 v24, s33
    v_mov_b32 v33, s32
    ds_read_b32 v25, v33`;
  return probe(name, code, () => [100, 100 + 7 * step]);
}

const exchanged = (old: number, given: number): number => (given >>> 31 ? given & 0x7fffffff : old);

/** Each stores a lane's input, and loads that of the lane next door. */
const EXCHANGES = {
  ds_write_addtid_b32: `${rowFrom("v3")}\n ds_write_addtid_b32 v8 offset:4\n ds_read_b32 v24, v32 offset:4`,
  ds_read_addtid_b32: `${rowFrom("v3")}\n ds_write_b32 v32, v8 offset:4\n ds_read_addtid_b32 v24 offset:4`,
  "global_store_dword_addtid s_waitcnt_vscnt buffer_gl0_inv buffer_gl1_inv": `${GLOBAL_ROW}
    global_store_dword_addtid v8, s[34:35]\n ${RELEASE}\n global_load_dword v24, v32, s[8:9]`,
  global_load_dword_addtid: `${GLOBAL_ROW}
    global_store_dword v32, v8, s[8:9]\n ${RELEASE}\n global_load_dword_addtid v24, s[34:35]`,
};

export const WAVE_MEMORY_PROBES: readonly Probe[] = [
  ...Object.entries(EXCHANGES).map(([opcodes, code]) => probe(opcodes, code, (_, lane, all) => [all[lane ^ 1]![0]!])),
  counter("ds_append", 1),
  counter("ds_consume", -1),
  probe(
    "ds_condxchg32_rtn_b64",
    "ds_write_b64 v3, v[8:9]\n ds_condxchg32_rtn_b64 v[24:25], v3, v[10:11]\n ds_read_b64 v[26:27], v3",
    ([low, high, ...given]) => [low!, high!, exchanged(low!, given[0]!), exchanged(high!, given[1]!)],
  ),
  probe(
    "s_barrier",
    `ds_write_b32 v3, v8\n s_barrier\n v_xor_b32 v32, ${WAVE * 128}, v3\n ds_read_b32 v24, v32`,
    (_, lane, all) => [all[lane ^ WAVE]![0]!],
  ),
  probe("s_sendmsg", "s_sendmsg sendmsg(MSG_INTERRUPT)\n v_mov_b32 v24, v8", (input) => [input[0]!]),
  probe("s_wqm_b32", "v_cmp_eq_u32 s32, 37, v0\n s_wqm_b32 s32, s32\n v_mov_b32 v24, s32", (_, lane) => [
    lane % GROUP < WAVE ? 0 : 0xf0,
  ]),
];

export const GFX1013_CONTROL_PROBES: readonly Probe[] = [
  probe("s_get_waveid_in_workgroup", "s_get_waveid_in_workgroup s32\n v_mov_b32 v24, s32", (_, lane) => [
    Math.floor((lane % GROUP) / WAVE),
  ]),
  probe(
    "s_dcache_inv s_dcache_wb s_gl1_inv s_dcache_discard s_dcache_discard_x2",
    "s_dcache_inv\n s_dcache_wb\n s_gl1_inv\n s_dcache_discard s[8:9], 0\n s_dcache_discard_x2 s[8:9], 0\n v_mov_b32 v24, v8",
    (input) => [input[0]!],
  ),
];
