/** What the page and its workers pass to each other. `Handlers` in worker/main.ts lists the requests. */
import type { Failure } from "../../src/cli/failure.js";
import type { Assumption } from "../../src/host/assumptions.js";
import type { HostName } from "../../src/host/options.js";
import type { WaveMode } from "../../src/host/reflection.js";
import type { Structurizer } from "../../src/structure/index.js";
import type { Json } from "./json.js";

export type NamedBlob = readonly [name: string, data: Blob];

/** What the user calls things in the GLSL, by their anchors. See worker/glsl.ts. */
export type Names = Readonly<Record<string, string>>;

export interface Shader {
  name: string;
  /** Shaders with the same one have the same files, which a worker then reads only once. */
  origin: number;
  code: Blob;
  /** The `.header` file of a PS5 shader, or the fetch shader of a PS4's. */
  header?: Blob;
  /** The data that the state and the job name, and what the shader needs of its folder. */
  files: NamedBlob[];
  /** As in a state file. */
  state: Json;
  entry?: string;
  names?: Names;
  tuning?: Tuning;
}

/** What the user gives a fragment shader to read, by the places that the guest has for each. */
export interface Tuning {
  /** The bits of words. */
  constants: Readonly<Record<string, number>>;
  pictures: readonly NamedBlob[];
}

export interface Constant {
  name: string;
  /** Of the instructions that load it. */
  offsets: number[];
}

export interface Trace {
  /** By offset: the last values of an instruction, and how often it ran. */
  lines: Map<number, { text: string; count: number }>;
  outcome: string;
}

/** One shader, or those of a pipeline. */
export interface Source {
  name: string;
  /** What saved files are called, where that is not the file's name. */
  saveAs?: string;
  shaders: Shader[];
  /** Present for a pipeline: its state. */
  pipeline?: Json;
  /** As in a job file, whose shader this is. */
  job?: Json;
  /** For an example: the only folder of src/guests that it needs. */
  guests?: string;
}

/** A source with all that the user has chosen about it. */
export interface Session extends Source {
  /** The place of the shader that the panes show. */
  shown: number;
  structurizer: Structurizer;
  host: HostName;
}

export interface Row {
  name: string;
  stage: string;
  bytes: number;
  /** Its hash, and an archive's other names for it. */
  aliases: string;
}

export interface Scan {
  rows: Row[];
  filesLeft: number;
}

export interface Waves {
  mode: WaveMode;
  reason?: string;
  waveSize: number;
  places: { offset: number; text: string; reason: string }[];
}

export interface StageFile {
  stage: string;
  contents: BlobPart;
}

export interface StageText extends LinkedText {
  files: StageFile[];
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
  | { kind: "picture"; size: number; pixels: Uint8Array; constants: Constant[]; textures: string[] }
  | { kind: "buffers"; buffers: { name: string; before: Uint8Array; after: Uint8Array }[] }
  | { kind: "nothing" }
);

export interface Request {
  id: number;
  want: string;
  args: unknown[];
}

export type Reply = { id: number } & ({ answer: unknown } | { failure: Failure });
