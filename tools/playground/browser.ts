/** Starts the machine's own Chromium, headless and off the network. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { SETUP_ADVICE } from "../corpus/programs.js";

const QUIET = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** With `hasWebGpu` it runs WebGPU on SwiftShader. $CHROMIUM names a browser that is not on the path. */
export function launchBrowser(hasWebGpu: boolean): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (executablePath === undefined) throw new Error(`chromium is missing. ${SETUP_ADVICE}`);
  return chromium.launch({ executablePath, args: [...QUIET, hasWebGpu ? "--enable-unsafe-webgpu" : "--disable-gpu"] });
}

/** Waits until every pane that can be seen is filled. */
export async function settled(page: Page): Promise<void> {
  const shown = "[role=tabpanel]:not([hidden])";
  await page.locator(`main:has(${shown}[aria-busy=false]):not(:has(${shown}[aria-busy=true]))`).waitFor();
}
