import { codeOf, selectEntries, selectEntry } from "../../driver/entries.js";
import type { LoadedShader } from "../../guests/guest.js";
import { blaming } from "../../support/errors.js";
import { printable } from "../failure.js";
import type { InputFlags } from "../flags.js";
import { loadInput } from "../input.js";
import { writeOutputs } from "../outputs.js";
import { describeAssumption, inform } from "../terminal.js";

export function disasmCommand(input: string, flags: InputFlags & { output: string }): void {
  const shader = loadInput(input, flags);
  const lines = blaming(input, () =>
    shader.entries.length > 0
      ? guestLines(shader, flags.entry)
      : shader.guest.disassemble(shader.code, selectEntry(shader)).map(({ text }) => text),
  );
  writeOutputs([[flags.output, `${lines.join("\n")}\n`]]);
  for (const assumption of shader.entries[0]?.assumptions ?? [])
    if (assumption.field === "isa") inform(describeAssumption(assumption));
}

/** Offsets are comments, so that an assembler takes the listing back. Several entries each get a label. */
function guestLines(shader: LoadedShader, name: string | undefined): string[] {
  const entries = selectEntries(shader, name);
  if (entries.length === 1 && entries[0]!.error) throw entries[0]!.error;
  return entries.flatMap((entry) => [
    ...(entries.length > 1 ? [`${printable(entry.name)}:`] : []),
    ...(entry.error ? [`// ${printable(entry.error.message)}`] : []),
    ...(entry.error ? [] : shader.guest.disassemble(codeOf(shader, entry), entry)).map(
      ({ offset, text }) => `${text.padEnd(63)} // ${offset.toString(16).padStart(4, "0")}`,
    ),
  ]);
}
