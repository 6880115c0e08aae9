/**
 * GCN's listing against llvm-mc-19, which cannot disassemble it. So seeded words are listed by us, and LLVM must assemble
 * that text to the same bytes. Text that it refuses has operands that the hardware forbids, and is not counted.
 */

import { spawnSync } from "node:child_process";
import { instructionText } from "../../../src/guests/amd/disassembler/index.js";
import { Decoder } from "../../../src/guests/amd/isa/decode.js";
import { exportFields } from "../../../src/guests/amd/isa/fields.js";
import type { Instruction } from "../../../src/guests/amd/isa/instruction.js";
import { type Encoding, Trait } from "../../../src/guests/amd/isa/opcode.js";
import { ENCODINGS } from "../../../src/guests/amd/isa/opcodes.js";
import { times } from "../../../src/support/lists.js";
import { groupBy } from "../../../src/support/maps.js";
import { bytesOf } from "../../corpus/bytes.js";
import { locate } from "../../corpus/programs.js";
import { Random } from "../../corpus/random.js";
import { baseOf, FORMS, type Form, randomWords } from "../gcn/encodings.js";
import { check, Mismatch, type Result, type Suite } from "../harness/suite.js";

const decode = (words: number[]): Instruction | undefined =>
  new Decoder(bytesOf(Uint32Array.from([...words, 0, 0])), "gfx700").tryDecode(0);
const textOf = (inst: Instruction | undefined): string | undefined => inst && instructionText(inst, 64, "gfx700");

interface Listed {
  text: string;
  bytes: string;
}

/** The assembler leaves at 0 what the text does not show, so such bits are cleared. A bit that it needs then fails. */
function sample(form: Form, random: Random): Listed[] {
  const [base, words] = [baseOf(form), randomWords(form, random)];
  const inst = decode(words);
  if (inst === undefined || inst.opcode.traits & Trait.pro) return [];
  const { compressed, enabled } = exportFields(inst);
  if (inst.encoding === "EXP" && compressed && ![0, 3, 12, 15].includes(enabled)) return [];
  const text = textOf(inst)!;
  for (const mask of [...times(4, (byte) => 255 << (8 * byte)), ...times(32, (bit) => 1 << bit)]) {
    for (const [at, word] of words.entries()) {
      const cleared = (word & ~mask) | (at === 0 ? base : 0);
      if (cleared !== word && textOf(decode(words.with(at, cleared))) === text) words[at] = cleared;
    }
  }
  return [{ text, bytes: [...bytesOf(Uint32Array.from(words)).subarray(0, inst.size)].join() }];
}

/** By line: its bytes, unless LLVM refuses it. */
function assembled(lines: readonly string[]): (string | undefined)[] {
  const input = lines.map((line, index) => `line${index}:\n${line}\n`).join("");
  const args = ["-triple=amdgcn", "-mcpu=gfx700", "--show-encoding"];
  const { stdout } = spawnSync(locate("llvm-mc-19"), args, {
    input,
    maxBuffer: 1 << 30,
    stdio: ["pipe", "pipe", "ignore"],
  });
  const parts = stdout.toString().split(/^line\d+:$/m);
  return parts.slice(1).map((part) => /encoding: \[(.*)\]/.exec(part)?.[1]?.split(",").map(Number).join());
}

export function listingsOf(encoding: Encoding, tries: number): Result[] {
  const random = new Random(ENCODINGS.indexOf(encoding) + 1);
  const forms = FORMS.filter(({ opcode }) => opcode.encoding === encoding);
  const samples = forms.flatMap((form) =>
    times(tries, () => sample(form, random))
      .flat()
      .map((listed) => ({ form, ...listed })),
  );
  const theirs = assembled(samples.map(({ text }) => text));
  const taken = groupBy(
    samples.flatMap((each, index) => (theirs[index] ? { ...each, theirs: theirs[index] } : [])),
    ({ form }) => form,
  );
  return forms.map((form) =>
    check(form.opcode.name, form.isLong ? "opcodes as VOP3" : "opcodes", () => {
      const own = taken.get(form) ?? [];
      const refused = samples.find((each) => each.form === form)?.text ?? "";
      if (own.length < tries / 50) throw new Mismatch("LLVM refuses nearly all of its listings", refused);
      const wrong = own.find(({ bytes, theirs }) => bytes !== theirs);
      if (wrong) throw new Mismatch("other bytes", `${wrong.text} is ${wrong.theirs}, not ${wrong.bytes}`);
    }),
  );
}

export const GCN_SYNTAX: Suite = {
  cases: () => [...new Set(FORMS.map(({ opcode }) => opcode.encoding))],
  run: (encoding) => listingsOf(encoding as Encoding, 200),
};
