import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { runJob } from "../../src/runtime/job/run.js";
import { bufferDescriptor } from "../../tools/corpus/aco/bind.js";
import { assemble, wordsOf } from "../support/toolchain.js";

const ADDRESS = 0x10000;

/**
 * Runs one workgroup of wave64 code, which has the thread's byte offset in v1 and leaves its result in v2. Its buffer
 * s[0:3] has 2,048 bytes to spare from offset 1024, and s[20:23] is another descriptor of the same.
 */
export function runAssembly(body, settings = {}) {
  const { size = 128, threads = size, subgroupSize = 8, reversed = false, sharedBytes, ...rest } = settings;
  const { device = openInterpreter({ subgroupSize, reversed }), ...options } = rest;
  const code = assemble(
    `v_lshlrev_b32 v1, 2, v0
    s_mov_b64 s[20:21], s[4:5]
    s_mov_b64 s[22:23], s[6:7]
    ${body}
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm`,
    { waveSize: 64 },
  );
  const results = { address: ADDRESS, bytes: new Uint8Array(3072) };
  const descriptor = bufferDescriptor(ADDRESS, 3072);
  const [userData, rsrc2] = [[...descriptor, ...descriptor], (2 << 15) | (8 << 1)];
  const state = { isa: "rdna2", waveSize: 64, workgroupSize: [size, 1, 1], rsrc2, userData, sharedBytes };
  const job = { shaders: [{ code, state }], memory: [results], threads: [threads, 1, 1] };
  const { contents, shaders } = runJob(job, device, { verifyEach: true, ...options });
  return { words: [...wordsOf(contents.get(results)).subarray(0, size)], mode: shaders[0].stats.waveMode };
}
