/** Probes of what crosses lanes. Word 0 of a lane's input is its value, and word 2 says whether it is switched on. */
import { exactly, type Probe, UNWRITTEN, vectorOpcodesIn } from "./probe.js";

/** A wave's inputs, as a model sees them. */
interface Wave {
  size: number;
  value(lane: number): number;
  other(lane: number): number;
  isOn(lane: number): boolean;
}

/** What v24 holds in a lane that is switched on; `undefined` if it is not written. */
type Model = (wave: Wave, lane: number) => number | undefined;

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

type Row = [code: string, model: Model, ignoresExec?: boolean];

function probe(waveSize: number, [code, model, ignoresExec]: Row): Probe {
  const [saved, exec] = waveSize === 64 ? ["s[32:33]", "exec"] : ["s32", "exec_lo"];
  return {
    opcodes: vectorOpcodesIn(code),
    code: `s_mov_b${waveSize} ${saved}, ${exec}\n v_cmpx_ne_u32 0, v10\n ${code}\n s_mov_b${waveSize} ${exec}, ${saved}`,
    // The first 64 lanes are all on; the later ones are sparser and sparser.
    input: (lane, random) => [random.word(), random.word(), Number(random.chance(1 / (1 + (lane >> 6) ** 2 / 2)))],
    fault: exactly((input, lane, all) => {
      const word = (index: number) => (at: number) => all[lane - (lane % waveSize) + at]![index]!;
      const wave: Wave = { size: waveSize, value: word(0), other: word(1), isOn: (at) => word(2)(at) === 1 };
      return [(input[2] || ignoresExec ? model(wave, lane % waveSize) : undefined) ?? UNWRITTEN];
    }),
  };
}

const orZero = (wave: Wave, lane: number): number => (wave.isOn(lane) ? wave.value(lane) : 0);

/** The lane within a row that each pattern reads. */
const PATTERNS: Record<string, (lane: number) => number> = {
  "quad_perm:[2,2,0,1]": (lane) => lane - (lane % 4) + [2, 2, 0, 1][lane % 4]!,
  "row_shl:3": (lane) => lane + 3,
  "row_shr:5": (lane) => lane - 5,
  "row_ror:7": (lane) => (lane + 9) % 16,
  row_mirror: (lane) => 15 - lane,
  row_half_mirror: (lane) => lane - (lane % 8) + 7 - (lane % 8),
  "row_share:11": () => 11,
  "row_xmask:6": (lane) => lane ^ 6,
};

const DPP_OPTIONS = ["", "bound_ctrl:1", "row_mask:0x6 bank_mask:0xb fi:1", "bank_mask:0x7 bound_ctrl:1 fi:1"];

function dpp(pattern: string, options: string): Row {
  const mask = (name: string): number => Number(new RegExp(`${name}_mask:(\\w+)`).exec(options)?.[1] ?? 15);
  const model: Model = (wave, lane) => {
    if (!((mask("row") >> (lane >> 4)) & (mask("bank") >> ((lane % 16) >> 2)) & 1)) return undefined;
    const inRow = PATTERNS[pattern]!(lane % 16);
    const source = lane - (lane % 16) + inRow;
    if (inRow >= 0 && inRow < 16 && (wave.isOn(source) || options.includes("fi")))
      return wave.value(source) - wave.other(lane);
    return options.includes("bound") ? -wave.other(lane) : undefined;
  };
  return [`v_sub_nc_u32 v24, v8, v9 ${pattern} ${options}`, model];
}

/** M0 is 1, which the recompiler cannot know, so these move v8 to v24. */
const relative = (move: string, model: Model): Row => [`s_add_u32 m0, s1, 1\n s_and_b32 m0, m0, 1\n ${move}`, model];

const SELECTORS = [3, 0, 15, 9, 9, 1, 12, 7, 4, 14, 2, 8, 6, 13, 5, 10];

/** With `opaque`, the selectors are not constants to the recompiler. */
function permlane(name: string, options: string, opaque: boolean): Row {
  const setUp = [0, 1].map((half) => {
    const word = SELECTORS.slice(half * 8, half * 8 + 8).reduce((sum, selector, at) => sum + selector * 16 ** at, 0);
    return opaque ? `s_add_u32 s${34 + half}, s1, ${word}` : `s_mov_b32 s${34 + half}, ${word}`;
  });
  const model: Model = (wave, lane) => {
    const source = ((lane - (lane % 16)) ^ (name.includes("x16") ? 16 : 0)) + SELECTORS[lane % 16]!;
    if (wave.isOn(source) || options.startsWith("1")) return wave.value(source);
    return options.endsWith("1") ? 0 : undefined;
  };
  return [`${setUp.join("\n")}\n ${name} v24, v8, s34, s35 op_sel:[${options}]`, model];
}

const SWIZZLES: Record<string, (lane: number) => number> = {
  "swizzle(QUAD_PERM,3,1,1,0)": (lane) => lane - (lane % 4) + [3, 1, 1, 0][lane % 4]!,
  "swizzle(SWAP,16)": (lane) => lane ^ 16,
  "swizzle(REVERSE,8)": (lane) => lane ^ 7,
  "swizzle(BROADCAST,4,2)": (lane) => lane - (lane % 4) + 2,
  "0xc020": (lane) => (lane + 1) % 32,
  "0xc4a0": (lane) => (lane + 27) % 32,
  "0xe000": (lane) => Number.parseInt([...lane.toString(2).padStart(5, "0")].reverse().join(""), 2),
};

const swizzle = ([pattern, source]: [string, (lane: number) => number]): Row => [
  `ds_swizzle_b32 v24, v8 offset:${pattern}`,
  (wave, lane) => orZero(wave, (lane & 32) + source(lane % 32)),
];

const addressed = (wave: Wave, lane: number): number => (lane & 32) + (((wave.other(lane) + 8) >>> 2) % 32);
const below = (mask: number, count: number): number =>
  range(Math.max(count, 0)).filter((bit) => bit < 32 && (mask >>> bit) & 1).length;

function permuted(wave: Wave, lane: number): number {
  const sender = range(wave.size).findLast((other) => wave.isOn(other) && addressed(wave, other) === lane);
  return sender === undefined ? 0 : wave.value(sender);
}

const EIGHT = [7, 0, 0, 3, 2, 6, 5, 1];

const ROWS: readonly Row[] = [
  ...Object.keys(PATTERNS).flatMap((pattern, at) => [0, 1].map((step) => dpp(pattern, DPP_OPTIONS[(at + step) % 4]!))),
  [`v_mov_b32 v24, v8 dpp8:[${EIGHT}]`, (wave, lane) => orZero(wave, (lane & ~7) + EIGHT[lane % 8]!)],
  ["v_mov_b32 v24, v8 dpp8:[1,2,3,4,5,6,7,0] fi:1", (wave, lane) => wave.value((lane & ~7) + ((lane + 1) % 8))],
  relative("v_movrels_b32 v24, v7 row_xmask:5 bound_ctrl:1", (wave, lane) => orZero(wave, lane ^ 5)),
  relative("v_movreld_b32 v23, v8 row_shr:2", (wave, lane) =>
    lane % 16 >= 2 && wave.isOn(lane - 2) ? wave.value(lane - 2) : undefined,
  ),
  relative("v_movrelsd_b32 v23, v7 dpp8:[7,6,5,4,3,2,1,0] fi:1", (wave, lane) => wave.value(lane ^ 7)),
  permlane("v_permlane16_b32", "0,0", false),
  permlane("v_permlane16_b32", "1,0", true),
  permlane("v_permlanex16_b32", "0,1", false),
  permlane("v_permlanex16_b32", "0,0", true),
  ...Object.entries(SWIZZLES).map(swizzle),
  ["ds_bpermute_b32 v24, v9, v8 offset:8", (wave, lane) => orZero(wave, addressed(wave, lane))],
  ["ds_permute_b32 v24, v9, v8 offset:8", permuted],
  ["v_readfirstlane_b32 s34, v8\n v_mov_b32 v24, s34", (wave) => wave.value(range(wave.size).find(wave.isOn)!)],
  [
    "v_readlane_b32 s34, v9, 21\n v_readlane_b32 s34, v8, s34\n v_mov_b32 v24, s34",
    (wave) => wave.value(wave.other(21) % wave.size),
  ],
  [
    "v_readlane_b32 s34, v9, 3\n v_writelane_b32 v24, 17, s34\n v_writelane_b32 v24, s34, 30",
    (wave, lane) => (lane === 30 ? wave.other(3) : lane === wave.other(3) % wave.size ? 17 : undefined),
    true,
  ],
  ["v_mbcnt_lo_u32_b32 v24, v8, v9", (wave, lane) => below(wave.value(lane), lane) + wave.other(lane)],
  ["v_mbcnt_hi_u32_b32 v24, v8, v9", (wave, lane) => below(wave.value(lane), lane - 32) + wave.other(lane)],
  [
    "v_mov_b32 v32, v8\n v_mov_b32 v24, v9\n v_swap_b32 v24, v32\n v_sub_nc_u32 v24, v24, v32",
    (wave, lane) => wave.value(lane) - wave.other(lane),
  ],
];

export const crossLaneProbes = (waveSize: number): Probe[] => ROWS.map((row) => probe(waveSize, row));
