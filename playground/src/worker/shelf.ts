/** The list of the shaders in what was last opened. It is made a slice at a time, so that it can be used as it grows. */
import { codeOf } from "../../../src/driver/entries.js";
import { runPasses } from "../../../src/driver/index.js";
import type { Folder, LoadedShader } from "../../../src/guests/guest.js";
import { badUsage, NoShader } from "../../../src/support/errors.js";
import { baseName } from "../paths.js";
import type { NamedBlob, Row, Scan, Shader, Source } from "../protocol.js";
import { prefetch } from "./blobs.js";
import { Dropped, STATE_SUFFIX } from "./dropped.js";
import { open } from "./input.js";

/** Files in one slice. */
const SLICE = 100;

/** What is wrong with a file is said when it is taken. */
type Item = Row & { take(): Source };

interface Task {
  file?: Blob;
  list(): Item[];
}

let items: Item[] = [];
let pending: Task[] = [];

const isJson = (path: string): boolean => /\.jsonc?$/i.test(path);
const alone = (shader: Shader): Source => ({ name: shader.name, shaders: [shader] });

function attempt<Value>(make: () => Value): Value | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

function restock(tasks: Task[]): undefined {
  [items, pending] = [[], tasks];
}

/** Lists the entries of a shader that came in another way than as a file. */
export function shelveShader(shader: Shader): void {
  restock([{ list: () => itemsOf(shader.name, shader.code.size, () => shader, true) }]);
}

/** Files with no shader among them go with the `current` one, which is then given back, and the list stays. */
export function shelve(files: readonly NamedBlob[], current: Source | undefined, shown: number): Source | undefined {
  const dropped = new Dropped(files);
  const paths = [...dropped.files.keys()];
  const isLoose = paths.every((path) => !path.includes("/"));
  const documents = paths.filter((path) => {
    if (!isJson(path) || path.endsWith(STATE_SUFFIX)) return false;
    // A folder may hold any JSON, but a file that was picked is meant for us.
    const json = isLoose ? dropped.json(path) : attempt(() => dropped.json(path));
    return json && ("stages" in json || "shader" in json || "shaders" in json);
  });
  const listed = documents.map((path) => ({ list: () => [documentItem(dropped, path, current?.shaders[shown])] }));
  const taskOf = (path: string, make: () => Shader, isMeant: boolean): Task => {
    const file = dropped.files.get(path)!;
    return { file, list: () => itemsOf(path, file.size, make, isMeant, dropped) };
  };
  if (isLoose && documents.length === 1) return restock(listed);

  const states = paths.filter(isJson);
  if (isLoose && states.length <= 1) {
    const data: NamedBlob[] = [];
    const state = states[0] === undefined ? undefined : dropped.located(dropped.json(states[0]), "", data);
    dropped.located([current?.shaders[shown]?.state, current?.job], "", data);
    const header = paths.find((path) => /\.(header|fetch\.bin)$/i.test(path));
    const [code, ...others] = paths.filter(
      (path) => ![...states, header, ...data.map(([name]) => name)].includes(path),
    );
    const completed = (shader: Shader): Shader => ({
      ...shader,
      origin: Math.random(),
      state: state ?? shader.state,
      header: dropped.files.get(header!) ?? shader.header,
      files: [...shader.files, ...data],
    });
    if (code === undefined) {
      if (!current) throw badUsage("there is no shader among these files", { advice: "Open it with them." });
      return {
        ...current,
        guests: undefined,
        shaders: current.shaders.with(shown, completed(current.shaders[shown]!)),
      };
    }
    if (others.length === 0) return restock([taskOf(code, () => completed(dropped.shader(code)), true)]);
  }
  const rest = paths.filter((path) => !isJson(path) && !dropped.isHeader(path));
  const isMeant = (path: string): boolean => dropped.files.has(path + STATE_SUFFIX);
  return restock([...listed, ...rest.map((path) => taskOf(path, () => dropped.shader(path), isMeant(path)))]);
}

export async function scan(): Promise<Scan> {
  const [first, tasks] = [items.length, pending.splice(0, SLICE)];
  await prefetch(tasks.flatMap(({ file }) => file ?? []));
  for (const { list } of tasks) for (const item of list()) items.push(item);
  return { rows: items.slice(first).map(({ take, ...row }) => row), filesLeft: pending.length };
}

export function take(index: number): Source {
  return items[index]!.take();
}

/** Notes in the shader's files those of its folder that it reads, such as a control file or the rest of a cache. */
function folderFor(shader: Shader, dropped: Dropped | undefined): Folder | undefined {
  return dropped?.siblingsOf(shader.name).around(shader.name, (...file) => shader.files.push(file));
}

function documentItem(dropped: Dropped, path: string, current: Shader | undefined): Item {
  const take = (): Source => {
    const source = dropped.document(path, current);
    for (const shader of source.shaders)
      if (dropped.files.has(shader.name)) attempt(() => open(shader, folderFor(shader, dropped)));
    return source;
  };
  const stage = "stages" in dropped.json(path) ? "pipeline" : "job";
  return { name: path, stage, bytes: dropped.files.get(path)!.size, aliases: "", take };
}

/** A file that is no shader has no item, unless it `isMeant` as one. */
function itemsOf(path: string, bytes: number, make: () => Shader, isMeant: boolean, dropped?: Dropped): Item[] {
  let given: Shader | undefined;
  try {
    const shader = make();
    given = shader;
    const entries = entriesOf(open(shader, folderFor(shader, dropped)).shader);
    return entries.map(({ name, ...row }) => {
      const whole = entries.length > 1 ? `${path}: ${name}` : path;
      const saveAs = entries.length > 1 ? baseName(name!) : undefined;
      return { ...row, name: whole, take: () => ({ name: whole, saveAs, shaders: [{ ...shader, entry: name }] }) };
    });
  } catch (error) {
    if (error instanceof NoShader && !isMeant) return [];
    return [{ name: path, stage: "unreadable", bytes, aliases: "", take: () => alone(given ?? make()) }];
  }
}

function entriesOf(shader: LoadedShader): (Omit<Row, "name"> & { name: string | undefined })[] {
  const lifted = (entry?: string) => runPasses(shader, { entry }, "lift");
  const stageOf = (entry?: string): string => attempt(() => lifted(entry).state.stage) ?? "unknown";
  if (shader.entries.length === 0) {
    const names = lifted().module.entryPoints.map(({ name }) => name);
    const bytes = shader.code.length;
    return (names.length > 1 ? names : [undefined]).map((name) => ({ name, stage: stageOf(name), bytes, aliases: "" }));
  }
  const starts = shader.entries.map(({ offset }) => offset).sort((a, b) => a - b);
  const next = new Map(starts.map((start, index) => [start, starts[index + 1]]));
  return shader.entries.map((entry) => {
    const { name, member, offset, state, error } = entry;
    const end = (member ? undefined : next.get(offset)) ?? codeOf(shader, entry).length;
    const aliases = member ? [member.hash, ...member.uses.map((use) => use.name)].join(" ") : "";
    return { name, stage: error ? "unreadable" : (state.stage ?? stageOf(name)), bytes: end - offset, aliases };
  });
}
