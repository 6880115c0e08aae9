/** Khronos's judges of SPIR-V: SPIRV-Tools as Debian 13 has it, and SPIRV-Cross. */
import { bytesOf, wordsOf } from "./bytes.js";
import { packagePath } from "./cache.js";
import { execute, Refusal } from "./programs.js";

/** Runs one of SPIRV-Tools' programs under Debian 13's loader, since it needs that release's C library. */
export function runSpirvTool(name: string, args: readonly string[], input: string | ArrayBufferView): Buffer {
  const libraries = packagePath("spirv-tools", "usr/lib/x86_64-linux-gnu");
  const command = ["--library-path", libraries, packagePath("spirv-tools", "usr/bin", name), ...args];
  return execute(`${libraries}/ld-linux-x86-64.so.2`, command, {
    input: typeof input === "string" ? input : bytesOf(input),
  });
}

/** What spirv-val has against the module, or `undefined` where it is valid. */
export function spirvFault(spirv: ArrayBufferView, environment = "vulkan1.3"): string | undefined {
  try {
    runSpirvTool("spirv-val", ["--target-env", environment, "-"], spirv);
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message.replace(/^.*\n/, "");
    throw error;
  }
}

/** Throws with spirv-val's complaint unless the module is valid. */
export function validateSpirv(spirv: ArrayBufferView, environment = "vulkan1.3"): void {
  const fault = spirvFault(spirv, environment);
  if (fault !== undefined) throw new Error(`spirv-val: ${fault}`);
}

export function assembleSpirv(text: string, environment = "vulkan1.3"): Uint32Array {
  return wordsOf(runSpirvTool("spirv-as", ["--target-env", environment, "-o", "-", "-"], text));
}

export function disassembleSpirv(spirv: ArrayBufferView): string {
  return runSpirvTool("spirv-dis", ["--no-color", "-"], spirv).toString();
}

export function spirvToMsl(spirv: ArrayBufferView): string {
  return execute("spirv-cross", ["--msl", "--msl-version", "30000", "-"], { input: bytesOf(spirv) }).toString();
}
