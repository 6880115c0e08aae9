import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, onTestFinished } from "vitest";

/** An empty folder that lasts until the running test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "wavelift-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** An empty folder that lasts until the test file ends. It lies where a bundle in it finds the installed packages. */
export function bundleFolder(): string {
  const parent = resolve("node_modules/.cache");
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, "wavelift-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return folder;
}
