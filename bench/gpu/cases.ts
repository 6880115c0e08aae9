/** What bundle.ts builds and main.ts runs: plain data, so that the GPU's machine needs no compiler. */
import type { Job } from "../../src/jobs/job.js";
import type { ComputeInputs, GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { Random } from "../../tools/corpus/random.js";

export const CASES_FILE = "cases.bin";

export type Build = "rdna2 wave64" | "rdna2 wave32" | "maxwell";

export interface KernelCase {
  name: string;
  /** A hash must equal the original's bit for bit. A float may be a little off. */
  output: "hash" | "float";
  original: Uint32Array;
  /** Without the regions that hold the inputs, which are too large to carry. */
  builds: Partial<Record<Build, GuestDispatch>>;
}

export interface DrawCase {
  name: string;
  original: Job;
  builds: Partial<Record<Build, Job>>;
  /** The same instructions with smaller constants, where those may be the gain of a noise function. */
  tamed?: DrawCase;
}

export interface WaveCheck {
  name: string;
  guest: GuestDispatch;
  expected: Uint8Array;
}

export interface Cases {
  invocations: number;
  kernels: KernelCase[];
  /** Kernels whose lanes work together. */
  waveKernels: KernelCase[];
  waveChecks: WaveCheck[];
  /** Random shaders that are only drawn and compared. */
  drawChecks: DrawCase[];
  vertexShader: DrawCase;
  /** The heaviest on the device at hand are measured. */
  fragmentShaders: DrawCase[];
}

export const WORKGROUP_SIZE = 128;
export const OUTPUT_BINDING = 2;
/** Every kernel XORs its output with this. Changing it in a module defeats the driver's caches. */
export const OUTPUT_KEY = 1592594996;

const TABLE_LENGTH = 65_536;
const STREAMED_FLOATS = 16;

export function kernelInputs(name: string, invocations: number): ComputeInputs {
  const random = new Random(1);
  return {
    groups: [invocations / WORKGROUP_SIZE, 1, 1],
    buffers: {
      0: random.fractions(TABLE_LENGTH),
      1: random.words(TABLE_LENGTH),
      [OUTPUT_BINDING]: new Uint32Array(invocations),
      3: random.fractions(STREAMED_FLOATS * (name === "stream" ? invocations : 1)),
    },
    // `flags` and `shift`.
    pushConstants: Uint32Array.of(0x9e3779ba, 0),
  };
}
