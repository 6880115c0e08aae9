/** Every state of the playground, wide and narrow, light and dark, and from the keyboard. */
import axe from "axe-core";
import { expect, test } from "vitest";
import { nvnPack } from "../../tools/corpus/switch-files.js";
import { fragmentShader, vertexShader } from "../../tools/corpus/switch-samples.js";
import { choose, drop, edit, page, run, SHUFFLE, show, tinted } from "../support/playground.js";
import { assemble } from "../support/toolchain.js";

const STATES = {
  async picture() {
    await drop({ "tinted.bin": tinted() });
    await run();
    await page.locator("canvas").press("ArrowRight");
    await page.locator("[data-value]").first().waitFor();
  },
  async list() {
    await drop({ "a.bin": assemble(SHUFFLE), "b.bin": nvnPack(vertexShader(), fragmentShader(0.5)) });
    await show("IR", "SPIR-V", "Waves");
  },
  async graph() {
    await choose("Example", "Loop with two entries (SPIR-V)");
    await show("Listing", "WGSL", "Graph");
  },
  async error() {
    await choose("Example", "Mandelbrot set (RDNA2 fragment)");
    await edit("waveSize", "48");
  },
};

/** The controls that a round of Tab does not reach. Other tabs and nodes are reached by the arrow keys. */
async function unreached() {
  const count = await page.evaluate(() => {
    const all = document.querySelectorAll("button, select, input, canvas, .cm-content");
    window.unreached = new Set(
      [...all].filter((each) => each.checkVisibility() && !each.matches(":disabled, [aria-selected=false]")),
    );
    document.addEventListener("focusin", ({ target }) => window.unreached.delete(target));
    window.unreached.delete(document.activeElement);
    return window.unreached.size;
  });
  for (let presses = 0; presses < count + 8; presses++) await page.keyboard.press("Tab");
  return page.evaluate(() => [...window.unreached].map((each) => each.outerHTML));
}

test.each(Object.keys(STATES))("%s", async (state) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await STATES[state]();
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of state === "picture" || state === "error"
    ? [
        [1280, "light"],
        [400, "dark"],
      ]
    : [
        [1280, "dark"],
        [400, "light"],
      ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect.soft(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    expect.soft(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
  expect(await unreached()).toEqual([]);
});
