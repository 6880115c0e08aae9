/** Transform feedback on a host that has it: each captured word is a variable of its own. */
import { type Annotation, annotation } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { U32 } from "../ir/types.js";
import { Decoration } from "../spirv-binary/enums.js";
import type { Port } from "./ports.js";
import type { HostStage } from "./stage.js";
import { streamOf, valuesOf } from "./values.js";
import type { Word } from "./words.js";

/** Where a word goes. */
export interface Capture {
  buffer: number;
  offset: number;
  stride: number;
  stream: number;
}

/** How a front end asks for it. Such an output has no location. */
export function captureDecorations({ buffer, offset, stride, stream }: Capture): Annotation[] {
  return [
    annotation(Decoration.XfbBuffer, buffer),
    annotation(Decoration.XfbStride, stride),
    annotation(Decoration.Offset, offset),
    ...(stream === 0 ? [] : [annotation(Decoration.Stream, stream)]),
  ];
}

function scalarPort(port: Omit<Port, "words">, word: Word, component: number, more: Annotation[]): Port {
  const decorations = [
    ...port.decorations,
    ...(component ? [annotation(Decoration.Component, component)] : []),
    ...more,
  ];
  return { ...port, name: `${port.name}${"xyzw"[component]}`, words: [word], decorations };
}

/**
 * The ports of `passed`, with those for the captured words. One that is passed on as it is needs no second place, and its
 * vector is then taken apart, for the next stage too.
 */
export function withCaptures(stage: HostStage, passed: readonly Port[], others: readonly Port[]): [Port[], Port[]] {
  const left = new Map(stage.captures);
  if (left.size === 0) return [[...passed], []];
  const emits = stage.fn.withOp(op.outputs).filter((inst) => streamOf(inst) === 0);
  const vertices = emits.map(valuesOf);
  const takeTwin = (word: Word): Annotation[] => {
    const isTwin = (other: Word): boolean => vertices.every((values) => values.get(other) === values.get(word));
    const twin = [...left.keys()].find((other) => left.get(other)!.stream === 0 && isTwin(other));
    const decorations = twin === undefined ? [] : captureDecorations(left.get(twin)!);
    left.delete(twin ?? -1);
    return decorations;
  };
  const split = passed.flatMap((port) => {
    const twins = port.words.map(takeTwin);
    return twins.flat().length === 0 ? port : port.words.map((word, at) => scalarPort(port, word, at, twins[at]!));
  });

  const locationsOf = ({ decorations }: Port) => decorations.filter(({ kind }) => kind === Decoration.Location);
  const taken = new Set([...passed, ...others].flatMap(locationsOf).map(({ operands }) => operands[0]));
  const own: Port[] = [];
  let [location, component, lastStream] = [-1, 4, 0];
  for (const [word, capture] of [...left].sort(([, a], [, b]) => a.stream - b.stream)) {
    if (component === 4 || capture.stream !== lastStream) {
      do location++;
      while (taken.has(location));
      [component, lastStream] = [0, capture.stream];
    }
    const port = {
      name: `Captured${location}`,
      element: U32,
      decorations: [annotation(Decoration.Location, location)],
    };
    own.push({ ...scalarPort(port, word, component++, captureDecorations(capture)), stream: capture.stream });
  }
  return [split, own];
}
