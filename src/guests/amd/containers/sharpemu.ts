/**
 * SharpEmu's listings: `address=0x...`, a line of column titles, then one instruction a line.
 *
 *   0x0004 7E0202FF_3F800000 VMovB32 ...
 */

import { decodeText, linesOf } from "../../../formats/text.js";
import { bytesOf, hex } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";
import { type Container, type InputFile, singleProgram } from "../../guest.js";
import { ADDRESS_SPACE } from "../../state.js";
import type { AmdState } from "../state.js";

const ADDRESS = /^[ \t]*address *= *(0x[0-9a-f]{1,16})\b/im;
const ROW = /^\s*(0x[0-9a-f]{1,16})\s+([0-9a-f]{8}(?:_[0-9a-f]{8})*)(\s|$)/i;

export function openSharpEmuListing({ bytes, head }: InputFile): Container<AmdState> | undefined {
  if (!ADDRESS.test(head) || !linesOf(head).some((line) => ROW.test(line))) return undefined;
  const text = decodeText(bytes);
  const words: number[] = [];
  let first: number | undefined;
  for (const [index, line] of linesOf(text).entries()) {
    const row = ROW.exec(line);
    if (!row) {
      if (!/^\s*0x/i.test(line)) continue;
      throw badInput(`line ${index + 1} of the listing has no code words in its second column`, ADVICE);
    }
    const pc = Number(row[1]);
    first ??= pc;
    if (pc !== first + 4 * words.length) {
      const expected = hex(first + 4 * words.length);
      throw badInput(
        `line ${index + 1} of the listing is at ${hex(pc)}, but the line before ends at ${expected}`,
        ADVICE,
      );
    }
    for (const word of row[2]!.split("_")) words.push(Number.parseInt(word, 16));
  }
  const codeAddress = Number(BigInt(ADDRESS.exec(text)![1]!) % BigInt(ADDRESS_SPACE));
  return { ...singleProgram("sharpemu-listing", bytesOf(Uint32Array.from(words)), { codeAddress }), isDump: true };
}

const ADVICE = { advice: "Use the listing as SharpEmu wrote it." };
