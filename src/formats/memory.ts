import { ADDRESS_SPACE, type CommonState, type ReadConstantBank, type ReadMemory } from "../guests/state.js";
import { concatBytes, hex } from "../support/bytes.js";
import { badInput } from "../support/errors.js";

/** Bytes at a guest address. */
export interface Region {
  address: number;
  bytes: Uint8Array;
}

/** A guest's address space, made of regions that do not overlap. */
export class GuestMemory {
  /** In the order of their addresses. */
  readonly regions: readonly Region[];

  constructor(regions: readonly Region[]) {
    this.regions = regions.toSorted((a, b) => a.address - b.address);
    this.regions.forEach((region, i) => {
      const next = this.regions[i + 1]?.address;
      if (region.address + region.bytes.length <= (next ?? ADDRESS_SPACE)) return;
      const obstacle = next === undefined ? "the end of the 48-bit address space" : `the memory at ${hex(next)}`;
      throw badInput(`the ${region.bytes.length} bytes at ${hex(region.address)} run into ${obstacle}`, {
        advice: "Give each guest byte once.",
      });
    });
  }

  regionAt(address: number): Region | undefined {
    return this.regions.find((region) => address >= region.address && address < region.address + region.bytes.length);
  }

  readonly allocationAt: NonNullable<CommonState["allocationAt"]> = (address) => {
    const region = this.regionAt(address);
    return region && { address: region.address, size: region.bytes.length };
  };

  /** A read may span regions that touch. */
  readonly read: ReadMemory = (address, length) => {
    const pieces: Uint8Array[] = [];
    let at = address % ADDRESS_SPACE;
    for (let left = length; left > 0; ) {
      const region = this.regionAt(at);
      if (!region) return undefined;
      const piece = region.bytes.subarray(at - region.address, at - region.address + left);
      pieces.push(piece);
      at += piece.length;
      left -= piece.length;
    }
    return pieces.length === 1 ? pieces[0] : concatBytes(pieces);
  };
}

export function bankReader(banks: ReadonlyMap<number, Uint8Array>): ReadConstantBank {
  return (bank, offset, length) => {
    const bytes = banks.get(bank);
    return bytes && offset >= 0 && offset + length <= bytes.length
      ? bytes.subarray(offset, offset + length)
      : undefined;
  };
}
