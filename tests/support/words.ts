import { readSpirv } from "../../src/guests/spirv/read.js";
import type { Device } from "../../src/runtime/device.js";
import { bytesOf, wordsOf } from "../../tools/corpus/bytes.js";

/** Runs one workgroup with `words` at binding 0, and returns what it leaves there. */
export function runOnWords(device: Device, spirv: Uint32Array, words: readonly number[]): number[] {
  const buffer = device.createBuffer(bytesOf(Uint32Array.from(words)));
  const bindings = [{ set: 0, binding: 0, descriptors: [{ kind: "storage-buffer", buffer } as const] }];
  const shader = { stage: "compute", spirv, module: readSpirv(bytesOf(spirv)) } as const;
  const prepared = device.prepareDispatch({ shader, groups: [1, 1, 1], bindings });
  prepared.run();
  prepared.destroy();
  const result = [...wordsOf(buffer.read())];
  buffer.destroy();
  return result;
}
