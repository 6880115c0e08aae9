/** piglit's OpenCL execution tests: a program, and `[test]` sections that each state a launch and its results. */

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Size3 } from "../../../src/guests/state.js";
import { cachedFile } from "../cache.js";
import { type CodeObject, compileOpenCl, type OpenClOptions } from "../clang.js";
import { attempt } from "../programs.js";
import { piglitFiles, piglitPath } from "./files.js";

export interface ClTest {
  name: string;
  kernel: string;
  dimensions: number;
  globalSize: Size3;
  localSize: Size3 | undefined;
  globalOffset: Size3;
  /** The text after each `arg_in:` and `arg_out:`. */
  inputs: string[];
  outputs: string[];
}

export interface ClProgram {
  name: string;
  source: string;
  standard: "CL1.2" | "CL2.0";
  buildOptions: string[];
  needsImages: boolean;
  tests: ClTest[];
}

type Section = { title: string; entries: [key: string, value: string][] };

export function clProgramNames(): string[] {
  return piglitFiles(["tests/cl/program/execute", "generated_tests/cl"], [".cl", ".program_test"]);
}

export function readClProgram(name: string): ClProgram {
  const path = piglitPath(name);
  const text = readFileSync(path, "utf8");
  const sections = parseSections(name.endsWith(".cl") ? (/\/\*!([\s\S]*?)!\*\//.exec(text)?.[1] ?? "") : text);
  const config = new Map(sections.find((section) => section.title === "config")?.entries);
  const sourceFile = config.get("program_source_file");
  return {
    name,
    source: sourceFile === undefined ? text : readFileSync(join(dirname(path), sourceFile), "utf8"),
    standard: config.get("clc_version_min") === "20" ? "CL2.0" : "CL1.2",
    buildOptions: config.get("build_options")?.split(/\s+/) ?? [],
    needsImages: config.get("need_image_support") === "true",
    tests: sections.filter((section) => section.title === "test").map((section) => readTest(section, config)),
  };
}

function parseSections(text: string): Section[] {
  const sections: Section[] = [];
  const lines = text
    .replace(/#.*/g, "")
    .replace(/\\[ \t]*\n/g, " ")
    .split("\n");
  for (const line of lines) {
    const title = /^\s*\[([a-z ]+)\]\s*$/.exec(line);
    const entry = /^\s*(\w+)\s*:(.*)$/.exec(line);
    if (title) sections.push({ title: title[1]!, entries: [] });
    else if (entry) sections.at(-1)?.entries.push([entry[1]!, entry[2]!.trim()]);
  }
  return sections;
}

function readTest({ entries }: Section, config: ReadonlyMap<string, string>): ClTest {
  const own = new Map(entries);
  const setting = (key: string): string | undefined => own.get(key) ?? config.get(key);
  const all = (wanted: string): string[] => entries.filter(([key]) => key === wanted).map(([, value]) => value);
  const dimensions = Number(setting("dimensions") ?? 1);
  const triple = (text: string, unused: number): Size3 => {
    const numbers = text.split(/\s+/).map(Number);
    const axis = (index: number): number => (index < dimensions ? numbers[index]! : unused);
    return [axis(0), axis(1), axis(2)];
  };
  const localSize = setting("local_size");
  return {
    name: own.get("name") ?? "",
    kernel: setting("kernel_name") ?? "",
    dimensions,
    globalSize: triple(setting("global_size") ?? "1 1 1", 1),
    localSize: localSize === undefined || localSize === "NULL" ? undefined : triple(localSize, 1),
    globalOffset: triple(setting("global_offset") ?? "0 0 0", 0),
    inputs: all("arg_in"),
    outputs: all("arg_out"),
  };
}

export function buildClProgram(program: ClProgram, options?: OpenClOptions): CodeObject {
  return compileOpenCl(program.source, { ...options, standard: program.standard, flags: program.buildOptions });
}

/** Whether each of the program's sections passes on PoCL, by piglit's own tester. */
export function passesOnPocl(program: ClProgram): boolean[] {
  const path = piglitPath(program.name);
  const log = cachedFile("pocl-baseline", [program.name, readFileSync(path)], "log.txt", (folder) => {
    const env = { LD_LIBRARY_PATH: piglitPath("lib"), POCL_CACHE_DIR: join(folder, "..", "pocl-cache") };
    const { status, stdout } = attempt(piglitPath("bin/cl-program-tester"), [path], { env });
    if (status === 127 || /No OpenCL platforms|Could not get (number of )?platform/i.test(stdout.toString())) {
      throw new Error("PoCL is not installed. Run tools/setup/install.sh.");
    }
    return stdout;
  });
  const runs = log.toString().split("> Running kernel test:").slice(1);
  return program.tests.map((_, index) => /^PIGLIT: \{"subtest": .* : "pass"\}\}$/m.test(runs[index] ?? ""));
}
