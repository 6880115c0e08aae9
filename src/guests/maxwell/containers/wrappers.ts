/** Files that hold other files. */
import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import { ResourceFile, unlessDamaged } from "./resource-file.js";

export interface InnerFile {
  name: string;
  /** Throws where the file is damaged. */
  read(): Uint8Array;
}

export function filesOfSarc(bytes: Uint8Array): InnerFile[] {
  const file = new ByteReader(bytes, "the SARC file");
  if (file.u16(6) === 0xfffe) throw unsupported("the SARC file is big-endian, so it is for the Wii U");
  if (!hasSignature(bytes, "SFAT", 0x14)) throw badInput("the SARC file lacks its table", { offset: 0x14 });
  const tableBytes = file.slice(0x20, 16 * file.u16(0x1a)).length;
  const data = file.u32(0x0c);
  return times(tableBytes / 16, (index) => {
    const [hash, name, start, end] = times(4, (field) => file.u32(0x20 + 16 * index + 4 * field));
    const nameAt = 0x28 + tableBytes + 4 * (name! & 0xffffff);
    const names = new ByteReader(bytes.subarray(nameAt, nameAt + 256), "the SARC file");
    return {
      name: (name! >>> 24 && unlessDamaged(() => names.text(0))) || hash!.toString(16).padStart(8, "0"),
      read: () => file.slice(data + start!, end! - start!),
    };
  });
}

/** A model's external files, among which its shaders are. */
export function filesOfBfres(bytes: Uint8Array): InnerFile[] {
  const file = new ResourceFile(bytes, "BFRES", (major) => major <= 10);
  const table = file.major >= 9 ? 0xb8 : 0x98;
  return file.array(table, file.count(table + 8), 16).map((at, index) => ({
    name: unlessDamaged(() => file.key(table + 8, index)) || `file${index}`,
    read: () => file.slice(file.i64(at), file.u32(at + 8)),
  }));
}
