/** The texts of the panes, each line with the offsets of the input's instructions that it comes from. */

import { compileLoaded } from "../../../src/api/compile.js";
import { compileLoadedToWgsl } from "../../../src/api/compile-wgsl.js";
import { decompiledLines } from "../../../src/api/decompile.js";
import { codeOf, selectEntry } from "../../../src/driver/entries.js";
import { runPasses } from "../../../src/driver/index.js";
import { stateSchema } from "../../../src/driver/state-schema.js";
import { isMachineCode } from "../../../src/guests/guest.js";
import { NO_OFFSET } from "../../../src/ir/inst.js";
import { printModule } from "../../../src/ir/print.js";
import { type Binary, readBinary } from "../../../src/spirv-binary/binary.js";
import { disassemble } from "../../../src/spirv-binary/disassemble.js";
import { SpvOp } from "../../../src/spirv-binary/enums.js";
import { decodeString } from "../../../src/spirv-binary/words.js";
import { emitSpirv } from "../../../src/targets/spirv/emit.js";
import type { Line } from "../../../src/targets/text/printer.js";
import { withField } from "../json.js";
import type { LinkedText, Summary } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { device } from "./gpu.js";
import type { Input } from "./input.js";

/** A string in the input may hold line breaks, which would shift every later line. */
function linked(lines: readonly Line[]): LinkedText {
  const starts = new Uint32Array(lines.length + 1);
  for (const [index, { offsets }] of lines.entries()) starts[index + 1] = starts[index]! + offsets.length;
  const text = lines.map((line) => line.text.replace(/\r\n?|\n/g, "↵")).join("\n");
  return { text, starts, offsets: Uint32Array.from(lines.flatMap(({ offsets }) => offsets)) };
}

export function entries({ shader }: Input): string[] {
  if (isMachineCode(shader.guest)) return shader.entries.map(({ name }) => name);
  const { instructions, words } = readBinary(shader.code);
  const points = instructions.filter(({ opcode }) => opcode === SpvOp.EntryPoint);
  return points.map(({ operands }) => decodeString(words, operands + 2));
}

export function summary({ shader, options }: Input): Summary {
  const passes: string[] = [];
  const afterPass = (pass: string): unknown => pass === "emit" || passes.push(pass);
  const { stats, reflection, assumptions } = compileLoaded(shader, { ...options, afterPass });
  const counted = (count: number, noun: string): string =>
    `${count.toLocaleString("en")}\u00a0${noun}${count === 1 ? "" : "s"}`;
  const facts = [
    `${shader.guest.title} ${reflection.stage}`,
    counted(stats.instructions, "instruction"),
    counted(stats.blocks, "block"),
    ...(isMachineCode(shader.guest) ? [`${stats.waveMode} mode`] : []),
  ];
  const shown = assumptions.map((each) => {
    const isEditable = each.kind === "state" && stateSchema().safeParse(withField({}, each.field, each.value)).success;
    return { ...each, isEditable };
  });
  return { description: facts.join(" · "), assumptions: shown, passes };
}

function assembly(binary: Binary, offsetOf: (word: number) => number): LinkedText {
  const lines = disassemble(binary).map((text, index) => {
    const offset = offsetOf(binary.instructions[index]!.start);
    // A pane is too narrow to line the opcodes up.
    return { text: text.trimStart(), offsets: offset === NO_OFFSET ? [] : [offset] };
  });
  return linked(lines);
}

export function listing({ shader, options }: Input): LinkedText {
  if (!isMachineCode(shader.guest)) return assembly(readBinary(shader.code), (word) => 4 * word);
  const entry = selectEntry(shader, options.entry);
  const lines = shader.guest.disassemble(codeOf(shader, entry), entry);
  return linked(
    lines.map(({ offset, text }) => ({ text: `${offset.toString(16).padStart(4, "0")}  ${text}`, offsets: [offset] })),
  );
}

export function ir({ shader, options }: Input, pass = "lift"): LinkedText {
  const lines = printModule(runPasses(shader, options, pass).module).split("\n");
  return linked(
    lines.map((line) => {
      const [, text = line, offset] = /^(.*) at (0x[\da-f]+)$/.exec(line) ?? [];
      return { text, offsets: offset === undefined ? [] : [Number(offset)] };
    }),
  );
}

export function decompiled({ shader, options }: Input): LinkedText {
  return linked(decompiledLines(shader, options));
}

export function binary({ shader, options }: Input): Uint32Array {
  return compileLoaded(shader, options).spirv;
}

export function spirv({ shader, options }: Input): LinkedText {
  const { words, origins } = emitSpirv(runPasses(shader, options).module, { origins: true });
  let offset = NO_OFFSET;
  return assembly(readBinary(new Uint8Array(words.buffer)), (word) => {
    offset = (words[word]! & 0xffff) === SpvOp.FunctionEnd ? NO_OFFSET : (origins.get(word) ?? offset);
    return offset;
  });
}

/** For this browser's GPU where there is one. */
export async function wgsl({ shader, options }: Input): Promise<LinkedText> {
  const gpu = await device();
  const host = typeof gpu === "string" ? {} : { profile: profileOf(gpu) };
  return linked(compileLoadedToWgsl(shader, { ...options, host }).lines);
}
