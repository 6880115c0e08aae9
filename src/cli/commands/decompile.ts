import { decompileLoaded } from "../../api/decompile.js";
import { blaming } from "../../support/errors.js";
import { type CompilerFlags, type InputFlags, plainOptions } from "../flags.js";
import { loadInput } from "../input.js";
import { writeOutputs } from "../outputs.js";

export function decompileCommand(
  input: string,
  flags: InputFlags & CompilerFlags & { output: string; offsets?: boolean },
): void {
  const shader = loadInput(input, flags);
  const options = { ...plainOptions(flags), offsets: flags.offsets };
  writeOutputs([[flags.output, blaming(input, () => decompileLoaded(shader, options))]]);
}
