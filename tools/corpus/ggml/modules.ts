/** The compute shaders of ggml's Vulkan back end, from the build that node-llama-cpp ships. */
import { closeSync, openSync, readSync } from "node:fs";
import { SpvOp } from "../../../src/spirv-binary/enums.js";
import { cachedFile, packagePath } from "../cache.js";
import { execute, versionStamp } from "../programs.js";
import { instructionsOf, opcodeOf } from "../spirv-words.js";

const library = (): string => packagePath("ggml", "bins/linux-x64-vulkan/libggml-vulkan.so");

let places: Map<string, { offset: number; size: number }> | undefined;

/** Each is a read-only symbol `NAME_data`, whose address is its offset in the file. */
function symbols(): NonNullable<typeof places> {
  const listing = (): string =>
    cachedFile("symbols", [versionStamp(library())], "nm.txt", () => execute("nm", ["-DS", library()])).toString();
  places ??= new Map(
    Array.from(listing().matchAll(/^(\w+) (\w+) R (\w+)_data$/gm), ([, offset, size, name]) => [
      name!,
      { offset: Number(`0x${offset}`), size: Number(`0x${size}`) },
    ]),
  );
  return places;
}

export const ggmlNames = (): string[] => [...symbols().keys()].sort();

export function ggmlModule(name: string): Uint32Array {
  const { offset, size } = symbols().get(name)!;
  const words = new Uint32Array(size / 4);
  const file = openSync(library(), "r");
  readSync(file, words, 0, size, offset);
  closeSync(file);
  return words;
}

export function capabilitiesOf(module: Uint32Array): number[] {
  return instructionsOf(module).flatMap((each) => (opcodeOf(each) === SpvOp.Capability ? each[1]! : []));
}

/** By capability, what neither driver offers on its chip. */
const NOT_OFFERED: Record<number, string> = { 6022: "cooperative matrices", 6912: "dot products of mixed floats" };

export function unofferedFeature(module: Uint32Array): string | undefined {
  return capabilitiesOf(module).flatMap((capability) => NOT_OFFERED[capability] ?? [])[0];
}
