/** Bytes that shaders reach: bound buffers, variables, and the device's address space. */

import type { Scalar } from "../ir/bits.js";
import { badInput } from "../support/errors.js";

export interface Memory {
  /** A little-endian scalar of 1, 2, 4 or 8 bytes. */
  read(offset: number, bytes: number): Scalar;
  write(offset: number, bytes: number, value: Scalar): void;
}

/** A range of bytes, as robust as `robustBufferAccess2`: outside it reads give zero and writes are dropped. */
export class ByteMemory implements Memory {
  private readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  read(offset: number, bytes: number): Scalar {
    const { view } = this;
    if (offset < 0 || offset + bytes > this.bytes.length) return bytes === 8 ? 0n : 0;
    if (bytes === 4) return view.getUint32(offset, true);
    if (bytes === 8) return view.getBigUint64(offset, true);
    return bytes === 2 ? view.getUint16(offset, true) : view.getUint8(offset);
  }

  write(offset: number, bytes: number, value: Scalar): void {
    const { view } = this;
    if (offset < 0 || offset + bytes > this.bytes.length) return;
    if (bytes === 4) view.setUint32(offset, value as number, true);
    else if (bytes === 8) view.setBigUint64(offset, value as bigint, true);
    else if (bytes === 2) view.setUint16(offset, value as number, true);
    else view.setUint8(offset, value as number);
  }
}

/** Buffers lie this far apart, so that a pointer which runs off one hits none. */
const SPACING = 2 ** 34;

/** Buffer device addresses. An access that would fault on a GPU is an error here. */
export class AddressSpace implements Memory {
  private readonly buffers: (ByteMemory | undefined)[] = [undefined];

  /** Gives the bytes an address. */
  map(bytes: Uint8Array): bigint {
    const free = this.buffers.indexOf(undefined, 1);
    const index = free < 0 ? this.buffers.length : free;
    this.buffers[index] = new ByteMemory(bytes);
    return BigInt(index * SPACING);
  }

  /** Frees the address, unless other bytes have taken it since. */
  unmap(address: bigint, bytes: Uint8Array): void {
    const index = Number(address) / SPACING;
    if (this.buffers[index]?.bytes === bytes) this.buffers[index] = undefined;
  }

  read(address: number, bytes: number): Scalar {
    return this.bufferAt(address, bytes).read(address % SPACING, bytes);
  }

  write(address: number, bytes: number, value: Scalar): void {
    this.bufferAt(address, bytes).write(address % SPACING, bytes, value);
  }

  private bufferAt(address: number, bytes: number): ByteMemory {
    const buffer = this.buffers[Math.floor(address / SPACING)];
    const isInside = buffer !== undefined && (address % SPACING) + bytes <= buffer.bytes.length;
    if (isInside && address % bytes === 0) return buffer;
    const fault = isInside ? "is misaligned" : "lies in no buffer";
    throw badInput(`the shader's access to ${bytes} bytes at device address 0x${address.toString(16)} ${fault}`);
  }
}
