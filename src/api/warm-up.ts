/** Gets the engine to optimise the compiler before a game's shaders come. */

import { parseState } from "../driver/state-file.js";
import { Allowance, unpacked } from "../formats/packed.js";
import type { Isa, MachineState } from "../guests/index.js";
import type { Reflection } from "../host/reflection.js";
import { compile } from "./compile.js";
import { WARM_UP_SHADERS } from "./warm-up-shaders.js";

export interface WarmUpOptions {
  /** Only this guest's shaders are compiled. By default every guest's are. */
  isa?: Isa;
  /** Asked before each shader and after each pass. Once it is true, the call returns. */
  until?: () => boolean;
}

/** By then V8 has optimised nearly all that it will. */
const ROUNDS = 60;

interface Sample {
  code: Uint8Array;
  state: MachineState;
  stored: unknown;
  compiles: number;
}

let samples: Sample[] | undefined;

function readSamples(): Sample[] {
  const packed = Uint8Array.from(atob(WARM_UP_SHADERS), (letter) => letter.charCodeAt(0));
  const json = new TextDecoder().decode(unpacked(packed, new Allowance(packed.length)));
  const stored: { code: number[]; state: unknown }[] = JSON.parse(json);
  return stored.map(({ code, state }) => ({
    code: Uint8Array.from(code),
    state: parseState(state),
    stored: state,
    compiles: 0,
  }));
}

class Interruption extends Error {}

/**
 * Compiles built-in shaders and drops the results, which takes some seconds. A later call goes on where `until` stopped
 * this one. Returns whether nothing is left to do.
 */
export function warmUp(options: WarmUpOptions = {}): boolean {
  return warmUpWith(options, () => {});
}

/** `follow` warms what a caller does around a compile. It gets the state as a file holds it. */
export function warmUpWith(
  { isa, until }: WarmUpOptions,
  follow: (stored: unknown, reflection: Reflection) => void,
): boolean {
  const afterPass = (): void => {
    if (until?.()) throw new Interruption();
  };
  try {
    afterPass();
    samples ??= readSamples();
    const chosen = samples.filter(({ state }) => isa === undefined || state.isa === isa);
    for (let round = 1; round <= ROUNDS; round++) {
      for (const sample of chosen) {
        if (sample.compiles >= round) continue;
        afterPass();
        // One that is stopped counts too, so that calls which are shorter than a shader still come to an end.
        sample.compiles++;
        follow(sample.stored, compile(sample.code, { state: sample.state, afterPass }).reflection);
      }
    }
    return true;
  } catch (error) {
    if (error instanceof Interruption) return false;
    throw error;
  }
}
