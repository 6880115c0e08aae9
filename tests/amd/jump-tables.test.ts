/** The ways in which code narrows down the target of `s_setpc`. Each workgroup takes one number, in s9, to one arm. */
import { expect, test } from "vitest";
import { expectFailure } from "../support/failures.js";
import { runAssembly } from "../support/rdna2.js";

const NUMBERS = [0, 1, 2, 3, 4, 9, 0x40000000, 0x7fffffff, 0x80000001, 0xffffffff];
const NO_ARM = 7;

let labels = 0;
function addressOf(label, low = 10) {
  const from = `from${labels++}`;
  return `s_getpc_b64 s[${low}:${low + 1}]
    ${from}: s_add_u32 s${low}, s${low}, ${label}-${from}
    s_addc_u32 s${low + 1}, s${low + 1}, 0`;
}

/** Goes to the arm that lies s9 bytes, or s9 arms, past the first. */
const BY_BYTES = `${addressOf("arm0")}\n s_add_u32 s10, s10, s9\n s_addc_u32 s11, s11, 0`;
const BY_INDEX = `s_lshl_b32 s9, s9, 3\n ${BY_BYTES}`;

function armsTaken(choice) {
  const source = `s_lshl_b32 s20, s8, 2
    s_buffer_load_dword s9, s[0:3], s20
    v_mov_b32 v2, ${NO_ARM}
    ${choice}
    s_setpc_b64 s[10:11]
    ${[0, 1, 2, 3].map((arm) => `arm${arm}: v_mov_b32 v2, ${arm}\n s_branch end`).join("\n")}
    end: buffer_store_dword v2, off, s[0:3], s20
    s_endpgm`;
  return runAssembly(source, NUMBERS, { groups: NUMBERS.length }).words;
}

const checked = (x) => (x < 4 ? x : NO_ARM);
const clamped = (x) => Math.min(Math.max(x | 0, 0), 3);

/** `work` takes the number in v4, and leaves the index there. */
const inVgpr = (work, jump = BY_INDEX) => `v_mov_b32 v4, s9\n ${work}\n v_readfirstlane_b32 s9, v4\n ${jump}`;

test.each([
  ["a mask after scaling", `s_lshl_b32 s9, s9, 3\n s_and_b32 s9, s9, 24\n ${BY_BYTES}`, (x) => x & 3],
  ["a vector minimum", inVgpr("v_min_u32 v4, 3, v4"), (x) => Math.min(x, 3)],
  ["a vector mask, scaled", inVgpr("v_and_b32 v4, 3, v4\n v_lshlrev_b32 v4, 3, v4", BY_BYTES), (x) => x & 3],
  ["a vector bit field", inVgpr("v_bfe_u32 v4, v4, 1, 2"), (x) => (x >>> 1) & 3],
  ["a vector shift", inVgpr("v_lshrrev_b32 v4, 30, v4"), (x) => x >>> 30],
  ["a median", inVgpr("v_med3_i32 v4, v4, 0, 3"), clamped],
  ["a signed vector clamp", inVgpr("v_max_i32 v4, 0, v4\n v_min_i32 v4, 3, v4"), clamped],
  [
    "a compare and a vector select",
    inVgpr("v_cmp_gt_u32 vcc, 3, v4\n v_cndmask_b32 v4, 3, v4, vcc"),
    (x) => Math.min(x, 3),
  ],
  [
    "a vector compare and branch",
    inVgpr("v_cmp_lt_u32 vcc, 3, v4\n s_and_b64 vcc, exec, vcc\n s_cbranch_vccnz end"),
    checked,
  ],
  [
    "a mask of the lanes in range",
    inVgpr(
      "v_cmp_gt_u32 vcc, 4, v4\n s_and_saveexec_b64 s[14:15], vcc\n s_cbranch_execnz inside\n s_mov_b64 exec, -1\n s_branch end\n inside:",
    ),
    checked,
  ],
  ["a vector compare of scalars", `v_cmp_lt_u32_e64 vcc, s9, 4\n s_cbranch_vccz end\n ${BY_INDEX}`, checked],
  ["a compare and a select", `s_cmp_lt_u32 s9, 3\n s_cselect_b32 s9, s9, 3\n ${BY_INDEX}`, (x) => Math.min(x, 3)],
  [
    "an index that an earlier block scaled",
    `s_min_u32 s9, s9, 3\n s_lshl_b32 s9, s9, 3\n s_cbranch_execz end\n ${BY_BYTES}`,
    (x) => Math.min(x, 3),
  ],
  ["a right shift", `s_lshr_b32 s9, s9, 30\n ${BY_INDEX}`, (x) => x >>> 30],
  ["a signed clamp", `s_max_i32 s9, s9, 0\n s_min_i32 s9, s9, 3\n ${BY_INDEX}`, (x) => Math.min(Math.max(x | 0, 0), 3)],
  ["a compare with the limit first", `s_cmp_lt_u32 3, s9\n s_cbranch_scc1 end\n ${BY_INDEX}`, checked],
  [
    "a compare with a short constant",
    `s_cmpk_lt_u32 s9, 4\n s_cbranch_scc0 end\n s_mulk_i32 s9, 8\n ${BY_BYTES}`,
    checked,
  ],
  [
    "two signed compares",
    `s_cmp_lt_i32 s9, 0\n s_cbranch_scc1 end\n s_cmpk_gt_i32 s9, 3\n s_cbranch_scc1 end\n ${BY_INDEX}`,
    checked,
  ],
  [
    "a branch that replaces a large index",
    `s_cmp_le_u32 s9, 2\n s_cbranch_scc1 small\n s_mov_b32 s9, 3\n small: ${BY_INDEX}`,
    (x) => Math.min(x, 3),
  ],
  [
    "an index that is scaled in 64 bits",
    `s_and_b32 s12, s9, 3\n s_mov_b32 s13, 0\n s_lshl_b64 s[12:13], s[12:13], 3\n s_mov_b32 s9, s12\n ${BY_BYTES}`,
    (x) => x & 3,
  ],
  ["a select of offsets", `s_bitcmp1_b32 s9, 0\n s_cselect_b32 s9, 8, 24\n ${BY_BYTES}`, (x) => (x & 1 ? 1 : 3)],
  [
    "a select of addresses",
    `${addressOf("arm2")}\n ${addressOf("arm0", 12)}\n s_cmp_gt_u32 s9, 3\n s_cselect_b64 s[10:11], s[10:11], s[12:13]`,
    (x) => (x > 3 ? 2 : 0),
  ],
  [
    "an address from each way into the block",
    `${addressOf("arm1")}\n s_cmp_eq_u32 s9, 9\n s_cbranch_scc1 chosen\n ${addressOf("arm3")}\n chosen:`,
    (x) => (x === 9 ? 1 : 3),
  ],
  [
    "a subroutine that is entered by branches",
    `${addressOf("again")}
     s_branch routine
     again: ${addressOf("arm2")}
     routine: s_nop 0`,
    () => 2,
  ],
])("%s", (_, choice, armOf) => {
  expect(armsTaken(choice)).toEqual(NUMBERS.map(armOf));
});

test.each([
  ["a signed compare", "s_cmp_gt_i32 s9, 3\n s_cbranch_scc1 end"],
  ["a signed minimum", "s_min_i32 s9, s9, 3"],
  ["a minimum in some of the lanes", inVgpr("v_cmpx_lt_u32 9, v0\n v_min_u32 v4, 3, v4\n s_mov_b64 exec, -1", "")],
  [
    "a compare that holds in some lane",
    inVgpr("v_xor_b32 v4, v0, v4\n v_cmp_gt_u32 vcc, 4, v4\n s_cbranch_vccz end", ""),
  ],
])("%s alone bounds nothing", (_, bound) => {
  expectFailure(() => armsTaken(`${bound}\n ${BY_INDEX}`), 3, /not known until the shader runs/);
});

test.each([
  ["with", "s_addc_u32 s11, s11, 0"],
  ["without", ""],
])("ACO's long jump, %s a carry into the high word, arrives and keeps SCC", (_, carry) => {
  const jump = `s_cmp_gt_u32 s9, 3
    s_getpc_b64 s[10:11]
    near: s_addc_u32 s10, s10, far-near
    ${carry}
    s_bitcmp1_b32 s10, 0
    s_bitset0_b32 s10, 0
    s_setpc_b64 s[10:11]
    s_endpgm
    far: s_cselect_b32 s9, 8, 24`;
  expect(armsTaken(`${jump}\n ${BY_BYTES}`)).toEqual(NUMBERS.map((x) => (x > 3 ? 1 : 3)));
});
