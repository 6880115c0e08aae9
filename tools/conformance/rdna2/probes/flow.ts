/** Probes of branches, calls and jump tables, for a wave of 64. Word 0 of the input is below 6. */
import { exactly, type Probe, UNWRITTEN } from "./probe.js";

/** With `byWave`, all the lanes of a wave have one word 0, which is in s32. */
function probe(opcodes: string, code: string, expected: (x: number, y: number) => number[], byWave = true): Probe {
  return {
    opcodes: opcodes.split(" "),
    code: `v_readfirstlane_b32 s32, v8\n ${code}`,
    input: (lane, random) => [byWave ? (lane >> 6) % 6 : random.between(0, 5), random.word()],
    fault: exactly(([x, y]) => expected(x!, y!)),
  };
}

/** The branch skips the write of 1 where word 0 is below 2. */
function branch(name: string, setUp: string): Probe {
  const code = `s_mov_b64 s[34:35], exec\n s_mov_b32 s33, 0\n ${setUp}\n ${name} 1\n s_mov_b32 s33, 1\n s_mov_b64 exec, s[34:35]\n v_mov_b32 v24, s33`;
  return probe(name, code, (x) => [Number(x >= 2)]);
}

/** Puts the address of a label in s[36:37]. */
function addressOf(label: string): string {
  return `s_getpc_b64 s[36:37]\n ${label}_from: s_add_u32 s36, s36, ${label}-${label}_from\n s_addc_u32 s37, s37, 0`;
}

const cases = (prefix: string): string =>
  [0, 1, 2, 3].map((index) => `${prefix}${index}: v_mov_b32 v24, ${10 + index}\n s_branch ${prefix}_end`).join("\n");

/** Programs end in these too, so the probe stores its own outputs first. */
function ending(name: string): Probe {
  return probe(name, `buffer_store_dword v9, v5, s[4:7], 0 offen\n ${name}`, (_, y) => [y]);
}

export const FLOW_PROBES: readonly Probe[] = [
  branch("s_cbranch_scc0", "s_cmp_ge_u32 s32, 2"),
  branch("s_cbranch_scc1", "s_cmp_lt_u32 s32, 2"),
  branch("s_cbranch_vccz", "v_cmp_le_u32 vcc, 2, v8"),
  branch("s_cbranch_vccnz", "v_cmp_gt_u32 vcc, 2, v8"),
  branch("s_cbranch_execz", "v_cmpx_le_u32 2, v8"),
  branch("s_cbranch_execnz", "v_cmpx_gt_u32 2, v8"),
  ...["s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done", "s_code_end"].map(ending),
  probe(
    "s_call_b64 s_swappc_b64 s_setpc_b64 s_getpc_b64 s_branch",
    `v_mov_b32 v24, v9
     s_call_b64 s[38:39], triple
     ${addressOf("triple")}
     s_swappc_b64 s[38:39], s[36:37]
     s_branch called
     triple: v_mul_lo_u32 v24, v24, 3
     s_setpc_b64 s[38:39]
     called:`,
    (_, y) => [y * 9],
  ),
  probe(
    "s_setpc_b64",
    `${addressOf("offsets")}
     s_min_u32 s33, s32, 3
     s_lshl_b32 s33, s33, 2
     s_load_dword s33, s[36:37], s33
     s_add_u32 s36, s36, s33
     s_addc_u32 s37, s37, 0
     s_setpc_b64 s[36:37]
     offsets: .long listed2-offsets, listed0-offsets, listed2-offsets, listed3-offsets
     ${cases("listed")}
     listed_end:`,
    (x) => [[12, 10, 12][x] ?? 13],
  ),
  probe(
    "s_setpc_b64",
    `s_cmp_gt_u32 s32, 3
     s_cbranch_scc1 spaced_end
     ${addressOf("spaced0")}
     s_lshl3_add_u32 s36, s32, s36
     s_addc_u32 s37, s37, 0
     s_setpc_b64 s[36:37]
     ${cases("spaced")}
     spaced_end:`,
    (x) => [x > 3 ? UNWRITTEN : 10 + x],
  ),
  probe(
    "s_subvector_loop_begin s_subvector_loop_end",
    `s_mov_b64 s[34:35], exec
     v_cmpx_lt_u32 1, v8
     s_mov_b32 s33, 0
     s_subvector_loop_begin s36, halves_end
     halves: s_add_u32 s33, s33, 1
     v_mov_b32 v24, v9
     s_subvector_loop_end s36, halves
     halves_end: v_mov_b32 v25, s33
     s_mov_b64 exec, s[34:35]`,
    (x, y) => (x > 1 ? [y, 2] : [UNWRITTEN, UNWRITTEN]),
    false,
  ),
];
