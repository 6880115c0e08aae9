/** Takes docs/playground.png. */
import { resolve } from "node:path";
import { launchBrowser, settled } from "../playground/browser.js";
import { buildSite, serveSite } from "../playground/site.js";

const VIEWPORT = { width: 1440, height: 740 };
/** A line in the middle pane, so that its counterparts light up. */
const POINTED_Y = 632;
/** The editors colour the lines that come into view only once the page is idle. */
const IDLE_MS = 2000;

const site = resolve("build/playground");
await buildSite(site);
const { url, close } = await serveSite(site, 0);
const browser = await launchBrowser(true);
const page = await browser.newPage({ viewport: VIEWPORT, colorScheme: "light" });
page.setDefaultTimeout(120_000);
await page.goto(url);
await page.getByLabel("Example").selectOption({ index: 1 });
for (const name of [/^Listing/, /^GLSL/, /^Result/]) await page.getByRole("tab", { name }).click();
await settled(page);
await page.mouse.move(VIEWPORT.width / 2, POINTED_Y);
await page.waitForTimeout(IDLE_MS);
await page.screenshot({ path: "docs/playground.png", fullPage: true });
await browser.close();
await close();
