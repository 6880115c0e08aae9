/** Rolls the declarations of each entry point into one file, and keeps the report of the public API in api/. */
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";

/** The script that runs TypeScript's compiler, on any system. */
const TSC = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
const WORK = resolve("dist/declarations");

/** `check` fails where the API differs from its report, `update` rewrites the report, and `ignore` leaves it. */
export type ReportMode = "check" | "update" | "ignore";

export function buildTypes(folder: string, mode: ReportMode): void {
  execFileSync(process.execPath, [TSC, "--declaration", "--emitDeclarationOnly", "--noCheck", "--outDir", WORK], {
    stdio: "inherit",
  });
  if (mode === "update") mkdirSync("api", { recursive: true });
  for (const name of ["index", "node"]) {
    const rollup = resolve(folder, `${name}.d.ts`);
    if (!Extractor.invoke(configuration(name, rollup, mode), { localBuild: mode !== "check" }).succeeded) {
      throw new Error("The public API differs from api/. If that is meant, run `npm run generate api` and commit it.");
    }
    copyFileSync(rollup, resolve(folder, `${name}.d.cts`));
  }
  rmSync(WORK, { recursive: true });
}

function configuration(name: string, rollup: string, mode: ReportMode): ExtractorConfig {
  const entry = join(WORK, `${name}.d.ts`);
  const quiet = { logLevel: ExtractorLogLevel.None };
  const compilerOptions = { module: "nodenext", target: "es2023", strict: true, skipLibCheck: true, types: [] };
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve("package.json"),
    configObject: {
      projectFolder: resolve("."),
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      dtsRollup: { enabled: true, untrimmedFilePath: rollup },
      apiReport: {
        enabled: mode !== "ignore",
        reportFileName: name,
        reportFolder: resolve("api"),
        reportTempFolder: WORK,
        // A type that an export mentions is part of the API, whether or not it is exported by name.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: ExtractorLogLevel.Error } },
        extractorMessageReporting: { default: quiet },
        tsdocMessageReporting: { default: quiet },
      },
    },
  });
}
