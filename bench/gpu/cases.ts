/** What bundle.ts builds and main.ts runs: plain data, so that the GPU's machine needs no compiler. */
import type { Job } from "../../src/jobs/job.js";
import type { ComputeInputs, GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { bytesOf } from "../../tools/corpus/bytes.js";

export const CASES_FILE = "cases.bin";
export const KERNEL_PROGRAM = "kernel.mjs";

export type Build = "rdna2 wave64" | "rdna2 wave32" | "gcn" | "maxwell";

export type KernelSet = "kernel" | "shuffled" | "waves" | "game";

/** A buffer that is too large to carry: its pattern over and over, or zeros. */
export interface Fill {
  bytes: number;
  pattern?: Uint8Array;
}

/** How a kernel's output must agree with the original's. */
export interface Agreement {
  binding: number;
  /** What each word is XORed with. */
  key?: number;
  /** Floats may be off by this much of their size, or of `floor` if that is more. Without it, words must be the same. */
  tolerance?: number;
  floor?: number | "root mean square";
  /** It holds 16-bit floats. */
  halves?: boolean;
  /** Of the words that must agree. By default all. */
  share?: number;
  /** The first workgroups, of this many words each, must agree with the interpreter's run of the guest code too. */
  interpretedWords?: number;
}

export interface KernelLaunch extends Pick<ComputeInputs, "groups" | "pushConstants"> {
  buffers: Record<number, Fill>;
}

export interface KernelCase {
  set: KernelSet;
  name: string;
  /** It is left out of the means. */
  aside?: boolean;
  launch: KernelLaunch;
  output: Agreement;
  /** By the size of the device's subgroup. */
  originals: Record<number, Uint32Array>;
  /** Without the regions that hold the launch's buffers. */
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
  kernels: KernelCase[];
  waveChecks: WaveCheck[];
  /** Random shaders that are only drawn and compared. */
  drawChecks: DrawCase[];
  ownDraws: DrawCase[];
  /** The heaviest on the device at hand are measured. */
  fragmentShaders: DrawCase[];
}

/** What `--shaders` is matched against. */
export const fullName = ({ set, name }: Pick<KernelCase, "set" | "name">): string => `${set} ${name}`;

export function inputsOf({ buffers, ...rest }: KernelLaunch): ComputeInputs {
  const filled = ({ bytes, pattern }: Fill): Uint8Array => Buffer.alloc(bytes, pattern ?? 0);
  return { ...rest, buffers: Object.fromEntries(Object.entries(buffers).map(([at, fill]) => [at, filled(fill)])) };
}

export function withInputs(guest: GuestDispatch, { buffers }: ComputeInputs): GuestDispatch {
  const inputs = Object.entries(guest.addresses).map(([binding, address]) => ({
    address,
    bytes: bytesOf(buffers[Number(binding)]!),
  }));
  return { ...guest, memory: [...guest.memory, ...inputs] };
}
