/** AMD's assembly to machine code, by LLVM's assembler. */
import { cached, compiling, readBytes } from "./cache.js";
import { versionStamp } from "./programs.js";

export interface AssemblerOptions {
  waveSize?: 32 | 64;
  cpu?: "gfx1030" | "gfx1013" | "gfx700";
}

/** The bytes of the `.text` section. */
export function assemble(source: string, options: AssemblerOptions = {}): Uint8Array<ArrayBuffer> {
  const { waveSize = 64, cpu = "gfx1030" } = options;
  const args = ["-triple=amdgcn", `-mcpu=${cpu}`, `-mattr=+wavefrontsize${waveSize}`, "-filetype=obj"];
  const toObject = ["llvm-mc-19", ...args, "code.s", "-o", "code.o"];
  const toText = ["llvm-objcopy-19", "-O", "binary", "--only-section=.text", "code.o", "code.bin"];
  const inputs = [versionStamp("llvm-mc-19"), source, ...args];
  return readBytes(cached("llvm-mc", inputs, compiling({ "code.s": source }, toObject, toText)), "code.bin");
}
