/**
 * The decoder against NAK's listing of its own code: every opcode, modifier and operand. The listing also names the
 * block that each SYNC, BRK and CONT reaches, which checks flow recovery.
 */

import { INSTRUCTION_BYTES, type Instruction } from "../../../src/guests/maxwell/isa/instruction.js";
import { openShader } from "../../../src/guests/maxwell/shader.js";
import type { NakShader } from "../../corpus/nak/compile.js";
import { inNakSyntax } from "../../corpus/nak/syntax.js";
import { check, Mismatch } from "../harness/suite.js";
import type { Target } from "../matrix.js";

/** The listing's lines by block, each padded with NOPs to whole bundles as the code is. */
function parseListing(listing: string): { label: string; lines: string[] }[] {
  return [...listing.matchAll(/^block\S* \d+ (L\d+).*\n([^}]*)/gm)].map(([, label, body]) => {
    const lines = body!.split("\n").flatMap((line) => encodedPart(line) || []);
    return { label: label!, lines: [...lines, "nop", "nop"].slice(0, 3 * Math.ceil(lines.length / 3)) };
  });
}

/** Leaves out scheduling, and what Maxwell has no bits for: memory order, and the upper half of a bit field's range. */
function encodedPart(line: string): string {
  return line
    .replace(/\/\/.*|\.(constant(?=\.[biu]\d)|weak|strong\.\w+)/g, "")
    .replace(/(bfe.* )(0x\w+)/, (_, start, range) => `${start}0x${(range & 0xffff).toString(16)}`)
    .replace(/\s+/g, " ")
    .trim();
}

/** The hardware has one sign for a product, so it is moved to the front on both sides. */
function withOneSign(line: string): string {
  return line.replace(/(ffma|fmul)(\S*) (-?)(\S+) (-?)(\S+)/, (_, name, modifiers, first, x, second, y) => {
    const immediate = /^0x/.test(y);
    const negative = (first !== second) !== (immediate && Number(y) >= 2 ** 31);
    return `${name}${modifiers} ${negative ? "-" : ""}${x} ${immediate ? Number(y) % 2 ** 31 : y}`;
  });
}

export function compareWithListing({ code, state, listing }: NakShader): void {
  const { program, flow } = openShader(code, 0, state, []);
  const labels = new Map<number, string>();
  const expected: [Instruction, string][] = [];
  let position = program.align(program.start);
  for (const { label, lines } of parseListing(listing)) {
    if (!labels.has(position) || lines.length > 0) labels.set(position, label);
    for (const line of lines) {
      expected.push([program.fetch(position), line]);
      position = program.after(expected.at(-1)![0]);
    }
  }
  if (position < code.length) throw new Mismatch("the code is longer than the listing", "");
  const reached = new Map(
    flow.blocks.map(({ site, targets }) => [site?.instruction, targets[0]?.block?.place.position]),
  );
  for (const [instruction, line] of expected) {
    const [first] = instruction.operands;
    const target =
      first?.kind === "target"
        ? program.align(instruction.offset + INSTRUCTION_BYTES + first.value)
        : reached.get(instruction);
    const ours = inNakSyntax(instruction, labels.get(target!) ?? "");
    if (withOneSign(ours) !== withOneSign(line))
      throw new Mismatch(`${instruction.mnemonic} differs`, `"${ours}" is listed as "${line}"`);
  }
}

export const asNakListsIt: Target = ({ name, job }) =>
  (job.shaders as NakShader[]).map((shader) =>
    check(name, `${shader.state.stage} shaders`, () => compareWithListing(shader)),
  );
