/** All the probes, in groups that each make one shader. */
import type { Opcode } from "../../../../src/guests/amd/isa/opcode.js";
import { allOpcodes } from "../../../../src/guests/amd/isa/opcodes.js";
import { crossLaneProbes } from "./cross-lane.js";
import { FLOW_PROBES } from "./flow.js";
import { IMAGES, imageProbe, samplesProbe } from "./images.js";
import { memoryProbe } from "./memory.js";
import { FLUSH_PROBES, MODIFIER_PROBES, OMOD_PROBES, ROUNDING_PROBES } from "./modifiers.js";
import { EDGE_COUNT } from "./numbers.js";
import type { Probe, ProbeSet } from "./probe.js";
import { scalarProbe } from "./scalar.js";
import { DIVISION_PROBES, SPECIAL_PROBES } from "./special.js";
import { vectorProbe } from "./vector.js";
import { GFX1013_CONTROL_PROBES, WAVE_MEMORY_PROBES } from "./wave-memory.js";

/** Every pair of edge values, and a workgroup of random ones. */
export const EVERY_PAIR = EDGE_COUNT ** 2 + 64;

/** The probes are assembled for gfx1013, but for these. */
const ONLY_GFX1030 = /^v_dot|^v_fmac?_legacy|csub|^global_\w+_addtid/;

/** Memory probes in one shader. The time that lavapipe takes to compile grows much faster than their number. */
export const FEW = 6;

type Settings = Omit<ProbeSet, "probes">;

const VECTOR: Settings = { lanes: EVERY_PAIR, workgroupSize: 64, waveSize: 64, cpu: "gfx1013" };
const ONE_LANE: Settings = { lanes: 48, workgroupSize: 1, waveSize: 32, cpu: "gfx1013" };

export function split(name: string, probes: readonly Probe[], size: number, settings: Settings): [string, ProbeSet][] {
  return Array.from({ length: Math.ceil(probes.length / size) }, (_, index) => [
    `${name} ${index + 1}`,
    { ...settings, probes: probes.slice(index * size, (index + 1) * size) },
  ]);
}

const probesOf = (make: (opcode: Opcode) => Probe | undefined, only = (_: Opcode): boolean => true): Probe[] =>
  allOpcodes().flatMap((opcode) => (only(opcode) ? (make(opcode) ?? []) : []));

function byCpu(name: string, probes: readonly Probe[], size: number, settings: Settings): [string, ProbeSet][] {
  const newer = probes.filter(({ opcodes }) => ONLY_GFX1030.test(opcodes[0]!));
  const older = probes.filter((probe) => !newer.includes(probe));
  return [
    ...split(name, older, size, settings),
    ...split(`${name} gfx1030`, newer, size, { ...settings, cpu: "gfx1030" }),
  ];
}

const isCompare = ({ encoding }: Opcode): boolean => encoding === "VOPC";
const changesExec = ({ name }: Opcode): boolean => name.includes("exec");
const isScalarMemory = ({ encoding }: Opcode): boolean => encoding === "SMEM";
const not = (test: typeof isCompare) => (opcode: Opcode) => !test(opcode);
const wave64Probe = (opcode: Opcode): Probe | undefined => vectorProbe(opcode, 64);

export const PROBE_SETS: ReadonlyMap<string, ProbeSet> = new Map([
  ...byCpu("scalar", probesOf(scalarProbe, not(changesExec)), 64, ONE_LANE),
  ...byCpu("exec", probesOf(scalarProbe, changesExec), 32, { ...ONE_LANE, waveSize: 64, lanes: 12 }),
  ...byCpu("vector", probesOf(wave64Probe, not(isCompare)), 64, VECTOR),
  ...byCpu("compare", probesOf(wave64Probe, isCompare), 64, VECTOR),
  ...split("modifiers", MODIFIER_PROBES, 48, { ...VECTOR, waveSize: 32, cpu: "gfx1030" }),
  ...split("omod", OMOD_PROBES, 8, { ...VECTOR, waveSize: 32, floatMode: 0 }),
  ...split("flush", FLUSH_PROBES, 16, { ...VECTOR, waveSize: 32, floatMode: 0, exactDenormals: true }),
  ...split("rounding", ROUNDING_PROBES, 48, { ...VECTOR, waveSize: 32 }),
  ...split("division", DIVISION_PROBES, 8, { ...VECTOR, waveSize: 32 }),
  ...split("special", SPECIAL_PROBES, 64, ONE_LANE),
  ...split("wave32", crossLaneProbes(32), 48, { ...VECTOR, lanes: 256, waveSize: 32 }),
  ...split("wave64", crossLaneProbes(64), 48, { ...VECTOR, lanes: 256 }),
  ...byCpu("memory", probesOf(memoryProbe, not(isScalarMemory)), FEW, { ...ONE_LANE, lanes: 16 }),
  ...byCpu("scalar memory", probesOf(memoryProbe, isScalarMemory), FEW, { ...ONE_LANE, lanes: 16 }),
  ...split("wave memory", WAVE_MEMORY_PROBES, 16, { ...VECTOR, lanes: 128, waveSize: 32, cpu: "gfx1030" }),
  ...split("control", GFX1013_CONTROL_PROBES, 16, { ...VECTOR, lanes: 128, waveSize: 32 }),
  ...split("flow", FLOW_PROBES, 16, { ...VECTOR, lanes: 384 }),
  ...byCpu("images", probesOf(imageProbe), 24, { ...ONE_LANE, lanes: 16, images: IMAGES }),
  ...split("samples", [samplesProbe()], 1, { ...ONE_LANE, lanes: 16, images: IMAGES, needsDriver: true }),
]);
