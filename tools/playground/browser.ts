/** Starts the machine's own Chromium, headless and off the network. */

import { type Browser, chromium, type Page } from "playwright-core";
import { locate } from "../corpus/programs.js";

const QUIET = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** With `hasWebGpu` it runs WebGPU on SwiftShader. $CHROMIUM names a browser that is not on the path. */
export function launchBrowser(hasWebGpu: boolean): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? locate("chromium");
  return chromium.launch({ executablePath, args: [...QUIET, hasWebGpu ? "--enable-unsafe-webgpu" : "--disable-gpu"] });
}

/** Waits until every pane that can be seen is filled. */
export async function settled(page: Page): Promise<void> {
  const shown = "[role=tabpanel]:not([hidden])";
  await page.locator(`main:has(${shown}[aria-busy=false]):not(:has(${shown}[aria-busy=true]))`).waitFor();
}
