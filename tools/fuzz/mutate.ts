/** Small random damage to a real input, of the kinds that get past a parser's first checks. */
import type { Random } from "../corpus/random.js";

const EDGE_WORDS = [
  0, 1, 2, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x10000, 0x7fffffff, 0x80000000, 0xffffffff,
];
const EDGE_TEXTS = [
  "",
  "0",
  "-1",
  "0x",
  "1e999",
  "4294967296",
  "0xffffffffffffffff",
  "1.5",
  "null",
  "[]",
  "{}",
  '""',
  "\n",
];

/** `unit` is the size of an instruction word, or 0 for text. */
export function mutate(input: Uint8Array, unit: number, random: Random): Uint8Array {
  let bytes: Buffer = Buffer.from(input);
  for (let count = random.pick([1, 1, 1, 2, 3, 6]); count > 0 && bytes.length >= 16; count--) {
    bytes = unit === 0 ? mutateText(bytes, random) : mutateWords(bytes, unit, random);
  }
  return new Uint8Array(bytes);
}

function mutateWords(bytes: Buffer, unit: number, random: Random): Buffer {
  const place = (): number => unit * random.between(0, Math.floor(bytes.length / unit) - 1);
  const [at, other] = [place(), place()];
  const inPlace = (change: () => unknown) => (): Buffer => {
    change();
    return bytes;
  };
  const byte = at + random.between(0, unit - 1);
  return random.choose([
    [10, inPlace(() => bytes.writeUInt8(bytes[byte]! ^ (1 << random.between(0, 7)), byte))],
    [4, inPlace(() => bytes.writeUInt8(random.between(0, 255), byte))],
    [2, inPlace(() => bytes.writeUInt8((bytes[byte]! + random.between(-4, 4)) & 255, byte))],
    [2, inPlace(() => bytes.writeUInt32LE(random.pick(EDGE_WORDS), at))],
    [1, inPlace(() => bytes.writeUInt32LE(random.word(), at))],
    [4, inPlace(() => bytes.copy(bytes, at, other, other + unit))],
    [1, () => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + unit)])],
    [1, () => Buffer.concat([bytes.subarray(0, at), bytes.subarray(other, other + 4 * unit), bytes.subarray(at)])],
    [0.5, () => bytes.subarray(0, byte)],
  ]);
}

function mutateText(bytes: Buffer, random: Random): Buffer {
  const tokens = bytes.toString("latin1").match(/\w+|\s+|./gs)!;
  const at = random.between(0, tokens.length - 1);
  tokens[at] = random.choose([
    [4, () => random.pick(tokens)],
    [4, () => random.pick(EDGE_TEXTS)],
    [1, () => String.fromCharCode(random.between(0, 255))],
    [
      1,
      () =>
        tokens
          .slice(at, at + random.between(1, 30))
          .join("")
          .repeat(2),
    ],
  ]);
  if (random.chance(0.03)) tokens.length = at;
  return Buffer.from(tokens.join(""), "latin1");
}
