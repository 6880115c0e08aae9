/** Reads a file test of guest assembly: its directives, its code, and the dispatch that it runs in. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { encodeImage, encodeSampler } from "../../src/guests/amd/descriptors/layouts.js";
import { bytesOf } from "../../src/support/bytes.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";

/** Where the 1,024 words lie that every test has. Word n starts as n. */
const DATA = 0x10000;
const DATA_BYTES = 4096;

/** What the JavaScript in a directive can name. */
const NAMES = {
  DATA,
  buffer: (address, records, { stride = 0, format = 22, rangeCheck = 3 } = {}) => [
    address,
    stride << 16,
    records,
    0xfac | (format << 12) | (1 << 24) | (rangeCheck << 28),
  ],
  image: (address, format) => encodeImage({ address, format, shape: "2d", size: [64, 1, 1] }),
  sampler: encodeSampler,
};

export const evaluate = (text) => new Function(...Object.keys(NAMES), `return ${text}`)(...Object.values(NAMES));

export function guestFiles(extension) {
  const all = readdirSync(import.meta.dirname, { recursive: true });
  return all.filter((name) => extension.test(name)).sort();
}

export function readGuestFile(name) {
  const path = join(import.meta.dirname, name);
  const text = readFileSync(path, "utf8");
  const directives = [...text.matchAll(/^; ([a-z][a-z ]*): (.*)$/gm)].map(([, key, value]) => ({ key, value }));
  const one = (wanted) => directives.find(({ key }) => key === wanted)?.value;
  const given = evaluate(`{ ${one("given") ?? ""} }`);
  const source = text.replace(/;.*/g, "").trim();
  const waveSize = given.state?.waveSize ?? 64;
  const digest = createHash("sha256")
    .update(`${waveSize} ${source.replace(/\s+/g, " ")}`)
    .digest("hex")
    .slice(0, 8);
  const checks = directives.filter(({ key }) => key !== "given" && key !== "assembled");
  return { path, text, source, waveSize, digest, given, checks, assembled: one("assembled") };
}

function assembledCode({ assembled = "", digest }) {
  const [madeFrom, hex] = assembled.split(" ");
  if (madeFrom !== digest) throw new Error("The assembly has changed. Run `UPDATE=1 npx vitest run tests/filetests`.");
  return Uint8Array.from(Buffer.from(hex, "hex"));
}

const GUESTS = {
  rdna2(file, { userData = [] }) {
    const registers = [...NAMES.buffer(DATA, DATA_BYTES), ...userData];
    const state = { isa: "rdna2", waveSize: 64, userData: registers, rsrc2: registers.length << 1 };
    return { code: assembledCode(file), state, banks: {} };
  },
  maxwell: (file, { banks }) => ({
    code: assembleMaxwell(file.source),
    state: { isa: "maxwell" },
    banks: { 0: [DATA, 0, DATA_BYTES], ...banks },
  }),
};

function wordsByNumber(lists) {
  return Object.entries(lists).map(([key, words]) => [Number(key), bytesOf(Uint32Array.from(words))]);
}

function slice(bytes, offset, length) {
  return bytes && offset >= 0 && offset + length <= bytes.length ? bytes.subarray(offset, offset + length) : undefined;
}

/** One workgroup as a job, and as the code and state that `compile` takes. `changes` replace fields of `given`. */
export function dispatchOf(file, changes = {}) {
  const given = { threads: 64, ...file.given, ...changes };
  const guest = GUESTS[file.path.endsWith(".s") ? "rdna2" : "maxwell"](file, given);
  const words = { [DATA]: new Array(DATA_BYTES / 4).keys(), ...given.memory };
  const memory = wordsByNumber(words).map(([address, bytes]) => ({ address, bytes }));
  const constantBuffers = new Map(wordsByNumber(guest.banks));
  const workgroupSize = [given.threads, 1, 1];
  const state = { stage: "compute", workgroupSize, sharedBytes: 1024, ...guest.state, ...given.state };
  const readMemory = (at, length) =>
    memory.map(({ address, bytes }) => slice(bytes, at - address, length)).find(Boolean);
  const readConstantBank = (bank, offset, length) => slice(constantBuffers.get(bank), offset, length);
  return {
    code: guest.code,
    state: { ...state, readMemory, readConstantBank },
    options: { verifyEach: true, ...given.options },
    job: { shaders: [{ code: guest.code, state }], groups: [1, 1, 1], memory, constantBuffers },
    data: memory.find(({ address }) => address === DATA),
    threads: given.threads,
  };
}
