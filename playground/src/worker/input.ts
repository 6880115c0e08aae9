/** A session in the forms that the compiler takes. */
import type { CompileOptions } from "../../../src/api/options.js";
import type { StageSource } from "../../../src/driver/compilation.js";
import { type CompiledStage, compileStages } from "../../../src/driver/index.js";
import { loadShader, sizeLimitOf } from "../../../src/driver/load.js";
import { contentReader, type ReadContent, stateFromFile } from "../../../src/driver/state-file.js";
import { type StateFile, stateSchema } from "../../../src/driver/state-schema.js";
import { conform } from "../../../src/formats/json.js";
import type { LoadedShader } from "../../../src/guests/guest.js";
import type { MachineState } from "../../../src/guests/index.js";
import { badInput, blaming } from "../../../src/support/errors.js";
import { LIMITS } from "../../../src/support/limits.js";
import type { Target } from "../../../src/targets/target.js";
import { stateOf } from "../json.js";
import { baseName } from "../paths.js";
import type { Session, Shader } from "../protocol.js";
import { bytesIn, Siblings } from "./blobs.js";
import { loadGuests } from "./guests.js";
import { loadRest } from "./late.js";

interface Opened {
  code: Uint8Array;
  header: Uint8Array | undefined;
  stateFile: StateFile;
  state: MachineState;
  shader: LoadedShader<MachineState>;
  readFile(path: string): Uint8Array;
}

/** The shader that is shown, and all those that it is compiled with. */
export interface Input extends Opened {
  session: Session;
  options: CompileOptions;
  read: ReadContent;
  sources: StageSource[];
}

export function open(given: Shader, folder = new Siblings(new Map(given.files)).around(given.name)): Opened {
  const files = new Map(given.files);
  const readFile = (path: string): Uint8Array => {
    const blob = files.get(path) ?? files.get(baseName(path));
    if (blob === undefined) throw badInput(`the file "${path}" is missing`, { advice: "Drop it on the page too." });
    return bytesIn(blob, LIMITS.jobBytes);
  };
  const stateFile = conform(stateSchema(), given.state, "the state");
  const state = stateFromFile(stateFile, contentReader(readFile));
  const isLarge = given.code.size > LIMITS.fileBytes;
  const code = bytesIn(given.code, isLarge ? sizeLimitOf(bytesIn(given.code.slice(0, 16))) : undefined);
  const header = given.header && bytesIn(given.header);
  const shader = loadShader(code, given.name, { state, ps5Header: header, folder });
  return { code, header, stateFile, state, shader, readFile };
}

/** The last session's files, so that an archive is read once for all its panes and members. */
let kept = new Map<string, Opened>();

export async function load(session: Session): Promise<Input> {
  await Promise.all([loadGuests(session.guests), session.guests ?? loadRest()]);
  const { shaders, pipeline, shown, structurizer, host } = session;
  const all = shaders.map((given, index) => {
    const state = stateOf(session, index);
    const key = JSON.stringify([given.origin, state]);
    const blamed = pipeline && given.name;
    const opened = kept.get(key) ?? blaming(blamed, () => open({ ...given, state }));
    const entry = given.entry ?? (pipeline ? undefined : opened.shader.entries[0]?.name);
    const options = { name: given.name, state: opened.state, entry, structurizer, host: { base: host } };
    return { key, opened, source: { shader: opened.shader, options, name: blamed } };
  });
  kept = new Map(all.map(({ key, opened }) => [key, opened]));
  const { opened, source } = all[shown]!;
  const sources = all.map((each) => each.source);
  return { ...opened, session, options: source.options, read: contentReader(opened.readFile), sources };
}

/** The host's stages that the shown shader gives. A pipeline may make several of one shader. */
export function stagesOf<Output>(
  { session, sources }: Input,
  target: Target<Output>,
  more: CompileOptions = {},
): CompiledStage<Output>[] {
  const all = sources.map((source) => ({ ...source, options: { ...source.options, ...more } }));
  const stages = compileStages(all, target, session.pipeline ? "pipeline" : "alone");
  return stages.filter(({ compilation }) => compilation.plan.shaders.includes(session.shown));
}
