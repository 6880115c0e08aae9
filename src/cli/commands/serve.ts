import { createWriteStream } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { readReplacements } from "../../runtime/replacements.js";
import { serve } from "../serve/server.js";

export interface ServeFlags {
  jobs?: number;
  /** In seconds. */
  timeLimit: number;
  cache?: string;
  /** In MiB. */
  cacheLimit: number;
  replace?: string;
}

export async function serveCommand({ jobs, timeLimit, cache, cacheLimit, replace }: ServeFlags): Promise<void> {
  // On Windows `process.stdout` writes to a pipe synchronously, which would stop the reader while the host is writing too.
  const output = process.platform === "win32" ? createWriteStream("", { fd: 1 }) : process.stdout;
  // Nobody is left to answer once the host has closed its end.
  output.prependListener("error", () => process.exit());
  await serve(process.stdin, output, {
    threads: jobs ?? availableParallelism(),
    timeLimitMs: 1000 * timeLimit,
    replacements: replace === undefined ? undefined : readReplacements(replace),
    cache: cache === undefined ? undefined : { folder: resolve(cache), limit: cacheLimit * 2 ** 20 },
  });
}
