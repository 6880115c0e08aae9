/** Sessions never change in place: each edit gives another. */
import { isObject, type Json } from "../json.js";
import type { Session, Shader } from "../protocol.js";

export function withShader(session: Session, fields: Partial<Shader>): Session {
  const { shaders, shown } = session;
  return { ...session, shaders: shaders.with(shown, { ...shaders[shown]!, ...fields }) };
}

/** In a pipeline, the field `pipeline` is that of all the stages. A state may name any guest. */
export function withState(session: Session, state: Json): Session {
  const { pipeline = {}, ...own } = state;
  const isShared = session.pipeline !== undefined && isObject(pipeline);
  return {
    ...withShader(session, { state: isShared ? own : state }),
    ...(isShared && { pipeline }),
    guests: undefined,
  };
}
