/** Comparisons that throw a `Mismatch`. */

import { hex } from "../../../src/support/bytes.js";
import { floatsOf, wordsOf } from "../../corpus/bytes.js";
import { orRefusal, Refusal } from "../../corpus/programs.js";
import { agreement, filledPicture, type Picture } from "../../corpus/scenes/scene.js";
import { spirvFault, spirvToMsl } from "../../corpus/spirv-tools.js";
import { Mismatch } from "../harness/suite.js";

export function requireSameWords(found: Uint8Array, wanted: Uint8Array): void {
  const [a, b] = [wordsOf(found), wordsOf(wanted)];
  const index = b.findIndex((word, i) => word !== a[i]);
  if (index >= 0) throw new Mismatch("wrong result", `word ${index} is ${hex(a[index] ?? 0)}, not ${hex(b[index]!)}`);
}

/** The share of floats that lie within `relative` of those wanted, or within `absolute`. */
export function shareClose(found: Float32Array, wanted: Float32Array, relative: number, absolute = 0): number {
  let close = 0;
  for (let index = 0; index < wanted.length; index++) {
    const [a, b] = [found[index]!, wanted[index]!];
    if (Object.is(a, b) || Math.abs(a - b) <= Math.max(relative * Math.abs(b), absolute)) close++;
  }
  return close / wanted.length;
}

export function percent(share: number): string {
  return `${(Math.floor(10_000 * share) / 100).toFixed(2)}%`;
}

export function requireCloseFloats(found: Uint8Array, wanted: Uint8Array): void {
  const share = shareClose(floatsOf(found), floatsOf(wanted), 1e-3, 1e-4);
  if (share < 0.99) throw new Mismatch("wrong result", `${percent(share)} of the floats agree`);
}

export function requireSamePicture(found: Picture, wanted: Picture, needed = 0.99): void {
  const share = agreement(found, wanted);
  if (share < needed) throw new Mismatch("the picture differs", `${percent(share)} of the pixels agree`);
}

/** A reference that is flat, or is what the target held, would pass many a wrong shader. */
export function requireDrawn(picture: Picture, before: Picture): void {
  const flat = filledPicture(picture.width, picture.height, [...picture.pixels.subarray(0, 4)]);
  const share = Math.max(agreement(picture, before), agreement(picture, flat));
  if (share > 0.95) throw new Error(`The original leaves ${percent(share)} of its picture plain.`);
}

export function requireValid(spirv: Uint32Array, environment?: string): void {
  const fault = spirvFault(spirv, environment);
  if (fault !== undefined) throw new Mismatch("spirv-val rejects the output", fault.slice(0, 300));
}

export function requireMsl(spirv: Uint32Array): void {
  const msl = orRefusal(() => spirvToMsl(spirv));
  if (msl instanceof Refusal) throw new Mismatch(`SPIRV-Cross: ${msl.message.split("\n").at(-1)}`, "");
}
