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
import { concatMap } from "../support/lists.js";
import { oneOf, type ResourceContext } from "./context.js";
import type { DescriptorTables } from "./images/tables.js";
import { type Choice, findChoice } from "./trace/choices.js";
import { asScalarLoads } from "./trace/descriptor-words.js";

const isDescriptor = (value: Inst): boolean => value.op === op.descriptor;

export function pinDescriptors(cx: ResourceContext, tables: DescriptorTables): void {
  const { fn, tracer } = cx;
  if (!fn.mayHave(op.descriptor)) return;
  const choices = findChoices(cx);
  const pinned = (b: Builder, origins: number[]) =>
    descriptorOf(
      b,
      origins.map((origin) => cx.value(b, origin)),
    );

  rewriteOps(fn, DESCRIPTOR_USERS, (inst, b) => {
    const choice = choices.get(inst);
    if (choice) {
      const useCandidate = (index: number): Inst[] => {
        const words = [...choice.candidates[index]!];
        const args = inst.args.map((arg) => (isDescriptor(arg) ? pinned(b, words.splice(0, arg.args.length)) : arg));
        const copy = b.emit(inst.op, inst.type, args, inst.data);
        return inst.type === VOID ? [] : [copy];
      };
      return oneOf(b, choice.which, choice.candidates.length, useCandidate)[0] ?? null;
    }
    inst.args = inst.args.map((arg, index) => {
      if (!isDescriptor(arg)) return arg;
      const origins = tracer.all(wordsOf(fn, inst, arg));
      if (origins) return pinned(b, origins);
      return isImageAccess(inst) ? tables.locate(b, arg, index === 1 ? "image" : "sampler") : arg;
    });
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
  for (const user of fn.withOp(DESCRIPTOR_USERS)) {
    const words = concatMap(user.args.filter(isDescriptor), (descriptor) => wordsOf(fn, user, descriptor));
    const choice = tracer.all(words) ? undefined : findChoice(fn, tracer, words);
    if (choice?.candidates.length) choices.set(user, choice);
  }
  return choices;
}
