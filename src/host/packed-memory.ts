/**
 * Packs a sparse guest address space into one buffer, with the page table that reaches it.
 *
 *   | guest pages ... | a page for stray accesses | root table | other tables ... |
 *
 * A byte keeps its offset within its page, so alignment and overlap are the guest's. Unmapped addresses lead to the
 * spare page rather than to a fault.
 */

import { hex } from "../support/bytes.js";
import { badInput, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { type AddressTranslation, SPARSE_PAGE_TABLE } from "./options.js";

type PageTable = Extract<AddressTranslation, { kind: "page-table" }>;

export interface GuestRegion {
  address: number;
  bytes: Uint8Array;
}

/** Entries, by index, of one table. Each is the offset of a page or of another table. */
interface Table {
  offset: number;
  length: number;
  entries: Map<number, number>;
  /** What the other entries hold. */
  unmapped: number;
}

const ENTRY_BYTES = 8;
/** An access is translated by its first byte, so one that starts in the spare page may run this far past it. */
const WIDEST_ACCESS = 256;

export class PackedMemory {
  /** Bytes that the buffer needs. */
  readonly size: number;
  /** Where the root table lies in the buffer. Add the buffer's device address to get `translationBase`. */
  readonly rootOffset: number;
  private readonly pageBytes: number;
  private readonly pageOffsets = new Map<number, number>();
  private readonly tables = new Map<number, Table>();
  private end: number;

  constructor(
    private readonly regions: readonly GuestRegion[],
    private readonly shape: PageTable = SPARSE_PAGE_TABLE,
  ) {
    this.pageBytes = 2 ** shape.pageBits;
    for (const page of this.mappedPages()) this.pageOffsets.set(page, this.pageOffsets.size * this.pageBytes);
    const sparePage = this.pageOffsets.size * this.pageBytes;
    this.end = sparePage + this.pageBytes + WIDEST_ACCESS;

    const unmapped = [sparePage];
    for (let level = shape.levels.length - 1; level > 0; level--) unmapped.unshift(this.addTable(level, unmapped[0]!));
    this.rootOffset = this.addTable(0, unmapped[0]!);
    for (const [page, offset] of this.pageOffsets) this.map(page, offset, unmapped);
    this.size = this.end;
  }

  /** Where a guest address lies in the buffer, or undefined where its page is not mapped. */
  offsetOf(address: number): number | undefined {
    const page = this.pageOffsets.get(Math.floor(address / this.pageBytes));
    return page === undefined ? undefined : page + (address % this.pageBytes);
  }

  /** The buffer's contents, given its device address. An arena's address is 0. */
  contents(deviceAddress: bigint): Uint8Array {
    const bytes = new Uint8Array(this.size);
    for (const region of this.regions) bytes.set(region.bytes, this.offsetOf(region.address));
    for (const { offset, length, entries, unmapped } of this.tables.values()) {
      const table = new BigUint64Array(bytes.buffer, offset, length).fill(deviceAddress + BigInt(unmapped));
      for (const [index, target] of entries) table[index] = deviceAddress + BigInt(target);
    }
    return bytes;
  }

  private mappedPages(): number[] {
    const reach = 2 ** this.shape.levels.reduce((sum, bits) => sum + bits, this.shape.pageBits);
    const pages = new Set<number>();
    for (const { address, bytes } of this.regions) {
      const last = address + Math.max(bytes.length, 1) - 1;
      if (last >= reach) throw badInput(`the memory at ${hex(address)} lies beyond what the page table covers`);
      for (let page = Math.floor(address / this.pageBytes); page * this.pageBytes <= last; page++) pages.add(page);
    }
    return [...pages].sort((a, b) => a - b);
  }

  private addTable(level: number, unmapped: number): number {
    const table: Table = { offset: this.end, length: 2 ** this.shape.levels[level]!, entries: new Map(), unmapped };
    this.tables.set(table.offset, table);
    this.end += table.length * ENTRY_BYTES;
    if (this.end > 2 * LIMITS.jobBytes) throw pastLimit("the guest's memory and its page table are too large");
    return table.offset;
  }

  private map(page: number, target: number, unmapped: readonly number[]): void {
    const { levels } = this.shape;
    let table = this.tables.get(this.rootOffset)!;
    let bitsBelow = levels.reduce((sum, bits) => sum + bits, 0);
    for (const [level, bits] of levels.entries()) {
      bitsBelow -= bits;
      const index = Math.floor(page / 2 ** bitsBelow) % 2 ** bits;
      if (level === levels.length - 1) table.entries.set(index, target);
      else {
        if (!table.entries.has(index)) table.entries.set(index, this.addTable(level + 1, unmapped[level + 1]!));
        table = this.tables.get(table.entries.get(index)!)!;
      }
    }
  }
}
