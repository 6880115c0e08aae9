/** A folder of edited shaders, each with the hash of its original in its name. */
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Replacement } from "../api/options.js";
import { badInput } from "../support/errors.js";
import { isFile, readFile, systemFailure } from "./files.js";

/** `water-03c1f0a95b7e22d4.frag.spv`, in any folder under it. Other files, such as the GLSL, are passed over. */
export function readReplacements(folder: string): Map<string, Replacement> {
  const found = new Map<string, Replacement>();
  for (const path of filesUnder(folder).filter((each) => /\.spv$/i.test(each) && !basename(each).startsWith("."))) {
    const hash = /(?<![\da-f])[\da-f]{16}(?![\da-f])/.exec(basename(path).toLowerCase())?.[0];
    if (!hash)
      throw badInput("its name has no hash", {
        file: path,
        advice: "Put in it the sixteen digits that decompile and inspect give.",
      });
    if (found.has(hash))
      throw badInput(`it replaces the same shader as ${found.get(hash)!.name}`, {
        file: path,
        advice: "Keep one of them.",
      });
    found.set(hash, { name: path, spirv: readFile(path) });
  }
  return found;
}

function filesUnder(folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: "utf8" })
      .sort()
      .map((name) => join(folder, name))
      .filter(isFile);
  } catch (error) {
    throw systemFailure(error, "list", folder);
  }
}
