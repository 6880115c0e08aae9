/** The record of what runs have written into an output folder. It is all that a later run may remove from there. */
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJson } from "../../formats/json.js";
import { ConfinedFolder } from "../../runtime/confined-folder.js";
import { isFile, readFile, removeIfPossible, writeFiles } from "../../runtime/files.js";
import { jsonText } from "../terminal.js";
import type { Written } from "./output-tree.js";
import { fingerprint } from "./output-tree.js";

const NAME = ".wavelift-outputs.json";

/** By the target and the path of the input. */
const schema = z.object({ version: z.literal(1), inputs: z.record(z.string(), z.record(z.string(), z.string())) });

export class Ledger {
  private readonly inputs: Map<string, Written>;
  private readonly path: string;

  constructor(
    private readonly root: string,
    private readonly target: string,
  ) {
    this.path = join(root, NAME);
    this.inputs = new Map(Object.entries(this.read()));
  }

  /** Removes what an earlier run made of this input and this run has not, unless somebody has changed it since. */
  update(input: string, written: Written): void {
    const key = `${this.target}:${input}`;
    for (const [name, digest] of Object.entries(this.inputs.get(key) ?? {})) {
      if (!Object.hasOwn(written, name) && this.holds(name, digest)) removeIfPossible(join(this.root, name));
    }
    if (Object.keys(written).length > 0) this.inputs.set(key, written);
    else this.inputs.delete(key);
  }

  save(): void {
    if (this.inputs.size === 0 && !isFile(this.path)) return;
    const inputs = Object.fromEntries([...this.inputs].sort(([a], [b]) => (a < b ? -1 : 1)));
    const text = jsonText({ version: 1, inputs });
    if (!this.holds(NAME, fingerprint(Buffer.from(text)))) writeFiles([[this.path, text]]);
  }

  private holds(name: string, digest: string): boolean {
    try {
      return fingerprint(new ConfinedFolder(this.root).read(name, Infinity)) === digest;
    } catch {
      return false;
    }
  }

  /** Without a record that can be read, nothing is known to be ours. */
  private read(): Record<string, Written> {
    try {
      return schema.parse(parseJson(readFile(this.path, Infinity), Infinity)).inputs;
    } catch {
      return {};
    }
  }
}
