/** Lays words out as variables: at their own locations, or packed. */
import { builtInOutputDecorations } from "../ir/built-ins.js";
import { type Annotation, annotation } from "../ir/module.js";
import { F32, U32 } from "../ir/types.js";
import { BuiltIn, Decoration } from "../spirv-binary/enums.js";
import { nameOf } from "../spirv-binary/grammar.js";
import { groupBy } from "../support/maps.js";
import type { HostStage } from "./stage.js";
import {
  BUILT_IN_SHAPES,
  builtInOf,
  componentOfWord,
  isOfPatch,
  type Shape,
  Vector,
  vectorOfWord,
  type Word,
  wordsAt,
} from "./words.js";

/** A variable, without the array over vertices that some stages see. */
export interface Port extends Omit<Shape, "count"> {
  /** What follows `in` or `out`. */
  name: string;
  words: readonly Word[];
  decorations: Annotation[];
  stream?: number;
}

/** Each vector as the guest has it, which is what a neighbour that was compiled apart expects. */
export function naturalPorts(stage: HostStage, words: Iterable<Word>, isOutput: boolean): Port[] {
  const vectors = groupBy([...words].sort(ascending), vectorOfWord);
  return Array.from(vectors, ([vector, used]): Port => {
    const builtIn = builtInOf(used[0]!);
    const patch = isOfPatch(used[0]!) ? [annotation(Decoration.Patch)] : [];
    if (builtIn !== undefined) {
      const { element, count = componentOfWord(used.at(-1)!) + 1, isArray } = BUILT_IN_SHAPES[builtIn]!;
      const own = isOutput ? builtInOutputDecorations(builtIn) : [annotation(Decoration.BuiltIn, builtIn)];
      if (stage.stage === "fragment" && !isOutput && element === U32 && !isArray) own.push(annotation(Decoration.Flat));
      const name = nameOf(BuiltIn, builtIn);
      return { name, words: wordsAt(vector, count), element, isArray, decorations: [...own, ...patch] };
    }
    const location = vector % Vector.patch;
    if (vector === Vector.secondSource) {
      const decorations = [annotation(Decoration.Location, 0), annotation(Decoration.Index, 1)];
      return { name: "SecondSource", words: wordsAt(vector), element: F32, decorations };
    }
    const qualifiers = isOutput ? [] : (stage.qualifiers.get(vector) ?? []);
    const isTyped = stage.stage === (isOutput ? "fragment" : "vertex");
    return {
      name: `${patch.length > 0 ? "Patch" : ""}${location}`,
      words: wordsAt(vector),
      element: (isTyped && stage.scalars.get(vector)) || F32,
      decorations: [annotation(Decoration.Location, location), ...patch, ...qualifiers.map((kind) => annotation(kind))],
    };
  });
}

/** A word that one stage hands to the next. */
export interface Varying {
  word: Word;
  qualifiers: readonly number[];
  /** It is interpolated, or was computed as a float. Any other is an integer, whose bits no host may touch. */
  isFloat: boolean;
}

/** Four words to a location, from location 0 on. Only those that are interpolated alike can share one. */
export function packedPorts(varyings: readonly Varying[]): Port[] {
  const sorted = varyings.toSorted((a, b) => Number(b.isFloat) - Number(a.isFloat) || a.word - b.word);
  const ports: Port[] = [];
  for (const alike of groupBy(sorted, ({ word, qualifiers }) => `${isOfPatch(word)} ${qualifiers}`).values()) {
    for (let at = 0; at < alike.length; at += 4) {
      const members = alike.slice(at, at + 4);
      const { word, qualifiers } = members[0]!;
      const kinds = isOfPatch(word) ? [Decoration.Patch] : qualifiers;
      ports.push({
        name: `${isOfPatch(word) ? "Patch" : ""}${ports.length}`,
        words: members.map((member) => member.word),
        element: members.every(({ isFloat }) => isFloat) ? F32 : U32,
        decorations: [annotation(Decoration.Location, ports.length), ...kinds.map((kind) => annotation(kind))],
      });
    }
  }
  return ports;
}

export function ascending(a: number, b: number): number {
  return a - b;
}
