/**
 * TXQ does not say what shape its texture has. Where the header will not either, another use of the handle may.
 * The header of a handle that only the running shader knows is read by that.
 *
 *   TXQ R0, c[2][0x20];  TEX.3D R4, c[2][0x20]   →   both of one 3D image
 */

import { type Assumption, assume } from "../../../host/assumptions.js";
import type { Func } from "../../../ir/func.js";
import { IMAGE_OPS, imageOperandsOf } from "../../../ir/guest.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import type { ImageTraits } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { NVN } from "../containers/conventions.js";
import type { MaxwellState } from "../state.js";
import { fixedWordOf } from "./descriptor-loads.js";
import { answerFromHeader } from "./header-queries.js";

/** What a handle is put together from, such as a texture's word and a sampler's. A fixed word goes by its place. */
function partsOf({ args: [, descriptor] }: Inst): (Inst | string)[] {
  const handle = descriptor!.args[0]!;
  const split = (word: Inst): Inst[] => (word.op === op.bitOr || word.op === op.bitAnd ? word.args : [word]);
  const parts = split(handle).flatMap(split);
  return parts
    .filter((part) => part.op !== op.constant || parts.length === 1)
    .map((part) => {
      const fixed = fixedWordOf(part);
      if (fixed) return `${fixed.source} ${fixed.offset}`;
      return part.op === op.constant ? String(part.data) : part;
    });
}

function statedShape(access: Inst, { textures, textureBank = NVN.textureBank }: MaxwellState): ImageTraits | undefined {
  const shape = textures?.find(({ bank = textureBank, offset }) =>
    partsOf(access).includes(`${bank} ${offset}`),
  )?.shape;
  return shape === "rectangle" ? { likelyShape: "2d", unnormalized: true } : shape && { likelyShape: shape };
}

export function describeQueries(fn: Func, state: MaxwellState, assumptions: Assumption[]): void {
  const accesses = fn.withOp(IMAGE_OPS);
  const atRunTime = new Set<Inst>();
  for (const access of accesses) {
    const stated = state.texturePool === undefined ? statedShape(access, state) : undefined;
    if (stated) access.data = { ...op.textureSize.of(access), ...stated };
    const traits = op.textureSize.of(access);
    const { lod } = imageOperandsOf(access);
    // The same handle may be a surface too, whose view shows only the first level.
    if (lod && !hasBits(lod, 0)) access.data = { ...traits, storage: false };
    if (traits.shape || stated) continue;
    const parts = partsOf(access);
    const sibling = accesses.find((other) => {
      const others = op.textureSize.of(other).shape && partsOf(other);
      return others && parts.every((part) => others.includes(part));
    });
    if (sibling) access.data = { ...op.textureSize.of(access), likelyShape: op.textureSize.of(sibling).shape };
    else if (state.texturePool === undefined) {
      const reason = `nothing shows the shape of a texture that TXQ asks about, so it is ${traits.likelyShape}`;
      assume(assumptions, MAXWELL_ASSUMED.queriedShape, traits.likelyShape, reason);
    } else if (parts.some((part) => typeof part !== "string")) atRunTime.add(access);
  }
  if (atRunTime.size > 0)
    rewriteOps(fn, IMAGE_OPS, (inst, b) => (atRunTime.has(inst) ? answerFromHeader(b, inst) : undefined));
}
