/**
 * Builds dist/: the command, the library for `import`, `require` and browsers, their types, and the notices of what is bundled.
 *
 *   npm run build
 *   npm run build check    also fails where the public API differs from its report
 *   npm run generate api   also rewrites that report
 */
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleForBrowser } from "./browser.js";
import { bundleCommand, bundleLibrary } from "./bundles.js";
import { mendDependencies } from "./mend-dependencies.js";
import { buildTypes, type ReportMode } from "./types.js";

const OUTPUT = "dist";

function notices(inputs: readonly string[]): string {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notice = (folder: string): string => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file`);
    return `== ${folder.replace(/.*node_modules\//, "")} ==\n\n${readFileSync(join(folder, file), "utf8")}`;
  };
  return ["The files in this folder contain code from the packages below.\n", ...[...packages].sort().map(notice)].join(
    "\n",
  );
}

mendDependencies();
rmSync(OUTPUT, { recursive: true, force: true });
const inputs = [...bundleCommand(OUTPUT), ...bundleLibrary(OUTPUT)];
bundleForBrowser("src/index.ts", OUTPUT, "browser");
writeFileSync(join(OUTPUT, "THIRD-PARTY-NOTICES.txt"), notices(inputs));
buildTypes(OUTPUT, (process.argv[2] as ReportMode | undefined) ?? "ignore");
