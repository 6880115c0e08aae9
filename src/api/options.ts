/** What a caller can ask of the compiler, and what it gets back. */

import type { MachineState } from "../guests/index.js";
import type { Assumption } from "../host/assumptions.js";
import type { HostSettings } from "../host/options.js";
import type { Reflection, WaveMode } from "../host/reflection.js";
import type { Structurizer } from "../structure/index.js";

/** An edited shader. See docs/modding.md. */
export interface Replacement {
  spirv: Uint8Array;
  /** What messages and statistics call it. */
  name: string;
}

export interface CompileOptions {
  /** The file's name. Emulators put the stage in it. */
  name?: string;
  /** What is known of the shader beside its code. It overrides what the file says. */
  state?: MachineState;
  /** One kernel of a code object, or one entry point of a SPIR-V module. */
  entry?: string;
  /** The host that will run the output. By default, a desktop GPU with Vulkan 1.3. */
  host?: HostSettings;
  /** `auto` by default. */
  structurizer?: Structurizer;
  /** Skips the lanes pass, so that EXEC stays a mask, as in most emulators' output. */
  keepMasks?: boolean;
  /** Forces a wave mode. By default, the cheapest that is exact. */
  waveMode?: WaveMode;
  /** Accepts a graphics shader that needs given lanes of its wave, whose results may then differ from the guest's. */
  approximateWaves?: boolean;
  /** Adds no order between the accesses of a wave's lanes. It is right only for code that does not count on lock step. */
  ignoreLockStep?: boolean;
  /** Inlines the calls of SPIR-V input. */
  inline?: boolean;
  /** Puts the guest listing into the SPIR-V as its source text, and ties each instruction to its line. */
  debugInfo?: boolean;
  /** For GLSL: uses no idiom that may change a rounding, and makes all arithmetic `precise`. */
  exact?: boolean;
  /** For GLSL: what to call things, by their places in the guest's state or by the identifiers that they would get. */
  names?: Readonly<Record<string, string>>;
  /** For SPIR-V: what to give in place of the shaders with these hashes, under their reflection. */
  replacements?: ReadonlyMap<string, Replacement>;
  /** Checks the IR's invariants after each pass. */
  verifyEach?: boolean;
  /** Called after each pass that runs, with the time it took and a function that prints the IR as it then is. */
  afterPass?: (pass: string, milliseconds: number, printIr: () => string) => void;
}

export const STATS_VERSION = 1;

export interface Stats {
  version: typeof STATS_VERSION;
  /** Guest instructions with calls inlined, or the SPIR-V instructions in functions. */
  instructions: number;
  /** Basic blocks before structuring. */
  blocks: number;
  structurizer: Structurizer;
  /** Conditional branches that the structurizer added. */
  guards: number;
  waveMode: WaveMode;
  /** 32-bit words of SPIR-V. */
  words: number;
  /** The bounds on the compiler's effort that it reached, so that the output may be slower than it could be. */
  spentBudgets: string[];
  compileMs: number;
  /** The name of the edited shader that has taken its place. The other figures are the original's. */
  replacement?: string;
}

export interface CompileResult {
  spirv: Uint32Array;
  reflection: Reflection;
  stats: Stats;
  /** What was inferred because the state did not say. The reflection has the same list. */
  assumptions: Assumption[];
}
