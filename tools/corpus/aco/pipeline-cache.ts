/**
 * Reads code and machine state out of RADV's pipeline cache. The layout is private to Mesa 22.3.6 on x86-64, which is
 * what Debian 12 ships.
 */
import { ElfFile } from "../../../src/guests/amd/containers/elf.js";
import { ElfImage } from "../../../src/guests/amd/containers/elf-image.js";
import type { MachineState } from "../../../src/guests/index.js";
import type { Stage } from "../../../src/guests/state.js";
import { viewOf } from "../bytes.js";
import { fragmentLinkage, vertexLinkage } from "./linkage.js";

/** A run of user SGPRs. */
export interface Slot {
  first: number;
  count: number;
}

export interface AcoShader {
  /** The instructions, then the constant tables that `s_getpc` reaches. */
  code: Uint8Array;
  /** All but `userData`. It holds no callbacks, so its JSON is a state file. */
  state: MachineState;
  /** Where the driver puts things: `set0`, `set1`... and the names in `DRIVER_SLOTS`. */
  slots: Record<string, Slot>;
  /** Which words of the push constants travel in the slot `inlinePushConstants`. */
  inlinePushMask: number;
  /** The vertex bindings that have a descriptor in the table `vertexBuffers`. */
  vertexBufferMask: number;
}

const SIZES_OFFSET = 0x34;
const SHADERS_OFFSET = 0xe8;
const MESA_STAGES: readonly [index: number, stage: Stage][] = [
  [0, "vertex"],
  [4, "fragment"],
  [5, "compute"],
];

/** Offsets within one shader's record. */
const FIELD = {
  isElf: 0x0,
  stage: 0x4,
  psInputEna: 0x24,
  psInputAddr: 0x28,
  scratchBytesPerWave: 0x30,
  rsrc1: 0x34,
  rsrc2: 0x38,
  inlinePushMask: 0x40,
  waveSize: 0x53,
  slots: 0x58,
  vertexBufferMask: 0x1b4,
  workgroupSize: 0x30c,
  recordSize: 0x510,
  codeSize: 0x518,
  elf: 0x520,
  statisticsSize: 0x528,
  data: 0x52c,
} as const;

const SET_SLOTS = 32;
const SLOT_COUNT = SET_SLOTS + 18;
const COMMON_SLOTS = { 0: "ringOffsets", 1: "pushConstantsPointer", 2: "inlinePushConstants", 3: "indirectSets" };
const DRIVER_SLOTS: Partial<Record<Stage, Record<number, string>>> = {
  compute: { ...COMMON_SLOTS, 11: "numWorkgroups" },
  vertex: { ...COMMON_SLOTS, 11: "vertexBuffers", 12: "baseVertexStartInstance" },
  fragment: COMMON_SLOTS,
};

/** The pipeline's shaders in stage order. `known` is the state that the cache does not record. */
export function readPipelineCache(cache: Uint8Array, known: (stage: Stage) => MachineState): AcoShader[] {
  const shaders: AcoShader[] = [];
  const vertex = viewOf(cache.subarray(SHADERS_OFFSET));
  let offset = SHADERS_OFFSET;
  for (const [index, stage] of MESA_STAGES) {
    const size = viewOf(cache).getUint32(SIZES_OFFSET + 4 * index, true);
    if (size === 0) continue;
    const record = cache.subarray(offset, offset + size);
    const view = viewOf(record);
    if (view.getUint32(FIELD.stage, true) !== index || view.getUint32(FIELD.recordSize, true) !== size) {
      throw new Error("The installed RADV is not Debian 12's Mesa 22.3.6: its pipeline cache has another layout.");
    }
    const shader = readShader(record, stage, known(stage));
    if (stage === "vertex") Object.assign(shader.state, vertexLinkage(vertex));
    if (stage === "fragment") Object.assign(shader.state, fragmentLinkage(vertex, view));
    shaders.push(shader);
    offset += size;
  }
  return shaders;
}

function readShader(record: Uint8Array, stage: Stage, known: MachineState): AcoShader {
  const view = viewOf(record);
  const word = (offset: number): number => view.getUint32(offset, true);
  const waveSize = view.getUint8(FIELD.waveSize) === 32 ? 32 : 64;
  const state: MachineState = {
    isa: "rdna2",
    stage,
    ...known,
    waveSize,
    rsrc1: word(FIELD.rsrc1),
    rsrc2: word(FIELD.rsrc2),
    scratchBytes: word(FIELD.scratchBytesPerWave) / waveSize,
  };
  if (stage === "compute") {
    state.workgroupSize = [word(FIELD.workgroupSize), word(FIELD.workgroupSize + 4), word(FIELD.workgroupSize + 8)];
  } else if (stage === "fragment") {
    state.psInputEna = word(FIELD.psInputEna);
    state.psInputAddr = word(FIELD.psInputAddr);
  }
  return {
    code: readCode(record),
    state,
    slots: readSlots(view, stage),
    inlinePushMask: word(FIELD.inlinePushMask),
    vertexBufferMask: stage === "vertex" ? word(FIELD.vertexBufferMask) : 0,
  };
}

/** ACO leaves raw code, and LLVM an object file that starts with it. */
function readCode(record: Uint8Array): Uint8Array {
  const word = (offset: number): number => viewOf(record).getUint32(offset, true);
  const start = word(FIELD.isElf) ? FIELD.elf : FIELD.data + word(FIELD.statisticsSize);
  const bytes = record.slice(start, start + word(FIELD.codeSize));
  return word(FIELD.isElf) ? new ElfImage(new ElfFile(bytes), 0).bytes : bytes;
}

function readSlots(view: DataView, stage: Stage): Record<string, Slot> {
  const slots: Record<string, Slot> = {};
  for (let index = 0; index < SLOT_COUNT; index++) {
    const first = view.getInt8(FIELD.slots + 2 * index);
    const count = view.getUint8(FIELD.slots + 2 * index + 1);
    if (first < 0 || count === 0) continue;
    const own = index - SET_SLOTS;
    slots[own < 0 ? `set${index}` : (DRIVER_SLOTS[stage]?.[own] ?? `driver${own}`)] = { first, count };
  }
  return slots;
}
