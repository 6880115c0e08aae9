/** The kinds of field that state and job files share. */
import * as z from "zod/mini";
import type { NumericType } from "../guests/state.js";
import { ADDRESS_SPACE, NUMERIC_TYPES } from "../guests/state.js";
import { bytesFromHex } from "../support/bytes.js";

/** Attaches the sentence that editors show for a field, through the JSON Schemas. */
export function described<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export function optional<Schema extends z.ZodMiniType>(schema: Schema, description: string): z.ZodMiniOptional<Schema> {
  return described(z.optional(schema), description);
}

function matching(pattern: RegExp, error: string): z.ZodMiniString<string> {
  return z.string({ error }).check(z.regex(pattern, { error }));
}

/** A whole number within a range, as a JSON number or a `"0x..."` string. */
export function integer(least: number, most: number): z.ZodMiniType<number, number | string> {
  const error = `a whole number from ${least} to ${most}, as a number or a "0x..." string`;
  const written = z.union([z.int({ error }), matching(/^0[xX][0-9a-fA-F]+$/, error)], { error });
  const inRange = z.number({ error }).check(z.gte(least, { error }), z.lte(most, { error }));
  return z.pipe(z.pipe(written, z.transform(Number)), inRange);
}

export const word = integer(0, 0xffff_ffff);

export const address = z.pipe(
  matching(/^0[xX][0-9a-fA-F]{1,16}$/, 'an address, as a string such as "0x800000001000"'),
  z.transform((text) => Number(BigInt(text) % BigInt(ADDRESS_SPACE))),
);

/** Whether a field holds words or addresses. */
export function holdsBits(field: z.core.$ZodType): boolean {
  if (field instanceof z.ZodMiniOptional) return holdsBits(field.def.innerType);
  return field instanceof z.ZodMiniArray ? holdsBits(field.def.element) : field === word || field === address;
}

export function size3(most: number): z.ZodMiniType<readonly [number, number, number], (number | string)[]> {
  const error = "a list of one to three numbers";
  const list = z.array(integer(1, most), { error }).check(z.minLength(1, { error }), z.maxLength(3, { error }));
  return z.pipe(
    list,
    z.transform(([x, y, z]) => [x!, y ?? 1, z ?? 1] as const),
  );
}

/** One of `names`, or what `spell` makes one of. */
export function oneOf<Name extends string>(
  names: readonly Name[],
  spell = (text: string): string | undefined => text.toLowerCase(),
): z.ZodMiniType<Name> {
  const respelt = (value: unknown): unknown =>
    (typeof value === "string" && names.find((name) => name === spell(value.trim()))) || value;
  return z.pipe(z.transform(respelt), z.enum(names));
}

export function numericTypes(most: number): z.ZodMiniType<NumericType[]> {
  return z.array(z.enum(NUMERIC_TYPES)).check(z.maxLength(most));
}

const hexBytes = z.pipe(
  matching(/^\s*([0-9a-fA-F]{2}\s*)*$/, 'bytes as pairs of hex digits in memory order, such as "07000000"'),
  z.transform((text) => bytesFromHex(text.replace(/\s/g, ""))),
);

/** The ways to give bytes. An object that holds these must hold exactly one: see `exactlyOne`. */
export const contentFields = {
  file: optional(z.string(), "A file, relative to this one."),
  hex: optional(hexBytes, "Bytes as pairs of hex digits, in memory order."),
  words: optional(z.array(word), "32-bit words."),
  floats: optional(z.array(z.number()), "32-bit floats."),
  zeros: optional(integer(0, Number.MAX_SAFE_INTEGER), "That many zero bytes."),
};
export const CONTENT_KEYS = Object.keys(contentFields);

export type Content = z.output<z.ZodMiniObject<typeof contentFields>>;

export function exactlyOne(keys: readonly string[]): z.core.$ZodCheck<Record<string, unknown>> {
  return z.refine<Record<string, unknown>>((value) => keys.filter((key) => value[key] !== undefined).length === 1, {
    error: `needs exactly one of ${keys.map((key) => `"${key}"`).join(", ")}`,
  });
}

/** Bytes: a file's name alone, or an object of `contentFields`. */
export const content = z.union(
  [
    z.pipe(
      z.string(),
      z.transform((file): Content => ({ file })),
    ),
    z.strictObject(contentFields).check(exactlyOne(CONTENT_KEYS)),
  ],
  { error: `a file's name, or an object with one of ${CONTENT_KEYS.join(", ")}` },
);

export const constantBuffers = z.record(z.string().check(z.regex(/^(1[0-7]|\d)$/)), content, {
  error: 'an object whose keys are bank numbers from "0" to "17"',
});

/** Fields that any of our files may start with. */
export const fileFields = {
  $schema: optional(z.string(), "The JSON Schema, for editors."),
  version: optional(z.literal(1), "The version of this format."),
};
