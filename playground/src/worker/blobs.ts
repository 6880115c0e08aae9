/** Reads the user's files as the compiler wants them: at once, when it turns out to need one. */
import type { Folder } from "../../../src/guests/guest.js";
import { hasSignature } from "../../../src/support/bytes.js";
import { pastLimit } from "../../../src/support/errors.js";
import { LIMITS } from "../../../src/support/limits.js";
import { getOrMake } from "../../../src/support/maps.js";
import { baseName } from "../paths.js";

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

const SMALL_BYTES = 1 << 18;

let readAhead = new Map<Blob, ArrayBuffer | undefined>();

export function bytesIn(blob: Blob, limit: number = LIMITS.fileBytes): Uint8Array {
  if (blob.size > limit) throw pastLimit(`the file exceeds ${limit >> 20} MiB`);
  return new Uint8Array(readAhead.get(blob) ?? new FileReaderSync().readAsArrayBuffer(blob));
}

/** Each read waits for another process, so many small files are read side by side before they are asked for. */
export async function prefetch(blobs: readonly Blob[]): Promise<void> {
  const small = blobs.filter(({ size }) => size <= SMALL_BYTES);
  // A file that cannot be read fails again when it is asked for.
  const read = await Promise.all(small.map((blob) => blob.arrayBuffer().catch(() => undefined)));
  readAhead = new Map(small.map((blob, index) => [blob, read[index]]));
}

/** The files of one folder, by name. */
export class Siblings {
  private readonly searches = new Map<string, ReturnType<Folder["heads"]>>();

  constructor(readonly files: ReadonlyMap<string, Blob>) {}

  around(path: string, onRead?: (name: string, blob: Blob) => void): Folder {
    return {
      ownName: baseName(path),
      read: (name) => {
        const blob = this.files.get(name);
        if (blob) onRead?.(name, blob);
        return blob && bytesIn(blob, LIMITS.archiveBytes);
      },
      heads: (signature, length) =>
        getOrMake(this.searches, `${length} ${signature}`, () =>
          [...this.files]
            .map(([name, blob]) => [name, bytesIn(blob.slice(0, length))] as const)
            .filter(([, head]) => hasSignature(head, signature)),
        ),
    };
  }
}
