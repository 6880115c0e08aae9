/** A worker's part of compiling a folder: from one file to its outputs and its row of the report. */
import { join } from "node:path";
import { hashOf, matchingEntries, selectEntry } from "../../driver/entries.js";
import { dumpNameOf, loadShader } from "../../driver/load.js";
import type { LoadedShader, ShaderEntry } from "../../guests/guest.js";
import type { MachineState } from "../../guests/index.js";
import { ConfinedFolder } from "../../runtime/confined-folder.js";
import { spelledPath } from "../../runtime/file-names.js";
import { readFile, readHead, statOf } from "../../runtime/files.js";
import { findShaderFiles, folderAround, readStateFile, shaderSizeLimit } from "../../runtime/shader-files.js";
import { badInput, NoShader, WaveliftError } from "../../support/errors.js";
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
  /** Everything that the outcome depends on but the file and those that it leads to. */
  setting: Buffer;
  /** With those. */
  key: Buffer;
  /** A file with a state of its own is meant as a shader, whatever it looks like. */
  hasState: boolean;
  /** Or why it cannot be loaded. */
  shader: LoadedShader | WaveliftError;
}

/** A file, or one member of an archive. */
export interface FolderTask {
  path: string;
  member?: string;
}

export interface FileResult {
  row: FileReport;
  written: Written;
  cacheFailure?: Failure;
  /** An archive's shaders, which are not compiled yet. Each is a task, with a time limit of its own. */
  members?: string[];
}

export function fileCompiler(settings: FolderSettings): (task: FolderTask) => FileResult {
  const compiler = new FileCompiler(settings);
  return ({ path, member }) => {
    try {
      return member === undefined ? compiler.compileFile(path) : compiler.compileMember(path, member);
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
  /** The last file that was read, if it has members. */
  private archive: (Source & { path: string; byName: Map<string, ShaderEntry> }) | undefined;

  constructor(private readonly settings: FolderSettings) {
    const { cache, input, flags, build, options, withReflection } = settings;
    this.cache = cache === undefined ? undefined : new Cache(cache);
    this.folder = new ConfinedFolder(input, flags.allow);
    this.keyPrefix = JSON.stringify([
      build,
      flags.isa,
      flags.stage,
      { ...options, replacements: undefined },
      withReflection,
    ]);
  }

  compileFile(path: string): FileResult {
    const source = this.read(path);
    const { shader } = source;
    if (shader instanceof NoShader && !source.hasState) throw shader;
    if (shader instanceof WaveliftError || !shader.entries[0]?.member)
      return this.finish(path, source.key, () => this.outcomeOf(shader));
    const members = matchingEntries(shader, this.settings.options.entry).map(({ name }) => name);
    if (members.length === 0) throw new NoShader("none of its entries fits --entry");
    const { format, isa } = shader;
    const row: FileReport = {
      path: spelledPath(path),
      status: "ok",
      format,
      isa,
      cached: true,
      compileMs: 0,
      shaders: [],
    };
    return { row, written: {}, members };
  }

  /** Its key has nothing of the rest of the archive, so a cache that has grown costs only what is new. */
  compileMember(path: string, name: string): FileResult {
    const { shader, setting } = this.archive?.path === path ? this.archive : this.read(path);
    if (shader instanceof WaveliftError) throw shader;
    const entry = this.archive?.byName.get(name);
    if (!entry) throw badInput("the file changed while it was read");
    const alone = { ...shader, entries: [entry] };
    const names = JSON.stringify(entry.names?.() ?? {});
    const key = digestOf([setting, entry.member!.identity, names, ...this.editsOf(alone)]);
    const build = (): Outcome => {
      const built = this.compileEntry(alone, name);
      return { error: built.error, shaders: [built] };
    };
    return this.finish(path, key, build, { name, isOnly: shader.entries.length === 1 });
  }

  private finish(
    path: string,
    key: Buffer,
    build: () => Outcome,
    member?: { name: string; isOnly: boolean },
  ): FileResult {
    const known = this.cache?.get(key);
    const start = performance.now();
    const outcome = known ?? build();
    const compileMs = known ? 0 : performance.now() - start;
    const { format, isa, error } = outcome;
    const cacheFailure = known || error?.kind === "bug" ? undefined : this.cache?.set(key, outcome);
    const built = member ? [{ ...outcome.shaders[0]!, entry: member.name }] : outcome.shaders;
    const { rows: shaders, written } = writeShaders(this.settings, path, built, member?.isOnly ?? built.length === 1);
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

  private read(path: string): Source {
    const file = join(this.settings.input, path);
    const stat = statOf(file);
    if (!stat) throw new NoShader("it is a link to nothing, or cannot be reached");
    if (!stat.isFile())
      throw new NoShader(stat.isDirectory() ? "links to folders are not followed" : "it is not a regular file");
    const limit = shaderSizeLimit(file);
    if (stat.size > limit && !startsAsShader(file))
      throw new NoShader(`it exceeds ${limit >> 20} MiB, and does not start as a shader does`);
    const { flags } = this.settings;
    const paths = findShaderFiles(file);
    const dump = dumpNameOf(file);
    const setting: (Uint8Array | string)[] = [this.keyPrefix, JSON.stringify([dump?.source, dump?.state])];
    const stateIn = (at: string | undefined): MachineState | undefined =>
      at === undefined ? undefined : readStateFile(at, flags.allow, (bytes) => setting.push(bytes));
    const state = withFlags(
      { ...stateIn(flags.state), ...stateIn(paths.state && this.folder.locate(paths.state)) },
      flags,
    );
    const code = readFile(file, limit);
    const ps5Header = paths.ps5Header === undefined ? undefined : readFile(paths.ps5Header);
    const shader = orError(() => loadShader(code, file, { state, ps5Header, folder: folderAround(file) }));
    // Only archives lead to other files, so a failure to load one may be theirs.
    const contents = shader instanceof WaveliftError ? [shader.message] : this.editsOf(shader);
    const isArchive = !(shader instanceof WaveliftError) && shader.entries[0]?.member !== undefined;
    const source = {
      setting: digestOf(setting),
      key: digestOf(isArchive ? [] : [...setting, code, ps5Header ?? "", ...contents]),
      hasState: paths.state !== undefined,
      shader,
    };
    this.archive = isArchive
      ? { ...source, path, byName: new Map(shader.entries.map((entry) => [entry.name, entry])) }
      : undefined;
    return source;
  }

  /** So that an edit costs only the shader that it replaces. */
  private editsOf(shader: LoadedShader): (Uint8Array | string)[] {
    const { replacements } = this.settings.options;
    if (!replacements) return [];
    return (shader.entries.length > 0 ? shader.entries : [selectEntry(shader)]).flatMap((entry) => {
      const hash = hashOf(shader, entry);
      const edit = replacements.get(hash);
      return edit ? [hash, edit.name, edit.spirv] : [];
    });
  }

  private outcomeOf(shader: Source["shader"]): Outcome {
    if (shader instanceof WaveliftError) return { error: failureOf(shader), shaders: [] };
    const { entry } = this.settings.options;
    const picked = matchingEntries(shader, entry).map(({ name }) => name);
    const shaders = (picked.length === 0 ? [entry] : picked).map((name) => this.compileEntry(shader, name));
    return { format: shader.format, isa: shader.isa, error: gravest(shaders), shaders };
  }

  private compileEntry(shader: LoadedShader, entry: string | undefined): BuiltShader {
    try {
      const { code, reflection, stats, assumptions } = recompile(shader, { ...this.settings.options, entry });
      return {
        entry: entry ?? reflection.entryPoints.map(({ name }) => name).join(", "),
        hash: hashOf(shader, selectEntry(shader, entry)),
        replacement: stats.replacement,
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

export function gravest(parts: readonly { error?: Failure }[]): Failure | undefined {
  return parts.flatMap(({ error }) => error ?? []).sort((a, b) => b.exitCode - a.exitCode)[0];
}

function orError<Value>(make: () => Value): Value | WaveliftError {
  try {
    return make();
  } catch (error) {
    if (error instanceof WaveliftError) return error;
    throw error;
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
