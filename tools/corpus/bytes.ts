/** Views between bytes and wider numbers. */
import { bytesOf } from "../../src/support/bytes.js";

export { alignUp, bytesOf, viewOf } from "../../src/support/bytes.js";

/** Always a copy. */
export function wordsOf(view: ArrayBufferView): Uint32Array {
  return new Uint32Array(new Uint8Array(bytesOf(view)).buffer);
}

export function floatsOf(view: ArrayBufferView): Float32Array {
  return new Float32Array(wordsOf(view).buffer);
}
