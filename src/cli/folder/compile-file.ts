/** A worker's part of compiling a folder: from one file to its outputs and its row of the report. */
import { join } from "node:path";
import { dumpNameOf, loadShader } from "../../driver/load.js";
import type { LoadedShader } from "../../guests/guest.js";
import type { MachineState } from "../../guests/index.js";
import { ConfinedFolder } from "../../runtime/confined-folder.js";
import { spelledPath } from "../../runtime/file-names.js";
import { readFile, readHead, statOf } from "../../runtime/files.js";
import { findShaderFiles, readStateFile } from "../../runtime/shader-files.js";
import { NoShader } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Failure, failureOf } from "../failure.js";
import { type InputFlags, type PlainOptions, withFlags } from "../flags.js";
import { recompile } from "../targets.js";
import { jsonText } from "../terminal.js";
import { Cache, digestOf } from "./cache.js";
import type { BuiltShader, Written } from "./output-tree.js";
import { writeShaders } from "./output-tree.js";
import type { FileReport } from "./report.js";

export interface FolderSettings {
  /** Absolute, as are the other folders. */
  input: string;
  output: string;
  cache: string | undefined;
  /** Identifies the compiler's build. */
  build: string;
  flags: Omit<InputFlags, "entry">;
  options: PlainOptions & { target?: string };
  withReflection: boolean;
}

/** All that a file's contents decide, and so what the cache keeps. It holds no path and no time. */
interface Outcome extends Pick<FileReport, "format" | "isa" | "error"> {
  shaders: BuiltShader[];
}

/** A file, read with all that goes with it. */
interface Source {
  /** Everything that the outcome depends on. */
  key: Buffer;
  /** A file with a state of its own is meant as a shader, whatever it looks like. */
  hasState: boolean;
  load(): LoadedShader;
}

export interface FileResult {
  row: FileReport;
  written: Written;
  cacheFailure?: Failure;
}

export function fileCompiler(settings: FolderSettings): (path: string) => FileResult {
  const compiler = new FileCompiler(settings);
  return (path) => {
    try {
      return compiler.compile(path);
    } catch (error) {
      return withoutOutput(path, error);
    }
  };
}

export function withoutOutput(path: string, error: unknown): FileResult {
  const why =
    error instanceof NoShader
      ? { status: "skipped" as const, reason: error.message }
      : { status: "failed" as const, error: failureOf(error) };
  return { row: { path: spelledPath(path), ...why, cached: false, compileMs: 0, shaders: [] }, written: {} };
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

  compile(path: string): FileResult {
    const source = this.read(join(this.settings.input, path));
    const known = this.cache?.get(source.key);
    const start = performance.now();
    const outcome = known ?? this.outcomeOf(source);
    const compileMs = known ? 0 : performance.now() - start;
    const { format, isa, error } = outcome;
    const cacheFailure = known || error?.kind === "bug" ? undefined : this.cache?.set(source.key, outcome);
    const { rows: shaders, written } = writeShaders(this.settings, path, outcome.shaders);
    const status = error ? "failed" : "ok";
    const row: FileReport = {
      path: spelledPath(path),
      status,
      error,
      format,
      isa,
      cached: known !== undefined,
      compileMs,
      shaders,
    };
    return { row, written, cacheFailure };
  }

  private read(file: string): Source {
    const stat = statOf(file);
    if (!stat) throw new NoShader("it is a link to nothing, or cannot be reached");
    if (!stat.isFile())
      throw new NoShader(stat.isDirectory() ? "links to folders are not followed" : "it is not a regular file");
    if (stat.size > LIMITS.fileBytes && !startsAsShader(file)) {
      throw new NoShader(`it exceeds ${LIMITS.fileBytes >> 20} MiB, and does not start as a shader does`);
    }
    const { flags } = this.settings;
    const paths = findShaderFiles(file);
    const code = readFile(file);
    const ps5Header = paths.ps5Header === undefined ? undefined : readFile(paths.ps5Header);
    const dump = dumpNameOf(file);
    const parts = [this.keyPrefix, JSON.stringify([dump?.source, dump?.state]), code, ps5Header ?? ""];
    const stateIn = (path: string | undefined): MachineState | undefined =>
      path === undefined ? undefined : readStateFile(path, flags.allow, (bytes) => parts.push(bytes));
    const state = withFlags(
      { ...stateIn(flags.state), ...stateIn(paths.state && this.folder.locate(paths.state)) },
      flags,
    );
    return {
      key: digestOf(parts),
      hasState: paths.state !== undefined,
      load: () => loadShader(code, file, { state, ps5Header }),
    };
  }

  private outcomeOf(source: Source): Outcome {
    let shader: LoadedShader;
    try {
      shader = source.load();
    } catch (error) {
      if (error instanceof NoShader && !source.hasState) throw error;
      return { error: failureOf(error), shaders: [] };
    }
    const { entry } = this.settings.options;
    const names = entry !== undefined || shader.entries.length === 0 ? [entry] : shader.entries.map(({ name }) => name);
    const shaders = names.map((name) => this.compileEntry(shader, name));
    const failures: Failure[] = shaders.flatMap(({ error }) => error ?? []);
    return {
      format: shader.format,
      isa: shader.isa,
      error: failures.sort((a, b) => b.exitCode - a.exitCode)[0],
      shaders,
    };
  }

  private compileEntry(shader: LoadedShader, entry: string | undefined): BuiltShader {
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
}

export function startsAsShader(file: string): boolean {
  try {
    loadShader(readHead(file, 1 << 20), file);
    return true;
  } catch (error) {
    // Only a container finds itself cut short.
    return !(error instanceof NoShader);
  }
}
