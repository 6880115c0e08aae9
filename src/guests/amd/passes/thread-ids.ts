/**
 * A descriptor with ADD_TID adds the lane's id to every index. That must be in the code before anything asks whether
 * lanes share an address. Scratch memory has the bit too, and is left for the resources pass.
 *
 *   bufferStore(descriptor, index, …)   →   bufferStore(descriptor less the bit, index + (bit ? laneId : 0), …)
 */

import type { Compilation } from "../../../driver/compilation.js";
import { assume } from "../../../host/assumptions.js";
import { accessOps, descriptorOf } from "../../../ir/guest.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { U32 } from "../../../ir/types.js";
import { simplify } from "../../../opt/simplify/index.js";
import { bitField, withLiteral } from "../../../resources/context.js";
import { OriginTable } from "../../../resources/trace/origin-table.js";
import { Tracer } from "../../../resources/trace/tracer.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { BUFFER_FIELDS } from "../descriptors/layouts.js";
import { bit, bits } from "../isa/instruction.js";
import type { AmdState } from "../state.js";

const BUFFER_ACCESSES = accessOps("buffer");
const [, ADD_TID] = BUFFER_FIELDS.addThreadId;

export function addThreadIds({ fn, state, shader, entry, assumptions }: Compilation<AmdState>): void {
  const accesses = fn.withOp(BUFFER_ACCESSES).filter(({ args }) => args[1]!.op === op.descriptor);
  if (accesses.length === 0) return;
  const tracer = new Tracer(new OriginTable(state, shader.code, undefined));
  const known = (word: Inst): number[] =>
    originsOf(word, tracer).flatMap((origin) => tracer.origins.known(origin) ?? []);
  const { rsrc2 = 1, scratchBytes = 0 } = entry.state as AmdState;
  const mayHaveScratch = scratchBytes > 0 || bit(rsrc2, 0);
  const needsIds = ({ args: [, descriptor, index] }: Inst): boolean => {
    const words = descriptor!.args;
    if (originsOf(words[3]!, tracer).length === 0) {
      if (state.stage === "compute") return true;
      assume(assumptions, AMD_ASSUMED.noThreadIds, "no ADD_TID", "a buffer's descriptor is only known at run time");
    }
    if (!known(words[3]!).some((word) => bit(word, ADD_TID))) return false;
    return (
      !hasBits(index!, 0) ||
      !isScratch(
        words.map((word) => known(word)[0]),
        mayHaveScratch,
      )
    );
  };
  const marked = new Set(accesses.filter(needsIds));
  if (marked.size === 0) return;
  rewriteOps(fn, BUFFER_ACCESSES, (access, b) => {
    if (!marked.has(access)) return undefined;
    const { args } = access;
    const words = args[1]!.args;
    args[1] = descriptorOf(b, [...words.slice(0, 3), withLiteral(b, op.bitAnd, words[3]!, ~(1 << ADD_TID))]);
    args[2] = b.op(op.iadd, args[2]!, b.op(op.imul, bitField(b, words[3]!, ADD_TID, 1), b.emit(op.laneId, U32, [])));
    return undefined;
  });
  simplify(fn);
}

/** Of a word, or of those among which control flow chooses it. */
function originsOf(word: Inst, tracer: Tracer): number[] {
  const origins: number[] = [];
  const words = new Set([word]);
  for (const each of words) {
    const origin = tracer.word(each);
    if (origin !== undefined) origins.push(origin);
    else if (each.op === op.phi) for (const arg of each.args) words.add(arg);
    else if (each.op === op.select || each.op === op.masked) for (const arg of each.args.slice(1)) words.add(arg);
    else if (each.op === op.readFirstLane) words.add(each.args[0]!);
  }
  return origins;
}

/** Drivers give scratch memory no stride, or else no end, and may fill in its address late. */
function isScratch([low, second, records]: (number | undefined)[], mayHaveScratch: boolean): boolean {
  if (second === undefined) return true;
  const field = (name: "addressHigh" | "stride" | "swizzled"): number =>
    bits(second, BUFFER_FIELDS[name][1], BUFFER_FIELDS[name][2]);
  const hasStride = field("stride") !== 0;
  if (hasStride && !field("swizzled")) return false;
  if (!low && field("addressHigh") === 0) return true;
  return mayHaveScratch && (!hasStride || records === 0xffffffff);
}
