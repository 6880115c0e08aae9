/** OpenCL C to an AMDGPU code object, by clang. */

import { join } from "node:path";
import { cached, compiling, packagePath, readBytes } from "./cache.js";
import { versionStamp } from "./programs.js";

const CLANG = "clang-19";

export interface OpenClOptions {
  waveSize?: 32 | 64;
  cpu?: "gfx1030" | "gfx1013" | "gfx700";
  standard?: "CL1.2" | "CL2.0";
  /** More arguments for clang. Included files are taken to be as fixed as the packages they come from. */
  flags?: readonly string[];
}

export interface CodeObject {
  bytes: Uint8Array<ArrayBuffer>;
  /** Where the bytes lie in the cache. */
  path: string;
}

export function compileOpenCl(source: string, options: OpenClOptions = {}): CodeObject {
  const { waveSize = 64, cpu = "gfx1030", standard = "CL1.2", flags = [] } = options;
  const args = [
    ...["-x", "cl", `-cl-std=${standard}`, "-target", "amdgcn-amd-amdhsa", `-mcpu=${cpu}`, "-O2", "-w"],
    waveSize === 64 ? "-mwavefrontsize64" : "-mno-wavefrontsize64",
    // Debian's device libraries (ROCm 5.2) are older than the final version 5 ABI.
    "-mcode-object-version=4",
    `--rocm-device-lib-path=${packagePath("rocm-device-libs", "usr/lib/x86_64-linux-gnu/amdgcn/bitcode")}`,
    ...flags,
  ];
  const build = compiling({ "source.cl": source }, [CLANG, ...args, "source.cl", "-o", "code.hsaco"]);
  const folder = cached("clang", [versionStamp(CLANG), source, ...args], build);
  const path = join(folder, "code.hsaco");
  return { bytes: readBytes(path), path };
}
