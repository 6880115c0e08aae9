/**
 * Replaces each descriptor by what the host can find, so that the loads which fetched it die.
 *
 *   descriptor(scalarLoad(table)[0..3])           →   descriptor(origin, origin, origin, origin)
 *   descriptor(phi(a, b)…)                        →   if (which == 0) { use a } else { use b }
 *   descriptor(scalarLoad(table + i * 32)[0..7])  →   tableDescriptor(i)
 *
 * A buffer descriptor that is none of these stays as it is, and is used through its address.
 */
import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import { DESCRIPTOR_USERS, descriptorOf, isImageAccess } from "../ir/guest.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { VOID } from "../ir/types.js";
import { concatMap, times } from "../support/lists.js";
import { oneOf, type ResourceContext } from "./context.js";
import type { DescriptorTables } from "./images/tables.js";
import { type Choice, findChoice } from "./trace/choices.js";
import { asScalarLoads } from "./trace/descriptor-words.js";

const isDescriptor = (value: Inst): boolean => value.op === op.descriptor;

export function pinDescriptors(cx: ResourceContext, tables: DescriptorTables): void {
  const { fn, tracer } = cx;
  if (!fn.mayHave(op.descriptor)) return;
  const choices = findChoices(cx);
  const pinned = (b: Builder, origins: readonly number[]): Inst =>
    descriptorOf(
      b,
      times(origins.length, (word) => cx.value(b, origins[word]!)),
    );
  // The words of one load come in a row, and share one descriptor.
  let [lastTraced, lastPinned]: (Inst | undefined)[] = [];

  rewriteOps(fn, DESCRIPTOR_USERS, (inst, b) => {
    const choice = choices.size > 0 ? choices.get(inst) : undefined;
    if (choice) {
      const useCandidate = (index: number): Inst[] => {
        const words = [...choice.candidates[index]!];
        const args = inst.args.map((arg) => (isDescriptor(arg) ? pinned(b, words.splice(0, arg.args.length)) : arg));
        const copy = b.emit(inst.op, inst.type, args, inst.data);
        return inst.type === VOID ? [] : [copy];
      };
      return oneOf(b, choice.which, choice.candidates.length, useCandidate)[0] ?? null;
    }
    const { args } = inst;
    for (let index = 0; index < args.length; index++) {
      const arg = args[index]!;
      if (!isDescriptor(arg)) continue;
      if (arg === lastTraced && lastPinned!.block === b.block && !isImageAccess(inst)) {
        args[index] = lastPinned!;
        continue;
      }
      const origins = tracer.all(arg.args) ?? (isImageAccess(inst) ? tracer.all(wordsOf(fn, inst, arg)) : undefined);
      if (origins) {
        args[index] = pinned(b, origins);
        lastTraced = isImageAccess(inst) ? undefined : arg;
        lastPinned = args[index];
      } else if (isImageAccess(inst)) args[index] = tables.locate(b, arg, index === 1 ? "image" : "sampler");
    }
    return undefined;
  });
}

/** A buffer that is not traced works all the same, so its descriptor's vector loads are left to the shader. */
function wordsOf(fn: Func, user: Inst, descriptor: Inst): Inst[] {
  return isImageAccess(user) ? asScalarLoads(fn, descriptor.args) : descriptor.args;
}

/** By the instruction that uses them. An image and its sampler are chosen together. */
function findChoices({ fn, tracer }: ResourceContext): Map<Inst, Choice> {
  const choices = new Map<Inst, Choice>();
  const isTraced = (arg: Inst): boolean =>
    !isDescriptor(arg) || arg.args.every((word) => tracer.word(word) !== undefined);
  for (const user of fn.withOp(DESCRIPTOR_USERS)) {
    if (user.args.every(isTraced)) continue;
    const words = concatMap(user.args.filter(isDescriptor), (descriptor) => wordsOf(fn, user, descriptor));
    const choice = tracer.all(words) ? undefined : findChoice(fn, tracer, words);
    if (choice?.candidates.length) choices.set(user, choice);
  }
  return choices;
}
