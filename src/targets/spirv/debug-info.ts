/** Makes the guest listing the module's source text, so that a debugger such as RenderDoc shows it beside the code. */
import { Global, type Module, type Operand } from "../../ir/module.js";
import { VOID } from "../../ir/types.js";
import { SourceLanguage, SpvOp } from "../../spirv-binary/enums.js";
import { encodeString } from "../../spirv-binary/words.js";

export interface ListingLine {
  /** Byte offset of the guest instruction, where the line shows one. */
  offset?: number;
  text: string;
}

/** UTF-16 units in one piece of the text. Each takes at most three bytes, so a piece fits in one instruction. */
const PIECE_LENGTH = 80_000;

export function attachListing(module: Module, fileName: string, listing: readonly ListingLine[]): void {
  const declare = (opcode: number, operands: Operand[]): Global => {
    const global = new Global("opaque", VOID);
    global.opcode = opcode;
    global.operands = operands;
    module.globals.push(global);
    return global;
  };
  const file = declare(SpvOp.String, encodeString(fileName));
  const [first, ...rest] = pieces(listing).map(encodeString);
  declare(SpvOp.Source, [SourceLanguage.Unknown, 0, file, ...first!]);
  for (const piece of rest) declare(SpvOp.SourceContinued, piece);
  for (const [index, { offset }] of listing.entries()) {
    if (offset !== undefined) module.lines.set(offset, { file, line: index + 1, column: 1 });
  }
}

function pieces(listing: readonly ListingLine[]): string[] {
  const result = [""];
  for (const { text } of listing) {
    if (result.at(-1)!.length + text.length >= PIECE_LENGTH) result.push("");
    result[result.length - 1] += `${text}\n`;
  }
  return result;
}
