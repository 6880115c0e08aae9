/**
 * Matches a stage's outputs with the next one's inputs. Nothing is passed that is not written, is always the same, or
 * is not read.
 *
 *   outputs(a: x, b: 1, c: y) | input(a) + input(b) + input(d.w)   →   outputs(a: x) | input(a) + 1 + 1.0
 */
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { F32, VOID } from "../ir/types.js";
import { simplify } from "../opt/simplify/index.js";
import { BuiltIn, Decoration } from "../spirv-binary/enums.js";
import { addTo } from "../support/maps.js";
import { atStart } from "../targets/legalize/values.js";
import type { Varying } from "./ports.js";
import type { HostStage } from "./stage.js";
import { bitsOf, builtInInput, INPUT_OPS, streamOf, valuesOf } from "./values.js";
import { BUILT_IN_SHAPES, builtInOf, defaultBits, vectorOfWord, type Word } from "./words.js";

/** A fragment's built-ins that an earlier stage gives. As varyings they need nothing of the host. */
const GIVEN_TO_FRAGMENTS: readonly number[] = [
  BuiltIn.ClipDistance,
  BuiltIn.CullDistance,
  BuiltIn.Layer,
  BuiltIn.ViewportIndex,
];

/** Whether an input comes from the stage before, and not from the system. */
function isPassed(inst: Inst, before: HostStage, after: HostStage): boolean {
  const builtIn = builtInOf(op.input.of(inst));
  if (builtIn === undefined) return true;
  if (after.stage !== "fragment") return inst.args.length > 0;
  return GIVEN_TO_FRAGMENTS.includes(builtIn) || (builtIn === BuiltIn.PrimitiveId && before.numbersPrimitives);
}

/** By word: each value that a stage may give it. */
function givenValues(stage: HostStage): Map<Word, Inst[]> {
  const given = new Map<Word, Inst[]>();
  for (const outputs of stage.fn.withOp(op.outputs).filter((inst) => streamOf(inst) === 0)) {
    for (const [word, value] of valuesOf(outputs)) addTo(given, word, value);
  }
  for (const store of stage.fn.withOp(op.storeOutput)) addTo(given, op.storeOutput.of(store), store.args[1]!);
  return given;
}

/** Puts constants for the inputs that `known` has bits for. */
export function fixInputs(stage: HostStage, known: (word: Word, input: Inst) => number | undefined): void {
  const changed = rewriteOps(stage.fn, INPUT_OPS, (inst, b) => {
    const bits = known(op.input.of(inst), inst);
    return bits === undefined ? undefined : b.u32(bits);
  });
  if (changed) simplify(stage.fn);
}

export function passConstants(before: HostStage, after: HostStage, unsettled: readonly Word[]): void {
  const given = givenValues(before);
  fixInputs(after, (word, inst) => {
    if (!isPassed(inst, before, after) || unsettled.includes(word)) return undefined;
    // Without that input, the host would no longer shade each sample.
    if (qualifiersOf(after, word).includes(Decoration.Sample)) return undefined;
    const values = given.get(word);
    if (!values) return defaultBits(word);
    const [first] = values;
    return first!.op === op.constant && values.every((value) => value === first) ? Number(first!.data) : undefined;
  });
}

/** The words that a stage still reads of the one before it. */
export function passedWords(before: HostStage, after: HostStage): Set<Word> {
  const reads = after.fn.withOp(INPUT_OPS).filter((inst) => isPassed(inst, before, after));
  return new Set(reads.map(op.input.of));
}

/** Drops the other outputs, and the work behind them. */
export function keepOutputs(stage: HostStage, isKept: (word: Word) => boolean): void {
  const readBack = new Set(stage.fn.withOp(op.loadOutput).map(op.loadOutput.of));
  stage.changeOutputs((values) => {
    for (const word of values.keys()) if (!isKept(word)) values.delete(word);
  });
  rewriteOps(stage.fn, op.storeOutput, (inst) => {
    const word = op.storeOutput.of(inst);
    return isKept(word) || readBack.has(word) ? undefined : null;
  });
  simplify(stage.fn);
}

/** Gives the defaults to those of the words that a stage does not write. */
export function supplyOutputs(stage: HostStage, words: Iterable<Word>): void {
  const written = stage.written();
  const missing = [...words].filter((word) => !written.has(word));
  if (missing.length === 0) return;
  stage.changeOutputs((values, b) => {
    for (const word of missing) values.set(word, bitsOf(b, values, word));
  });
  if (stage.stage !== "tess-control") return;
  atStart(stage.fn, (b) => {
    const vertex = builtInInput(b, BuiltIn.InvocationId);
    for (const word of missing) b.emit(op.storeOutput, VOID, [b.bool(true), b.u32(defaultBits(word)), vertex], word);
  });
}

function qualifiersOf({ stage, qualifiers }: HostStage, word: Word): readonly number[] {
  if (stage !== "fragment") return [];
  const shape = BUILT_IN_SHAPES[builtInOf(word) ?? -1];
  return qualifiers.get(vectorOfWord(word)) ?? (shape && shape.element !== F32 ? [Decoration.Flat] : []);
}

export function isFlat(stage: HostStage, word: Word): boolean {
  return qualifiersOf(stage, word).includes(Decoration.Flat);
}

export function varyingsOf(before: HostStage, after: HostStage | undefined, words: Iterable<Word>): Varying[] {
  const given = givenValues(before);
  const isComputedFloat = ({ op: row, args }: Inst): boolean =>
    row === op.bitcast && args[0]!.type === F32 && args[0]!.op !== op.phi && args[0]!.op !== op.select;
  return Array.from(words, (word) => {
    const qualifiers = after ? qualifiersOf(after, word) : [];
    const mustBeFloat = after?.stage === "fragment" && !isFlat(after, word);
    return { word, qualifiers, isFloat: mustBeFloat || (given.get(word)?.every(isComputedFloat) ?? false) };
  });
}
