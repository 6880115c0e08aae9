/** Starts the machine's own Chromium, headless and off the network. */

import { gzipSync } from "node:zlib";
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

/** The gzipped bytes that a fresh page has fetched when it draws the first example. The other panes are held back to prove it. */
export async function bytesUntilDrawn(browser: Browser, url: string): Promise<number> {
  const page = await browser.newPage();
  const fetched = new Set<string>();
  await page.context().route("**/*", (route) => {
    if (/\/(code-pane|glsl|views)-/.test(route.request().url())) return route.abort();
    fetched.add(route.request().url());
    return route.continue();
  });
  await page.goto(url, { timeout: 120_000 });
  await page.locator("canvas").waitFor({ timeout: 120_000 });
  await page.close();
  const files = await Promise.all([...fetched].map(async (each) => (await fetch(each)).arrayBuffer()));
  return files.reduce((sum, file) => sum + gzipSync(file).length, 0);
}
