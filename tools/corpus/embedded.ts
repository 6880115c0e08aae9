/** Finds the shaders that programs and libraries carry inside them. */
import { SpvOp } from "../../src/spirv-binary/enums.js";
import { bytesOf, viewOf, wordsOf } from "./bytes.js";
import { digest, readBytes } from "./cache.js";
import { opcodeOf } from "./spirv-words.js";

/** The file from each place where `signature` stands. */
function tailsAt(path: string, signature: readonly number[]): Uint8Array[] {
  const [file, wanted] = [Buffer.from(readBytes(path).buffer), Uint8Array.from(signature)];
  const tails: Uint8Array[] = [];
  for (let at = file.indexOf(wanted); at >= 0; at = file.indexOf(wanted, at + 1)) tails.push(file.subarray(at));
  return tails;
}

/** A module states no length. It ends where a function does and no other starts. */
function moduleAt(bytes: Uint8Array): Uint32Array | undefined {
  const word = (index: number): number => viewOf(bytes).getUint32(4 * index, true);
  if (opcodeOf([word(5)]) !== SpvOp.Capability) return undefined;
  let at = 5;
  while (opcodeOf([word(at)]) !== SpvOp.FunctionEnd || word(at + 1) === ((5 << 16) | SpvOp.Function))
    at += word(at) >>> 16;
  return wordsOf(bytes.subarray(0, 4 * (at + 1)));
}

/** The distinct SPIR-V modules, which take `names` in the order of the file. */
export function embeddedSpirv(path: string, names: readonly string[]): Record<string, Uint32Array> {
  const all = tailsAt(path, [0x03, 0x02, 0x23, 0x07]).flatMap((tail) => moduleAt(tail) ?? []);
  const distinct = [...new Map(all.map((module) => [digest([bytesOf(module)]), module])).values()];
  if (distinct.length !== names.length)
    throw new Error(`${path} holds ${distinct.length} modules, not ${names.length}.`);
  return Object.fromEntries(names.map((name, index) => [name, distinct[index]!]));
}

/** Offsets in an ELF header. */
const ELF = { machine: 0x12, sectionHeaders: 0x28, chip: 0x30, sectionBytes: 0x3a, sections: 0x3c };
const AMDGPU = 224;

/** The code objects for these chips, by LLVM's number for each. An object ends with its section headers. */
export function embeddedCodeObjects(path: string, chips: Record<number, string>): Record<string, Uint8Array> {
  const objects = tailsAt(path, [...Buffer.from("\x7fELF\x02\x01")]).flatMap((tail) => {
    const header = viewOf(tail);
    const chip = header.getUint16(ELF.machine, true) === AMDGPU ? chips[tail[ELF.chip]!] : undefined;
    const table = header.getUint16(ELF.sections, true) * header.getUint16(ELF.sectionBytes, true);
    return chip ? [[chip, tail.subarray(0, header.getUint32(ELF.sectionHeaders, true) + table)] as const] : [];
  });
  return Object.fromEntries(objects);
}
