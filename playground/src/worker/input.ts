import { conform } from "../../../src/formats/json.js";
import { loadShader } from "../../../src/formats/load.js";
import { contentReader, stateFromFile } from "../../../src/formats/state-file.js";
import { type StateFile, stateSchema } from "../../../src/formats/state-schema.js";
import type { CompileOptions } from "../../../src/options.js";
import type { LoadedShader } from "../../../src/shader.js";
import type { Session } from "../protocol.js";

/** A session in the forms that the compiler takes. */
export interface Input {
  session: Session;
  stateFile: StateFile;
  shader: LoadedShader;
  options: CompileOptions;
}

export function load(session: Session): Input {
  const { name, code, header, structurizer } = session;
  const stateFile = conform(stateSchema, session.state, "the state");
  const state = stateFromFile(stateFile, contentReader());
  const shader = loadShader(code, name, { state, ps5Header: header });
  const entry = session.entry ?? shader.entries[0]?.name;
  return { session, stateFile, shader, options: { name, state, entry, structurizer } };
}
