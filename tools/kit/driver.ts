/** Builds driver.cpp, and runs scripts on it. */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeFacts, type Fact, FactKind } from "../../src/cli/serve/facts.js";
import { encodeFrame } from "../../src/cli/serve/frames.js";
import { bankReader, GuestMemory, type Region } from "../../src/formats/memory.js";
import { HOST_VALUES } from "../../src/host/draw/program.js";
import { type DrawInputs, hostHalf } from "../../src/host/origins.js";
import { bytesOf } from "../../src/support/bytes.js";
import { cached } from "../corpus/cache.js";
import { execute, inScratch, versionStamp } from "../corpus/programs.js";

export const ROOT = join(import.meta.dirname, "../..");
const INCLUDE = join(ROOT, "include");

export const WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

/** A compiler and its flags. */
export const BUILDS = {
  sanitized: ["g++", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"],
  optimized: ["g++", "-O2"],
  windows: ["x86_64-w64-mingw32-g++", "-static"],
};

/** Gives the path of a program that is built from one file on the kit, once for each state of the two. */
export function buildOnKit(source: string, [compiler, ...flags]: readonly string[]): string {
  const headers = readdirSync(INCLUDE, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."));
  const files = [source, ...headers.sort().map((name) => join("include", name))];
  const inputs = [versionStamp(compiler!), ...flags, ...files.map((file) => readFileSync(join(ROOT, file)))];
  const folder = cached("kit", inputs, (draft) => {
    execute(compiler!, [
      "-std=c++17",
      ...WARNINGS,
      `-I${INCLUDE}`,
      join(ROOT, source),
      ...flags,
      "-o",
      join(draft, "program.exe"),
    ]);
  });
  return join(folder, "program.exe");
}

export function buildDriver(build: keyof typeof BUILDS = "sanitized"): string {
  return buildOnKit("tools/kit/driver.cpp", BUILDS[build]);
}

/** A name in driver.cpp, and its fields. */
export type Step = [name: string, ...fields: (string | number | Uint8Array)[]];

/** What each step printed. A sanitizer's report is a `Refusal`. */
export function drive<Printed = unknown>(command: readonly string[], steps: readonly Step[], env = {}): Printed[] {
  const frames = steps.map((fields) =>
    encodeFrame(
      0,
      0,
      fields.map((field) => (typeof field === "number" ? bytesOf(Uint32Array.of(field)) : field)),
    ),
  );
  return inScratch((folder) => {
    writeFileSync(join(folder, "script"), Buffer.concat(frames));
    const printed = execute(command[0]!, [...command.slice(1), join(folder, "script")], { env });
    return printed
      .toString()
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  });
}

/** A draw with plain data in place of its callbacks. */
export interface PlainDraw extends Omit<DrawInputs, "readMemory" | "readConstantBank" | "allocationAt"> {
  /** Without them, the host says nothing of allocations. */
  allocations?: readonly { address: number; size: number }[];
  regions?: readonly Region[];
  banks?: ReadonlyMap<number, Uint8Array>;
}

export function inputsOf({ regions = [], banks = new Map(), allocations, ...inputs }: PlainDraw): DrawInputs {
  const allocationAt =
    allocations && ((at: number) => allocations.find(({ address, size }) => at >= address && at < address + size));
  return { ...inputs, allocationAt, readMemory: new GuestMemory(regions).read, readConstantBank: bankReader(banks) };
}

/** The step that makes these the draws of a pipeline's shaders. Guest memory is the first one's. */
export function guestStep(...draws: PlainDraw[]): Step {
  const facts = draws.flatMap((draw, shader) => {
    const fact = (kind: number, where: number, bytes: Uint8Array, bank?: number): Fact => ({
      ...{ kind, shader, bank, where, bytes },
      size: bytes.length,
    });
    const words = (kind: number, where: number, list: readonly number[] | undefined): Fact[] =>
      list ? [fact(kind, where, bytesOf(Uint32Array.from(list)))] : [];
    const { userData, resident, banks = [], regions = [], allocations } = draw;
    return [
      ...(shader === 0 ? new GuestMemory(regions).regions : []).map(({ address, bytes }) =>
        fact(FactKind.bytes, address, bytes),
      ),
      ...[...banks].map(([bank, bytes]) => fact(FactKind.bytes, 0, bytes, bank)),
      ...(allocations ? [{ kind: FactKind.knowsAllocations, shader, where: 0, size: 0 }] : []),
      ...(allocations ?? []).map(({ address, size }) => ({ kind: FactKind.allocation, shader, where: address, size })),
      ...words(FactKind.userData, 0, userData),
      ...words(FactKind.resident, 0, resident?.images?.flat()),
      ...words(FactKind.resident, 1, resident?.samplers?.flat()),
      ...HOST_VALUES.flatMap((name, which) => {
        const [low, high] = [hostHalf(draw, name, 0), hostHalf(draw, name, 1)];
        return words(FactKind.value, which, low === undefined ? undefined : [low, high!]);
      }),
    ];
  });
  return ["guest", encodeFacts(facts)];
}
