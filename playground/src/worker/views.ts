/** The texts of the panes, each line with the offsets of the input's instructions that it comes from. */

import { codeOf, selectEntry } from "../../../src/driver/entries.js";
import { runPasses } from "../../../src/driver/index.js";
import { stateSchema } from "../../../src/driver/state-schema.js";
import { isMachineCode } from "../../../src/guests/guest.js";
import { NO_OFFSET } from "../../../src/ir/inst.js";
import { printModule } from "../../../src/ir/print.js";
import { type Binary, readBinary } from "../../../src/spirv-binary/binary.js";
import { disassemble } from "../../../src/spirv-binary/disassemble.js";
import { SpvOp } from "../../../src/spirv-binary/enums.js";
import { emitSpirv } from "../../../src/targets/spirv/emit.js";
import { SPIRV_TARGET } from "../../../src/targets/spirv/index.js";
import type { Line } from "../../../src/targets/text/printer.js";
import { withField } from "../json.js";
import type { LinkedText, StageFile, Summary } from "../protocol.js";
import { type Input, stagesOf } from "./input.js";
import { linesOfStages, linked } from "./lines.js";

export function summary(input: Input): Summary {
  const { shader } = input;
  const ran = new Set<string>();
  const afterPass = (pass: string): unknown => pass === "emit" || pass === "link" || ran.add(pass);
  const stages = stagesOf(input, SPIRV_TARGET, { afterPass });
  const { stats, compilation } = stages.find((each) => each.stats.instructions > 0) ?? stages[0]!;
  const assumptions = stages.flatMap((each) => each.compilation.assumptions);
  const counted = (count: number, noun: string): string =>
    `${count.toLocaleString("en")}\u00a0${noun}${count === 1 ? "" : "s"}`;
  const facts = [
    `${shader.guest.title} ${compilation.entry.state.stage ?? compilation.state.stage}`,
    counted(stats.instructions, "instruction"),
    counted(stats.blocks, "block"),
    ...(isMachineCode(shader.guest) ? [`${stats.waveMode} mode`] : []),
  ];
  const shown = assumptions.map((each) => {
    const isEditable = each.kind === "state" && stateSchema().safeParse(withField({}, each.field, each.value)).success;
    return { ...each, isEditable };
  });
  return { description: facts.join(" · "), assumptions: shown, passes: [...ran] };
}

function assembly(binary: Binary, offsetOf: (word: number) => number): Line[] {
  return disassemble(binary).map((text, index) => {
    const offset = offsetOf(binary.instructions[index]!.start);
    // A pane is too narrow to line the opcodes up.
    return { text: text.trimStart(), offsets: offset === NO_OFFSET ? [] : [offset] };
  });
}

export function listing({ shader, options }: Input): LinkedText {
  if (!isMachineCode(shader.guest)) return linked(assembly(readBinary(shader.code), (word) => 4 * word));
  const entry = selectEntry(shader, options.entry);
  const lines = shader.guest.disassemble(codeOf(shader, entry), entry);
  return linked(
    lines.map(({ offset, text }) => ({ text: `${offset.toString(16).padStart(4, "0")}  ${text}`, offsets: [offset] })),
  );
}

export function ir({ shader, options }: Input, pass: string): LinkedText {
  const lines = printModule(runPasses(shader, options, pass).module).split("\n");
  return linked(
    lines.map((line) => {
      const [, text = line, offset] = /^(.*) at (0x[\da-f]+)$/.exec(line) ?? [];
      return { text, offsets: offset === undefined ? [] : [Number(offset)] };
    }),
  );
}

export function binaries(input: Input): StageFile[] {
  return stagesOf(input, SPIRV_TARGET).map(({ compilation, output }) => ({
    stage: compilation.linked.name,
    contents: output.spirv as BlobPart,
  }));
}

export function spirv(input: Input): LinkedText {
  const lines = linesOfStages(stagesOf(input, SPIRV_TARGET), ({ compilation }) => {
    const { words, origins } = emitSpirv(compilation.module, { origins: true });
    let offset = NO_OFFSET;
    return assembly(readBinary(new Uint8Array(words.buffer)), (word) => {
      offset = (words[word]! & 0xffff) === SpvOp.FunctionEnd ? NO_OFFSET : (origins.get(word) ?? offset);
      return offset;
    });
  });
  return linked(lines);
}
