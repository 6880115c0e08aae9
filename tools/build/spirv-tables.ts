/**
 * An esbuild plugin that makes SPIR-V's generated tables weigh less. The use of an enumeration's member becomes its
 * number. The tables are built from the steps between their numbers, which repeat where the numbers do not.
 *
 *   SpvOp.Load                         →      (61)
 *   { Nop: 0, Undef: 1, Line: 8 }      →      byName("Nop Undef Line", sums([0, 1, 7]))
 */
import { readFileSync } from "node:fs";
import type { Plugin } from "esbuild";
import * as enums from "../../src/spirv-binary/enums.js";
import * as tables from "../../src/spirv-binary/grammar-tables.js";

const ENUMS: Readonly<Record<string, Readonly<Record<string, number>>>> = enums;
const ENUM_NAMES = new Map<unknown, string>(Object.entries(ENUMS).map(([name, members]) => [members, name]));
const IMPORT = /^import \{([^}]*)\} from "[-./\w]*\/enums\.js";/m;

/** In a shorter list the steps save less than the call costs. */
const LONG_LIST = 6;

const UNPACKERS = `
  const sums = (steps, sum = 0) => steps.map((step) => (sum += step));
  const zip = (keys, values) => Object.fromEntries(keys.map((key, index) => [key, values[index]]));
  const byName = (names, values) => zip(names.split(" "), values);`;

/** An expression that gives the value. */
function packed(value: unknown): string {
  if (ENUM_NAMES.has(value)) return `enums.${ENUM_NAMES.get(value)}`;
  if (typeof value !== "object") return typeof value === "string" ? JSON.stringify(value) : String(value);
  if (Array.isArray(value)) {
    const isLong = value.length >= LONG_LIST && value.every(Number.isInteger);
    return isLong ? `sums([${value.map((each, index) => each - (value[index - 1] ?? 0))}])` : `[${value.map(packed)}]`;
  }
  const [keys, values] = [Object.keys(value!), Object.values(value!)];
  if (keys.every((key) => /^\d+$/.test(key))) return `zip(${packed(keys.map(Number))}, ${packed(values)})`;
  return `{${keys.map((key, index) => `${JSON.stringify(key)}: ${packed(values[index])}`)}}`;
}

function moduleOf<Value>(exports: Readonly<Record<string, Value>>, spell: (value: Value) => string): string {
  const lines = Object.entries(exports).map(([name, value]) => `export const ${name} = ${spell(value)};`);
  return [UNPACKERS, ...lines].join("\n");
}

function withNumbers(source: string): string {
  const imported = new Set(IMPORT.exec(source)?.[1]?.match(/\w+/g));
  return source.replace(/(?<!typeof |\.)\b([A-Z]\w*)\.(\w+)/g, (use, kind: string, member: string) => {
    const value = imported.has(kind) ? ENUMS[kind]?.[member] : undefined;
    return value === undefined ? use : `(${value})`;
  });
}

export const spirvTables: Plugin = {
  name: "spirv-tables",
  setup(build) {
    build.onLoad({ filter: /src.spirv-binary.enums\.ts$/ }, () => ({
      contents: moduleOf(ENUMS, (each) => `byName("${Object.keys(each).join(" ")}", ${packed(Object.values(each))})`),
    }));
    build.onLoad({ filter: /src.spirv-binary.grammar-tables\.ts$/ }, () => ({
      contents: `import * as enums from "./enums.js";${moduleOf<unknown>(tables, packed)}`,
    }));
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: withNumbers(readFileSync(path, "utf8")),
      loader: "ts",
    }));
  },
};
