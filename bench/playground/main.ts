/**
 * How long the playground's own thread is ever held up while a shader of 20,000 instructions goes through every pane,
 * beside how long the worker takes over it.
 */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { bundleForBrowser } from "../../tools/build/browser.js";
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { bytesUntilDrawn, launchBrowser, settled } from "../../tools/playground/browser.js";
import { buildSite, serveSite } from "../../tools/playground/site.js";

const STEPS = 400;
const OPERATIONS = 45;

/** Runs of arithmetic, each under a mask of its own. */
function largeShader(): Uint8Array {
  const steps = Array.from({ length: STEPS }, (_, step) => [
    `v_cmp_lt_u32 vcc, ${step * 97}, v1`,
    "s_and_saveexec_b64 s[8:9], vcc",
    `s_cbranch_execz skip${step}`,
    ...Array.from({ length: OPERATIONS }, (_, at) =>
      at % 2 === 0 ? `v_xor_b32 v2, ${step + at}, v1` : "v_mad_u32_u24 v1, v2, v1, v0",
    ),
    `skip${step}: s_mov_b64 exec, s[8:9]`,
    "v_add_nc_u32 v1, v0, v1",
  ]);
  return assemble(
    ["v_mov_b32 v1, v0", ...steps.flat(), "buffer_store_dword v1, v0, s[0:3], 0 offen", "s_endpgm", "s_code_end"].join(
      "\n",
    ),
  );
}

const gzipped = (path: string): number => gzipSync(readFileSync(path)).length;

const folder = resolve("build/playground");
await buildSite(folder);
const [library] = bundleForBrowser("src/index.ts", resolve("build/browser"), "browser");
const { url, close } = await serveSite(folder, 0);
const browser = await launchBrowser(true);
const firstBytes = await bytesUntilDrawn(browser, url);
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
page.setDefaultTimeout(600_000);
await page.goto(url);
await settled(page);

await browser.startTracing(page, { categories: ["toplevel", "__metadata", "disabled-by-default-devtools.timeline"] });
await page
  .locator("#files")
  .setInputFiles({ name: "large.bin", mimeType: "application/octet-stream", buffer: Buffer.from(largeShader()) });
await page.locator("#name", { hasText: "large.bin" }).waitFor();
for (const name of ["Listing", "IR", "GLSL", "SPIR-V", "WGSL", "Graph"]) {
  await page.getByRole("tab", { name, exact: true }).click();
  await settled(page);
  for (const line of [3, 9, 15]) await page.locator("section:first-of-type .cm-line:visible").nth(line).hover();
}
const summary = await page.locator("#summary").innerText();
const problems = (await page.locator(".problem").allTextContents()).join(" ").trim();
const trace = JSON.parse((await browser.stopTracing()).toString());
await browser.close();
await close();

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** Microseconds of the thread's own CPU time, which other work on the machine does not add to. */
  tdur?: number;
  args: { name?: string };
}

function taskTimes(thread: RegExp): number[] {
  const events: TraceEvent[] = trace.traceEvents;
  const named = events.filter(({ name, args }) => name === "thread_name" && thread.test(args.name ?? ""));
  const tasks = events.filter(
    ({ name, pid, tid }) => name === "RunTask" && named.some((each) => each.pid === pid && each.tid === tid),
  );
  return tasks.map(({ tdur = 0 }) => tdur / 1000);
}

const longest = (times: number[]): string => times.reduce((most, time) => Math.max(most, time), 0).toFixed(0);
console.log(`Bytes gzipped: until the first picture ${firstBytes}, the whole library ${gzipped(library!)}`);
console.log(`Shader: ${summary} ${problems}`);
console.log(
  `Longest task, in ms of CPU: page ${longest(taskTimes(/CrRendererMain/))}, worker ${longest(taskTimes(/DedicatedWorker/))}`,
);
