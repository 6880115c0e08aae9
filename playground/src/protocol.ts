/** What the page asks of the worker, and what comes back. The worker keeps nothing between requests. */
import type { Failure } from "../../src/cli/failure.js";
import type { Assumption } from "../../src/host/assumptions.js";
import type { Structurizer } from "../../src/structure/index.js";

/** A shader with all that the user has chosen about it. */
export interface Session {
  name: string;
  code: Uint8Array;
  /** The `.header` file of a PS5 shader, or the fetch shader of a PS4's. */
  header?: Uint8Array;
  /** As in a state file. */
  state: Record<string, unknown>;
  /** As in a job file, whose shader this is. */
  job?: Record<string, unknown>;
  /** The data that the state and the job name, by file name alone. */
  files?: readonly (readonly [name: string, bytes: Uint8Array])[];
  entry?: string;
  structurizer: Structurizer;
}

export interface ShownAssumption extends Assumption {
  /** Its value is one that the state could give, and no description of a guess. */
  isEditable: boolean;
}

export interface Summary {
  description: string;
  assumptions: ShownAssumption[];
  /** The passes after which the IR can be shown. */
  passes: string[];
}

/** Text whose lines stand for instructions of the input. */
export interface LinkedText {
  text: string;
  /** Line `n`, counted from 0, has the offsets from index `starts[n]` up to `starts[n + 1]`. */
  starts: Uint32Array;
  offsets: Uint32Array;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface ChartNode extends Box {
  kind: "block" | "test" | "guard" | "note" | "jump";
  label: string;
  offsets: number[];
}

export interface Chart {
  width: number;
  height: number;
  nodes: ChartNode[];
  frames: (Box & { kind: "function" | "loop" | "selection"; label: string })[];
  /** `path` is in SVG's syntax. */
  edges: { path: string; kind: "flow" | "arrow" | "jump" }[];
  captions: { x: number; y: number; text: string }[];
}

export type Outcome = { note: string } & (
  | { kind: "picture"; size: number; pixels: Uint8Array }
  | { kind: "buffers"; buffers: { name: string; before: Uint8Array; after: Uint8Array }[] }
  | { kind: "nothing" }
);

export interface Answers {
  entries: string[];
  summary: Summary;
  listing: LinkedText;
  ir: LinkedText;
  decompiled: LinkedText;
  spirv: LinkedText;
  wgsl: LinkedText;
  binary: Uint32Array;
  graph: Chart;
  run: Outcome;
}

export interface Request {
  id: number;
  want: keyof Answers;
  session: Session;
  /** For `ir`. */
  pass?: string;
}

export type Reply = { id: number } & ({ answer: Answers[keyof Answers] } | { failure: Failure });
