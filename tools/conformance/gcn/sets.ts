/** GCN's probes. Most are RDNA2's, made from GCN's rows and written in its syntax. */
import type { Opcode } from "../../../src/guests/amd/isa/opcode.js";
import { allOpcodes } from "../../../src/guests/amd/isa/opcodes.js";
import { crossLaneProbes } from "../rdna2/probes/cross-lane.js";
import { FLOW_PROBES } from "../rdna2/probes/flow.js";
import { IMAGES, imageProbe } from "../rdna2/probes/images.js";
import { memoryProbe } from "../rdna2/probes/memory.js";
import { FLUSH_PROBES, MODIFIER_PROBES, OMOD_PROBES, ROUNDING_PROBES } from "../rdna2/probes/modifiers.js";
import type { Probe, ProbeSet } from "../rdna2/probes/probe.js";
import { scalarProbe } from "../rdna2/probes/scalar.js";
import { EVERY_PAIR, FEW, split } from "../rdna2/probes/sets.js";
import { DIVISION_PROBES, SPECIAL_PROBES } from "../rdna2/probes/special.js";
import { vectorProbe } from "../rdna2/probes/vector.js";
import { FORK_PROBES, LANE_PROBES, RANGE_PROBES } from "./own-probes.js";

const REWRITES: readonly (readonly [RegExp, string])[] = [
  [/v_(add|sub)_nc_u32 (v\d+),/g, "v_$1_i32 $2, vcc,"],
  [/(v_cmps?x_\w+)/g, "$1 vcc,"],
  [/vcc_lo/g, "vcc"],
  [/(v_cmp\w+ vcc), s\[32:33\], s/g, "v_mov_b32 v36, s32\n v_mov_b32 v37, s33\n $1, v[36:37], s"],
  [/null/g, "s[62:63]"],
  [/ dim:\w+/g, ""],
  [/s_round_mode/g, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4),"],
  [/(s_\w*load\w+ .*), s14 offset:(\d+)/g, "s_add_u32 s49, s14, $2\n $1, s49"],
  [/(flat_.*)v\[32:33\](.*) offset:(\d+)/g, "v_add_i32 v36, vcc, $3, v32\n v_mov_b32 v37, 0\n $1v[36:37]$2"],
];

const rewritten = (code: string): string => REWRITES.reduce((text, [from, to]) => text.replace(from, to), code);

const OPCODES = allOpcodes("gfx700");
const NAMES = new Set(OPCODES.map(({ name }) => name));

/** Of RDNA2's probes, those that GCN can run and would answer alike. */
function shared(probes: readonly Probe[]): Probe[] {
  const differs = /_sel|row_|quad_perm|dpp8|offset:0x[ce]|f16|_[iu]\d+ .*clamp|, 0x[\da-f]+ *(,.*)?$/m;
  const isKnown = (code: string): boolean =>
    code.match(/(?<=^ *|: )[a-z]+_\w+(?= |$)/gm)!.every((name) => NAMES.has(name));
  return probes.filter(({ code }) => !differs.test(code) && isKnown(rewritten(code)));
}

function probesOf(make: (opcode: Opcode) => Probe | undefined, names = /./): Probe[] {
  return OPCODES.flatMap((opcode) => (names.test(opcode.name) ? (make(opcode) ?? []) : []));
}

const dialect = (source: string): string => `s_mov_b32 m0, -1\n${rewritten(source)}`;
const VECTOR = { lanes: EVERY_PAIR, workgroupSize: 64, waveSize: 64, cpu: "gfx700", dialect } as const;
const ONE_LANE = { ...VECTOR, lanes: 48, workgroupSize: 1 };
const wave64Probe = (opcode: Opcode): Probe | undefined => vectorProbe(opcode, 64);

export const GCN_PROBE_SETS: ReadonlyMap<string, ProbeSet> = new Map([
  ...split("scalar", probesOf(scalarProbe, /^(?!.*exec)/), 64, ONE_LANE),
  ...split("exec", probesOf(scalarProbe, /exec/), 32, { ...ONE_LANE, lanes: 12 }),
  ...split("vector", probesOf(wave64Probe, /^(?!v_cmp)/), 64, VECTOR),
  ...split("compare", probesOf(wave64Probe, /^v_cmp/), 64, VECTOR),
  ...split("modifiers", shared(MODIFIER_PROBES), 48, VECTOR),
  ...split("omod", OMOD_PROBES, 8, { ...VECTOR, floatMode: 0 }),
  ...split("flush", FLUSH_PROBES, 16, { ...VECTOR, floatMode: 0, exactDenormals: true }),
  ...split("rounding", shared(ROUNDING_PROBES), 48, VECTOR),
  ...split("division", DIVISION_PROBES, 8, VECTOR),
  ...split("special", shared(SPECIAL_PROBES), 64, ONE_LANE),
  ...split("own", LANE_PROBES, 1, ONE_LANE),
  ...split("ranges", RANGE_PROBES, 1, ONE_LANE),
  ...split("forks", FORK_PROBES, 1, { ...VECTOR, lanes: 1024 }),
  ...split("wave", shared(crossLaneProbes(64)), 48, { ...VECTOR, lanes: 256 }),
  ...split("memory", probesOf(memoryProbe, /^(?!s_)/), FEW, { ...ONE_LANE, lanes: 16 }),
  ...split("scalar memory", probesOf(memoryProbe, /^s_/), FEW, { ...ONE_LANE, lanes: 16 }),
  ...split("flow", shared(FLOW_PROBES), 16, { ...VECTOR, lanes: 384 }),
  ...split("images", probesOf(imageProbe), 24, { ...ONE_LANE, lanes: 16, images: IMAGES }),
]);
