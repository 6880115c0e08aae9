/** Which opcodes are translated, and which of them a test executes. */
import { transferOf } from "../../../src/guests/amd/flow/code-map.js";
import { HINTS } from "../../../src/guests/amd/isa/hints.js";
import type { Opcode } from "../../../src/guests/amd/isa/opcode.js";
import { liftOf } from "../../../src/guests/amd/lift/families.js";
import { FRAGMENT_OPCODES } from "./probes/fragment.js";
import { PROBE_SETS } from "./probes/sets.js";

/** Those that tests/amd/bvh.test.ts walks a tree with. */
const RAY_OPCODES = ["image_bvh_intersect_ray", "image_bvh64_intersect_ray"];

/** Those that tests/amd/wave-instructions.test.ts runs. */
const WAVE_OPCODES = ["ds_ordered_count", "s_sendmsghalt"];

export function isTranslated(opcode: Opcode): boolean {
  return HINTS.has(opcode.name) || transferOf(opcode) !== undefined || liftOf(opcode) !== undefined;
}

export function probedOpcodes(sets = PROBE_SETS): Set<string> {
  const probes = [...sets.values()].flatMap((set) => set.probes);
  return new Set([...probes.flatMap(({ opcodes }) => opcodes), ...FRAGMENT_OPCODES, ...RAY_OPCODES, ...WAVE_OPCODES]);
}
