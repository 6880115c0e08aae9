/** What the core asks of a guest. docs/contributing.md builds a small one. */
import type * as z from "zod/mini";
import type { Compilation, Pass } from "../driver/compilation.js";
import type { DumpName } from "../formats/dump-names.js";
import type { Allowance } from "../formats/packed.js";
import type { Assumption } from "../host/assumptions.js";
import type { DescriptorRules, HeaderRules } from "../host/descriptors.js";
import type { HostOptions } from "../host/options.js";
import type { ReadWord } from "../host/origins.js";
import type { Needs } from "../host/reflection.js";
import type { Module } from "../ir/module.js";
import type { Op } from "../ir/op.js";
import type { ResourceRules } from "../resources/rules.js";
import type { WaveliftError } from "../support/errors.js";
import type { Launcher } from "./launcher.js";
import type { CommonState, KernelArgument, Stage } from "./state.js";

export interface Guest<State extends CommonState = CommonState> {
  /** As `--isa` and a state's `isa` spell it. */
  name: string;
  /** As messages and docs spell it. */
  title: string;
  /** What it adds to a state file. */
  stateFields: StateFields;
  containers: readonly ContainerReader<State>[];
  /** How those of its containers start that may be as large as `LIMITS.archiveBytes`. */
  archives?: readonly string[];
  /** What replacements know a shader by. By default, a digest of all the code and the entry's place in it. */
  hash?(code: Uint8Array, entry: ContainedEntry<State>): string;
  /** Absent where the code is known only by its containers. */
  bareCode?: BareCode<State>;
  disassemble(code: Uint8Array, entry: ShaderEntry<State>): ListingLine[];
  lift(code: Uint8Array, entry: ShaderEntry<State>, host: HostOptions): Lifted<State>;
  /** The stages that a pipeline's shaders make, in the hardware's order. Absent where each is one, lifted alone. */
  stagesOf?(shaders: readonly PipelineShader<State>[]): PlannedStage<State>[];
  /** IR operations of its own. Its passes must leave none. */
  ops?: Readonly<Record<string, Op>>;
  /** `idioms` run once the code is in SSA form, and `late` once its resources are bound. */
  passes?: { idioms?: readonly Pass<Compilation<State>>[]; late?: readonly Pass<Compilation<State>>[] };
  /** Its code steers lanes by masks, which `keepMasks` leaves as they are. */
  hasMasks?: boolean;
  /** Absent for code that already has a host's SSA values and bindings, which the passes for machine code skip. */
  resources?(state: State): ResourceRules;
  /** Absent where it has only pointers and handles. */
  descriptors?: DescriptorRules;
  /** How a native host's draw program follows its handles. */
  headers?: HeaderRules;
  /** Absent where a job has only to give it memory and state. */
  launcher?: Launcher<State>;
}

export function isMachineCode(guest: Guest): boolean {
  return guest.resources !== undefined;
}

export type StateFields = Readonly<Record<string, z.ZodMiniType>>;

/** A file as a guest is shown it. */
export interface InputFile {
  bytes: Uint8Array;
  /** Its start, decoded as if it were text. Empty where it holds the end of a program. */
  readonly head: string;
  /** The file that describes it, where they come as a pair. */
  header: Uint8Array | undefined;
  /** The one entry that is wanted. A container may leave the others out. */
  entry?: string;
  /** What the user says of it. */
  state: CommonState;
  /** Absent where it came as bytes alone. */
  folder: Folder | undefined;
  allowance: Allowance;
}

/** The files beside an input. */
export interface Folder {
  /** The input's own. */
  ownName: string;
  read(name: string): Uint8Array | undefined;
  /** The name and first bytes of each file that has this signature. */
  heads(signature: string, length: number): readonly (readonly [name: string, head: Uint8Array])[];
}

/** Undefined for a file of another format. */
export type ContainerReader<State> = (file: InputFile) => Container<State> | undefined;

export interface Container<State = CommonState> {
  /** As `inspect` names it. */
  format: string;
  /** The code with whatever lies around it. Guest offsets count from its first byte. */
  code: Uint8Array;
  /** Empty where the front end finds the entries itself. */
  entries: ContainedEntry<State>[];
  /** The file says so little that its name is asked too. */
  isDump?: boolean;
}

/** One program of a file. */
export interface ContainedEntry<State = CommonState> {
  name: string;
  /** Where it starts in `code`. */
  offset: number;
  state: State;
  /** A kernel's own parameters. */
  arguments?: KernelArgument[];
  /** Guesses that hold unless the user gives their fields. Each value is also in `state`. */
  assumptions?: Assumption[];
  /** Present where the file keeps each program apart. */
  member?: Member;
  /** Why it cannot be read, which costs the file's other entries nothing. */
  error?: WaveliftError;
  names?: () => Names;
}

/** One of the distinct shaders of an archive. */
export interface Member {
  /** It stands in for the container's. */
  code: Uint8Array;
  hash: string;
  /** Members with the same one compile alike. */
  identity: string;
  uses: readonly EntryUse[];
}

/** A place where an archive has a shader. */
export interface EntryUse {
  name: string;
  /** The choices that its program was built with: all, or that of one option. */
  options?: (only?: string) => Record<string, string>;
}

/** What to call things, by their places: `c[3]`, `c[3][0x10]`, `input0`. */
export type Names = Record<string, string>;

/** A file that holds one program, which starts at its first byte. */
export function singleProgram<State>(format: string, code: Uint8Array, state: State): Container<State> {
  return { format, code, entries: [{ name: "main", offset: 0, state }] };
}

/** How code with no container is known, and cut down. */
export interface BareCode<State> {
  /** The mnemonic that ends a program. */
  end: string;
  /** The index of the first word that does so, or -1. */
  findEnd(words: Uint32Array): number;
  /** Where another guest's code ends in the same way: that guest, if this is its code. Throws where it cannot tell. */
  tellApart?(code: Uint8Array, file: BareFile): LookAlike | undefined;
  dumpNames?: readonly DumpName<State>[];
  /** The file that lies beside one of code, and describes or completes it. */
  pair?: {
    headerOf(path: string): string | undefined;
    /** Where a header has one owner. */
    codeOf?(path: string): string | undefined;
    /** Where it may have several. */
    isHeader?(path: string): boolean;
  };
  /** One word that does nothing. */
  nop: Uint8Array;
  /** What is cut out of a program must be a multiple of this many bytes. */
  granule: number;
}

export interface BareFile {
  /** The guest that its name points to. */
  named: LookAlike | undefined;
  state: CommonState;
}

export interface LookAlike {
  isa: string;
  reason: string;
}

/** An entry with the user's state laid over the file's. */
export interface ShaderEntry<State = CommonState> extends ContainedEntry<State> {
  assumptions: Assumption[];
}

/** A file taken out of its container, ready for its guest. */
export interface LoadedShader<State = CommonState> {
  format: string;
  guest: Guest;
  /** The guest's name. */
  isa: string;
  code: Uint8Array;
  entries: ShaderEntry<State>[];
}

export interface PipelineShader<State = CommonState> {
  code: Uint8Array;
  entry: ShaderEntry<State>;
  /** For messages. */
  name: string;
}

/** A shader may give several stages, and several shaders one. */
export interface PlannedStage<State = CommonState> {
  /** The places of the shaders whose code it runs. Its resources are found from the first one's state. */
  shaders: readonly number[];
  lift(host: HostOptions): Lifted<State>;
}

export interface ListingLine {
  offset: number;
  text: string;
}

/** What a guest's front end makes of an entry. */
export interface Lifted<State = CommonState> {
  /** For machine code, one function in which registers are still variables. */
  module: Module;
  /** The entry's state, with what the front end inferred filled in. */
  state: State & { stage: Stage };
  assumptions: Assumption[];
  /** What it read beyond the file and the registers, such as a callee or a jump table. `stale` watches these. */
  specialized?: readonly ReadWord[];
  /** What it asks of the host that the module does not show. */
  needs?: Pick<Needs, "groupsInTurn">;
  /** Guest instructions, with each call inlined. */
  instructions: number;
}
