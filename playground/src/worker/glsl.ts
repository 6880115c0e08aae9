/**
 * The GLSL, with the user's names. The compiler renames by the identifier that a thing would have, and `t4` is another
 * value under another host or structurizer. So a value's name is kept by the instructions of its first line.
 */
import { badUsage } from "../../../src/support/errors.js";
import { GLSL_TARGET } from "../../../src/targets/glsl/index.js";
import type { Line } from "../../../src/targets/text/printer.js";
import type { Names, StageText } from "../protocol.js";
import { type Input, stagesOf } from "./input.js";
import { linesOfStages, textOfStages } from "./lines.js";

const identifiersIn = (text: string): string[] => text.replace(/\/\/.*/g, "").match(/(?<![\w.])[A-Za-z_]\w*/g) ?? [];

/** By anchor, the identifiers of a text that has none of the user's. What lies outside functions is its own anchor. */
function anchorsOf(lines: readonly Line[]): Map<string, string> {
  const anchors = new Map<string, string>();
  const [anchored, declared] = [new Set<string>(), new Set<string>()];
  const add = (identifier: string, anchor: string): void => {
    let count = 0;
    while (anchors.has(`${anchor}#${count}`)) count++;
    anchors.set(`${anchor}#${count}`, identifier);
    anchored.add(identifier);
  };
  let isInFunction = false;
  for (const { text, offsets } of lines) {
    const local = /^\s+(?:(?:precise|const) )*(?:for \()?(?!return|else|case)\w+ (\w+)(?: =|;|\[)/.exec(text)?.[1];
    if (isInFunction && local) declared.add(local);
    const identifiers = identifiersIn(text);
    const locals = identifiers.filter((each) => declared.has(each));
    for (const identifier of identifiers) {
      if (anchored.has(identifier)) continue;
      if (!declared.has(identifier)) add(identifier, identifier);
      else if (offsets.length > 0)
        add(identifier, `${offsets.toSorted((a, b) => a - b)} ${locals.indexOf(identifier)}/${locals.length}`);
    }
    if (/^\S/.test(text)) isInFunction = text.endsWith(") {");
  }
  return anchors;
}

class Decompiler {
  private readonly plain;
  readonly anchors: Map<string, string>;

  constructor(private readonly input: Input) {
    this.plain = stagesOf(input, GLSL_TARGET);
    this.anchors = anchorsOf(linesOfStages(this.plain, ({ output }) => output.lines));
  }

  /** A name whose anchor is not in this text waits for the settings that it was given under. */
  text(names: Names): StageText {
    const held = Object.entries(names).filter(([anchor]) => this.anchors.has(anchor));
    const renames = Object.fromEntries(held.map(([anchor, name]) => [this.anchors.get(anchor), name]));
    return textOfStages(held.length === 0 ? this.plain : stagesOf(this.input, GLSL_TARGET, { names: renames }));
  }
}

const namesOf = ({ session }: Input): Names => session.shaders[session.shown]!.names ?? {};

export function glsl(input: Input): StageText {
  return new Decompiler(input).text(namesOf(input));
}

/** The names after one more change. It is refused unless the text then has just that name in place of the other. */
export function rename(input: Input, from: string, to: string): Names {
  const [decompiler, names] = [new Decompiler(input), namesOf(input)];
  const shown = (some: Names): Set<string> => new Set(identifiersIn(decompiler.text(some).text));
  const before = shown(names);
  if (before.has(to)) throw badUsage(`the shader already has something called ${to}`);
  const [anchor, usual] =
    [...decompiler.anchors].find(([each, identifier]) => (names[each] ?? identifier) === from) ?? [];
  const others = Object.fromEntries(Object.entries(names).filter(([each]) => each !== anchor));
  const changed = anchor === undefined || usual === to ? others : { ...others, [anchor]: to };
  const after = shown(changed);
  if (after.has(from)) throw badUsage(`${from} is no value, constant or texture that can be renamed`);
  if (after.has(to)) return changed;
  throw badUsage(`${JSON.stringify(to)} cannot be a name`, {
    advice: "Use up to 48 letters and digits, with single underscores between them, and no word of GLSL's own.",
  });
}
