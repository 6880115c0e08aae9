/** The playground in Chromium, for one test file. An error on its console fails the test that is running. */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { acoGraphics } from "../../tools/corpus/aco/compile.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { launchBrowser, settled } from "../../tools/playground/browser.js";
import { buildSite, serveSite } from "../../tools/playground/site.js";

export const folder = mkdtempSync(join(tmpdir(), "wavelift-site-"));
await buildSite(folder);
export const site = await serveSite(folder, 0);
export const browser = await launchBrowser(true);
export const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
export const requests = [];
const crashes = [];

beforeAll(async () => {
  page.setDefaultTimeout(120_000);
  page.context().on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
  page.on("pageerror", (error) => crashes.push(error.message));
  page.on("console", (message) => message.type() === "error" && crashes.push(message.text()));
  await page.goto(site.url);
  await settled(page);
});

afterEach(() => expect(crashes.splice(0)).toEqual([]));

afterAll(async () => {
  await browser.close();
  await site.close();
  rmSync(folder, { recursive: true });
});

export async function show(...tabs) {
  for (const name of tabs) await page.getByRole("tab", { name: new RegExp(`^${name}`) }).click();
  await settled(page);
}

export async function choose(label, option) {
  await page.getByLabel(label, { exact: /^(Example|Order)$/.test(label) }).selectOption(option);
  await settled(page);
}

export const textOf = (selector) => page.locator(selector).innerText();

/** An editor takes a frame to scroll, and another to draw the lines that it has come to. */
export async function lit(pane) {
  for (let frames = 0; frames < 3; frames++) await page.evaluate(() => new Promise(requestAnimationFrame));
  return page.locator(`#${pane} .lit`).allTextContents();
}

/** `opened` is in the name that the page then shows. */
export async function drop(files, opened = Object.keys(files)[0]) {
  const listed = Object.entries(files).map(([name, contents]) => [name, [...Buffer.from(contents)]]);
  const dataTransfer = await page.evaluateHandle((each) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of each) transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
  }, listed);
  await page.dispatchEvent("#listing", "drop", { dataTransfer });
  await page.locator("#name", { hasText: opened }).waitFor();
  await settled(page);
}

export const field = (name) => page.getByRole("textbox", { name, exact: true });

export async function edit(name, value) {
  await show("Assumptions");
  await field(name).fill(value);
  await page.keyboard.press("Enter");
  await settled(page);
}

export async function share() {
  await page.getByRole("button", { name: "Share link" }).click();
  await page.waitForURL(/#v1=/);
  return page.url();
}

export async function paste(text) {
  await page.getByRole("button", { name: "Paste hex" }).click();
  await page.getByRole("dialog").getByRole("textbox").fill(text);
  await page.getByRole("button", { name: "Compile", exact: true }).click();
  await settled(page);
}

export async function run() {
  await page.getByRole("button", { name: "Run on this GPU" }).click();
  await settled(page);
  return page.locator("#result td").allTextContents();
}

/** playground/examples/mandelbrot.frag, in plain arithmetic. */
export function mandelbrot(u, v) {
  const [cx, cy] = [u * 2.8 - 2.1, v * 2.8 - 1.4];
  let [x, y, turns] = [cx, cy, 0];
  for (; x * x + y * y < 64; turns++) {
    if (turns >= 48) return [0.05, 0.05, 0.12];
    [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
  }
  const shade = turns - Math.log2(Math.log2(x * x + y * y));
  return [3.4, 3.9, 4.5].map((phase) => 0.5 + 0.5 * Math.cos(0.25 * shade + phase));
}

export async function expectPicture(colorAt) {
  const [size, encoded] = await page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return [canvas.width, btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""))];
  });
  const pixels = Buffer.from(encoded, "base64");
  let close = 0;
  for (let at = 0; at < size * size; at++) {
    const color = colorAt(((at % size) + 0.5) / size, (Math.floor(at / size) + 0.5) / size);
    close += color.every(
      (value, channel) => Math.abs(255 * Math.min(Math.max(value, 0), 1) - pixels[4 * at + channel]) <= 2,
    );
  }
  expect(close / (size * size)).toBeGreaterThan(0.99);
}

export async function saved(name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return readFileSync(await download.path());
}

/** Opens a link as someone else would, in a page that has seen nothing. */
export async function follow(link) {
  await page.goto("about:blank");
  await page.goto(link);
  await page.locator("#name", { hasText: /./ }).waitFor();
  await settled(page);
}

/** A fragment shader that multiplies a texture by a constant, and adds another. */
export function tinted() {
  const vertex =
    "#version 450\nlayout(location = 0) out vec2 uv; void main() { uv = vec2(gl_VertexIndex & 1, gl_VertexIndex); gl_Position = uv.xyxy; }";
  const fragment = `#version 450
    layout(binding = 0) uniform Material { float gain; float unused; float lift; };
    layout(binding = 1) uniform sampler2D albedo;
    layout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;
    void main() { vec4 texel = texture(albedo, uv); color = vec4(texel.rgb * gain + lift, 1.0 + texel.a * texel.r); }`;
  return acoGraphics(compileGlsl(vertex, "vert"), compileGlsl(fragment, "frag")).fragment.code;
}

export const SHUFFLE = `v_lshlrev_b32 v1, 2, v0
  v_mul_lo_u32 v3, v0, v0
  ds_bpermute_b32 v2, v3, v1
  s_waitcnt lgkmcnt(0)
  buffer_store_dword v2, v1, s[0:3], 0 offen
  s_endpgm
  s_code_end`;
