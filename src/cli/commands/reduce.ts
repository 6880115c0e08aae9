/** `reduce`: shrinks a shader that fails, for a bug report. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileLoaded } from "../../api/compile.js";
import type { LoadedShader } from "../../guests/guest.js";
import { badUsage } from "../../support/errors.js";
import { failureOf } from "../failure.js";
import { type CompilerFlags, type InputFlags, type PlainOptions, plainOptions } from "../flags.js";
import { loadInput } from "../input.js";
import { writeOutputs } from "../outputs.js";
import { shrink } from "../shrink.js";
import { inform } from "../terminal.js";

type Test = (code: Uint8Array) => boolean;

export function reduceCommand(
  input: string,
  flags: InputFlags & CompilerFlags & { output: string; test?: string },
): void {
  const shader = loadInput(input, flags);
  if (!["raw", "hex-text", "listing"].includes(shader.format)) {
    const advice = "Give it a guest's bare code with its state. For SPIR-V there is spirv-reduce.";
    throw badUsage(`reduce does not take the format ${shader.format}`, { file: input, advice });
  }
  const folder = mkdtempSync(join(tmpdir(), "wavelift-reduce-"));
  try {
    const fails = flags.test ? askProgram(flags.test, folder) : failsAlike(shader, plainOptions(flags));
    if (!fails(shader.code)) {
      const advice = "For a wrong result, name with --test a program that exits with 0 when it sees the fault.";
      throw badUsage("the shader does not fail as it stands", { file: input, advice });
    }
    const code = shrink(shader.code, shader.guest.bareCode!, fails);
    writeOutputs([[flags.output, code]]);
    inform(`reduced ${shader.code.length} bytes to ${code.length}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function failsAlike(shader: LoadedShader, options: PlainOptions): Test {
  const symptom = (code: Uint8Array): string | undefined => {
    try {
      compileLoaded({ ...shader, code }, options);
      return undefined;
    } catch (error) {
      const { exitCode, instruction, message } = failureOf(error);
      // Offsets and value numbers change as the code shrinks.
      return `${exitCode} ${instruction} ${message.replace(/\b(0x[\da-f]+|\d+)\b/g, "")}`;
    }
  };
  const original = symptom(shader.code);
  return (code) => original !== undefined && symptom(code) === original;
}

function askProgram(program: string, folder: string): Test {
  const path = join(folder, "candidate.bin");
  return (code) => {
    writeFileSync(path, code);
    const { error, status } = spawnSync(program, [path], { stdio: "ignore" });
    if (error)
      throw badUsage(`the test program cannot be run: ${error.message}`, { advice: "Check its path and mode." });
    return status === 0;
  };
}
