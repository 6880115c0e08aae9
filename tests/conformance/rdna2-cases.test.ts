import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readJobFile } from "../../src/runtime/job/job-file.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble, validateSpirv, wordsOf } from "../support/toolchain.js";

const CASES = join(import.meta.dirname, "../cases/rdna2");
const names = readdirSync(CASES).flatMap((file) => (file.endsWith(".s") ? [file.slice(0, -2)] : []));
const devices = { lavapipe, interpreter: () => interpreter(64) };

function jobOf(name: string) {
  const folder = scratchFolder();
  copyFileSync(join(CASES, "job.json"), join(folder, "job.json"));
  copyFileSync(join(CASES, `${name}.in.bin`), join(folder, "in.bin"));
  writeFileSync(join(folder, "blank.bin"), new Uint32Array(256).fill(1000));
  writeFileSync(join(folder, "code.bin"), assemble(readFileSync(join(CASES, `${name}.s`), "utf8")));
  return readJobFile(join(folder, "job.json")).job;
}

describe.each(names)("%s", (name) => {
  test.each([
    ["auto", "lavapipe"],
    ["dispatch", "lavapipe"],
    ["auto", "interpreter"],
  ])("leaves the expected words under %s on %s", (structurizer, device) => {
    const job = jobOf(name);
    const { contents, shaders } = runJob(job, devices[device](), { structurizer });
    validateSpirv(shaders[0].spirv);
    expect(wordsOf(contents.get(job.memory[1]))).toEqual(wordsOf(readFileSync(join(CASES, `${name}.expected.bin`))));
  });
});
