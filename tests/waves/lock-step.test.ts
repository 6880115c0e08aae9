/** Random shared-memory traffic with no barrier: per-thread code must give what a wave in true lock step gives. */
import { expect, test } from "vitest";
import { Random } from "../../tools/corpus/random.js";
import { runAssembly } from "./assembly.js";

/** Leaves in v3 the address of a word in the wave's own part of memory. No two lanes get the same. */
function address(random) {
  const lane = random.pick([
    "v_mov_b32 v3, v0",
    `v_xor_b32 v3, ${random.between(1, 63)}, v0`,
    `v_add_nc_u32 v3, ${random.between(1, 63)}, v0`,
    "v_add_nc_u32 v3, s5, v0",
    "v_xor_b32 v3, s5, v0",
  ]);
  return `${lane}
    v_bfi_b32 v3, 63, v3, v0
    v_lshlrev_b32 v3, 2, v3`;
}

function statements(random, depth, labels) {
  const saved = `s[${10 + 2 * depth}:${11 + 2 * depth}]`;
  const half = () => `offset:${random.pick([0, 512])}`;
  const inner = () => statements(random, depth + 1, labels);
  const test = () =>
    random.pick([
      `v_cmp_gt_u32 vcc, ${random.between(1, 63)}, v0`,
      `v_cmp_gt_i32 vcc, 0, v2`,
      "v_cmp_gt_u32 vcc, s5, v0",
    ]);
  const branch = (label = labels.next++) => `${test()}
    s_and_saveexec_b64 ${saved}, vcc
    s_cbranch_execz else${label}
    ${inner()}
    else${label}:
    s_andn2_b64 exec, ${saved}, exec
    ${random.chance(0.5) ? inner() : ""}
    s_mov_b64 exec, ${saved}`;
  const loop = (label = labels.next++) => `s_mov_b64 ${saved}, exec
    ${random.pick([`v_and_b32 v${6 + depth}, 3, v2`, `v_mov_b32 v${6 + depth}, 2`])}
    loop${label}:
    ${inner()}
    v_subrev_nc_u32 v${6 + depth}, 1, v${6 + depth}
    v_cmpx_lt_i32 0, v${6 + depth}
    s_cbranch_execnz loop${label}
    s_mov_b64 exec, ${saved}`;
  const statement = () =>
    random.choose([
      [3, () => `${address(random)}\nds_write_b32 v3, v2 ${half()}`],
      [1, () => `${address(random)}\nds_add_u32 v3, v2 ${half()}`],
      [
        4,
        () => `${address(random)}\nds_read_b32 v4, v3 ${half()}\nv_xor_b32 v2, v2, v4\nv_mul_lo_u32 v2, v2, 0x9e3779b1`,
      ],
      [depth < 2 ? 2 : 0, branch],
      [depth < 2 ? 1 : 0, loop],
    ]);
  return Array.from({ length: random.between(depth === 0 ? 3 : 1, depth === 0 ? 6 : 3) }, statement).join("\n");
}

const seeds = Array.from({ length: Number(process.env.PROGRAMS ?? 16) }, (_, seed) => seed);

test.each(seeds)("seed %i", (seed) => {
  const body = `s_add_u32 s5, s2, 21
    s_and_b32 s5, s5, 63
    v_mul_lo_u32 v2, v0, 0x2545f491
    ds_write_b32 v1, v2
    ds_write_b32 v1, v0 offset:512
    ${statements(new Random(seed), 0, { next: 0 })}
    ds_read_b32 v4, v1
    ds_read_b32 v5, v1 offset:512
    v_add3_u32 v2, v2, v4, v5`;
  const size = seed % 2 === 0 ? 64 : 128;
  const { words } = runAssembly(body, { size, subgroupSize: 64, keepMasks: true });
  for (const reversed of [false, true]) {
    expect(runAssembly(body, { size, subgroupSize: 4, reversed })).toEqual({ words, mode: "lane" });
  }
});
