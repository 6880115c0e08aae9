/** Apart from the other packings, since its dictionary is large and the playground fetches it only with its guest. */
import { brotliDecode } from "brotli-lib/decode";
import { unpacking } from "./packed.js";

/** The first `size` bytes, with zeros where the stream has fewer. */
export function unpackBrotli(bytes: Uint8Array, size: number): Uint8Array {
  return unpacking("a Brotli stream", () => brotliDecode(bytes, size));
}
