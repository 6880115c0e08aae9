/** Takes the picture in docs/, and with a folder's name also others, wide and narrow, light and dark, to look over. */
import { join, resolve } from "node:path";
import { launchBrowser, settled } from "../playground/browser.js";
import { buildSite, serveSite } from "../playground/site.js";

interface Shot {
  path: string;
  size: readonly [width: number, height: number];
  colorScheme: "light" | "dark";
  example: number;
  tabs: string[];
}

/** A line in the middle pane, so that its counterparts light up. */
const POINTED_Y = 632;

const IDLE_MS = 2000;

const folder = process.argv[2];
const others = (into: string): Shot[] => [
  { path: join(into, "graph.png"), size: [1440, 860], colorScheme: "dark", example: 4, tabs: ["WGSL", "Graph"] },
  {
    path: join(into, "state.png"),
    size: [1100, 700],
    colorScheme: "light",
    example: 1,
    tabs: ["IR", "SPIR-V", "Assumptions"],
  },
  { path: join(into, "narrow-light.png"), size: [390, 800], colorScheme: "light", example: 3, tabs: [] },
  { path: join(into, "narrow-dark.png"), size: [390, 800], colorScheme: "dark", example: 2, tabs: ["WGSL"] },
];
const shots: Shot[] = [
  { path: "docs/playground.png", size: [1440, 740], colorScheme: "light", example: 1, tabs: [] },
  ...(folder === undefined ? [] : others(folder)),
];

const site = resolve("build/playground");
buildSite(site);
const { url, server } = await serveSite(site, 0);
const browser = await launchBrowser(true);
const page = await browser.newPage();
page.setDefaultTimeout(120_000);
await page.goto(url);
for (const { path, size, colorScheme, example, tabs } of shots) {
  await page.setViewportSize({ width: size[0], height: size[1] });
  await page.emulateMedia({ colorScheme });
  await page.getByLabel("Example").selectOption({ index: example });
  for (const name of ["Listing", "Decompiled", "Result", ...tabs])
    await page.getByRole("tab", { name: new RegExp(`^${name}`) }).click();
  await settled(page);
  await page.mouse.move(size[0] / 2, POINTED_Y);
  // The editors colour the lines that come into view only once the page is idle.
  await page.waitForTimeout(IDLE_MS);
  await page.screenshot({ path, fullPage: true });
}
await browser.close();
server.close();
