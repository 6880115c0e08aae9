/** Views between bytes and wider numbers. */

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A copy, since the bytes need not be aligned. */
export function wordsOf(bytes: ArrayBufferView): Uint32Array {
  return new Uint32Array(Uint8Array.from(bytesOf(bytes)).buffer);
}

export function floatsOf(bytes: ArrayBufferView): Float32Array {
  return new Float32Array(wordsOf(bytes).buffer);
}

export function viewOf(bytes: ArrayBufferView): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function alignUp(value: number, alignment: number): number {
  return Math.ceil(value / alignment) * alignment;
}

export function hex32(value: number): string {
  return `0x${(value >>> 0).toString(16).padStart(8, "0")}`;
}
