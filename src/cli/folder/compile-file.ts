/** A worker's part of compiling a folder: from one file to its outputs and its row of the report. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { hintsFromName, isShadPs4Name } from "../../formats/dump-names.js";
import { loadShader, recogniseShader } from "../../formats/load.js";
import { ConfinedFolder } from "../../runtime/confined-folder.js";
import { isFile, readFile, writeFiles } from "../../runtime/files.js";
import { findShaderFiles, readStateFile } from "../../runtime/shader-files.js";
import type { LoadedShader } from "../../shader.js";
import type { MachineState } from "../../state.js";
import { type Failure, failureOf } from "../failure.js";
import { type InputFlags, type PlainOptions, withFlags } from "../flags.js";
import { recompile, type Target } from "../targets.js";
import { jsonText } from "../terminal.js";
import { Cache, digestOf } from "./cache.js";
import type { FileReport, ShaderReport } from "./report.js";

export interface FolderSettings {
  /** Absolute, as are the other folders. */
  input: string;
  output: string;
  cache: string | undefined;
  /** Identifies the compiler's build. */
  build: string;
  flags: Omit<InputFlags, "entry">;
  options: PlainOptions & { target?: Target };
  withReflection: boolean;
}

/** All that a file's contents decide, and so what the cache keeps. It holds no path and no time. */
interface Outcome extends Pick<FileReport, "format" | "isa" | "error"> {
  shaders: (ShaderReport & { code?: Uint8Array; reflection?: string })[];
}

/** A file, read with all that goes with it. */
interface Source {
  /** Everything that the outcome depends on. */
  key: Buffer;
  /** Undefined where it is no shader. */
  load(): LoadedShader | undefined;
}

export function fileCompiler(settings: FolderSettings): (path: string) => FileReport {
  const compiler = new FileCompiler(settings);
  return (path) => {
    try {
      return compiler.compile(path);
    } catch (error) {
      return failedFile(settings, path, error);
    }
  };
}

/** The row of a file that gave nothing. What an earlier run made of it goes, so that no stale output stays. */
export function failedFile(settings: FolderSettings, path: string, error: unknown): FileReport {
  removeOutputs(settings, path);
  return { path, status: "failed", error: failureOf(error), cached: false, compileMs: 0, shaders: [] };
}

class FileCompiler {
  private readonly cache: Cache<Outcome> | undefined;
  private readonly folder: ConfinedFolder;
  private readonly keyPrefix: string;

  constructor(private readonly settings: FolderSettings) {
    const { cache, input, flags, build, options, withReflection } = settings;
    this.cache = cache === undefined ? undefined : new Cache(cache);
    this.folder = new ConfinedFolder(input, flags.allow);
    this.keyPrefix = JSON.stringify([build, flags.isa, flags.stage, options, withReflection]);
  }

  compile(path: string): FileReport {
    const source = this.read(join(this.settings.input, path));
    const known = source && this.cache?.get(source.key);
    const start = performance.now();
    const outcome = known ?? (source && this.outcomeOf(source));
    const compileMs = known ? 0 : performance.now() - start;
    if (!source || !outcome) {
      removeOutputs(this.settings, path);
      return { path, status: "skipped", cached: false, compileMs: 0, shaders: [] };
    }
    if (!known && outcome.error?.kind !== "bug") this.cache?.set(source.key, outcome);
    const { format, isa, error } = outcome;
    const shaders = this.write(path, outcome);
    return {
      path,
      status: error ? "failed" : "ok",
      error,
      format,
      isa,
      cached: known !== undefined,
      compileMs,
      shaders,
    };
  }

  /** Undefined for what is not a regular file. */
  private read(file: string): Source | undefined {
    if (!isFile(file)) return undefined;
    const { flags } = this.settings;
    const paths = findShaderFiles(file);
    const code = readFile(file);
    const ps5Header = paths.ps5Header === undefined ? undefined : readFile(paths.ps5Header);
    const parts = [this.keyPrefix, JSON.stringify([hintsFromName(file), isShadPs4Name(file)]), code, ps5Header ?? ""];
    const stateIn = (path: string | undefined): MachineState | undefined =>
      path === undefined ? undefined : readStateFile(path, flags.allow, (bytes) => parts.push(bytes));
    const state = withFlags(
      { ...stateIn(flags.state), ...stateIn(paths.state && this.folder.locate(paths.state)) },
      flags,
    );
    // A file with a state of its own is meant as a shader, whatever it looks like.
    const load = paths.state ? loadShader : recogniseShader;
    return { key: digestOf(parts), load: () => load(code, file, { state, ps5Header }) };
  }

  private outcomeOf(source: Source): Outcome | undefined {
    let shader: LoadedShader | undefined;
    try {
      shader = source.load();
    } catch (error) {
      return { error: failureOf(error), shaders: [] };
    }
    if (!shader) return undefined;
    const { entry } = this.settings.options;
    const names = entry !== undefined || shader.isa === "spirv" ? [entry] : shader.entries.map(({ name }) => name);
    const shaders = names.map((name) => this.compileEntry(shader, name));
    const failures: Failure[] = shaders.flatMap(({ error }) => error ?? []);
    return {
      format: shader.format,
      isa: shader.isa,
      error: failures.sort((a, b) => b.exitCode - a.exitCode)[0],
      shaders,
    };
  }

  private compileEntry(shader: LoadedShader, entry: string | undefined): Outcome["shaders"][number] {
    try {
      const { code, reflection, stats, assumptions } = recompile(shader, { ...this.settings.options, entry });
      return {
        entry: entry ?? reflection.entryPoints.map(({ name }) => name).join(", "),
        stage: reflection.stage,
        instructions: stats.instructions,
        outputBytes: code.length,
        waveMode: stats.waveMode,
        assumptions,
        code,
        reflection: this.settings.withReflection ? jsonText(reflection) : undefined,
      };
    } catch (error) {
      return { entry: entry ?? "", error: failureOf(error) };
    }
  }

  /** `a.bin` gives `a.bin.spv`. A file with several entries gives a folder of its own name, with a file for each. */
  private write(path: string, { shaders }: Outcome): ShaderReport[] {
    if (shaders.length !== 1) removeOutputs(this.settings, path);
    return shaders.map(({ code, reflection, ...shader }) => {
      const stem = shaders.length === 1 ? path : `${path}/${encodeURIComponent(shader.entry)}`;
      const [output, reflectionFile] = outputNames(this.settings, stem);
      updateFile(join(this.settings.output, output), code);
      updateFile(
        join(this.settings.output, reflectionFile),
        reflection === undefined ? undefined : Buffer.from(reflection),
      );
      return code ? { ...shader, output } : shader;
    });
  }
}

function outputNames({ options }: FolderSettings, stem: string): [code: string, reflection: string] {
  return [`${stem}.${options.target === "wgsl" ? "wgsl" : "spv"}`, `${stem}.reflection.json`];
}

function removeOutputs(settings: FolderSettings, stem: string): void {
  for (const name of outputNames(settings, stem)) updateFile(join(settings.output, name), undefined);
}

/** A file that is already right keeps its date, for the sake of build tools that watch it. */
function updateFile(file: string, contents: Uint8Array | undefined): void {
  const exists = isFile(file);
  if (!contents) {
    if (exists) rmSync(file);
  } else if (!exists || Buffer.compare(readFile(file, Infinity), contents) !== 0) writeFiles([[file, contents]]);
}
