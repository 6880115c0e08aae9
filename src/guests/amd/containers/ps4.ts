/**
 * A PS4 shader, in any of its layers:
 *
 *   OpenGL ES wrapper ( .sb header ( Shdr header and tables ( token, code, usage slots, OrbShdr footer ) ) )
 */

import { ByteReader, hasSignature, hex, wordsOf } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { ContainedEntry, Container, InputFile } from "../../guest.js";
import type { Stage } from "../../state.js";
import { S_ENDPGM } from "../isa/encodings.js";
import { bit, bits } from "../isa/instruction.js";
import type { AmdState } from "../state.js";
import { inputControls, parameterLocations } from "./ps5-semantics.js";

/** `s_mov_b32 vcc_hi, N`, which starts the code. The footer lies 8 × (N + 1) bytes on. */
export const TOKEN = 0xbeeb03ff;
const FOOTER_START = 0x5362724f;
const FOOTER_BYTES = 28;
const Footer = { kindAndLength: 8, masksBefore: 12, slots: 13 } as const;
/** The hardware runs a vertex or a domain shader as any of several stages. A copy shader is part of its geometry shader. */
const STAGE_OF_KIND: readonly Stage[] = [
  "fragment",
  "vertex",
  "vertex",
  "vertex",
  "compute",
  "geometry",
  "geometry",
  "tess-control",
  "tess-evaluation",
  "tess-evaluation",
];

const Shdr = {
  type: 8,
  words: 9,
  common: 0x10,
  embedded: 0x14,
  scratch: 0x16,
  rsrc1: 0x20,
  rsrc2: 0x24,
  own: 0x28,
} as const;
const STAGE_OF_TYPE: readonly (Stage | undefined)[] = [
  undefined,
  "vertex",
  "fragment",
  "geometry",
  "compute",
  "vertex",
  "vertex",
  "tess-control",
];
const VERTEX_TYPE = 1;
const PIXEL_REGISTERS = [
  "depthExportFormat",
  "colorExportFormat",
  "psInputEna",
  "psInputAddr",
  "psInControl",
  "barycCntl",
  "dbShaderControl",
  "cbShaderMask",
] as const;

const Sb = { codeType: 0x0d, header: 0x24 } as const;
const MACHINE_CODE = 1;
const WRAPPER = "\x71\xbc\x91\xe8";

export function openPs4Shader({ bytes, header }: InputFile): Container<AmdState> | undefined {
  const container = readLayers(bytes, header !== undefined);
  if (header) for (const { state } of container!.entries) state.fetchShader = [...wordsOf(header)];
  return container;
}

/** It returns by `s_setpc_b64`. */
export function isFetchShader(bytes: Uint8Array): boolean {
  return wordsOf(bytes).some((word) => word >>> 8 === 0xbe8020);
}

function readLayers(bytes: Uint8Array, isDump: boolean): Container<AmdState> | undefined {
  if (hasSignature(bytes, WRAPPER)) {
    const file = new ByteReader(bytes, "the OpenGL ES shader");
    const size = 16 + file.u32(12);
    return readSb(file.slice(size + 4, file.u32(size)), "ps4-gles");
  }
  if (hasSignature(bytes, "Shdr", Sb.header)) return readSb(bytes, "ps4-sb");
  if (hasSignature(bytes, "Shdr")) return readShdr(bytes, "ps4-shdr");
  const footers = footersIn(bytes);
  const entries = footers.map((at, index) => withFooter(bytes, at, footers[index - 1]));
  for (const entry of entries.length > 1 ? entries : []) entry.name = `${entry.state.stage}-${hex(entry.offset)}`;
  if (entries.length > 0) return { format: "ps4-code", code: bytes, entries };
  return isDump ? { format: "raw", code: bytes, entries: [{ name: "main", offset: 0, state: {} }], isDump } : undefined;
}

function readSb(bytes: Uint8Array, format: string): Container<AmdState> {
  if (new ByteReader(bytes, "the .sb file").u8(Sb.codeType) !== MACHINE_CODE) {
    throw unsupported("the .sb file holds no machine code", {
      offset: Sb.codeType,
      advice: "Dump the shader as it runs.",
    });
  }
  if (!hasSignature(bytes, "Shdr", Sb.header)) throw badInput("the .sb file has no Shdr header", { offset: Sb.header });
  return readShdr(bytes.subarray(Sb.header), format);
}

function readShdr(bytes: Uint8Array, format: string): Container<AmdState> {
  const header = new ByteReader(bytes, "the PS4 shader");
  const type = header.u8(Shdr.type);
  const stage = STAGE_OF_TYPE[type];
  if (!stage) throw badInput(`the Shdr header has the unknown type ${type}`, { offset: Shdr.type });
  const [length, slots] = [bits(header.u32(Shdr.common), 0, 23), header.u8(Shdr.common + 3)];
  const embedded = 16 * header.u16(Shdr.embedded);
  const start = Shdr.common + 4 * header.u8(Shdr.words);
  const padding = embedded && -length & 3;
  const code = header.slice(start, length + padding + embedded);
  const [footer] = footersIn(code.subarray(0, length));
  // Only the footer tells a domain shader from a vertex shader.
  const inner = footer === undefined ? { stage } : withFooter(code, footer).state;
  const state: AmdState = {
    ...inner,
    rsrc1: header.u32(Shdr.rsrc1),
    rsrc2: header.u32(Shdr.rsrc2),
    scratchBytes: 4 * header.u16(Shdr.scratch),
    embeddedConstants: embedded ? [length + padding, embedded] : undefined,
  };
  const entry: ContainedEntry<AmdState> = { name: "main", offset: 0, state };
  const own = (index: number): number => header.u32(Shdr.own + 4 * index);
  if (stage === "compute") state.workgroupSize = [own(0) & 0xffff, own(1) & 0xffff, own(2) & 0xffff];
  else if (type === VERTEX_TYPE) readVertex(header, Shdr.own + 16 + 4 * slots, state);
  else if (stage === "fragment") {
    for (const [index, field] of PIXEL_REGISTERS.entries()) state[field] = own(index);
    readPixelInputs(header, Shdr.own + 36 + 4 * slots, entry);
  }
  return { format, code, entries: [entry] };
}

function countOf(header: ByteReader, at: number): number {
  if (header.u8(at) > 32) throw badInput(`the Shdr header lists ${header.u8(at)} inputs or exports`, { offset: at });
  return header.u8(at);
}

function readVertex(header: ByteReader, tables: number, state: AmdState): void {
  const [inputs, exports] = [countOf(header, Shdr.own + 12), countOf(header, Shdr.own + 13)];
  state.vsOutCntl = header.u32(Shdr.own + 8);
  state.vertexInputs = times(inputs, (index) => {
    const [location, register, components] = header.slice(tables + 4 * index, 3) as unknown as [number, number, number];
    if (components >= 1 && components <= 4 && register + components <= 256) return { location, register, components };
    throw badInput(`input ${index} of the Shdr header fills no registers that there are`, {
      offset: tables + 4 * index,
    });
  });
  state.paramLocations = parameterLocations(times(exports, (index) => header.u16(tables + 4 * inputs + 2 * index)));
}

/** Each is respelt as the PS5 has it: a slot after the id, then whether it is flat or custom, and its default. */
function readPixelInputs(header: ByteReader, tables: number, entry: ContainedEntry<AmdState>): void {
  const semantics = times(countOf(header, Shdr.own + 32), (index) => {
    const input = header.u16(tables + 2 * index);
    const shading = (Number(bit(input, 10)) << 22) | (Number(bit(input, 12)) << 24);
    return bits(input, 0, 8) | (index << 8) | shading | (bits(input, 8, 2) << 28);
  });
  const { controls, guess } = inputControls(semantics);
  entry.state.psInputCntl = controls;
  entry.assumptions = guess && [guess];
}

function footersIn(bytes: Uint8Array): number[] {
  const words = wordsOf(bytes);
  const found: number[] = [];
  for (let at = words.indexOf(FOOTER_START); at >= 0; at = words.indexOf(FOOTER_START, at + 1)) {
    if (hasSignature(bytes, "OrbShdr", 4 * at)) found.push(4 * at);
  }
  return found;
}

/** The first shader of a file needs no token. */
function withFooter(bytes: Uint8Array, at: number, previous = 0): ContainedEntry<AmdState> {
  const file = new ByteReader(bytes, "the PS4 shader");
  const footer = new ByteReader(file.slice(at, FOOTER_BYTES), "its footer");
  const word = footer.u32(Footer.kindAndLength);
  const stage = STAGE_OF_KIND[bits(word, 2, 4)];
  if (!stage) throw badInput(`the OrbShdr footer has the unknown kind ${bits(word, 2, 4)}`, { offset: at });
  let offset = at - 8;
  while (offset >= previous && !(file.u32(offset) === TOKEN && offset + 8 * (file.u32(offset + 4) + 1) === at))
    offset -= 8;
  const length = word >>> 8;
  if (offset < 0 && previous === 0 && length >= 4 && length <= at && file.u32(length - 4) === S_ENDPGM) offset = 0;
  if (offset < previous || offset + length > at) {
    throw badInput("the code before an OrbShdr footer lacks its start", {
      offset: at,
      advice: "Dump it from its first word.",
    });
  }
  const count = footer.u8(Footer.slots);
  const slots = at - 4 * (footer.u8(Footer.masksBefore) + count);
  const usageSlots = times(count, (slot) => file.u32(slots + 4 * slot));
  return { name: "main", offset, state: { stage, usageSlots } };
}
