import { resolve } from "node:path";
import { realPath } from "../runtime/confined-folder.js";
import { identityOf, isFile, reads, statOf, writeFiles } from "../runtime/files.js";
import type { WaveliftError } from "../support/errors.js";
import { badUsage } from "../support/errors.js";
import { print } from "./terminal.js";

/** Where something goes, if anywhere: a file, or `-` for standard output. */
export type Output = readonly [path: string | undefined, contents: Uint8Array | string];

const inputs = new Set<string>();
reads.onRead = (stats) => stats.isFile() && inputs.add(identityOf(stats));

/** Lets an output replace a file that the command has read. */
export function mayReplace(path: string): void {
  const stats = statOf(path);
  if (stats) inputs.delete(identityOf(stats));
}

export function overInput(path: string): WaveliftError {
  return badUsage(`the output ${path} would replace an input`, { advice: "Name another file." });
}

/** Writes all of the outputs or none, and none over a file that the command has read. */
export function writeOutputs(outputs: readonly Output[]): void {
  const wanted = outputs.flatMap(([path, contents]) => (path === undefined ? [] : [[path, contents] as const]));
  const places = wanted.map(([path]) => (isFile(path) ? realPath(resolve(path)) : resolve(path)));
  const shared = wanted.find(([path], i) => path !== "/dev/null" && places.indexOf(places[i]!) !== i);
  if (shared) throw badUsage(`two outputs go to ${shared[0]}`, { advice: "Give each a file of its own." });
  for (const [path] of wanted) {
    const stats = path === "-" ? undefined : statOf(path);
    if (stats && inputs.has(identityOf(stats))) throw overInput(path);
  }
  writeFiles(wanted.filter(([path]) => path !== "-"));
  for (const [path, contents] of wanted) if (path === "-") print(contents);
}
