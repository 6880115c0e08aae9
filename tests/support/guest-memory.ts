/** Runs a few lines of RDNA2 assembly over guest memory, on each kind of host. */
import { WEBGPU_HOST } from "../../src/host/options.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { addressWords } from "../../tools/corpus/aco/bind.js";
import { assemble, bytesOf, validateSpirv, wordsOf } from "./toolchain.js";

export const LANES = 8;
export const INPUT = 0x8000_0001_0000;
const OUTPUT = 0x8000_0002_0000;
export const TABLE = 0x8000_0003_0000;

export const pointer = addressWords;

export function bufferDescriptor(address, records, fields = {}) {
  const { stride = 0, rangeCheck = 3, format = 22, selects = 0xfac, swizzle } = fields;
  const [low, high] = pointer(address);
  const swizzled = swizzle === undefined ? 0 : 1 << 31;
  const modes = selects | (format << 12) | ((swizzle ?? 0) << 21) | (1 << 24) | (rangeCheck << 28);
  return [low, (high | (stride << 16) | swizzled) >>> 0, records, modes];
}

const { features } = WEBGPU_HOST.profile;

/** Each takes another way through the lowering. */
export const HOSTS = {
  lavapipe: { device: lavapipe, host: {} },
  interpreter: { device: () => interpreter(32), host: {} },
  "any placement": { device: () => interpreter(32), host: { bufferPlacement: "any" } },
  "an arena and no features": {
    device: () => interpreter(32),
    host: {
      pointers: "arena",
      profile: { features: { ...features, shaderInt64: true }, storageBufferAlignment: 256 },
    },
  },
};

const NO_SUBGROUPS = { device: () => interpreter(32), host: { profile: { subgroupSize: undefined } } };

/**
 * Runs `LANES` lanes, with the lane's id in v0. User data starts at s4, after the descriptor of the output, to which
 * the code's last `results` VGPRs from v1 on are written. Gives each lane's results, and the final memory.
 */
export function runAssembly(source, { userData = [], memory = [], results = 1, state, on = "lavapipe", cpu, ...job }) {
  const stores = Array.from(
    { length: results },
    (_, i) => `buffer_store_dword v${i + 1}, v0, s[0:3], 0 offen offset:${4 * i}`,
  );
  const code = assemble([source, `v_mul_u32_u24 v0, ${4 * results}, v0`, ...stores, "s_endpgm"].join("\n"), {
    waveSize: 32,
    cpu,
  });
  const output = { address: OUTPUT, bytes: new Uint8Array(4 * results * LANES) };
  const registers = [...bufferDescriptor(OUTPUT, output.bytes.length), ...userData];
  const regions = memory.map(([address, contents]) => ({ address, bytes: bytesOf(contents) }));
  const whole = {
    isa: "rdna2",
    stage: "compute",
    waveSize: 32,
    workgroupSize: [LANES, 1, 1],
    rsrc2: registers.length << 1,
  };
  const shaders = [{ code, state: { ...whole, userData: registers, ...state } }];
  const { device, host } = on === "no subgroups" ? NO_SUBGROUPS : HOSTS[on];
  const run = runJob({ shaders, groups: [1, 1, 1], memory: [output, ...regions], ...job }, device(), {
    host,
    verifyEach: true,
  });
  const [{ spirv, reflection }] = run.shaders;
  validateSpirv(spirv);
  const words = [...wordsOf(run.contents.get(output))];
  const lanes = eachLane((lane) => (results === 1 ? words[lane] : words.slice(lane * results, (lane + 1) * results)));
  return { lanes, memory: regions.map((region) => run.contents.get(region)), reflection, spirv };
}

export function eachLane(value) {
  return Array.from({ length: LANES }, (_, lane) => value(lane));
}

/** Bytes that differ from their neighbours, and are never 0. */
export function countingBytes(length) {
  return Uint8Array.from({ length }, (_, index) => 1 + ((index * 7) % 255));
}

export function wordAt(bytes, offset) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length).getUint32(offset, true);
}
