/**
 * Random RDNA2 instructions, with LLVM's text for each. Nothing here uses our own tables: every opcode number of
 * every encoding is tried with random fields, and LLVM says which of them are instructions.
 */
import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { locate } from "../../corpus/programs.js";
import type { Random } from "../../corpus/random.js";

export interface Target {
  cpu: "gfx1030" | "gfx1013";
  waveSize: 32 | 64;
}

export interface Sample {
  bytes: Uint8Array;
  text: string;
}

/** Makes the words of one instruction. There may be more than it needs. */
type Maker = (random: Random, opcode: number) => number[];

/** Bits from `low`, which are 0 half of the time, since most opcodes want their unused fields so. */
function sometimes(random: Random, low: number, width: number, chance = 0.5): number {
  return random.chance(chance) ? random.between(0, 2 ** width - 1) << low : 0;
}

function sgpr(random: Random): number {
  return random.chance(0.3) ? random.between(104, 127) : random.between(0, 105) & random.pick([-1, -2, -4]);
}

function scalarSource(random: Random): number {
  return random.choose([
    [4, () => sgpr(random)],
    [2, () => random.between(128, 208)],
    [2, () => random.between(235, 248)],
    [0.5, () => random.between(251, 254)],
    [1, () => 255],
  ]);
}

const vgpr = (random: Random): number => random.between(0, 255);
const source = (random: Random): number => (random.chance(0.5) ? 256 + vgpr(random) : scalarSource(random));
const immediate = (random: Random): number => random.word() & random.pick([0xffff, 0xffff, 0x37f, 0xff, 0xf, 0]);

/** A literal if one of the source fields asks for it, and now and then anyway, for the opcodes that always have one. */
function literal(random: Random, fields: number, width: number): number[] {
  const isNamed = [0, 1, 2].some((index) => ((fields >>> (index * width)) & (2 ** width - 1)) === 255);
  return isNamed || random.chance(0.15) ? [random.word() >>> random.pick([0, 0, 16, 24])] : [];
}

function scalar(random: Random, word: number, sourceCount: number): number[] {
  const sources = scalarSource(random) | (sourceCount > 1 ? scalarSource(random) << 8 : 0);
  return [word | sources, ...literal(random, sources, 8)];
}

function sdwaWord(random: Random, isCompare: boolean): number {
  const operand = (low: number): number =>
    (random.between(0, 6) << low) |
    sometimes(random, low + 3, 1) |
    sometimes(random, low + 4, 2) |
    sometimes(random, low + 7, 1);
  const result = isCompare
    ? random.pick([0, (0x80 | sgpr(random)) << 8])
    : (random.between(0, 6) << 8) | (random.between(0, 2) << 11) | sometimes(random, 13, 3);
  return scalarSource(random) | result | operand(16) | (random.chance(0.6) ? operand(24) : 0);
}

function dppWord(random: Random): number {
  const control = random.chance(0.3) ? random.between(0, 255) : random.between(0x100, 0x16f);
  return vgpr(random) | (control << 8) | sometimes(random, 18, 2) | sometimes(random, 20, 4) | (vgpr(random) << 24);
}

function shortVector(random: Random, word: number): number[] {
  const first = source(random);
  return random.choose([
    [4, () => [word | first, ...literal(random, first, 9)]],
    [3, () => [word | 249, sdwaWord(random, word >>> 25 === 0x3e)]],
    [2, () => [word | 250, dppWord(random)]],
    [1, () => [word | random.pick([233, 234]), random.word()]],
  ]);
}

function longVector(random: Random, word: number): number[] {
  const count = random.pick([0, 1, 2, 2, 2, 3, 3, 3]);
  const sources = [0, 1, 2].slice(0, count).reduce((all, index) => all | (source(random) << (index * 9)), 0);
  const fields = random.chance(0.15)
    ? sgpr(random) << 8
    : sometimes(random, 8, count, 0.3) | sometimes(random, 11, 4, 0.3);
  const destination = count === 0 ? 0 : random.chance(0.5) ? vgpr(random) : sgpr(random);
  const modifiers = sometimes(random, 27, 2, 0.3) | sometimes(random, 29, count, 0.3);
  return [word | sometimes(random, 15, 1) | fields | destination, sources | modifiers, ...literal(random, sources, 9)];
}

const registerBytes = (random: Random): number =>
  [0, 8, 16, 24].reduce((word, low) => word | sometimes(random, low, 8, 0.6), 0);

function flat(segment: number): Maker {
  return (random, opcode) => [
    0xdc000000 |
      (opcode << 18) |
      (segment << 14) |
      sometimes(random, 16, 2) |
      sometimes(random, 12, 2, 0.3) |
      sometimes(random, 0, 12),
    (registerBytes(random) & 0xff00ffff) | ((random.chance(0.5) ? 125 : sgpr(random)) << 16),
  ];
}

const bufferWord = (random: Random): number =>
  (registerBytes(random) & 0x1fffff) | sometimes(random, 22, 2, 0.3) | (scalarSource(random) << 24);

/** The register fields that LDS opcodes use: any of result, second data, first data and address. */
const LDS_FIELDS = [0, 0xff, 0xff00, 0xffff, 0xffffff, 0xff000000, 0xff0000ff, 0xff00ffff, 0xffffffff];

function exportWords(random: Random): number[] {
  const compressed = random.chance(0.3);
  const enabled = compressed ? random.pick([0, 3, 12, 15]) : random.between(0, 15);
  const isUsed = (index: number): boolean => ((enabled >> (compressed ? index * 2 : index)) & 1) === 1;
  const sources = [0, 1, 2, 3].filter(isUsed).reduce((word, index) => word | (vgpr(random) << (index * 8)), 0);
  return [0xf8000000 | (random.word() & 0x1bf0) | (Number(compressed) << 10) | enabled, sources];
}

/** For each encoding, how many opcode numbers it has. */
const ENCODINGS: readonly (readonly [count: number, make: Maker])[] = [
  [0x60, (r, op) => scalar(r, 0x80000000 | (op << 23) | (sgpr(r) << 16), 2)],
  [0x1d, (r, op) => [0xb0000000 | (op << 23) | (sgpr(r) << 16) | immediate(r), ...literal(r, 0, 8)]],
  [256, (r, op) => scalar(r, 0xbe800000 | (sgpr(r) << 16) | (op << 8), 1)],
  [128, (r, op) => scalar(r, 0xbf000000 | (op << 16), 2)],
  [128, (r, op) => [0xbf800000 | (op << 16) | immediate(r)]],
  [
    256,
    (r, op) => [
      0xf4000000 | (op << 18) | sometimes(r, 16, 1) | sometimes(r, 14, 1) | (sgpr(r) << 6) | (sgpr(r) >> 1),
      sometimes(r, 0, 21) | ((r.chance(0.5) ? 125 : sgpr(r)) << 25),
    ],
  ],
  [0x3e, (r, op) => shortVector(r, (op << 25) | (vgpr(r) << 17) | (vgpr(r) << 9))],
  [
    256,
    (r, op) => (r.chance(0.1) ? [0x7e000000 | (op << 9)] : shortVector(r, 0x7e000000 | (vgpr(r) << 17) | (op << 9))),
  ],
  [256, (r, op) => shortVector(r, 0x7c000000 | (op << 17) | (vgpr(r) << 9))],
  [1024, (r, op) => longVector(r, 0xd4000000 | (op << 16))],
  [128, (r, op) => longVector(r, 0xcc000000 | (op << 16))],
  [4, (r, op) => [0xc8000000 | (vgpr(r) << 18) | (op << 16) | sometimes(r, 8, 8) | r.pick([vgpr(r), r.between(0, 2)])]],
  [256, (r, op) => [0xd8000000 | (op << 18) | sometimes(r, 17, 1) | immediate(r), r.word() & r.pick(LDS_FIELDS)]],
  [128, flat(0)],
  [128, flat(1)],
  [128, flat(2)],
  [
    256,
    (r, op) => [
      0xe0000000 | (op << 18) | sometimes(r, 16, 1, 0.2) | sometimes(r, 12, 4) | sometimes(r, 0, 12),
      bufferWord(r),
    ],
  ],
  [
    16,
    (r, op) => [
      0xe8000000 | sometimes(r, 19, 7, 0.9) | ((op & 7) << 16) | sometimes(r, 0, 16),
      bufferWord(r) | ((op >> 3) << 21),
    ],
  ],
  [
    256,
    (r, op) => [
      0xf0000000 |
        sometimes(r, 25, 1) |
        ((op & 127) << 18) |
        sometimes(r, 16, 2, 0.3) |
        (op >> 7) |
        sometimes(r, 1, 2) |
        (r.chance(0.2)
          ? 0x9f00
          : (r.pick([1, 3, r.between(0, 15)]) << 8) | sometimes(r, 12, 4) | sometimes(r, 3, 5, 0.9)),
      (r.word() & 0x1fffff) | sometimes(r, 21, 5) | sometimes(r, 30, 2),
      r.word(),
      r.word(),
      r.word(),
    ],
  ],
  [1, exportWords],
];

/** LLVM decodes spare words too, and crashes on an SDWA word with a reserved selector. */
function defuse(word: number, index: number): number {
  return index > 0 && (word & 0x800001ff) === 249 ? word ^ 1 : word;
}

/** One number of one encoding. */
export type OpcodeSlot = (random: Random) => number[];

export const OPCODE_SLOTS: readonly OpcodeSlot[] = ENCODINGS.flatMap(([count, make]) =>
  Array.from({ length: count }, (_, opcode) => (random: Random) => make(random, opcode).map(defuse)),
);

function llvm({ cpu, waveSize }: Target, input: string, ...args: string[]): Map<string, string> {
  const target = ["-triple=amdgcn", `-mcpu=${cpu}`, `-mattr=+wavefrontsize${waveSize}`, "--show-encoding"];
  // Its warnings are unbuffered and number in the thousands, so reading them would double the time.
  const options: SpawnSyncOptions = { input, maxBuffer: 1 << 30, stdio: ["pipe", "pipe", "ignore"] };
  const { signal, stdout } = spawnSync(locate("llvm-mc-19"), [...target, ...args], options);
  if (signal !== null) throw new Error(`llvm-mc-19 ended with ${signal}.`);
  const lines = stdout.toString().matchAll(/^\t(.*?) *; encoding: \[(.*)\]$/gm);
  return new Map(Array.from(lines, ([, text, bytes]) => [bytes!, text!.replace(/ +/g, " ")]));
}

/**
 * The distinct valid instructions among `candidates`. One is valid if LLVM assembles its own text for it back to the
 * same bytes: the disassembler alone also takes operands that the hardware forbids.
 */
export function validSamples(target: Target, candidates: readonly number[][]): Sample[] {
  const input = candidates.map((words) => `[${new Uint8Array(Uint32Array.from(words).buffer).join(",")}]\n`).join("");
  const decoded = [...llvm(target, input, "--disassemble")].filter(([, text]) => !/invalid|\/\*/i.test(text));
  const assembled = llvm(target, decoded.map(([, text]) => `${text}\n`).join(""));
  return decoded
    .filter(([bytes, text]) => assembled.get(bytes) === text)
    .map(([bytes, text]) => ({ bytes: Uint8Array.from(bytes.split(","), Number), text }));
}
