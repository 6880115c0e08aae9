/** Khronos's judges of SPIR-V: SPIRV-Tools as Debian 13 has it, and SPIRV-Cross. */
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bytesOf, wordsOf } from "./bytes.js";
import { cachedFile, packagePath } from "./cache.js";
import { type Ask, buildC, startServer } from "./native.js";
import { execute, versionStamp } from "./programs.js";

const LOADER = "ld-linux-x86-64.so.2";

/** Runs one of SPIRV-Tools' programs under Debian 13's loader, since it needs that release's C library. */
function runSpirvTool(name: string, args: readonly string[], input: string | ArrayBufferView): Buffer {
  const libraries = packagePath("spirv-tools", "usr/lib/x86_64-linux-gnu");
  const command = ["--library-path", libraries, packagePath("spirv-tools", "usr/bin", name), ...args];
  return execute(join(libraries, LOADER), command, {
    input: typeof input === "string" ? input : bytesOf(input),
  });
}

let validator: { ask: Ask; folder: string } | undefined;

/** The library is static and needs Debian 13's C library, so the server is linked to that, and runs under its loader. */
function startValidator(): { ask: Ask; folder: string } {
  const libraries = packagePath("spirv-tools", "usr/lib/x86_64-linux-gnu");
  const linked = ["libSPIRV-Tools.a", "libstdc++.so.6", "libm.so.6", "libc.so.6", "libgcc_s.so.1", LOADER];
  const flags = ["-I", packagePath("spirv-tools", "usr/include"), ...linked.map((name) => join(libraries, name))];
  const program = buildC(new URL("spirv-val.c", import.meta.url), flags);
  const folder = mkdtempSync(join(tmpdir(), "wavelift-val-"));
  return { ask: startServer(join(libraries, LOADER), ["--library-path", libraries, program, folder]), folder };
}

/** What spirv-val has against the module, or `undefined` where it is valid. */
export function spirvFault(spirv: ArrayBufferView, environment = "vulkan1.3"): string | undefined {
  validator ??= startValidator();
  writeFileSync(join(validator.folder, "in.spv"), bytesOf(spirv));
  if (validator.ask([environment])) return undefined;
  return readFileSync(join(validator.folder, "errors.txt"), "utf8") || "the validator cannot read it";
}

/** Throws with spirv-val's complaint unless the module is valid. */
export function validateSpirv(spirv: ArrayBufferView, environment = "vulkan1.3"): void {
  const fault = spirvFault(spirv, environment);
  if (fault !== undefined) throw new Error(`spirv-val: ${fault}`);
}

export function assembleSpirv(text: string, environment = "vulkan1.3"): Uint32Array {
  return wordsOf(runSpirvTool("spirv-as", ["--target-env", environment, "-o", "-", "-"], text));
}

/** By the id of a specialisation constant. */
export type Constants = Record<number, number | boolean>;

/** The module with plain constants, and without the branches that they rule out. The others keep their defaults. */
export function specialise(spirv: Uint32Array, constants: Constants = {}): Uint32Array {
  const values = Object.entries(constants).map(([id, value]) => `${id}:${value}`);
  const passes = ["freeze-spec-const", "fold-spec-const-op-composite", "ccp", "eliminate-dead-branches"];
  if (values.length > 0) passes.unshift(`set-spec-const-default-value=${values.join(" ")}`);
  const args = ["--skip-validation", ...passes.map((pass) => `--${pass}`), "-o", "-", "-"];
  const inputs = [versionStamp(packagePath("spirv-tools", "usr/bin/spirv-opt")), ...args, bytesOf(spirv)];
  return wordsOf(cachedFile("specialised", inputs, "out.spv", () => runSpirvTool("spirv-opt", args, spirv)));
}

export function optimiseSpirv(spirv: Uint32Array): Uint32Array {
  const inputs = [versionStamp(packagePath("spirv-tools", "usr/bin/spirv-opt")), bytesOf(spirv)];
  const args = ["--skip-validation", "-O", "-o", "-", "-"];
  return wordsOf(cachedFile("optimised", inputs, "out.spv", () => runSpirvTool("spirv-opt", args, spirv)));
}

export function disassembleSpirv(spirv: ArrayBufferView): string {
  return runSpirvTool("spirv-dis", ["--no-color", "-"], spirv).toString();
}

export function spirvToMsl(spirv: ArrayBufferView): string {
  return execute("spirv-cross", ["--msl", "--msl-version", "30000", "-"], { input: bytesOf(spirv) }).toString();
}
