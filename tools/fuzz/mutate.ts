/** Small random damage to a real input, of the kinds that get past a parser's first checks. */
import { SpvOp } from "../../src/spirv-binary/enums.js";
import { bytesOf, wordsOf } from "../corpus/bytes.js";
import type { Random } from "../corpus/random.js";
import { eraseMerges, instructionsOf, opcodeOf } from "../corpus/spirv-words.js";

/** Each ends with a label. */
const BRANCHES: number[] = [SpvOp.Branch, SpvOp.BranchConditional, SpvOp.Switch];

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

/** Erases a module's merges, and sends some of its branches to other blocks of their function. */
export function rewire(input: Uint8Array, random: Random): Uint8Array {
  const module = eraseMerges(wordsOf(input));
  const instructions = instructionsOf(module);
  const starts = instructions.flatMap((each, index) => (opcodeOf(each) === SpvOp.Function ? [index] : []));
  const start = random.pick(starts);
  const body = instructions.slice(start, starts[starts.indexOf(start) + 1]);
  // Nothing may branch to the first block.
  const labels = body.filter((each) => opcodeOf(each) === SpvOp.Label).slice(1);
  const branches = body.filter((each) => BRANCHES.includes(opcodeOf(each)));
  for (let count = random.between(1, 4); count > 0 && branches.length > 0; count--) {
    const branch = random.pick(branches);
    branch[branch.length - 1] = random.pick(labels)[1]!;
  }
  return bytesOf(module);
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
  const numbers = tokens.flatMap((token, index) => (/^\d/.test(token) ? [index] : []));
  // Another number keeps the syntax, and so gets further than any other damage.
  if (numbers.length > 0 && random.chance(0.4)) {
    const at = random.pick(numbers);
    const value = random.chance(0.5) ? random.pick(EDGE_WORDS) : random.word() >>> random.between(0, 31);
    tokens[at] = tokens[at]!.startsWith("0x") ? `0x${value.toString(16)}` : `${value}`;
    return Buffer.from(tokens.join(""), "latin1");
  }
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
