/**
 * Reductions, scans and aggregated atomics in the shapes that ACO and LLVM give them. Each takes its operand from v6 or
 * s28, leaves a total in s29 and a lane's part in v7, and uses v8, v9 and s30 to s35.
 */
import type { Operation } from "../machine.js";
import type { Lines } from "../writer.js";
import { VECTOR_NAMES } from "./model.js";

const IDENTITIES: Record<Operation, number> = {
  add: 0,
  or: 0,
  xor: 0,
  umax: 0,
  and: -1,
  umin: -1,
  smin: 0x7fffffff,
  smax: 0x80000000,
};

const SCALAR_NAMES: Record<Operation, string> = {
  add: "s_add_i32",
  and: "s_and_b32",
  or: "s_or_b32",
  xor: "s_xor_b32",
  umin: "s_min_u32",
  umax: "s_max_u32",
  smin: "s_min_i32",
  smax: "s_max_i32",
};

const ALL = "row_mask:0xf bank_mask:0xf";

export class Idioms {
  private readonly bits: string;
  private readonly exec: string;
  private readonly combine: string;
  private readonly identity: number;

  constructor(
    private readonly lanes: number,
    private readonly name: Operation,
  ) {
    [this.bits, this.exec] = [`b${lanes}`, lanes === 64 ? "exec" : "exec_lo"];
    [this.combine, this.identity] = [VECTOR_NAMES[name], IDENTITIES[name]];
  }

  private pair(first: number): string {
    return this.lanes === 64 ? `s[${first}:${first + 1}]` : `s${first}`;
  }

  private wide(...lines: Lines): Lines {
    return this.lanes === 64 ? lines : [];
  }

  private rungs(register: string, controls: string[], rest: string): Lines {
    return controls.map(
      (control) => `${this.combine}_dpp ${register}, ${register}, ${register} ${control} ${ALL}${rest}`,
    );
  }

  /** With every lane awake, and the identity in v8 of those that slept. */
  private wholeWave(body: Lines): Lines {
    const { bits, exec } = this;
    return [
      `s_or_saveexec_${bits} ${this.pair(30)}, -1`,
      `v_cndmask_b32 v8, ${this.identity}, v6, ${this.pair(30)}`,
      ...body,
      `s_mov_${bits} ${exec}, ${this.pair(30)}`,
    ];
  }

  acoReduction(): Lines {
    const controls = ["quad_perm:[1,0,3,2]", "quad_perm:[2,3,0,1]", "row_half_mirror", "row_mirror"];
    return [
      ...this.wholeWave([
        ...this.rungs("v8", controls, " fi:1"),
        "v_permlanex16_b32 v9, v8, 0, 0",
        `${this.combine} v8, v8, v9`,
        ...this.wide("v_readlane_b32 s32, v8, 0", `${this.combine} v8, s32, v8`),
      ]),
      `v_readlane_b32 s29, v8, ${this.lanes - 1}`,
    ];
  }

  acoScan(isExclusive: boolean): Lines {
    const { bits, exec, combine } = this;
    const [sums, spare] = isExclusive ? ["v9", "v8"] : ["v8", "v9"];
    const shift = [
      ...(this.identity ? [`v_mov_b32 v9, ${this.identity}`] : []),
      `v_mov_b32_dpp v9, v8 row_shr:1 ${ALL}${this.identity ? "" : " bound_ctrl:1"} fi:1`,
      "s_mov_b32 exec_lo, 0x10000",
      ...this.wide("s_mov_b32 exec_hi, 0x10000"),
      "v_permlanex16_b32 v9, v8, -1, -1 op_sel:[1,0]",
      `s_mov_${bits} ${exec}, -1`,
      ...this.wide("v_readlane_b32 s32, v8, 31", "v_writelane_b32 v9, s32, 32"),
    ];
    return [
      ...this.wholeWave([
        ...(isExclusive ? shift : []),
        ...this.rungs(sums, ["row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8"], " fi:1"),
        "s_bfm_b32 exec_lo, 16, 16",
        ...this.wide("s_bfm_b32 exec_hi, 16, 16"),
        `v_permlanex16_b32 ${spare}, ${sums}, -1, -1 op_sel:[1,0]`,
        `${combine} ${sums}, ${sums}, ${spare}`,
        ...this.wide("s_bfm_b64 exec, 32, 32", `v_readlane_b32 s32, ${sums}, 31`, `${combine} ${sums}, s32, ${sums}`),
      ]),
      `v_mov_b32 v7, ${sums}`,
      `s_flbit_i32${this.lanes === 64 ? "_b64" : "_b32"} s32, ${exec}`,
      `s_sub_i32 s32, ${this.lanes - 1}, s32`,
      isExclusive ? `${combine} v9, v7, v6` : "v_mov_b32 v9, v7",
      "v_readlane_b32 s29, v9, s32",
    ];
  }

  llvmScan(): Lines {
    const { bits, exec, combine, identity } = this;
    const rows = (mask: string): string =>
      `${combine}_dpp v8, v9, v8 quad_perm:[0,1,2,3] row_mask:${mask} bank_mask:0xf`;
    const carry = (lane: number): Lines => [`v_readlane_b32 s32, v8, ${lane - 1}`, `v_writelane_b32 v9, s32, ${lane}`];
    return [
      "v_mov_b32 v8, v6",
      `s_not_${bits} ${exec}, ${exec}`,
      `v_mov_b32 v8, ${identity}`,
      `s_not_${bits} ${exec}, ${exec}`,
      `s_or_saveexec_${bits} ${this.pair(30)}, -1`,
      ...this.rungs("v8", ["row_shr:1", "row_shr:2", "row_shr:4", "row_shr:8"], identity ? "" : " bound_ctrl:1"),
      "v_mov_b32 v9, v8",
      "v_permlanex16_b32 v9, v9, -1, -1",
      rows("0xa"),
      ...this.wide("v_readlane_b32 s32, v8, 31", "v_mov_b32 v9, s32", rows("0xc")),
      `v_mov_b32 v9, ${identity}`,
      `v_mov_b32_dpp v9, v8 row_shr:1 ${ALL}`,
      ...carry(16),
      ...this.wide(...carry(32), ...carry(48)),
      `v_readlane_b32 s29, v8, ${this.lanes - 1}`,
      `s_mov_${bits} ${exec}, ${this.pair(30)}`,
      "v_mov_b32 v7, v9",
    ];
  }

  llvmLaneLoop(top: string): Lines {
    const { bits } = this;
    const [left, lowest] = [this.pair(30), this.pair(34)];
    return [
      `s_mov_${bits} ${left}, ${this.exec}`,
      `s_mov_b32 s29, ${this.identity}`,
      `${top}:`,
      `s_ff1_i32_${bits} s32, ${left}`,
      "v_readlane_b32 s33, v6, s32",
      `s_lshl_${bits} ${lowest}, 1, s32`,
      "v_writelane_b32 v7, s29, s32",
      `s_andn2_${bits} ${left}, ${left}, ${lowest}`,
      `${SCALAR_NAMES[this.name]} s29, s29, s33`,
      `s_cmp_lg_u${this.lanes} ${left}, 0`,
      `s_cbranch_scc1 ${top}`,
    ];
  }

  /** For a uniform operand. */
  counted(): Lines {
    if (this.name !== "add" && this.name !== "xor")
      return [
        "s_mov_b32 s29, s28",
        ...this.rank("v7"),
        `v_cmp_eq_u32 ${this.pair(30)}, 0, v7`,
        "v_mov_b32 v7, s28",
        `v_cndmask_b32 v7, v7, ${this.identity}, ${this.pair(30)}`,
      ];
    const parity = (line: string): Lines => (this.name === "xor" ? [line] : []);
    return [
      `s_bcnt1_i32_${this.bits} s29, ${this.exec}`,
      ...parity("s_and_b32 s29, s29, 1"),
      "s_mul_i32 s29, s28, s29",
      ...this.rank("v7"),
      ...parity("v_and_b32 v7, 1, v7"),
      "v_mul_lo_u32 v7, s28, v7",
    ];
  }

  rank(to: string): Lines {
    return [`v_mbcnt_lo_u32_b32 ${to}, exec_lo, 0`, ...this.wide(`v_mbcnt_hi_u32_b32 ${to}, exec_hi, ${to}`)];
  }

  /** What comes before and after the work of the first active lane. */
  election(byRank: boolean): [Lines, Lines] {
    const { bits, exec } = this;
    const saved = this.pair(36);
    if (byRank)
      return [
        [...this.rank("v9"), `s_mov_${bits} ${saved}, ${exec}`, "v_cmpx_eq_u32 0, v9"],
        [`s_or_${bits} ${exec}, ${exec}, ${saved}`],
      ];
    return [
      [
        `s_ff1_i32_${bits} s32, ${exec}`,
        `s_lshl_${bits} ${saved}, 1, s32`,
        `s_and_saveexec_${bits} ${saved}, ${saved}`,
      ],
      [`s_mov_${bits} ${exec}, ${saved}`],
    ];
  }
}
