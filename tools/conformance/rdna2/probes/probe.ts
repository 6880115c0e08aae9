/**
 * A probe runs a few instructions on many inputs. Its code finds 16 words of input in v[8:23], or for a probe of one
 * lane in s[16:31] too, and leaves 8 words of output in v[24:31], which start as `UNWRITTEN`.
 *
 * It may use v[32:63] and s[32:63], LDS, private memory, and a cell of 128 bytes of its own: v2 is the cell's
 * offset in the buffer s[8:11] and from the address s[8:9], and v3 its offset in LDS. For one lane, s14 equals v2.
 */

import { GCN, RDNA2 } from "../../../../src/guests/amd/generation.js";
import type { Chip } from "../../../../src/guests/amd/isa/opcode.js";
import type { GuestImage, Job } from "../../../../src/jobs/job.js";
import type { Device } from "../../../../src/runtime/device.js";
import { runJob } from "../../../../src/runtime/job/run.js";
import { bufferDescriptor } from "../../../corpus/aco/bind.js";
import { bytesOf, wordsOf } from "../../../corpus/bytes.js";
import { assemble } from "../../../corpus/llvm-mc.js";
import { Random } from "../../../corpus/random.js";
import { fields, joined } from "./bit-model.js";

const INPUT_WORDS = 16;
const OUTPUT_WORDS = 8;
export const UNWRITTEN = 0xa5c3_5a3c;

const CELL_BYTES = 128;
const ADDRESSES = [0x1000_0000, 0x2000_0000, 0x3000_0000] as const;

/** What a host leaves inexact, so that a probe must not hold it against us. */
export interface Leeway {
  flushesDenormals: boolean;
  /** It may give -0 for -0 + 0, and for a clamp of -0. */
  keepsNegativeZero: boolean;
}

export interface Probe {
  /** The opcodes that it tests. */
  opcodes: readonly string[];
  code: string;
  /** The input of one lane. */
  input(lane: number, random: Random): number[];
  /** What is wrong with the outputs of the lanes, if anything. */
  fault(inputs: readonly number[][], outputs: readonly number[][], leeway: Leeway): string | undefined;
}

/** Probes that run in one shader. */
export interface ProbeSet {
  probes: readonly Probe[];
  /** Lanes that each probe runs on, in all. */
  lanes: number;
  /** 1 for probes of the scalar unit. */
  workgroupSize: number;
  waveSize: 32 | 64;
  cpu: Chip;
  /** Rewrites the shader's text, which is RDNA2's, for another generation. */
  dialect?(source: string): string;
  /** The low eight bits of MODE, by default to nearest with denormals kept. */
  floatMode?: number;
  exactDenormals?: boolean;
  /** The interpreter cannot run it. */
  needsDriver?: boolean;
  images?: readonly GuestImage[];
}

/** A workgroup's Y chooses its probe. All share one set of loads and stores, which lavapipe is slow to compile. */
function sourceOf({ probes, lanes, workgroupSize }: ProbeSet): string {
  const loads = [0, 4, 8, 12].map(
    (at) => `buffer_load_dwordx4 v[${8 + at}:${11 + at}], v4, s[0:3], 0 offen offset:${at * 4}`,
  );
  const bodies = probes.map(
    ({ code }, index) => `s_cmp_eq_u32 s13, ${index}\n s_cbranch_scc0 after${index}\n ${code}\n after${index}:`,
  );
  return `
    s_mul_i32 s12, s12, ${workgroupSize}
    s_mul_i32 s14, s13, ${lanes}
    s_add_i32 s12, s12, s14
    v_add_nc_u32 v1, s12, v0
    v_mul_u32_u24 v2, ${CELL_BYTES}, v1
    v_mul_u32_u24 v3, ${CELL_BYTES}, v0
    v_mul_lo_u32 v4, v1, ${INPUT_WORDS * 4}
    v_mul_lo_u32 v5, v1, ${OUTPUT_WORDS * 4}
    s_mul_i32 s14, s12, ${CELL_BYTES}
    s_mul_i32 s15, s12, ${INPUT_WORDS * 4}
    s_buffer_load_dwordx16 s[16:31], s[0:3], s15
    ${loads.join("\n")}
    ${Array.from({ length: OUTPUT_WORDS }, (_, word) => `v_mov_b32 v${24 + word}, ${UNWRITTEN}`).join("\n")}
    ${bodies.join("\n")}
    buffer_store_dwordx4 v[24:27], v5, s[4:7], 0 offen
    buffer_store_dwordx4 v[28:31], v5, s[4:7], 0 offen offset:16
    s_endpgm`;
}

/** The fault of each probe, if it has one. */
export function runProbes(set: ProbeSet, device: Device, leeway: Leeway): (string | undefined)[] {
  const { probes, lanes, workgroupSize, waveSize, cpu, floatMode = 0xf0, exactDenormals = false } = set;
  const random = new Random(1);
  const inputs = probes.map((probe) => Array.from({ length: lanes }, (_, lane) => padded(probe.input(lane, random))));
  const zeros = (bytesPerLane: number): Uint8Array => new Uint8Array(probes.length * lanes * bytesPerLane);
  const contents = [bytesOf(Uint32Array.from(inputs.flat(2))), zeros(OUTPUT_WORDS * 4), zeros(CELL_BYTES)];
  const memory = contents.map((bytes, index) => ({ address: ADDRESSES[index]!, bytes }));
  const generation = cpu === "gfx700" ? GCN : RDNA2;
  const source = sourceOf(set);
  const state = {
    isa: generation.name,
    stage: "compute",
    ...(cpu !== "gfx700" && { target: cpu }),
    waveSize,
    workgroupSize: [workgroupSize, 1, 1],
    rsrc1: (1 << 21) | (floatMode << 12) | (waveSize / 4 - 1),
    rsrc2: (3 << 7) | (12 << 1),
    sharedBytes: 16384,
    scratchBytes: CELL_BYTES,
    userData: memory.flatMap(({ address, bytes }) => bufferDescriptor(address, bytes.length, generation)),
  } as const;
  const job: Job = {
    shaders: [{ code: assemble(set.dialect?.(source) ?? source, set), state }],
    groups: [lanes / workgroupSize, probes.length, 1],
    memory,
    images: set.images,
  };
  const words = wordsOf(runJob(job, device, { host: { exactDenormals } }).contents.get(memory[1]!)!);
  return probes.map((probe, index) => {
    const start = (lane: number): number => (index * lanes + lane) * OUTPUT_WORDS;
    const outputs = inputs[index]!.map((_, lane) => [...words.subarray(start(lane), start(lane + 1))]);
    return probe.fault(inputs[index]!, outputs, leeway);
  });
}

function padded(words: number[]): number[] {
  return Array.from({ length: INPUT_WORDS }, (_, index) => (words[index] ?? 0) >>> 0);
}

export function hexWords(words: readonly (number | bigint)[]): string {
  return words.map((word) => word.toString(16)).join(" ");
}

export type Expected = (input: number[], lane: number, all: readonly number[][]) => number[];

/** The `fault` of a probe whose first output words are exactly what `expected` says. */
export function exactly(expected: Expected): Probe["fault"] {
  return (inputs, outputs) => {
    for (const [lane, input] of inputs.entries()) {
      const wanted = expected(input, lane, inputs).map((word) => word >>> 0);
      if (wanted.some((word, index) => word !== outputs[lane]![index])) {
        return `lane ${lane}: ${hexWords(input)} gives ${hexWords(outputs[lane]!)}, not ${hexWords(wanted)}`;
      }
    }
    return undefined;
  };
}

/** Those of the code's opcodes that are not scalar. */
export const vectorOpcodesIn = (code: string): string[] => [...new Set(code.match(/(?<=^ *)(?!s_)\w+/gm))];

export function joinWords(words: readonly number[]): bigint {
  return joined(words.map(BigInt), 32);
}

export function splitWords(value: bigint, count: number): number[] {
  return fields(value, 32, count).map(Number);
}

export function registerRange(file: "s" | "v", first: number, count: number): string {
  return count === 1 ? `${file}${first}` : `${file}[${first}:${first + count - 1}]`;
}
