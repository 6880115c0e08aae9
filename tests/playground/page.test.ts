/** The playground in Chromium, used as a person would use it. */
import { readFileSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { requireAcceptedWgsl } from "../../tools/conformance/run/dawn.js";
import { launchBrowser, settled } from "../../tools/playground/browser.js";
import {
  choose,
  drop,
  edit,
  expectPicture,
  field,
  lit,
  mandelbrot,
  page,
  paste,
  requests,
  run,
  saved,
  share,
  show,
  site,
  textOf,
} from "../support/playground.js";
import { assemble, assembleSpirv, bytesOf, compileOpenCl, validateSpirv, wordsOf } from "../support/toolchain.js";

/** playground/examples/ripples.frag, which unlike the other is not the same upside down. */
function ripples(u, v) {
  let [height, x, y] = [0, 0.2, 0.25];
  for (let size = 1; size > 0.3 + 0.2 * v; size *= 0.8) {
    const reach = Math.hypot(u - x, v - y);
    [x, y] = [(x + 0.47) % 1, (y + 0.21) % 1];
    if (reach <= 0.6) height += size * Math.sin((50 * reach) / size) * (0.6 - reach);
  }
  return [0.1 + 0.5 * height, 0.45 + 0.55 * height, 0.6 + 0.45 * height];
}

describe("the playground", () => {
  beforeEach(async () => {
    if ((await textOf("#name")) === "") await choose("Example", "Collatz steps (RDNA2 compute)");
    await show("Listing", "GLSL", "Result");
    if ((await page.getByLabel("Structurizer").inputValue()) !== "auto") await choose("Structurizer", "auto");
  });

  test("opens on an RDNA2 fragment shader, and draws it", async () => {
    expect(await textOf("#summary")).toContain("RDNA2 fragment");
    await expectPicture(mandelbrot);
  });

  test("draws the Maxwell example", async () => {
    await choose("Example", "Ripples (Maxwell fragment)");
    await expectPicture(ripples);
  });

  test("shows a compute job's buffer", async () => {
    await choose("Example", "Collatz steps (RDNA2 compute)");
    expect(await page.locator("#result td").allTextContents()).toEqual(["0", "1", "7", "8", "16", "111", "118", "178"]);
  });

  test("lights a line's counterparts in every pane", async () => {
    await choose("Example", "Collatz steps (RDNA2 compute)");
    await page.locator("#listing .cm-line", { hasText: "buffer_store_dword" }).hover();
    expect((await lit("glsl")).join()).toMatch(/buffer0\[.*\] = /);
    await show("SPIR-V", "IR", "Graph");
    expect((await lit("spirv")).join()).toContain("OpStore");
    expect(await lit("graph")).not.toEqual([]);
    await choose("After the pass", "structure");
    await show("WGSL");
    await page.locator("#wgsl .cm-line", { hasText: ">> 1u" }).hover();
    expect((await lit("ir")).join()).toContain("lshr");
    await show("Listing");
    expect((await lit("listing")).join()).toContain("v_lshrrev_b32");
    expect((await lit("listing")).join()).not.toContain("buffer_store_dword");
  });

  test("marks guards, and computes the same under each structurizer", async () => {
    await choose("Example", "Loop with two entries (SPIR-V)");
    const steps = Array.from({ length: 32 }, (_, lane) => (lane + 1).toString(2)).map(
      (bits) => `${bits.replaceAll("1", "11").length - 1}`,
    );
    const graphs = new Set();
    for (const structurizer of ["auto", "goto", "dispatch"]) {
      await choose("Structurizer", structurizer);
      await show("Result");
      expect(await page.locator("#result td").allTextContents()).toEqual(steps);
      await show("Graph");
      expect(await page.locator("#graph .guard").count()).toBeGreaterThan(0);
      expect(await page.locator("#graph .loop").count()).toBeGreaterThan(0);
      graphs.add(await page.locator("#graph svg").textContent());
    }
    expect(graphs.size).toBe(3);
  });

  test("takes a dropped file with its state, runs it only when asked, and saves its output", async () => {
    const state = JSON.parse(readFileSync("examples/collatz/collatz.txt.state.json", "utf8"));
    const memory = [{ address: "0x800000010000", words: [27, 1, 1, 1] }];
    await drop({
      "mine.txt": readFileSync("examples/collatz/collatz.txt"),
      "mine.txt.state.json": JSON.stringify({ ...state, memory }),
    });
    expect(await page.locator("#result td").count()).toBe(0);
    expect((await run())[0]).toBe("111");
    validateSpirv(wordsOf(await saved("Save SPIR-V")));
    await requireAcceptedWgsl((await saved("Save WGSL")).toString());
  });

  test("runs a dropped job on its data, and keeps both in a link", async () => {
    const args = [{ file: "data/in.bin", save: "out.bin" }, { hex: "03000000" }];
    await drop({
      "k.hsaco": compileOpenCl("kernel void k(global uint *p, uint n) { p[get_global_id(0)] *= n; }").bytes,
      "job.json": JSON.stringify({ shader: "k.hsaco", groups: [2], workgroupSize: [2], args }),
      "in.bin": bytesOf(Uint32Array.of(5, 6, 7, 8, 9)),
    });
    await page.getByRole("button", { name: "Share link" }).click();
    await page.waitForURL(/#v1=/);
    await page.reload();
    expect(await run()).toEqual(["15", "18", "21", "24", "9"]);
    await drop({ "k.hsaco": "", "job.json": JSON.stringify({ shader: "other.bin", groups: [1] }) });
    await page.locator("#error", { hasText: "job.json: it is for other.bin" }).waitFor();
  });

  test("runs a bare dump on stand-ins", async () => {
    await drop({ "bare.txt": readFileSync("examples/collatz/collatz.txt") });
    expect((await run()).slice(1, 8)).toEqual(["0", "1", "7", "2", "5", "8", "16"]);
  });

  test("takes pasted hex, an edited assumption, and a link to both", async () => {
    const hex = Buffer.from(assemble("v_lshlrev_b32 v0, 2, v0\nds_write_b32 v0, v0\ns_endpgm"))
      .toString("hex")
      .replace(/../g, "$& ");
    await paste(hex);
    await edit("workgroupSize", "[16, 2, 1]");
    expect(await textOf("#glsl")).toContain("local_size_x = 16, local_size_y = 2");

    await page.getByRole("button", { name: "Share link" }).click();
    await page.waitForURL(/#v1=/);
    await page.reload();
    await settled(page);
    expect(await textOf("#glsl")).toContain("local_size_x = 16, local_size_y = 2");
  });

  test("says what is wrong with a bad file, and where", async () => {
    await drop({
      "cut.spv": bytesOf(assembleSpirv("OpCapability Shader\nOpMemoryModel Logical GLSL450")).slice(0, -4),
    });
    expect(await textOf("#error")).toMatch(/^cut\.spv: offset 0x1c: OpMemoryModel at word 7 runs past the end/);
    expect(await page.getByRole("button", { name: "Save WGSL" }).isDisabled()).toBe(true);
  });

  test("keeps markup in a file's name and in its symbols as text", async () => {
    const markup = "<img src=x onerror=alert(1)><b id=planted>";
    const source = readFileSync("playground/examples/two-entries.spvasm", "utf8").replace(
      /"(main|halve|steps)"/g,
      `"${markup}"`,
    );
    await drop({ [`${markup}.spv`]: bytesOf(assembleSpirv(source)) });
    await show("IR", "WGSL", "Graph");
    for (const selector of ["#name", "#ir", "#graph"])
      expect(await page.locator(selector).textContent()).toContain(markup.slice(0, 30));
    await drop({ [`${markup}.bin`]: "no shader" });
    expect(await textOf("#error")).toContain(markup);
    expect(await page.locator("img[src=x], #planted").count()).toBe(0);
  });

  test("works from the keyboard", async () => {
    await choose("Example", "Ripples (Maxwell fragment)");
    await page.getByLabel("Example", { exact: true }).focus();
    await page.keyboard.press("ArrowDown");
    await settled(page);
    expect(await textOf("#name")).toBe("collatz.bin");
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      await settled(page);
    };
    // Past the nine controls that follow, to the first tabs, and into their pane.
    await press(...new Array(11).fill("Tab"), "ArrowDown", "ArrowDown");
    expect((await lit("listing")).join()).toContain("buffer_load_dword");
    await press("Tab", "ArrowRight");
    expect((await lit("spirv")).join()).toContain("OpLoad");
    await press("Tab", "Tab", "ArrowRight");
    await press("Tab", "ArrowDown");
    expect(await page.locator("#graph .lit:focus").count()).toBe(1);
  });

  test("counts the guards that it draws", async () => {
    await choose("Example", "Loop with two entries (SPIR-V)");
    await choose("Structurizer", "goto");
    await show("Graph");
    expect(await page.locator("#graph .guard").count()).toBe(2);
    expect((await textOf("body")).match(/(\d+|No)\sguards?/g)).toEqual(["2 guards"]);
  });

  test("withdraws a link once an assumption is edited", async () => {
    await choose("Example", "Mandelbrot set (RDNA2 fragment)");
    await share();
    await edit("waveSize", "32");
    expect(new URL(page.url()).hash).toBe("");
    expect(await textOf("#notice")).toBe("");
  });

  test("has a way back from a value that does not compile", async () => {
    await choose("Example", "Collatz steps (RDNA2 compute)");
    await edit("waveSize", "48");
    expect(await textOf("#error")).toContain("waveSize");
    expect(await field("waveSize").inputValue()).toBe("48");
    await page.getByRole("button", { name: "Go back to what compiled" }).click();
    await settled(page);
    expect(await field("waveSize").inputValue()).toBe("64");
    expect(await textOf("#error")).toBe("");
  });

  test("has nothing to save or share after a link that is cut short", async () => {
    const link = await share();
    for (const cut of [link.slice(0, -9), `${site.url}#v1`]) {
      await page.goto("about:blank");
      await page.goto(cut);
      await page.locator("#error", { hasText: "This link is damaged" }).waitFor();
      const buttons = await page.getByRole("button", { name: /^(Save|Share)/ }).all();
      expect(new Set(await Promise.all(buttons.map((button) => button.isDisabled())))).toEqual(new Set([true]));
    }
  });

  test("names the line and the word of a typo in hex", async () => {
    await paste("7e000280 7e02O280\nbf810000");
    expect(await textOf("#error")).toContain("line 1 is not hex: '7e02O280'");
    await paste("7e000280\n7e020280 bf81OOOO");
    expect(await textOf("#error")).toContain("line 2 is not hex: 'bf81OOOO'");
  });

  test("lets only values be edited", async () => {
    await drop({ "bare.txt": readFileSync("examples/collatz/collatz.txt") });
    await show("Assumptions");
    const rows = (name) => page.locator("#state .field", { has: page.getByText(name, { exact: true }) });
    expect(await rows("memory").count()).toBeGreaterThan(0);
    expect(await rows("memory").getByRole("textbox").count()).toBe(0);
    expect(await rows("waveSize").getByRole("textbox").count()).toBe(1);
  });

  test("has sent nothing anywhere", () => {
    expect(requests.filter((request) => !request.startsWith(`GET ${site.url}`))).toEqual([]);
    expect(requests).toContain(`GET ${site.url}worker.js`);
  });
});

test("without WebGPU the page says why, and still compiles", async () => {
  const plain = await launchBrowser(false);
  try {
    const other = await plain.newPage();
    other.setDefaultTimeout(120_000);
    await other.goto(site.url);
    await other.getByRole("tab", { name: "WGSL" }).click();
    await settled(other);
    expect(await other.locator("#result").innerText()).toMatch(
      /cannot run here: this browser (has no|finds no GPU for) WebGPU/,
    );
    expect(await other.locator("#wgsl").innerText()).toContain("@fragment");
  } finally {
    await plain.close();
  }
});
