/** What must hold of whatever a parser accepts. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { verifyModule } from "../../src/analysis/verify.js";
import { compile, compileLoaded } from "../../src/api/compile.js";
import { compileLoadedToWgsl } from "../../src/api/compile-wgsl.js";
import type { CompileOptions } from "../../src/api/options.js";
import { FrameReader } from "../../src/cli/serve/frames.js";
import { handleRequest } from "../../src/cli/serve/request.js";
import { selectEntry } from "../../src/driver/entries.js";
import { loadShader } from "../../src/driver/load.js";
import { isMachineCode, type LoadedShader } from "../../src/guests/guest.js";
import type { MachineState } from "../../src/guests/index.js";
import { parseModule } from "../../src/ir/parse.js";
import { printModule } from "../../src/ir/print.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { readJobFile } from "../../src/runtime/job/job-file.js";
import { runJob } from "../../src/runtime/job/run.js";
import { isSpirvBinary } from "../../src/spirv-binary/binary.js";
import { badInput, WaveliftError } from "../../src/support/errors.js";
import { bytesOf, wordsOf } from "../corpus/bytes.js";
import { digest } from "../corpus/cache.js";
import { spirvFault, validateSpirv } from "../corpus/spirv-tools.js";
import { eraseMerges } from "../corpus/spirv-words.js";

/** What the checks have done, for the report. */
export const tally = { validated: 0 };

/** Many mutants of a container hold the same shader. */
const checked = new Set<string>();

function once(inputs: readonly (string | Uint8Array)[], check: () => void): void {
  const key = digest(inputs);
  if (checked.has(key)) return;
  check();
  checked.add(key);
}

function validate(spirv: ArrayBufferView): void {
  once([bytesOf(spirv)], () => {
    tally.validated++;
    validateSpirv(spirv);
  });
}

const sumOf = (bytes: Uint8Array): number => bytes.reduce((sum, byte) => sum + byte, 0);

/** An input picks its own options, so that it is all that a test needs to keep. */
function optionsFor(bytes: Uint8Array): CompileOptions {
  const choices: CompileOptions[] = [
    { structurizer: "goto" },
    { structurizer: "dispatch" },
    { keepMasks: true },
    { host: { profile: { subgroupSize: 8 } } },
  ];
  return choices[sumOf(bytes) % 12] ?? {};
}

/** All that the file says of each shader can be asked for, and its code is listed or refused. */
export function checkArchive(bytes: Uint8Array): void {
  const shader = loadShader(bytes);
  for (const entry of shader.entries) {
    entry.names?.();
    for (const { options } of entry.member?.uses ?? []) options?.();
  }
  const entry = selectEntry(shader, shader.entries[sumOf(bytes) % shader.entries.length]!.name);
  once([entry.member?.identity ?? bytes], () => compileLoaded(shader, { entry: entry.name, verifyEach: true }));
}

/** Every entry compiles to valid SPIR-V. Some go on to WGSL, which must not crash. */
export function checkGuest(shader: LoadedShader): void {
  const { code, entries } = shader;
  if (!isMachineCode(shader.guest)) throw badInput("the mutant is no longer guest code");
  once([code, JSON.stringify(entries)], () => {
    for (const { name } of entries) {
      validate(compileLoaded(shader, { ...optionsFor(code), entry: name, verifyEach: true }).spirv);
      if (sumOf(code) % 7 === 0) compileLoadedToWgsl(shader, { entry: name });
    }
  });
}

export function checkListing(bytes: Uint8Array, state: MachineState): void {
  const shader = loadShader(bytes, "", { state });
  for (const entry of shader.entries) shader.guest.disassemble(shader.code, entry);
}

/** For a module that is valid but for its structure. */
export function checkUnstructured(bytes: Uint8Array): void {
  const { structurizer } = optionsFor(bytes);
  validate(compile(bytes, { structurizer, inline: sumOf(bytes) % 5 === 0 }).spirv);
}

/** A valid module must come out valid, and so must what is left of it without its merges. */
export function checkSpirv(bytes: Uint8Array): void {
  const { structurizer } = optionsFor(bytes);
  const { spirv } = compile(bytes, { structurizer, inline: bytes.length % 8 === 0 });
  if (spirvFault(bytes) !== undefined) return;
  validate(spirv);
  checkUnstructured(bytesOf(eraseMerges(wordsOf(bytes))));
}

/** The parser leaves the invariants to the verifier. What keeps them must print as text that parses back. */
export function checkIr(bytes: Uint8Array): void {
  const module = parseModule(Buffer.from(bytes).toString());
  try {
    verifyModule(module, "parsing");
  } catch (error) {
    if (error instanceof WaveliftError) return;
    throw error;
  }
  const text = printModule(module);
  if (printModule(parseModule(text)) !== text) throw new Error("the printed module parses to another one");
}

/** The job is run, on the interpreter. `files` are what it may name. */
export function checkJob(bytes: Uint8Array, scratch: string, files: () => Record<string, Uint8Array>): void {
  once([scratch], () => {
    for (const [name, contents] of Object.entries(files())) writeFileSync(join(scratch, name), contents);
  });
  writeFileSync(join(scratch, "job.json"), bytes);
  const { job, outputs } = readJobFile(join(scratch, "job.json"));
  outputs(runJob(job, openInterpreter(), { timeLimitMs: 500 }).contents);
}

export function checkRequests(bytes: Uint8Array): void {
  const reader = new FrameReader();
  const middle = bytes.length >> 1;
  const frames = [...reader.push(bytes.subarray(0, middle)), ...reader.push(bytes.subarray(middle))];
  if (frames.length === 0) throw badInput("the stream ends inside a frame");
  for (const frame of frames) {
    if ("error" in frame) throw frame.error;
    const reply = handleRequest({ fields: frame.fields }, () => undefined);
    if (reply.failure) throw new WaveliftError(reply.failure.kind, reply.failure.stack ?? reply.failure.message);
    const code = reply.fields![0] as Uint8Array;
    if (isSpirvBinary(code)) validate(code);
  }
}
