import type { CompileOptions } from "../../../src/api/options.js";
import { loadShader } from "../../../src/driver/load.js";
import { contentReader, type ReadContent, stateFromFile } from "../../../src/driver/state-file.js";
import { type StateFile, stateSchema } from "../../../src/driver/state-schema.js";
import { conform } from "../../../src/formats/json.js";
import type { LoadedShader } from "../../../src/guests/guest.js";
import type { MachineState } from "../../../src/guests/index.js";
import { badInput } from "../../../src/support/errors.js";
import type { Session } from "../protocol.js";

/** A session in the forms that the compiler takes. */
export interface Input {
  session: Session;
  stateFile: StateFile;
  shader: LoadedShader<MachineState>;
  options: CompileOptions;
  read: ReadContent;
}

export function load(session: Session): Input {
  const { name, code, header, structurizer } = session;
  const stateFile = conform(stateSchema(), session.state, "the state");
  const read = contentReader((path) => fileOf(session, path));
  const state = stateFromFile(stateFile, read);
  const shader = loadShader(code, name, { state, ps5Header: header });
  const entry = session.entry ?? shader.entries[0]?.name;
  return { session, stateFile, shader, options: { name, state, entry, structurizer }, read };
}

/** A browser does not tell which folder a file came from. */
function fileOf({ files = [] }: Session, path: string): Uint8Array {
  const [, bytes] = files.find(([name]) => name === path.split(/[\\/]/).at(-1)) ?? [];
  if (bytes === undefined) throw badInput(`the file "${path}" is missing`, { advice: "Drop it on the page too." });
  return bytes;
}
