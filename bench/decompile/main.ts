/**
 * How the GLSL of guest code compares with the source that it was built from. Comments count on neither side.
 *
 *   npm run bench decompile               the table
 *   npm run bench decompile PATTERN       each pair whose "name, compiler" matches
 */
import { columns } from "../../src/cli/terminal.js";
import { decompile } from "../../src/index.js";
import { NAK, radv } from "../../tools/conformance/compilers.js";
import { Refusal } from "../../tools/corpus/programs.js";
import { median } from "../median.js";
import { SETS } from "./sets.js";

const TOKEN = /"[^"]*"|[A-Za-z_]\w*|\.?\d[\w.]*(?:(?<=e)[-+]\d+)?|<<=?|>>=?|&&|\|\||\+\+|--|[-+*/%&|^=!<>]=|\S/g;

const uncommented = (text: string): string => text.replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, "");
const tokens = (text: string): number => uncommented(text).match(TOKEN)!.length;
const linesOf = (text: string): string[] =>
  uncommented(text)
    .split("\n")
    .filter((line) => line.trim() !== "");
const casts = (text: string): number => linesOf(text).filter((line) => /BitsTo/.test(line)).length;

const pattern = process.argv[2] === undefined ? undefined : new RegExp(process.argv[2]);
const measured: { row: string; ratio: number; lines: number; casts: number }[] = [];
for (const [set, samples] of Object.entries(SETS)) {
  for (const [label, compiler] of Object.entries({ ACO: radv(), NAK })) {
    for (const { name, source, build } of samples()) {
      if (pattern && !pattern.test(`${name}, ${label}`)) continue;
      try {
        const { code, state } = build(compiler);
        const text = decompile(code, { state });
        const ratio = tokens(text) / tokens(source);
        if (pattern)
          console.log(`${source.trim()}\n\n== ${name}, ${label}: ${ratio.toFixed(2)} times the tokens\n${text}`);
        measured.push({
          row: `${set}, ${label}`,
          ratio,
          lines: linesOf(text).length,
          casts: Math.max(casts(text) - casts(source), 0),
        });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        console.log(`${label} cannot build ${name}`);
      }
    }
  }
}

const rows = [...new Set(measured.map(({ row }) => row)), "all"].map((row) => {
  const own = measured.filter((each) => row === "all" || each.row === row);
  const sum = (field: "lines" | "casts"): number => own.reduce((total, each) => total + each[field], 0);
  return [
    row,
    `${own.length}`,
    median(own.map(({ ratio }) => ratio)).toFixed(2),
    `${((100 * sum("casts")) / sum("lines")).toFixed(2)}%`,
  ];
});
console.log(columns([["", "shaders", "median tokens / source's", "lines with a new bit cast"], ...rows]).join("\n"));
