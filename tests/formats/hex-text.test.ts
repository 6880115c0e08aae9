import { describe, expect, test } from "vitest";
import { loadShader } from "../../src/driver/load.js";
import { digits } from "../../tools/corpus/containers.js";
import { execute } from "../../tools/corpus/programs.js";
import { expectFailure } from "../support/failures.js";
import { TEXT_FORMS } from "../support/text-forms.js";
import { bytesOf, wordsOf } from "../support/toolchain.js";

// The literals print as "{ |; #//", "ab  cd  " and "*/*=", which an ASCII column must not turn into syntax or code.
const WORDS = [0x7e0202ff, 0x3b7c207b, 0x7e0402ff, 0x2f2f2320, 0x20206261, 0x20206463, 0x3d2a2f2a, 0x7e, 0, 0xbf810000];
const CODE = bytesOf(Uint32Array.from(WORDS));

const chunks = (items, size) => items.flatMap((_, i) => (i % size ? [] : [items.slice(i, i + size)]));
const lines = (items, size, format) =>
  chunks(items, size)
    .map((row, i) => `${format(row, i)}\n`)
    .join("");
const words = WORDS.map((word) => digits(word, 8));
const bytes = [...CODE].map((byte) => digits(byte, 2));
const prefixed = (row) => row.map((item) => `0x${item}`);
const codeOf = (text, state) => loadShader(Buffer.from(text), "", { state }).code;

const FORMS = {
  words: words.join(" "),
  "upper case, one a line": words.join("\n").toUpperCase(),
  "0X and commas": `${prefixed(words).join(", ").toUpperCase()},`,
  "words without leading zeros": WORDS.map((word) => `0x${word.toString(16)}`).join(","),
  "64-bit words": chunks(words, 2)
    .map(([low, high]) => `0x${high}${low}`)
    .join("\n"),
  bytes: lines(bytes, 16, (row) => row.join(" ")),
  "bytes in brackets": lines(bytes, 4, (row) => `[${prefixed(row)}] # one word`),
  "escaped bytes": `"${bytes.map((byte) => `\\x${byte}`).join("")}"`,
  "one run of digits": bytes.join(""),
  "addresses with colons": lines(words, 4, (row, i) => `0x${digits(0x1000 + 16 * i, 4)}: ${row.join(" ")}`),
  "bare addresses": lines(words, 2, (row, i) => `${digits(8 * i, 8)}  ${row.join(" ")}`),
  "addresses in comments": lines(words, 1, (row, i) => `/*${digits(4 * i, 4)}*/ 0x${row} // v_mov_b32`),
  "comments of several kinds": `/* two\nlines */\n${lines(words, 5, (row) => `${row.join(";")} ; v_mov_b32 v1, 0`)}`,
  "a C array": `// dumped\nstatic const uint32_t code[10] = {\n${lines(words, 4, (row) => `  ${prefixed(row).join("u, ")}u,`)}};\n`,
  "a fenced block": `\`\`\`text\n${words.join(" ")}\n\`\`\`\n`,
  xxd: lines([...CODE], 16, (row, i) => {
    const groups = chunks(
      row.map((byte) => digits(byte, 2)),
      2,
    ).map((pair) => pair.join(""));
    const letters = row.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "."));
    return `${digits(16 * i, 8)}: ${groups.join(" ").padEnd(39)}  ${letters.join("")}`;
  }),
  "words in memory order": chunks(bytes, 4)
    .map((word) => word.join(""))
    .join(" "),
};

describe.each(Object.entries(FORMS))("%s", (_, text) => {
  test.each(Object.entries(TEXT_FORMS))("saved as %s", (_, save) => {
    expect(loadShader(save(text))).toMatchObject({ format: "hex-text", isa: "rdna2", code: CODE });
  });
});

test.each(["-Ax -tx1", "-Ax -tx4", "-An -tx8", "-Ax -tx1z"])("what od %s prints", (flags) => {
  expect(codeOf(execute("od", ["-v", ...flags.split(" ")], { input: CODE }))).toEqual(CODE);
});

test("a first column of code is not taken for addresses", () => {
  const code = wordsOf(codeOf("7e000280 7e000280\n7e000280 bf810000\n"));
  expect([...code]).toEqual([0x7e000280, 0x7e000280, 0x7e000280, 0xbf810000]);
  expect([...codeOf("80 02 00 7e\n83 02 00 7e\n", { isa: "rdna2" })]).toEqual([0x80, 2, 0, 0x7e, 0x83, 2, 0, 0x7e]);
});

test.each([
  ["a lost digit", "7e000280\nbf81000\n", /line 2 has 'bf81000' among numbers of 8 digits/],
  ["a letter for a digit", "7e000280\nbf81OOOO\n", /line 2 is not hex: 'bf81OOOO'/],
  ["a lost line", "0: 7e000280\n8: bf810000\n", /line 2 is at 0x8, but the line before ends at 0x4/],
  ["a lost line among bare addresses", "00 7e000280\n04 7e000280\n08 7e000280\n10 bf810000", /line 4 is at 0x10/],
  ["a lost digit in the first word", "e000280 7e000280 bf810000", /has 'e000280' among numbers of 8 digits/],
  ["the only line lost between two", "00000000 7e000280\n00000008 bf810000", /line 2 is at 0x8/],
  ["a colour code", "7e000280 7e000280\n\x1b[1mbf810000\n", /line 2 is not hex/],
  ["UTF-16 without its mark", Buffer.from("7e000280 bf810000", "utf16le"), /this is text, but neither hex/],
  ["16-bit groups", "0280 7e00 0000 bf81", /line 1 has '0280', whose byte order is ambiguous/],
  ["hexdump's 16-bit groups", "0000000 0280 7e00 0000 bf81\n0000008\n", /byte order is ambiguous/],
  ["decimal numbers among hex", "0x7e000280, 10, 0xbf810000", /line 1 has '10' among numbers of 8 digits/],
])("%s is named", (_, text, message) => {
  expectFailure(() => codeOf(text, { isa: "rdna2" }), 1, message);
});
