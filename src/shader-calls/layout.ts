/** What a host needs to know about a lowered pipeline. It is plain data, and is stored as JSON. */

import type { Needs } from "../host/reflection.js";

export const CALLS_LAYOUT_VERSION = 1;

export type RayStage = "raygen" | "callable" | "miss" | "closest-hit" | "any-hit" | "intersection";

export interface BindingPlace {
  set: number;
  binding: number;
}

/** One scalar, or one whole variable, in a frame. */
export interface FrameSlot {
  /** Bytes from the start of the frame to the 32-bit word that it starts in. */
  offset: number;
  /** Its lowest bit in that word. */
  bit: number;
  bits: number;
  /** `bool`, `u32`, `f16` and so on, `pointer`, or `variable`. */
  type: string;
  /** This call writes it. Otherwise the frame holds it already. */
  stored: boolean;
}

export interface CallLayout {
  kind: "callable" | "trace";
  /** Byte offset of the call in its SPIR-V file. */
  offset: number;
  /** The piece that goes on after it. */
  resume: number;
  /** How much of the caller's frame must outlast the call. The callee's frame may start right after. */
  frameBytes: number;
  /** The size of every variable and value that is live across it. */
  spillAllBytes: number;
  slots: FrameSlot[];
}

export interface ShaderLayout {
  name: string;
  stage: RayStage;
  /** The piece that starts it. Any-hit and intersection shaders are part of the traversal, and have none. */
  start?: number;
  /** The most that it needs at any call. */
  frameBytes: number;
  /** What that would be with a slot of its own for every variable and value that is live across some call. */
  spillAllBytes: number;
  calls: CallLayout[];
}

interface CommonLayout {
  version: typeof CALLS_LAYOUT_VERSION;
  workgroupSize: [number, number, number];
  /** The storage buffer that `packTables` fills, where the code reads one. */
  tables?: BindingPlace;
  shaders: ShaderLayout[];
  /** What the device must have for the shader, or for all of the pieces. */
  needs?: Needs;
}

export interface LinkedLayout extends CommonLayout {
  /** The storage buffer whose first word collects the status bits, if one was asked for. */
  status?: BindingPlace;
  /** The most calls that may be open at once. Absent where the pipeline cannot pass any limit. */
  maxDepth?: number;
  /** Private memory for each invocation's frames. */
  stackBytes: number;
}

export interface SplitLayout extends CommonLayout {
  /** The storage buffer that holds the registers and frames. */
  state: BindingPlace;
  /** The storage buffer that says which invocations a dispatch runs: a count, then where the registers of each lie. */
  queue: BindingPlace;
  /** The size of one invocation's registers, and the byte offset of each among them. */
  registerBytes: number;
  registers: Record<string, number>;
  /** What a piece may leave in the `action` register. */
  actions: typeof ACTIONS;
  pieces: { piece: number; file: string }[];
}

export const ACTIONS = { return: 0, call: 1, jump: 2, missingEntry: 3 } as const;

/** The bits of the status word. */
export const STATUS = { pastDepth: 1, missingEntry: 2 } as const;
