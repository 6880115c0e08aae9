/** Small shaders and their draws, for the tests of the host's kit. */
import { encodeImage, encodeSampler } from "../../src/guests/amd/descriptors/layouts.js";
import { compile } from "../../src/index.js";
import { inputsOf } from "../../tools/kit/driver.js";
import { bufferDescriptor, INPUT, pointer, TABLE } from "./guest-memory.js";
import { assemble, bytesOf } from "./toolchain.js";

export const STATE = { isa: "rdna2", stage: "compute", waveSize: 32, workgroupSize: [8, 1, 1], rsrc2: 2 << 1 };

export const region = (address, words) => ({ address, bytes: bytesOf(Uint32Array.from(words)) });
export const hexOf = (view) => Buffer.from(bytesOf(view)).toString("hex");
export const codeOf = (source) => assemble(`${source}\ns_endpgm`, { waveSize: 32 });

export const image = (format = "R8G8B8A8_UNORM", more = {}) =>
  encodeImage({ address: INPUT, shape: "2d", format, size: [8, 8, 1], ...more });
export const sampler = (fields = {}) => encodeSampler({ magFilter: "linear", ...fields });

/** Its descriptor lies behind two pointers, the second too far for a miss to copy, and has a format that the output is specialised on. */
export const TYPED = codeOf(`
  s_load_dwordx2 s[2:3], s[0:1], 0x400
  s_load_dwordx4 s[4:7], s[2:3], 0
  buffer_store_format_x v0, v0, s[4:7], 0 idxen`);

export function typedDraw({ format = 22, table = TABLE, address = INPUT } = {}) {
  const inner = table + 0x10_0000;
  const descriptor = bufferDescriptor(address, 64, { stride: 4, format });
  return {
    userData: pointer(table),
    regions: [region(table, [...Array(256).fill(0), ...pointer(inner)]), region(inner, descriptor)],
  };
}

/** Its lanes store through one pointer and load through another, which need no order while they lie apart. */
export const TWO_POINTERS = codeOf(`
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  global_store_dword v1, v0, s[4:5]
  global_load_dword v2, v1, s[6:7] offset:4
  global_store_dword v1, v2, s[4:5]`);

export function pointersDraw(second = INPUT + 0x1000) {
  const allocations = [INPUT, INPUT + 0x1000, TABLE].map((address) => ({ address, size: 0x1000 }));
  return { userData: pointer(TABLE), regions: [region(TABLE, [...pointer(INPUT), ...pointer(second)])], allocations };
}

export function compileFor(code, draw, { state = STATE, ...options } = {}) {
  return compile(code, { state: { ...state, ...inputsOf(draw) }, ...options });
}

/** The step that adds a source to driver.cpp's list. */
export const source = (code, options = { state: STATE }, header = "") => [
  "source",
  JSON.stringify(options),
  code,
  header,
];
