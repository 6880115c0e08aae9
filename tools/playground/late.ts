/** What the worker's build leaves out at first. The compiler's own source imports it all at once, as Node wants. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Plugin } from "esbuild";

const SOURCE = fileURLToPath(new URL("../../src", import.meta.url));
const WORKER = join(SOURCE, "../playground/src/worker");

/** By the file that has them, the imports that many compilations never use. None may be used as that file loads. */
const LATE: Readonly<Record<string, readonly string[]>> = {
  "driver/entries.ts": ["../formats/digest.js"],
  "driver/index.ts": ["../analysis/verify.js", "../ir/print.js", "../targets/spirv/index.js", "./replacement.js"],
  "formats/json.ts": ["jsonc-parser"],
  "formats/packed.ts": ["fzstd", "pako"],
  "formats/text.ts": ["@exodus/bytes/encoding-lite.js"],
  "guests/amd/containers/code-object-metadata.ts": ["@msgpack/msgpack"],
  "guests/amd/index.ts": [
    "../../simt/races/traffic.js",
    "./disassemble.js",
    "./launch/index.js",
    "./masks/own-descriptors.js",
    "./passes/image-shapes.js",
  ],
  "link/index.ts": ["./computed/index.js", "./fixed/clipping.js", "./generated.js", "./reasons.js"],
  "resources/index.ts": ["./memory/vertex-inputs.js"],
  "simt/waves/index.ts": ["./compute.js"],
  "structure/index.ts": ["./dispatch.js", "./goto/index.js"],
};

/** The names that each of those imports, but for types. */
function lateImports(): { importer: string; specifier: string; names: string[] }[] {
  return Object.entries(LATE).flatMap(([file, specifiers]) => {
    const importer = join(SOURCE, file);
    const clauses = [...readFileSync(importer, "utf8").matchAll(/^import \{([^}]*)\} from "(.*)";/gm)];
    return clauses
      .filter(([, , specifier]) => specifiers.includes(specifier!))
      .map(([, list, specifier]) => ({
        importer,
        specifier: specifier!,
        names: list!.replace(/\btype \w+/g, "").match(/\w+/g) ?? [],
      }));
  });
}

/** Starts the compiler with no guest, and with a stand-in for each late import. `worker/late.ts` fetches the real ones. */
export function lateParts(): Plugin {
  const imports = lateImports();
  const standIns = imports.flatMap(({ names }) => names.map((name) => `export const ${name} = late("${name}");`));
  const real = imports.map(({ importer, specifier, names }) => {
    const path = specifier.startsWith(".") ? join(dirname(importer), specifier) : specifier;
    return `export { ${names} } from ${JSON.stringify(path)};`;
  });
  const modules: Record<string, string[]> = {
    "stand-ins": ['import { late } from "./late.js";', ...standIns],
    rest: real,
  };
  return {
    name: "late-parts",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /./ }, ({ importer, path }) => {
        if (path === "late:rest") return { namespace: "late", path: "rest" };
        if (importer === join(SOURCE, "guests/index.ts") && path === "./list.js")
          return { path: join(WORKER, "guests.ts") };
        const isLate = imports.some((each) => each.importer === importer && each.specifier === path);
        return isLate ? { namespace: "late", path: "stand-ins" } : undefined;
      });
      onLoad({ filter: /./, namespace: "late" }, ({ path }) => ({
        contents: modules[path]!.join("\n"),
        resolveDir: WORKER,
      }));
    },
  };
}
