import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMIT_CASES, runCapped, writeCase } from "../../tools/limits/cases.js";
import { buildCommand } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const command = buildCommand();

test.each(Object.entries(LIMIT_CASES))("%s is exit 4 under a cap of 1 GB", (_, limitCase) => {
  const folder = scratchFolder();
  writeCase(limitCase, folder);
  const { status, stderr } = runCapped(command, limitCase, folder);
  expect({ status, stderr }).toEqual({ status: 4, stderr: expect.stringMatching(limitCase.message) });
  expect(existsSync(join(folder, "out.spv"))).toBe(false);
});
