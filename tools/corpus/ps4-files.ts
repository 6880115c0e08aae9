/** Puts code into the layers of a PS4 shader, from their layouts and not from our reader. */
import { bytesOf } from "./bytes.js";

export interface Ps4Shader {
  stage: "vertex" | "fragment" | "compute";
  /** Without the token. */
  code: Uint8Array;
  /** Type, API slot, first register and flags. */
  slots?: number[][];
  /** PGM_RSRC1 and 2, then the stage's own. */
  registers?: number[];
  /** A vertex shader's are a semantic, a first VGPR and a count; a pixel shader's are one number. */
  inputs?: number[][];
  /** A semantic and a parameter. */
  exports?: number[][];
  embedded?: Uint8Array;
}

const TYPES = {
  vertex: { footer: 1, shdr: 1, sb: 0 },
  fragment: { footer: 0, shdr: 2, sb: 1 },
  compute: { footer: 4, shdr: 4, sb: 2 },
};

const words = (...values: number[]): Uint8Array => bytesOf(Uint32Array.from(values));
const padded = (parts: Uint8Array[], unit: number): Buffer =>
  Buffer.concat(parts, Math.ceil(Buffer.concat(parts).length / unit) * unit);

/** The token, the code, the usage slots, two words of usage masks and the footer. */
export function ps4Code({ stage, code, slots = [] }: Ps4Shader, kind = TYPES[stage].footer): Buffer {
  const tables = Buffer.from([...slots.flat(), ...words(0, 0)]);
  const body = Buffer.concat([code, Buffer.alloc((code.length + tables.length) % 8), tables]);
  const footer = Buffer.alloc(28);
  footer.write("OrbShdr\x07");
  footer.writeUInt32LE(1 | (kind << 2) | ((8 + code.length) << 8), 8);
  footer.set([2, slots.length], 12);
  return Buffer.concat([words(0xbeeb03ff, body.length / 8), body, footer]);
}

/** The token and the code alone. */
export const shadPs4Dump = (shader: Ps4Shader): Buffer => ps4Code(shader).subarray(0, 8 + shader.code.length);

export function ps4Shdr(shader: Ps4Shader): Buffer {
  const { stage, slots = [], registers = [], inputs = [], exports = [], embedded = new Uint8Array() } = shader;
  const code = ps4Code(shader);
  const entries = inputs.map((input) => (stage === "vertex" ? [...input, 0] : [input[0]! & 255, input[0]! >> 8]));
  const tables = Buffer.from([inputs.length, exports.length, 0, 0, ...[...slots, ...entries, ...exports].flat()]);
  const own = padded([words(...registers), tables], 4);
  const size = 16 + own.length;
  const start = words(0x72646853, 7 | (2 << 16), TYPES[stage].shdr | ((size / 4) << 8), 0);
  return Buffer.concat([
    start,
    words(code.length | (slots.length << 24), embedded.length / 16, size, 0),
    own,
    code,
    embedded,
  ]);
}

export function ps4Sb(shader: Ps4Shader): Buffer {
  const shdr = ps4Shdr(shader);
  const header = words(4 << 8, 0, 0, TYPES[shader.stage].sb | (1 << 8), shdr.length, 0, 0, 0, 0);
  return Buffer.concat([header, shdr, Buffer.from("names of uniforms")]);
}

export function ps4Gles(shader: Ps4Shader): Buffer {
  const [source, sb] = [Buffer.from("void main(){}"), ps4Sb(shader)];
  return Buffer.concat([words(0xe891bc71, 100, 1, source.length), source, words(sb.length), sb]);
}
