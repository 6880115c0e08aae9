/** From a state file's JSON to `MachineState`. */

import type { Content } from "../formats/fields.js";
import { conform } from "../formats/json.js";
import { bankReader, GuestMemory } from "../formats/memory.js";
import type { MachineState } from "../guests/index.js";
import { checkJobBytes } from "../jobs/job.js";
import { bytesOf } from "../support/bytes.js";
import { badUsage } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { type StateFile, stateSchema } from "./state-schema.js";

/** Reads a file that a state or job names, and fails where it is longer than `limit`. */
export type ReadFile = (path: string, limit: number) => Uint8Array;

/** Turns the `file`, `hex` or other field that gives bytes into those bytes. */
export type ReadContent = (content: Content) => Uint8Array;

function noFiles(path: string): never {
  throw badUsage(`the state names the file "${path}", but no files can be read here`, {
    advice: 'Give the bytes in place, as "hex" or "words".',
  });
}

/** A reader for the contents of one job or state, which keeps their sum within the limit. */
export function contentReader(readFile: ReadFile = noFiles): ReadContent {
  let total = 0;
  const charge = (length: number): number => {
    total += length;
    checkJobBytes(total);
    return length;
  };
  return ({ file, hex, words, floats, zeros }) => {
    if (zeros !== undefined) return new Uint8Array(charge(zeros));
    const bytes =
      file !== undefined
        ? readFile(file, LIMITS.jobBytes - total)
        : (hex ?? bytesOf(words ? Uint32Array.from(words) : Float32Array.from(floats!)));
    charge(bytes.length);
    return bytes;
  };
}

/** Checks the parsed JSON of a state file and turns its memory and banks into callbacks. */
export function parseState(json: unknown, readFile?: ReadFile): MachineState {
  return stateFromFile(conform(stateSchema(), json, "the state"), contentReader(readFile));
}

export function stateFromFile(file: StateFile, read: ReadContent): MachineState {
  const { $schema, version, memory, constantBuffers, ...fields } = file;
  const state: MachineState = fields;
  if (memory) {
    const regions = new GuestMemory(memory.map((region) => ({ address: region.address, bytes: read(region) })));
    state.readMemory = regions.read;
    state.allocationAt = regions.allocationAt;
  }
  if (constantBuffers) state.readConstantBank = bankReader(readBanks(constantBuffers, read));
  return state;
}

export function readBanks(banks: Record<string, Content>, read: ReadContent): Map<number, Uint8Array> {
  return new Map(Object.entries(banks).map(([bank, content]) => [Number(bank), read(content)]));
}
