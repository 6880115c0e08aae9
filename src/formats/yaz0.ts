/** Nintendo's run-length packing. */
import { ByteReader, viewOf } from "../support/bytes.js";
import { badInput } from "../support/errors.js";

/** Three bytes copy at most 273. */
const BEST_RATIO = 91;

/** `reserve` is told the size before it is allocated. */
export function unpackYaz0(bytes: Uint8Array, reserve: (size: number) => void): Uint8Array {
  const file = new ByteReader(bytes, "the Yaz0 file");
  const size = viewOf(file.slice(4, 4)).getUint32(0);
  file.slice(0x10, Math.floor(size / BEST_RATIO));
  reserve(size);
  const out = new Uint8Array(size);
  let at = 0x10;
  let flags = 0;
  for (let done = 0, item = 0; done < size; item++) {
    if (item % 8 === 0) flags = file.u8(at++);
    const first = file.u8(at++);
    if (flags & (0x80 >> (item % 8))) {
      out[done++] = first;
      continue;
    }
    const distance = (((first & 15) << 8) | file.u8(at++)) + 1;
    const end = Math.min(size, done + (first >> 4 ? (first >> 4) + 2 : file.u8(at++) + 18));
    if (distance > done) throw badInput("the Yaz0 file is damaged: it copies from before its start", { offset: at });
    for (; done < end; done++) out[done] = out[done - distance]!;
  }
  return out;
}
