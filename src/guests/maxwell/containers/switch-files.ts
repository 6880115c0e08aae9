/** The files of Switch games, homebrew and emulators, however they are nested. See docs/switch.md. */
import { tooDeep, unpacked } from "../../../formats/packed.js";
import { hasSignature } from "../../../support/bytes.js";
import { NoShader } from "../../../support/errors.js";
import { LIMITS } from "../../../support/limits.js";
import { getOrMake } from "../../../support/maps.js";
import type { Container, Folder, InputFile } from "../../guest.js";
import type { MaxwellState } from "../state.js";
import { readBfsha } from "./bfsha.js";
import { readBnsh } from "./bnsh.js";
import { Collection } from "./collection.js";
import { readDksh } from "./dksh.js";
import {
  CODE_SIGNATURE,
  CONTROL_SIGNATURE,
  isEpicsh,
  isPack,
  loneControl,
  readCode,
  readEpicsh,
  readPack,
} from "./nvn.js";
import { unlessDamaged } from "./resource-file.js";
import { readRyujinxCache, refuseCachePart } from "./ryujinx.js";
import { filesOfBfres, filesOfSarc, type InnerFile } from "./wrappers.js";
import { readYuzuCache } from "./yuzu.js";

/** Where a file lies. */
interface Setting extends Pick<InputFile, "header" | "folder"> {
  depth: number;
}

/** `prefix` starts the names of its entries. */
type Reader = (bytes: Uint8Array, prefix: string, found: Collection, setting: Setting) => void;

const FORMATS: readonly [name: string, signature: string | ((bytes: Uint8Array) => boolean), read: Reader][] = [
  ["nvn", CODE_SIGNATURE, readCode],
  ["nvn-pack", isPack, readPack],
  ["epicsh", isEpicsh, readEpicsh],
  ["bnsh", "BNSH", (bytes, prefix, found) => readBnsh(bytes, prefix, found)],
  ["bfsha", "FSHA", readBfsha],
  ["bfres", "FRES", wrapper(filesOfBfres)],
  ["sarc", "SARC", wrapper(filesOfSarc)],
  ["yuzu-cache", "yuzucach", readYuzuCache],
  ["ryujinx-cache", "TOCG", readRyujinxCache],
];

/** Of the files that may hold a whole game's shaders. */
export const ARCHIVE_SIGNATURES = ["BNSH", "FSHA", "FRES", "SARC", "yuzucach"];

function formatOf(bytes: Uint8Array): (typeof FORMATS)[number] | undefined {
  return FORMATS.find(([, test]) => (typeof test === "string" ? hasSignature(bytes, test) : test(bytes)));
}

export function openSwitchFile(file: InputFile): Container<MaxwellState> | undefined {
  const { bytes, header, folder } = file;
  const [format, , read] = formatOf(bytes) ?? [];
  if (!format) {
    if (hasSignature(bytes, CONTROL_SIGNATURE)) throw loneControl();
    if (hasSignature(bytes, "yuzuvkch"))
      throw new NoShader("this is the host driver's cache", { advice: "Give the vulkan.bin beside it." });
    refuseCachePart(file);
    return undefined;
  }
  const found = new Collection(file.allowance);
  read!(bytes, "", found, { header, folder, depth: 0 });
  if (found.entries.length === 0) throw new NoShader(`the ${format} file holds no machine code`);
  return { format, code: bytes, entries: found.entries };
}

function wrapper(list: (bytes: Uint8Array) => InnerFile[]): Reader {
  return (bytes, prefix, found, { depth }) => {
    if (depth >= LIMITS.archiveDepth) throw tooDeep();
    const files = list(bytes);
    const folder = folderOf(files);
    for (const { name, read } of files) {
      found.attempt(prefix + name, () => {
        const stored = read();
        found.allowance.spend(stored.length);
        const inner = unpacked(stored, found.allowance);
        const readInner = hasSignature(inner, "DKSH") ? readDksh : formatOf(inner)?.[2];
        const setting = { header: undefined, folder: { ...folder, ownName: name }, depth: depth + 1 };
        readInner?.(inner, `${prefix}${name}/`, found, setting);
      });
    }
  };
}

function folderOf(files: readonly InnerFile[]): Omit<Folder, "ownName"> {
  const contents = new Map(files.map(({ name, read }) => [name, unlessDamaged(read)]));
  const heads = new Map<string, [string, Uint8Array][]>();
  return {
    read: (name) => contents.get(name),
    heads: (signature, length) =>
      getOrMake(heads, signature, () =>
        [...contents].flatMap(([name, bytes]): [string, Uint8Array][] =>
          bytes && hasSignature(bytes, signature) ? [[name, bytes.subarray(0, length)]] : [],
        ),
      ),
  };
}
