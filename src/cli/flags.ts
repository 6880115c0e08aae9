/** The flags that several commands share, and what they mean to the library. */
import { closest } from "fastest-levenshtein";
import * as z from "zod/mini";
import type { CompileOptions } from "../api/options.js";
import { passNames } from "../driver/passes.js";
import { conform, parseJson } from "../formats/json.js";
import type { Isa, MachineState } from "../guests/index.js";
import { GUESTS } from "../guests/index.js";
import type { Stage } from "../guests/state.js";
import type { HostName, HostSettings } from "../host/options.js";
import { hostSchema } from "../host/schema.js";
import { readFile } from "../runtime/files.js";
import { readReplacements } from "../runtime/replacements.js";
import { badUsage, blaming } from "../support/errors.js";
import { TARGETS } from "../targets/index.js";
import { columns, note } from "./terminal.js";

/** What the shader is. */
export interface InputFlags {
  isa?: Isa;
  stage?: Stage;
  state?: string;
  entry?: string;
  allow?: string[];
}

/** How to compile it. */
export interface CompilerFlags extends Omit<PlainOptions, "entry" | "host" | "names" | "replacements"> {
  host?: string;
  names?: string;
  profile?: HostName;
  replace?: string;
  printAfter?: string[];
  timePasses?: boolean;
  reflect?: string;
  stats?: string;
}

/** The flags of `compile`. All but the first two are for folders. */
export interface CompileFlags extends InputFlags, CompilerFlags {
  output: string;
  target?: string;
  report?: string;
  html?: string;
  compare?: string;
  withReflection?: boolean;
  cache?: string | false;
  /** In MiB. */
  cacheLimit: number;
  jobs?: number;
  /** In seconds. */
  timeLimit: number;
}

/** The options that are plain data, and so can go to a worker. */
export type PlainOptions = Omit<CompileOptions, "afterPass" | "state" | "name">;

export function withFlags(state: MachineState | undefined, { isa, stage }: InputFlags): MachineState {
  return { ...state, ...(isa && { isa }), ...(stage && { stage }) };
}

export function plainOptions(flags: CompilerFlags & InputFlags): PlainOptions {
  const { entry, structurizer, keepMasks, waveMode, approximateWaves, ignoreLockStep, inline, debugInfo, verifyEach } =
    flags;
  const stated = flags.host === undefined ? undefined : readHost(flags.host);
  const host = flags.profile === undefined ? stated : { ...stated, base: flags.profile };
  const names = flags.names === undefined ? undefined : readNames(flags.names);
  return {
    entry,
    structurizer,
    keepMasks,
    waveMode,
    approximateWaves,
    ignoreLockStep,
    inline,
    debugInfo,
    verifyEach,
    host,
    exact: flags.exact,
    names,
    replacements: flags.replace === undefined ? undefined : readReplacements(flags.replace),
  };
}

const namesSchema = z.record(z.string(), z.string());

function readNames(path: string): Record<string, string> {
  return blaming(path, () => conform(namesSchema, parseJson(readFile(path)), "the names"));
}

export function readHost(path: string): HostSettings {
  return blaming(path, () => conform(hostSchema, parseJson(readFile(path)), "the host's settings"));
}

/** Serves `--print-after` and `--time-passes`. */
export class PassWatcher {
  private readonly times = new Map<string, number>();
  private readonly printed: readonly string[];

  constructor(private readonly flags: CompilerFlags) {
    const names = passNames(GUESTS, TARGETS);
    this.printed = flags.printAfter ?? [];
    const unknown = this.printed.find((name) => name !== "all" && !names.includes(name));
    if (unknown !== undefined) {
      throw badUsage(`there is no pass "${unknown}"; the nearest is "${closest(unknown, names)}"`, {
        advice: `Choose "all", or one of: ${names.join(", ")}.`,
      });
    }
  }

  readonly afterPass: NonNullable<CompileOptions["afterPass"]> = (pass, milliseconds, printIr) => {
    this.times.set(pass, (this.times.get(pass) ?? 0) + milliseconds);
    if (this.printed.includes(pass) || this.printed.includes("all"))
      process.stderr.write(`; after ${pass}\n${printIr()}\n`);
  };

  reportTimes(): void {
    if (!this.flags.timePasses) return;
    const total = [...this.times.values()].reduce((sum, milliseconds) => sum + milliseconds, 0);
    const rows = [...this.times, ["total", total] as const].map(([pass, milliseconds]) => [
      pass,
      `${milliseconds.toFixed(2)} ms`,
    ]);
    for (const line of columns(rows)) note(line);
  }
}
