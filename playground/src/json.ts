import type { Source } from "./protocol.js";

export type Json = Record<string, unknown>;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A field such as `pipeline.topology` lies inside another. */
export function withField(json: Json, field: string, value: unknown): Json {
  const [name, ...inner] = field.split(".") as [string, ...string[]];
  const outer = json[name];
  return {
    ...json,
    [name]: inner.length === 0 ? value : withField(isObject(outer) ? outer : {}, inner.join("."), value),
  };
}

/** A shader's state, with its pipeline's laid over it. */
export function stateOf({ shaders, pipeline = {} }: Source, index: number): Json {
  const { state } = shaders[index]!;
  if (Object.keys(pipeline).length === 0) return state;
  return { ...state, pipeline: { ...(isObject(state.pipeline) && state.pipeline), ...pipeline } };
}
