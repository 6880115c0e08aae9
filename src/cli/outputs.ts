import { resolve } from "node:path";
import { writeFiles } from "../runtime/files.js";
import { badUsage } from "../support/errors.js";
import { print } from "./terminal.js";

/** Where something goes, if anywhere: a file, or `-` for standard output. */
export type Output = readonly [path: string | undefined, contents: Uint8Array | string];

/** Writes all of the outputs or none. */
export function writeOutputs(outputs: readonly Output[]): void {
  const wanted = outputs.flatMap(([path, contents]) => (path === undefined ? [] : [[path, contents] as const]));
  const places = wanted.map(([path]) => resolve(path));
  const shared = wanted.find(([path], i) => path !== "/dev/null" && places.indexOf(places[i]!) !== i);
  if (shared) throw badUsage(`two outputs go to ${shared[0]}`, { advice: "Give each a file of its own." });
  writeFiles(wanted.filter(([path]) => path !== "-"));
  for (const [path, contents] of wanted) if (path === "-") print(contents);
}
