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
