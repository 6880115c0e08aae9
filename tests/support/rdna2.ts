import { runJob } from "../../src/runtime/job/run.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { assemble, bytesOf, wordsOf } from "./toolchain.js";

const DATA_ADDRESS = 0x1000_0000;

/** One workgroup of one wave of 64, with a buffer in s[0:3] and the workgroup's id in s8. */
export const WAVE_STATE = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x90 };

/** Runs assembly that finds `words` in the buffer s[0:3], and returns what they are afterwards. */
export function runAssembly(source, words, { state = {}, memory = [], groups = 1, device = interpreter(64) } = {}) {
  const data = { address: DATA_ADDRESS, bytes: bytesOf(Uint32Array.from(words)) };
  const userData = [DATA_ADDRESS, 0, data.bytes.length, 0x31016fac, ...(state.userData ?? [0, 0, 0, 0])];
  const shaders = [{ code: assemble(source), state: { ...WAVE_STATE, ...state, userData } }];
  const result = runJob({ shaders, groups: [groups, 1, 1], memory: [data, ...memory] }, device);
  return { words: [...wordsOf(result.contents.get(data))], ...result.shaders[0] };
}
