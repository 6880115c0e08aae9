/** RDNA2 programs of any size, each growing in one way. s[0:3] describes a buffer, and s[4:5] points at a table. */
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { CALL_LEVELS, type Family, type Guest, LIVE_REGISTERS, nested, PER_LEVEL, repeat, steps } from "./families.js";

const mix = (to: number, from: number): string => `v_mad_u32_u24 v${to}, v${from}, 37, v${to}`;

function maskedIf(index: number, tested: number, body: string[]): string[] {
  const enter = [
    `v_cmp_lt_u32 vcc, ${index}, v${tested}`,
    "s_and_saveexec_b64 s[8:9], vcc",
    `s_cbranch_execz end${index}`,
  ];
  return [...enter, ...body, `end${index}: s_or_b64 exec, exec, s[8:9]`];
}

/** Each function calls the next twice, so the code doubles with each level once it is inlined. */
function callTree(instructions: number): string[] {
  const work = repeat(instructions / 2 ** CALL_LEVELS - 4, (index) => [mix(1 + (index % 3), 1 + ((index + 1) % 3))]);
  const link = (level: number): string => `s[${10 + 2 * level}:${11 + 2 * level}]`;
  const call = (level: number): string[] => (level < CALL_LEVELS ? [`s_call_b64 ${link(level)}, level${level}`] : []);
  const body = (level: number): string[] => [
    `level${level}:`,
    ...call(level + 1),
    ...work,
    ...call(level + 1),
    `s_setpc_b64 ${link(level)}`,
  ];
  return [...call(0), "s_branch done", ...repeat(CALL_LEVELS, body), "done:"];
}

/** A branch reaches 32,767 words, so steps that leave for `end` go by a hop that follows each thousand of them. */
function leaving(step: string): Family {
  const length = step.split(";").length;
  const hop = (at: number): string => `;s_branch on${at};hop${at}: s_branch hop${at + 1};on${at}:`;
  return (instructions) => {
    const count = Math.ceil(instructions / length);
    const lines = repeat(count, (index) => {
      const at = Math.floor(index / 1000);
      const text = step.replaceAll("end", `hop${at}`).replaceAll("#", `${index}`);
      return (index % 1000 === 999 ? text + hop(at) : text).split(";");
    });
    return [...lines, `hop${Math.floor(count / 1000)}:`];
  };
}

const work: Family = (count) => repeat(count, (index) => [mix(1 + (index % 3), 1 + ((index + 1) % 3))]);
const MIX = mix(1, 2);
const OFFSET = "v_lshlrev_b32 v4, 2, v1";
const ARRAY = repeat(64, (index) => [`v_add_nc_u32 v${10 + index}, ${index}, v0`]);

const families: Guest["families"] = {
  "straight code": work,
  "many blocks": (count) => repeat(count / 6, (index) => maskedIf(index, 1, [mix(1, 2), mix(2, 1)])),
  "many live registers": (count) => [
    ...repeat(LIVE_REGISTERS, (index) => [`v_add_nc_u32 v${4 + index}, ${index}, v0`]),
    ...repeat((count - 2 * LIVE_REGISTERS) / 12, (index) => {
      const register = (step: number): number => 4 + ((index * 8 + step) % LIVE_REGISTERS);
      return maskedIf(
        index,
        register(0),
        repeat(8, (step) => [mix(register(step), register(step + 50))]),
      );
    }),
    ...repeat(LIVE_REGISTERS, (index) => [mix(1, 4 + index)]),
  ],
  "a call tree": callTree,
  calls: steps(`s_call_b64 s[10:11], f#;s_branch on#;f#: ${MIX};${mix(2, 1)};s_setpc_b64 s[10:11];on#: ${MIX}`),
  "scalar arithmetic": (count) => [...steps("s_mul_i32 s6, s6, s7;s_add_u32 s7, s7, s6")(count), "v_mov_b32 v1, s7"],
  "scalar branches": steps(`s_cmp_lt_u32 s6, #;s_cbranch_scc0 on#;${MIX};s_mul_i32 s6, s6, s7;on#: ${mix(2, 1)}`),
  "branches to one end": leaving(`s_cmp_eq_u32 s6, #;s_cbranch_scc1 end;${MIX};${mix(2, 1)}`),
  "masks that narrow": (count) => [
    "s_mov_b64 s[10:11], exec",
    ...leaving(`v_cmpx_ne_u32 #, v1;s_cbranch_execz end;${MIX}`)(count),
    "s_mov_b64 exec, s[10:11]",
  ],
  exits: steps(`v_cmpx_ne_u32 #, v1;s_cbranch_execnz on#;s_endpgm;on#: buffer_store_dword v1, off, s[0:3], 0;${MIX}`),
  selects: steps(`v_cmp_lt_u32 vcc, #, v1;s_and_saveexec_b64 s[8:9], vcc;${MIX};s_mov_b64 exec, s[8:9]`),
  "scalar loops": steps(`s_mov_b32 s8, 0;top#: ${MIX};s_add_u32 s8, s8, 1;s_cmp_lt_u32 s8, s6;s_cbranch_scc1 top#`),
  "masked loops": steps(
    `s_mov_b64 s[8:9], exec;top#: ${MIX};v_cmpx_lt_u32 #, v1;s_cbranch_execnz top#;s_mov_b64 exec, s[8:9];${mix(2, 1)}`,
  ),
  "loops with two entries": steps(
    `s_cmp_lt_u32 s6, #;s_cbranch_scc1 in#;top#: ${MIX};in#: s_mul_i32 s6, s6, s7;s_cmp_lt_u32 s6, 9;s_cbranch_scc1 top#`,
  ),
  // Branches reach only so far, so the work of each level lies in a function.
  "nested loops": (count) => [
    ...nested("top#: s_add_u32 s6, s6, s7", "s_cmp_eq_u32 s6, #;s_cbranch_scc0 top#", () => ["s_call_b64 s[10:11], f"])(
      count,
    ),
    "s_branch done",
    "f:",
    ...work(PER_LEVEL / 2 - 4),
    "s_setpc_b64 s[10:11]",
    "done:",
  ],
  "jump tables": steps(
    "s_and_b32 s8, s6, 3;s_lshl_b32 s8, s8, 3;s_getpc_b64 s[10:11];s_add_u32 s8, s8, 16;s_add_u32 s10, s10, s8;" +
      `s_addc_u32 s11, s11, 0;s_setpc_b64 s[10:11];${[3, 5, 7, 9].map((n) => `s_mul_i32 s6, s6, ${n};s_branch on#`).join(";")};` +
      "on#: v_add_nc_u32 v1, s6, v1;s_lshr_b32 s6, s6, 1",
  ),
  "indexed registers": (count) => [
    ...ARRAY,
    ...steps(`s_mul_i32 s6, s6, s7;s_lshr_b32 m0, s6, 26;v_movreld_b32 v10, v2;v_movrels_b32 v1, v11`)(count),
  ],
  divisions: steps(
    "v_div_scale_f32 v4, s[8:9], v2, v2, v1;v_rcp_f32 v5, v4;v_div_scale_f32 v6, vcc, v1, v2, v1;v_fma_f32 v7, -v4, v5, 1.0;" +
      "v_fmac_f32 v5, v7, v5;v_mul_f32 v7, v6, v5;v_fma_f32 v8, -v4, v7, v6;v_fmac_f32 v7, v8, v5;v_fma_f32 v4, -v4, v7, v6;" +
      "v_div_fmas_f32 v4, v4, v5, v7;v_div_fixup_f32 v1, v4, v2, v1",
  ),
  waterfalls: steps(
    "s_mov_b64 s[20:21], exec;top#: v_readfirstlane_b32 s7, v1;v_cmp_eq_u32 vcc, s7, v1;s_and_saveexec_b64 s[22:23], vcc;" +
      "s_lshl_b32 s7, s7, 5;s_load_dwordx8 s[8:15], s[4:5], s7;image_load v2, v[2:3], s[8:15] dmask:1 dim:2D;" +
      `s_xor_b64 exec, exec, s[22:23];s_cbranch_execnz top#;s_mov_b64 exec, s[20:21];${MIX}`,
  ),
  spills: steps(
    (index) =>
      `v_writelane_b32 v9, s6, ${index & 63};s_mul_i32 s6, s6, s7;v_readlane_b32 s7, v9, ${index & 63};v_add_nc_u32 v1, s6, v1`,
  ),
  "loads and stores": steps(
    `${OFFSET};buffer_load_dword v2, v4, s[0:3], 0 offen;${MIX};buffer_store_dword v1, v4, s[0:3], 0 offen`,
  ),
  atomics: steps(`${OFFSET};buffer_atomic_add v1, v4, s[0:3], 0 offen glc`),
  pointers: steps(`${OFFSET};global_load_dword v2, v4, s[4:5];${MIX};global_store_dword v4, v1, s[4:5]`),
  buffers: steps(
    (index) =>
      `s_load_dwordx4 s[8:11], s[4:5], ${16 * index};${OFFSET};buffer_load_dword v2, v4, s[8:11], 0 offen;${MIX};buffer_store_dword v1, v4, s[8:11], 0 offen`,
  ),
  "chosen buffers": steps(
    (index) =>
      `s_load_dwordx4 s[8:11], s[4:5], 0;s_cmp_lt_u32 s6, #;s_cbranch_scc0 on#;s_load_dwordx4 s[8:11], s[4:5], ${16 * (index % 8)};` +
      `on#: buffer_load_dword v2, off, s[8:11], 0;${MIX}`,
  ),
  "chains of pointers": (count) => [...steps("s_load_dwordx2 s[4:5], s[4:5], 8;v_add_nc_u32 v1, s4, v1")(count)],
  images: steps(
    (index) =>
      `s_load_dwordx8 s[8:15], s[4:5], ${32 * (index % 32000)};image_load v2, v[1:2], s[8:15] dmask:1 dim:2D;${MIX}`,
  ),
  "tables of images": steps(
    (index) =>
      `s_add_u32 s7, s6, #;s_and_b32 s7, s7, 7;s_lshl_b32 s7, s7, 5;s_load_dwordx8 s[8:15], s[4:5], s7 offset:${256 * (index % 4000)};` +
      `image_load v2, v[1:2], s[8:15] dmask:1 dim:2D;${MIX}`,
  ),
  "shared memory": steps(`v_and_b32 v4, 0xfc, v1;ds_write_b32 v4, v1;ds_read_b32 v2, v4 offset:4;${MIX}`),
  barriers: steps(`v_lshlrev_b32 v4, 2, v0;ds_write_b32 v4, v1;s_barrier;ds_read_b32 v2, v4 offset:4;s_barrier;${MIX}`),
  "barriers under branches": steps(
    "v_cmp_lt_u32 vcc, #, v1;s_cbranch_vccz on#;ds_write_b32 v4, v1;s_barrier;ds_read_b32 v1, v4 offset:4;on#: v_lshlrev_b32 v4, 2, v0",
  ),
  "other lanes": steps(`v_add_nc_u32_dpp v1, v2, v1 row_shr:1;v_readlane_b32 s8, v1, 5;v_add_nc_u32 v2, s8, v2`),
};

const START = repeat(3, (index) => [`v_add_nc_u32 v${1 + index}, ${index}, v0`]);
const END = ["v_lshlrev_b32 v0, 4, v0", "buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 offen", "s_endpgm"];

export const RDNA2: Guest = {
  families,
  build: (lines) => assemble([...START, ...lines, ...END].join("\n")),
  state: { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [128, 1, 1], rsrc2: 0x1_0010 },
};

const ATTRIBUTE = (index: number): string => `attr${index % 32}.${"xyzw"[(index >> 5) & 3]}`;

export const RDNA2_PIXELS: Guest = {
  families: {
    inputs: steps(
      (index) =>
        `v_interp_p1_f32 v3, v0, ${ATTRIBUTE(index)};v_interp_p2_f32 v3, v1, ${ATTRIBUTE(index)};v_fmac_f32 v2, v3, v2`,
    ),
    lookups: steps("image_sample v[2:3], v[2:3], s[8:15], s[4:7] dmask:3 dim:2D;v_mul_f32 v2, v2, v3"),
    derivatives: steps(
      "v_mov_b32_dpp v3, v2 quad_perm:[0,0,0,0];v_sub_f32_dpp v3, v2, v3 quad_perm:[1,1,1,1];v_fmac_f32 v2, v3, v2",
    ),
    discards: steps(
      "v_cmp_lt_f32 vcc, #, v2;s_andn2_b64 s[20:21], s[20:21], vcc;s_and_b64 exec, exec, s[20:21];v_mul_f32 v2, v2, v3",
    ),
  },
  build: (lines) =>
    assemble(
      ["s_mov_b32 m0, s16", "s_mov_b64 s[20:21], exec", "s_wqm_b64 exec, exec", "v_mov_b32 v3, v2", ...lines]
        .concat("s_mov_b64 exec, s[20:21]", "exp mrt0 v2, v2, v2, v2 done vm", "s_endpgm")
        .join("\n"),
    ),
  state: { isa: "rdna2", stage: "fragment", waveSize: 64, psInputEna: 0x102, rsrc2: 0x20 },
};
