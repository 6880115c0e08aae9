/** Guest memory on the device: one buffer holds every region and the page table that reaches them. */

import type { GuestMemory, Region } from "../../formats/memory.js";
import { PackedMemory } from "../../host/packed-memory.js";
import { alignUp, hex } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import type { BufferRange, DeviceBuffer } from "../device.js";
import type { DeviceData } from "./device-data.js";

/** Shaders read whole vectors, so the last one of a region is bound whole. It lies in the region's last page. */
const WIDEST_ELEMENT = 16;

export class DeviceMemory {
  readonly buffer: DeviceBuffer;
  private readonly packed: PackedMemory;

  /** In an `arena`, the page table holds offsets in the buffer and not device addresses. */
  constructor(
    data: DeviceData,
    private readonly memory: GuestMemory,
    private readonly arena: boolean,
  ) {
    this.packed = new PackedMemory(memory.regions);
    this.buffer = data.bufferAt(this.packed.size, (address) => this.packed.contents(arena ? 0n : address));
  }

  get translationBase(): bigint {
    return (this.arena ? 0n : this.buffer.address) + BigInt(this.packed.rootOffset);
  }

  /**
   * The part of the buffer that holds a guest range, cut off where the job's memory ends.
   * `slack` is how far the range may start before its region, from rounding down. `name` is for the error.
   */
  range(address: number, size: number | undefined, slack: number, name: string): BufferRange {
    const { buffer } = this;
    if (size === 0 || (address === 0 && !this.memory.regionAt(0))) return { buffer, size: 0 };
    const first = this.memory.regions.find(
      (region) => region.address < address + slack && address <= endOf(region) - Math.min(1, region.bytes.length),
    );
    if (!first) {
      throw badInput(`${name} lies at ${hex(address)}, outside the given memory`, {
        advice: "Add it to `memory`, or correct the descriptor or pointer that leads to it.",
      });
    }
    const end = this.memory.regions.reduce(
      (end, region) => (region.address < Math.max(end + 1, address + slack) ? Math.max(end, endOf(region)) : end),
      endOf(first),
    );
    return {
      buffer,
      offset: this.packed.offsetOf(address),
      size: Math.min(size ?? Infinity, alignUp(end, WIDEST_ELEMENT) - address),
    };
  }

  /** What every region holds now. */
  read(): Map<Region, Uint8Array> {
    const bytes = this.buffer.read();
    return new Map(
      this.memory.regions.map((region) => {
        const offset = this.packed.offsetOf(region.address)!;
        return [region, bytes.slice(offset, offset + region.bytes.length)];
      }),
    );
  }
}

function endOf({ address, bytes }: Region): number {
  return address + bytes.length;
}
