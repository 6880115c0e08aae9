/** Loads an AMDGPU ELF file as the HSA runtime would: sections at their addresses, relocations applied. */

import { alignUp, viewOf } from "../../../support/bytes.js";
import { badInput, pastLimit, unsupported } from "../../../support/errors.js";
import { LIMITS } from "../../../support/limits.js";
import { type ElfFile, type ElfSymbol, type Relocation, type Section, SectionFlag, SectionType } from "./elf.js";

const SHN_ABS = 0xfff1;
/** Writable for the loader's sake alone. */
const CONSTANT_AFTER_LOADING = /^\.(got|dynamic|data\.rel\.ro|relro_padding)/;

interface RelocationRule {
  /** What the value counts from: the symbol, the symbol's slot in the offset table, or the image's base. */
  origin: "symbol" | "slot" | "base";
  /** Whether the address of the changed bytes is subtracted. */
  relative: boolean;
  part: "low" | "high" | "whole";
}

/** R_AMDGPU_*, by number. */
const RULES: Record<number, RelocationRule> = {
  1: { origin: "symbol", relative: false, part: "low" },
  2: { origin: "symbol", relative: false, part: "high" },
  3: { origin: "symbol", relative: false, part: "whole" },
  4: { origin: "symbol", relative: true, part: "low" },
  5: { origin: "symbol", relative: true, part: "whole" },
  6: { origin: "symbol", relative: false, part: "low" },
  7: { origin: "slot", relative: true, part: "low" },
  8: { origin: "slot", relative: true, part: "low" },
  9: { origin: "slot", relative: true, part: "high" },
  10: { origin: "symbol", relative: true, part: "low" },
  11: { origin: "symbol", relative: true, part: "high" },
  13: { origin: "base", relative: false, part: "whole" },
};

export class ElfImage {
  readonly bytes: Uint8Array;
  /** Each loaded section's offset in `bytes`. */
  private readonly starts = new Map<Section, number>();
  /** An object that no linker has seen gets an offset table here: one slot for each symbol. */
  private readonly offsetTable: number;

  constructor(
    private readonly elf: ElfFile,
    private readonly base: number,
  ) {
    const end = this.placeSections();
    this.offsetTable = alignUp(end, 8);
    const slots = this.needsOffsetTable() ? this.symbols().length : 0;
    const size = slots ? this.offsetTable + 8 * slots : end;
    if (size > LIMITS.fileBytes) throw pastLimit(`the loaded code object exceeds ${LIMITS.fileBytes >> 20} MiB`);
    this.bytes = new Uint8Array(size);
    for (const [section, start] of this.starts) {
      if (section.type !== SectionType.nobits) this.bytes.set(elf.contents(section), start);
    }
    for (const table of this.relocationTables()) this.relocate(table);
  }

  /** The symbol table; a stripped file has only the dynamic one. */
  symbols(): ElfSymbol[] {
    const ofType = (type: number): Section | undefined => this.elf.sections.find((section) => section.type === type);
    const table = ofType(SectionType.symtab) ?? ofType(SectionType.dynsym);
    return table ? this.elf.symbols(table) : [];
  }

  startOf(section: Section): number {
    const start = this.starts.get(section);
    if (start === undefined) throw badInput(`the ELF file refers to section "${section.name}", which is not loaded`);
    return start;
  }

  offsetOf(symbol: ElfSymbol): number {
    if (symbol.section === 0) {
      throw badInput(`the code object uses "${symbol.name}" and does not define it`, {
        advice: "Link it with the library that defines that symbol.",
      });
    }
    return symbol.value + (this.elf.relocatable ? this.startOf(this.elf.sectionAt(symbol.section)) : 0);
  }

  /** The ranges that hold variables, as start and end. The rest never changes while a kernel runs. */
  mutableRanges(): [number, number][] {
    return [...this.starts]
      .filter(([section]) => section.flags & SectionFlag.write && !CONSTANT_AFTER_LOADING.test(section.name))
      .map(([section, start]) => [start, start + section.size]);
  }

  private placeSections(): number {
    let end = 0;
    for (const section of this.elf.sections) {
      if (!(section.flags & SectionFlag.alloc)) continue;
      const start = this.elf.relocatable ? alignUp(end, section.alignment) : section.address;
      if (start < 0 || section.size < 0) throw badInput(`section "${section.name}" of the ELF file is damaged`);
      this.starts.set(section, start);
      end = Math.max(end, start + section.size);
    }
    return end;
  }

  /** An object's tables count where their target is loaded; a linked file's, where they are loaded themselves. */
  private relocationTables(): Section[] {
    return this.elf.sections
      .filter(({ type }) => type === SectionType.rela || type === SectionType.rel)
      .filter((table) => this.starts.has(this.elf.relocatable ? this.elf.sectionAt(table.info) : table));
  }

  private needsOffsetTable(): boolean {
    const usesSlot = ({ type }: Relocation): boolean => RULES[type]?.origin === "slot";
    return this.relocationTables().some((table) => this.elf.relocations(table).some(usesSlot));
  }

  private relocate(table: Section): void {
    const symbols = this.elf.symbols(this.elf.sectionAt(table.link));
    const start = this.elf.relocatable ? this.startOf(this.elf.sectionAt(table.info)) : 0;
    for (const relocation of this.elf.relocations(table)) {
      if (relocation.type === 0) continue;
      const rule = RULES[relocation.type];
      if (!rule)
        throw unsupported(`the code object has a relocation of type ${relocation.type}`, { advice: "Link it." });
      const at = start + relocation.offset;
      const inPlace =
        rule.part === "whole" ? this.field(at, 8).getBigInt64(0, true) : this.field(at, 4).getInt32(0, true);
      const origin = this.originOf(rule, symbols, relocation.symbol) - (rule.relative ? this.base + at : 0);
      this.write(at, rule.part, BigInt(origin) + BigInt(relocation.addend ?? inPlace));
    }
  }

  private originOf(rule: RelocationRule, symbols: readonly ElfSymbol[], index: number): number {
    if (rule.origin === "base") return this.base;
    const symbol = symbols[index];
    if (!symbol) throw badInput(`a relocation refers to symbol ${index}, and the ELF file has ${symbols.length}`);
    const address = symbol.section === SHN_ABS ? symbol.value : this.base + this.offsetOf(symbol);
    if (rule.origin === "symbol") return address;
    this.write(this.offsetTable + 8 * index, "whole", BigInt(address));
    return this.base + this.offsetTable + 8 * index;
  }

  private write(at: number, part: RelocationRule["part"], value: bigint): void {
    if (part === "whole") this.field(at, 8).setBigInt64(0, value, true);
    else this.field(at, 4).setInt32(0, Number(BigInt.asIntN(32, part === "high" ? value >> 32n : value)), true);
  }

  private field(at: number, length: number): DataView {
    if (at < 0 || at + length > this.bytes.length) throw badInput("a relocation lies outside the code object");
    return viewOf(this.bytes.subarray(at, at + length));
  }
}
