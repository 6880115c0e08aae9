/** Checks the shape of decoded data. `compile` needs no more of a schema library, and would weigh 9 kB more with one. */
import { badInput } from "../support/errors.js";

/** Gives the value back with its type, or throws. `place` names it in the message. */
export type Shape<Value> = (value: unknown, place: string) => Value;

export function matching<Value>(wanted: string, test: (value: unknown) => boolean): Shape<Value> {
  return (value, place) => {
    if (!test(value)) throw badInput(`${place} ${value === undefined ? "is missing" : `must be ${wanted}`}`);
    return value as Value;
  };
}

export const text = matching<string>("a string", (value) => typeof value === "string");
export const number = matching<number>("a number", Number.isFinite);

const anyList = matching<unknown[]>("a list", Array.isArray);
const anyMap = matching<Record<string, unknown>>(
  "a map",
  (value) => typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype,
);

export function optional<Value>(shape: Shape<Value>): Shape<Value | undefined> {
  return (value, place) => (value === undefined ? undefined : shape(value, place));
}

export function listOf<Item>(item: Shape<Item>): Shape<Item[]> {
  return (value, place) => anyList(value, place).map((each, index) => item(each, `${place}[${index}]`));
}

export function mapOf<Item>(item: Shape<Item>): Shape<Record<string, Item>> {
  return (value, place) =>
    Object.fromEntries(Object.entries(anyMap(value, place)).map(([key, each]) => [key, item(each, `${place} ${key}`)]));
}

/** Other fields are not looked at. */
export function fields<Value>(shapes: { [Key in keyof Value]: Shape<Value[Key]> }): Shape<Value> {
  const listed = Object.entries<Shape<unknown>>(shapes);
  return (value, place) => {
    const given = anyMap(value, place);
    for (const [key, shape] of listed) shape(given[key], `${place} ${key}`);
    return given as Value;
  };
}
