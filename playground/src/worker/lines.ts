/** From lines that know their instructions to the text of a pane. */
import type { CompiledStage } from "../../../src/driver/index.js";
import type { Line } from "../../../src/targets/text/printer.js";
import type { LinkedText, StageText } from "../protocol.js";

/** A string in the input may hold line breaks, which would shift every later line. */
export function linked(lines: readonly Line[]): LinkedText {
  const starts = new Uint32Array(lines.length + 1);
  for (const [index, { offsets }] of lines.entries()) starts[index + 1] = starts[index]! + offsets.length;
  const text = lines.map((line) => line.text.replace(/\r\n?|\n/g, "↵")).join("\n");
  return { text, starts, offsets: Uint32Array.from(lines.flatMap(({ offsets }) => offsets)) };
}

/** One stage after another. In a stage that joins two shaders, an offset does not say whose it is. */
export function linesOfStages<Output>(
  stages: readonly CompiledStage<Output>[],
  linesOf: (stage: CompiledStage<Output>) => Line[],
): Line[] {
  return stages.flatMap((stage) => {
    const { linked, plan } = stage.compilation;
    const heading = stages.length > 1 ? [{ text: `// The host's stage "${linked.name}"`, offsets: [] }] : [];
    return [...heading, ...linesOf(stage).map((line) => (plan.shaders.length > 1 ? { ...line, offsets: [] } : line))];
  });
}

export function textOfStages(stages: readonly CompiledStage<{ lines: Line[] }>[]): StageText {
  const files = stages.map(({ compilation, output }) => ({
    stage: compilation.linked.name,
    contents: output.lines.map(({ text }) => `${text}\n`).join(""),
  }));
  return { ...linked(linesOfStages(stages, ({ output }) => output.lines)), files };
}
