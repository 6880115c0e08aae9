import { defineConfig } from "vitest/config";
import { testFiles } from "./tests/support/test-files.js";

const { quick, rest } = testFiles();
const limits = { testTimeout: 300_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      // With no programs and no driver to find, a quick test that needs one fails on every machine.
      { test: { ...limits, name: "quick", include: quick, env: { PATH: "", VK_DRIVER_FILES: "none.json" } } },
      { test: { ...limits, name: "tools", include: rest, setupFiles: ["tests/support/setup.ts"] } },
    ],
  },
});
