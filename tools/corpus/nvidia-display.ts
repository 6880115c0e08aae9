/** The 34 shaders that NVIDIA's own compiler made for its open display driver (MIT). They come without sources. */

import { readdirSync } from "node:fs";
import { ElfFile } from "../../src/guests/amd/containers/elf.js";
import { viewOf } from "./bytes.js";
import { packagePath, readBytes } from "./cache.js";
import { execute } from "./programs.js";

/** A program's record: its offset in the heap, and at byte 6 the index of its bank 1, or -1. */
const RECORD_BYTES = 12;

export interface DisplayShader {
  name: string;
  /** With its program header. */
  code: Uint8Array;
  /** Constant bank 1, which holds its jump tables. */
  constants: Uint8Array | undefined;
}

let shaders: DisplayShader[] | undefined;

export function displayShaders(): DisplayShader[] {
  shaders ??= extract();
  return shaders;
}

function extract(): DisplayShader[] {
  const sources = packagePath("nvidia-modeset", "usr/src");
  const elf = new ElfFile(readBytes(sources, readdirSync(sources)[0]!, "nvidia-modeset/nv-modeset-kernel.o_binary"));
  const section = (name: string): Uint8Array => elf.contents(elf.sectionNamed(name)!).slice();
  const symbols = elf.symbols(elf.sectionNamed(".symtab")!);
  const [start, end] = ["start", "end"].map((at) =>
    symbols.find(({ name }) => name.endsWith(`maxwell_shaders_xz_${at}`)),
  );
  const input = elf.contents(elf.sectionAt(start!.section)).subarray(start!.value, end!.value);
  const heap = execute("xz", ["-d"], { input });
  const records = viewOf(section(".rodata.MaxwellProgramInfo"));
  const count = records.byteLength / RECORD_BYTES;
  const offsetOf = (index: number): number =>
    index < count ? records.getUint32(index * RECORD_BYTES, true) : heap.length;
  return Array.from({ length: count }, (_, index) => {
    const bank = records.getInt8(index * RECORD_BYTES + 6);
    return {
      name: String(index).padStart(2, "0"),
      code: heap.subarray(offsetOf(index), offsetOf(index + 1)),
      constants: bank < 0 ? undefined : section(`.rodata.MaxwellConstantBuf${bank}`),
    };
  });
}
