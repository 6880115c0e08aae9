/** Where a shader still needs its wave, and why. */
import { codeOf } from "../../../src/driver/entries.js";
import { runPasses } from "../../../src/driver/index.js";
import { passesBeforeLinking } from "../../../src/driver/passes.js";
import { isMachineCode } from "../../../src/guests/guest.js";
import { ACROSS, surveyWaves } from "../../../src/simt/waves/survey.js";
import type { Waves } from "../protocol.js";
import type { Input } from "./input.js";

/** Undefined for SPIR-V, which has no wave. */
export function waves({ shader, options }: Input): Waves | undefined {
  if (!isMachineCode(shader.guest)) return undefined;
  const { mode, reason } = runPasses(shader, options, "waves").waves!;
  const passes = passesBeforeLinking(shader.guest).map(({ name }) => name);
  const { fn, module, whyMasked, entry } = runPasses(shader, options, passes[passes.indexOf("waves") - 1]);
  const causes = new Map<number | undefined, string>();
  if (mode !== "lane") {
    for (const { offset, op } of surveyWaves(fn, module.waveSize).across) causes.set(offset, ACROSS.get(op)!);
    if (whyMasked) causes.set(whyMasked.offset, whyMasked.reason);
    // Lock step is decided by the pass itself, which gives its place only in words.
    for (const [, offset] of reason?.matchAll(/\bat (0x[\da-f]+)/g) ?? [])
      if (!causes.has(Number(offset))) causes.set(Number(offset), "the reason above names it");
  }
  const places = shader.guest
    .disassemble(codeOf(shader, entry), entry)
    .flatMap((line) => (causes.has(line.offset) ? [{ ...line, reason: causes.get(line.offset)! }] : []));
  return { mode, reason, waveSize: module.waveSize, places };
}
