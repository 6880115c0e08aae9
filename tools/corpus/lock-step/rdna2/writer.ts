/** RDNA2 programs with steps that no compiler would take, work across lanes, and aggregated atomics. */
import { ADDRESS, COUNTERS, LOADED, TEMPORARY } from "../listing.js";
import { OPERATION_NAMES } from "../machine.js";
import { nearMiss, type Swaps } from "../near-miss.js";
import { type Lines, MAX_DEPTH } from "../writer.js";
import { BasicWriter } from "./basic-writer.js";
import { Idioms } from "./idioms.js";
import { VECTOR_NAMES } from "./model.js";

const SWAPS: Swaps = [
  [/^s_(and|or|xor|andn2)_(?=saveexec)/, "s_and_", "s_or_", "s_xor_", "s_andn2_", "s_andn1_"],
  [/^s_(and|or|xor|andn2)_(?=b)/, "s_and_", "s_or_", "s_xor_", "s_andn2_", "s_orn2_"],
  [/execz|execnz|scc0/, "execz", "execnz", "vccz", "scc0"],
  [/^v_(add_nc_u|or_b|xor_b|and_b|m(in|ax)_[ui])32/, ...Object.values(VECTOR_NAMES)],
  [/row_shr:\d+|row_\w*mirror/, "row_shr:1", "row_shr:3", "row_shl:1", "row_ror:4", "row_mirror", "row_xmask:8"],
  [/row_mask:0x./, "row_mask:0x7", "row_mask:0xe", "row_mask:0xf"],
  [/bank_mask:0xf/, "bank_mask:0xe"],
  [/ bound_ctrl:1| fi:1| op_sel:\S+/, ""],
  [/(?<=^v_(read|write)lane.*, )\d+$/, "0", "15", "30", "31"],
  [/(?<=^v_cndmask_b32 v8, )[^,]+/, "0", "1", "-1"],
  [/(?<=^v_(cmpx_eq_u32|cmp_eq_u32 \S+,) )0/, "1"],
  [/(?<=^s_lshl_b\d+ \S+ )1/, "3", "2"],
  [/^s_ff1/, "s_flbit", "s_bcnt1"],
  [/(?<=^v_mbcnt\S+ \S+ )exec_(lo|hi)/, "-1", "exec_lo", "s38"],
  [/(?<=^s_(bcnt1|ff1)\S+ \S+ )exec$/, "s[38:39]", "s[20:21]", "-1"],
  [/(?<=^s_(bcnt1|ff1)\S+ \S+ )exec_lo$/, "s38", "s20", "-1"],
  [/, v6(?=,|$)/, ", v2"],
  [/, s28/, ", s14"],
];

/** What a program may do to a total before its atomic. Most change nothing for some operands. */
const CHANGED_TOTALS = [
  "s_min_u32 s29, s29, 16",
  "s_min_u32 s29, s29, s14",
  "s_max_u32 s29, s29, 1",
  "s_and_b32 s29, s29, 63",
  "s_and_b32 s29, s29, 0x7fffffff",
  "s_add_u32 s29, s29, s14",
  "s_lshl_b32 s29, s29, 1",
];

const MASK_WORDS = [0, -1, 1, 0x55555555, 0xffff, 0xffff0000, 0x80000000, 0x11111111, 0xfffffffe];

export class Rdna2Writer extends BasicWriter {
  /** Leaves a constant in the pair at s26. */
  private constantMask(): Lines {
    return [26, 27].map((index) => `s_mov_b32 s${index}, ${this.random.pick([...MASK_WORDS, this.random.word()])}`);
  }

  /** A mask that is at hand, which may be one that an enclosing construct has saved. */
  private anyMask(depth: number): string {
    const outer = depth > 0 ? [this.saved(this.random.between(0, depth - 1))] : [];
    return this.random.pick([this.flag(), this.flag(), this.exec, this.pair(38), ...outer, "-1"]);
  }

  oddMasks(depth: number): Lines {
    const { random, bits, exec, vcc, vector, scalar, flag } = this;
    const logic = (): string => `s_${random.pick(["and", "or", "xor", "andn2", "orn2", "nor", "xnor"])}_${bits}`;
    const [saved, any, own] = [this.saved(depth), this.anyMask(depth), scalar()];
    const nested = depth < MAX_DEPTH ? 1 : 0;
    const inner = (): Lines => this.block(depth + 1, 2);
    const under = (...change: Lines): Lines => [
      `s_mov_${bits} ${saved}, ${exec}`,
      ...change,
      ...this.guarded(inner()),
      `s_mov_${bits} ${exec}, ${saved}`,
    ];
    const changes = [
      `s_not_${bits} ${exec}, ${exec}`,
      `s_wqm_${bits} ${exec}, ${exec}`,
      `s_mov_${bits} ${exec}, ${any}`,
      `s_lshr_${bits} ${exec}, ${exec}, 1`,
      `s_and_b32 exec_lo, exec_lo, ${random.pick(["s15", "0", "0xffff"])}`,
      `${logic()} ${exec}, ${exec}, ${any}`,
    ];
    const everyOuter = Array.from({ length: depth }, (_, level) => this.saved(level));
    const kill = (masks: string[]): Lines => masks.map((mask) => `s_andn2_${bits} ${mask}, ${mask}, ${vcc}`);
    return random.choose([
      [4, () => [`s_add_u32 ${own}, ${own}, 5`]],
      [2, () => [`s_mov_b32 ${own}, 3`]],
      [2, () => [`s_mov_${bits} ${flag()}, ${random.pick(["0", any, exec])}`]],
      [3, () => [...this.test(), `${logic()} ${flag()}, ${random.pick([vcc, vcc, flag()])}, ${any}`]],
      [1, () => [...this.constantMask(), `s_mov_${bits} ${flag()}, ${this.pair(26)}`]],
      [1, () => [`s_bitcmp1_b32 ${own}, 0`, `s_cselect_${bits} ${flag()}, ${any}, ${random.pick(["0", flag()])}`]],
      [2, () => [...this.test(), `${logic()} ${this.pair(26)}, ${vcc}, ${any}`, `s_cselect_b32 ${own}, 7, 20`]],
      [1, () => [`s_${random.pick(["bcnt1", "ff1"])}_i32_${bits} ${own}, ${any}`]],
      [0.5, () => this.mix(random.pick(["exec_lo", "s20", "s22"]))],
      [1, () => [`v_readfirstlane_b32 ${own}, ${vector()}`]],
      [
        1,
        () => [
          `v_mov_b32 v7, ${scalar()}`,
          ...this.below(0, 9, depth, () => this.mix(1, 7)),
          `v_readfirstlane_b32 ${own}, v7`,
        ],
      ],
      [
        1,
        () => [
          ...this.test(),
          ...kill([...everyOuter, this.pair(38), exec]),
          ...(random.chance(0.5) ? ["s_cbranch_execz labelEnd"] : []),
        ],
      ],
      [0.5, () => [...this.test(), ...kill([random.pick([...everyOuter, exec])])]],
      [0.3, () => [...this.test(), "s_cbranch_vccz labelEnd"]],
      [2 * nested, () => this.conditional(depth, this.constantMask(), this.pair(26))],
      [3 * nested, () => under(random.pick(changes))],
      [2 * nested, () => [...this.test(), ...this.skip(random.pick(["vccz", "vccnz", "execz", "execnz"]), inner())]],
      [3 * nested, () => this.withJump(this.flow(depth))],
      [6 * nested, () => nearMiss(random, this.flow(depth), SWAPS)],
      [2 * nested, () => this.waterfall(depth)],
    ]);
  }

  /** Adds a branch from anywhere to anywhere ahead, which may leave loops or enter one. */
  private withJump(lines: Lines): Lines {
    const { random } = this;
    const [from, label] = [random.between(0, lines.length - 1), this.label()];
    const jump = random.pick([
      ["s_cbranch_execz"],
      ["s_cbranch_vccz"],
      [`s_bitcmp1_b32 ${this.scalar()}, 1`, "s_cbranch_scc1"],
    ]);
    const branch = [...jump.slice(0, -1), `${jump.at(-1)} ${label}`];
    return lines.toSpliced(random.between(from + 1, lines.length), 0, `${label}:`).toSpliced(from, 0, ...branch);
  }

  private dppControl(): string {
    const { random } = this;
    const quad = Array.from({ length: 4 }, () => random.between(0, 3));
    const row = `row_${random.pick(["shl", "shr", "ror", "share", "xmask"])}:${random.between(1, 15)}`;
    const mask = (): string => `0x${random.pick([15, 15, random.between(1, 15)]).toString(16)}`;
    const control = random.pick([`quad_perm:[${quad}]`, row, row, "row_mirror", "row_half_mirror"]);
    return `${control} row_mask:${mask()} bank_mask:${mask()}${random.pick(["", " bound_ctrl:1"])}${random.pick(["", " fi:1"])}`;
  }

  /** Leaves a total in s29 and a lane's part in v7. */
  private combination(idioms: Idioms): Lines {
    const { random } = this;
    const uniform = [`s_mov_b32 s28, ${random.pick([0, 1, 1, 3, "s14", "s14", "s15"])}`];
    return random.choose([
      [3, () => [...uniform, ...idioms.counted()]],
      [0.5, () => [...this.operand(TEMPORARY), "v_readfirstlane_b32 s28, v6", ...idioms.counted()]],
      [2, () => [...this.operand(TEMPORARY), ...idioms.acoReduction(), "v_mov_b32 v7, 0"]],
      [2, () => [...this.operand(TEMPORARY), ...idioms.acoScan(random.chance(0.7))]],
      [1, () => [...this.operand(TEMPORARY), ...idioms.llvmScan()]],
      [1, () => [...this.operand(TEMPORARY), ...idioms.llvmLaneLoop(this.label())]],
    ]);
  }

  private spoiled(lines: Lines): Lines {
    return this.random.chance(0.4) ? nearMiss(this.random, lines, SWAPS) : lines;
  }

  acrossLanes(depth: number): Lines {
    const { random, vector, scalar } = this;
    const lane = (): string =>
      random.pick([`${random.between(0, Math.min(this.lanes, this.threads) - 1)}`, "0", "s14"]);
    const idioms = new Idioms(this.lanes, random.pick(["add", ...OPERATION_NAMES]));
    const [to, mask] = [vector(), random.pick([20, 22, 106, 106])];
    const [low, high] = mask === 106 ? ["vcc_lo", "vcc_hi"] : [`s${mask}`, `s${mask + 1}`];
    const select = (): string => random.pick(["0", "-1", "s15", "s26"]);
    const index = (): Lines =>
      random.pick([
        [`v_xor_b32 v6, ${random.between(1, 31)}, v0`],
        [`v_bfe_u32 v6, ${vector()}, 7, 6`],
        ["v_mov_b32 v6, s14"],
      ]);
    const [elect, resume] = idioms.election(random.chance(0.5));
    const swizzle = random.pick([
      0x8000 + random.between(0, 255),
      0x1f + (random.between(1, 31) << 10),
      random.between(0, 0x7fff),
    ]);
    return random.choose([
      [2, () => [`v_readlane_b32 ${scalar()}, ${vector()}, ${lane()}`]],
      [2, () => [`v_readfirstlane_b32 s26, ${vector()}`, ...this.mix("s26")]],
      [1, () => [`v_writelane_b32 ${to}, ${scalar()}, ${lane()}`]],
      [
        1,
        () => [
          `v_writelane_b32 v20, ${scalar()}, 3`,
          ...this.arithmetic(),
          "v_readlane_b32 s26, v20, 3",
          ...this.mix("s26"),
        ],
      ],
      [2, () => [`v_mov_b32_dpp ${to}, ${vector()} ${this.dppControl()}`]],
      [2, () => [`v_add_nc_u32_dpp ${to}, ${vector()}, ${to} ${this.dppControl()}`]],
      [
        1.5,
        () => [
          `s_mov_b32 s26, ${random.pick([0x76543210, random.word()])}`,
          `v_permlane${random.pick(["", "x"])}16_b32 ${to}, ${vector()}, ${select()}, ${select()} op_sel:[${random.between(0, 1)},${random.between(0, 1)}]`,
        ],
      ],
      [2, () => [...index(), "v_lshlrev_b32 v6, 2, v6", `ds_bpermute_b32 v7, v6, ${vector()}`, ...this.mix("v7")]],
      [1, () => [`ds_swizzle_b32 v7, ${vector()} offset:${swizzle}`, ...this.mix("v7")]],
      [
        1.5,
        () => [
          ...this.test(),
          `v_mbcnt_lo_u32_b32 ${to}, ${low}, ${to}`,
          ...(this.lanes === 64 ? [`v_mbcnt_hi_u32_b32 ${to}, ${high}, ${to}`] : []),
        ],
      ],
      [1.5, () => [...this.test(), `s_bcnt1_i32_${this.bits} s26, ${this.vcc}`, ...this.mix("s26")]],
      [1, () => [...elect, ...this.guarded(this.arithmetic()), ...resume]],
      [6, () => this.guarded([...this.spoiled(this.combination(idioms)), ...this.mix(random.pick(["s29", "v7"]))])],
      [depth < MAX_DEPTH ? 2 : 0, () => this.waterfall(depth)],
    ]);
  }

  aggregated(): Lines {
    const { random } = this;
    const name = random.pick(["add", "add", "add", ...OPERATION_NAMES] as const);
    const idioms = new Idioms(this.lanes, name);
    const space = random.pick(this.spaces);
    const returns = this.theme === "ranks" || random.chance(0.3);
    const [elect, resume] = idioms.election(random.chance(0.5));
    // A wave that wants its result has a counter to itself, among the words of its own threads.
    const ownCounter = [
      `v_and_b32 v${ADDRESS}, ${-this.lanes}, v0`,
      `v_readfirstlane_b32 s27, v${ADDRESS}`,
      "s_lshl_b32 s27, s27, 2",
    ];
    const isOwn = returns && !this.isOneWave;
    const address = random.chance(0.1)
      ? `v_and_b32 v${ADDRESS}, 28, v1`
      : `v_mov_b32 v${ADDRESS}, ${isOwn ? "s27" : 0}`;
    const combination = this.combination(idioms);
    const isUniform = combination.some((line) => line.includes("s28"));
    const uses = random.choose([
      [this.theme === "ranks" ? 4 : 0, () => [`${VECTOR_NAMES[name]} v7, s29, v7`, ...this.mix("v7")]],
      [1, () => this.mix("s29")],
      [isUniform ? 2 : 0, () => this.marked(`${VECTOR_NAMES[name]} v7, s29, v7`)],
    ]);
    return this.guarded([
      ...(isOwn ? ownCounter : []),
      ...this.spoiled([
        ...combination,
        ...(random.chance(0.2) ? [random.pick(CHANGED_TOTALS)] : []),
        ...elect,
        ...this.guarded([address, "v_mov_b32 v8, s29", ...this.atomic(space, this.counterOf(name), name, 8, returns)]),
        ...resume,
        ...(returns ? [`v_readfirstlane_b32 s29, v${LOADED}`, ...uses] : []),
      ]),
    ]);
  }

  /** Counts a lane's result in a table. Where all have one operand, that is the same whichever lane gets which. */
  private marked(result: string): Lines {
    return [
      result,
      "v_and_b32 v7, 63, v7",
      ...this.scaled(7, 4),
      "v_mov_b32 v8, 1",
      ...this.atomic("results", COUNTERS, "add", 8, false),
    ];
  }
}
