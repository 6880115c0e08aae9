import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { runJob } from "../../src/runtime/job/run.js";
import { bufferDescriptor } from "../../tools/corpus/aco/bind.js";
import { assemble, wordsOf } from "../support/toolchain.js";

const ADDRESS = 0x10000;

/** Runs one workgroup of wave64 code, which has the thread's byte offset in v1 and leaves its result in v2. */
export function runAssembly(body, { size = 128, threads = size, subgroupSize = 8, reversed = false, ...options } = {}) {
  const code = assemble(
    `v_lshlrev_b32 v1, 2, v0
    ${body}
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm`,
    { waveSize: 64 },
  );
  const results = { address: ADDRESS, bytes: new Uint8Array(4 * size) };
  const userData = bufferDescriptor(ADDRESS, 4 * size);
  const state = { isa: "rdna2", waveSize: 64, workgroupSize: [size, 1, 1], rsrc2: (2 << 15) | (4 << 1), userData };
  const job = { shaders: [{ code, state }], memory: [results], threads: [threads, 1, 1] };
  const device = openInterpreter({ subgroupSize, reversed });
  const { contents, shaders } = runJob(job, device, { verifyEach: true, ...options });
  return { words: [...wordsOf(contents.get(results))], mode: shaders[0].stats.waveMode };
}
