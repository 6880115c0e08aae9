/** The parts of little-endian ELF64 that AMDGPU files use. */

import { alignUp, ByteReader, isElf } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";

const EM_AMDGPU = 224;
const ET_REL = 1;
const SECTION_HEADER_BYTES = 64;
/** Symbols and relocations have the same size. */
const ENTRY_BYTES = 24;

export const SectionType = { symtab: 2, rela: 4, note: 7, nobits: 8, rel: 9, dynsym: 11 } as const;
export const SectionFlag = { write: 1, alloc: 2, execute: 4 } as const;

export interface Section {
  name: string;
  type: number;
  flags: number;
  address: number;
  offset: number;
  size: number;
  link: number;
  info: number;
  alignment: number;
}

export interface ElfSymbol {
  name: string;
  isFunction: boolean;
  /** The index of its section; 0 where it is undefined. */
  section: number;
  value: number;
}

export interface Relocation {
  offset: number;
  type: number;
  symbol: number;
  /** Absent in a REL section, where the addend lies in the bytes to be changed. */
  addend?: number;
}

export function isAmdgpuElf(bytes: Uint8Array): boolean {
  return isElf(bytes) && (bytes.length < 20 || (bytes[18] === EM_AMDGPU && bytes[19] === 0));
}

export class ElfFile {
  readonly sections: readonly Section[];
  readonly relocatable: boolean;
  readonly flags: number;
  private readonly reader: ByteReader;

  constructor(bytes: Uint8Array) {
    this.reader = new ByteReader(bytes, "the ELF file");
    if (this.reader.u16(4) !== 0x0102) {
      throw badInput("the ELF file is not 64-bit little-endian", { offset: 4, advice: "Build it for amdgcn." });
    }
    this.relocatable = this.reader.u16(16) === ET_REL;
    this.flags = this.reader.u32(48);
    this.sections = this.readSections();
  }

  sectionNamed(name: string): Section | undefined {
    return this.sections.find((section) => section.name === name);
  }

  sectionAt(index: number): Section {
    const section = this.sections[index];
    if (!section) throw badInput(`the ELF file refers to section ${index}, and has ${this.sections.length}`);
    return section;
  }

  contents(section: Section): Uint8Array {
    return this.reader.slice(section.offset, section.size);
  }

  symbols(table: Section): ElfSymbol[] {
    const names = this.sectionAt(table.link).offset;
    return this.entries(table, ENTRY_BYTES).map((at) => ({
      name: this.reader.text(names + this.reader.u32(at)),
      isFunction: (this.reader.u8(at + 4) & 15) === 2,
      section: this.reader.u16(at + 6),
      value: this.reader.i64(at + 8),
    }));
  }

  relocations(table: Section): Relocation[] {
    const hasAddend = table.type === SectionType.rela;
    return this.entries(table, hasAddend ? ENTRY_BYTES : 16).map((at) => ({
      offset: this.reader.i64(at),
      type: this.reader.u32(at + 8),
      symbol: this.reader.u32(at + 12),
      addend: hasAddend ? this.reader.i64(at + 16) : undefined,
    }));
  }

  /** The contents of the first note with this owner and type. */
  note(owner: string, type: number): Uint8Array | undefined {
    for (const section of this.sections.filter((candidate) => candidate.type === SectionType.note)) {
      const notes = new ByteReader(this.contents(section), "the ELF file's note");
      for (let at = 0; at + 12 <= section.size; ) {
        const body = at + 12 + alignUp(notes.u32(at), 4);
        const length = notes.u32(at + 4);
        if (notes.u32(at + 8) === type && notes.text(at + 12) === owner) return notes.slice(body, length);
        at = body + alignUp(length, 4);
      }
    }
    return undefined;
  }

  /** The file offsets of a table's entries. */
  private entries(table: Section, entryBytes: number): number[] {
    const length = Math.floor(this.contents(table).length / entryBytes);
    return Array.from({ length }, (_, i) => table.offset + i * entryBytes);
  }

  private readSections(): Section[] {
    const { reader } = this;
    const header = (index: number): number => reader.i64(40) + index * SECTION_HEADER_BYTES;
    const names = reader.i64(header(reader.u16(62)) + 24);
    return Array.from({ length: reader.u16(60) }, (_, index) => {
      const at = header(index);
      reader.slice(at, SECTION_HEADER_BYTES);
      return {
        name: reader.text(names + reader.u32(at)),
        type: reader.u32(at + 4),
        flags: reader.u32(at + 8),
        address: reader.i64(at + 16),
        offset: reader.i64(at + 24),
        size: reader.i64(at + 32),
        link: reader.u32(at + 40),
        info: reader.u32(at + 44),
        alignment: Math.max(1, reader.i64(at + 48)),
      };
    });
  }
}
