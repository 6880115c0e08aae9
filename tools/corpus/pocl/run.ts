/** Runs an OpenCL kernel from its source on PoCL, as the reference for our translation of clang's build of it. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import { CACHE, cached } from "../cache.js";
import { attempt } from "../programs.js";

/** A value's bytes, or the texels of an RGBA float image of the launch's size. */
export interface PoclArgument {
  bytes: Uint8Array;
  isImage: boolean;
}

/** One invocation for each texel. */
export interface PoclLaunch {
  kernel: string;
  width: number;
  height: number;
  args: PoclArgument[];
}

export interface PoclRequest {
  path: string;
  launches: PoclLaunch[];
}

/** The final bytes of each launch's arguments. PoCL gets a process of its own, apart from lavapipe's use of LLVM. */
export function runOnPocl(request: PoclRequest): Uint8Array[][] {
  const input = serialize(request);
  const folder = cached("pocl", [readFileSync(request.path), input], (folder) => {
    const host = fileURLToPath(new URL("host.ts", import.meta.url));
    const args = ["--import", "tsx", host, join(folder, "results.bin")];
    const env = { POCL_CACHE_DIR: join(CACHE, "built", "pocl-programs") };
    const { status, stderr } = attempt(process.execPath, args, { input, env });
    if (status !== 0) throw new Error(`PoCL failed on ${request.path}\n${stderr}`);
  });
  return deserialize(readFileSync(join(folder, "results.bin")));
}
