/** RDNA2 assembly to machine code, by LLVM's assembler. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached, readBytes } from "./cache.js";
import { execute, versionStamp } from "./programs.js";

export interface AssemblerOptions {
  waveSize?: 32 | 64;
  cpu?: "gfx1030" | "gfx1013";
}

/** The bytes of the `.text` section. */
export function assemble(source: string, options: AssemblerOptions = {}): Uint8Array<ArrayBuffer> {
  const { waveSize = 64, cpu = "gfx1030" } = options;
  const args = ["-triple=amdgcn", `-mcpu=${cpu}`, `-mattr=+wavefrontsize${waveSize}`, "-filetype=obj"];
  const folder = cached("llvm-mc", [versionStamp("llvm-mc-19"), source, ...args], (cwd) => {
    writeFileSync(join(cwd, "code.s"), source);
    execute("llvm-mc-19", [...args, "code.s", "-o", "code.o"], { cwd });
    execute("llvm-objcopy-19", ["-O", "binary", "--only-section=.text", "code.o", "code.bin"], { cwd });
  });
  return readBytes(folder, "code.bin");
}
