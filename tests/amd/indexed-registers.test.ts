/** Long arrays of VGPRs, against a model in JavaScript. */
import { expect, test } from "vitest";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { runAssembly } from "../support/rdna2.js";

const [FIRST, END, STEPS] = [8, 64, 40];
const range = (length) => Array.from({ length }, (_, index) => index);
/** Some lie past the last register, and one wraps if it is scaled. */
const INDEXES = range(STEPS).map((step) => [3, 55, 56, 0x40000003, 17, 0, 54][step % 7]);

/** Each step reads one register and, in the odd lanes or in all, writes another. `tail` sees other lanes. */
function source(tail) {
  const step = (index) => `
    s_buffer_load_dword s9, s[0:3], ${256 + 4 * index}
    s_mov_b32 m0, s9
    v_movrels_b32 v2, v${FIRST + 1}
    v_add3_u32 v1, v1, v2, v11
    ${index % 3 === 0 ? "v_and_b32 v3, 1, v0\n v_cmpx_eq_u32 1, v3" : ""}
    v_movreld_b32 v${FIRST}, v1
    v_add_nc_u32 v25, v25, v11
    s_mov_b64 exec, s[10:11]`;
  return `s_mov_b64 s[10:11], exec\n v_mov_b32 v1, 0
    ${range(END - FIRST)
      .map((index) => `v_mad_u32_u24 v${FIRST + index}, v0, 3, ${index}`)
      .join("\n")}
    ${range(STEPS).map(step).join("\n")}
    ${tail}
    v_lshlrev_b32 v0, 2, v0\n buffer_store_dword v1, v0, s[0:3], 0 offen\n s_endpgm`;
}

function model(lane) {
  const v = range(END).map((register) => (register < FIRST ? lane : 3 * lane + register - FIRST));
  let sum = 0;
  for (const [step, index] of INDEXES.entries()) {
    sum = (sum + (v[FIRST + 1 + index] ?? lane) + v[11]) >>> 0;
    if (step % 3 === 0 && lane % 2 === 0) continue;
    if (FIRST + index < END) v[FIRST + index] = sum;
    v[25] = (v[25] + v[11]) >>> 0;
  }
  return { sum, v };
}

test.each([
  ["lane", "v_add_nc_u32 v1, v1, v25", (lane) => model(lane).v[25]],
  ["emulated", "v_readlane_b32 s9, v25, 37\n v_add_nc_u32 v1, s9, v1", () => model(37).v[25]],
])("registers that M0 indexes become an array, in %s mode", (waveMode, tail, added) => {
  for (const device of [lavapipe(), interpreter(32)]) {
    const words = [...range(64), ...INDEXES];
    const result = runAssembly(source(tail), words, { state: { rsrc1: END / 4 - 1 }, device });
    expect(result.words.slice(0, 64)).toEqual(range(64).map((lane) => (model(lane).sum + added(lane)) >>> 0));
    expect(result.stats.waveMode).toBe(waveMode);
    // A select for each register would take 25,000 words for each lane that an invocation carries.
    if (waveMode === "lane") expect(result.stats.words).toBeLessThan(10_000);
  }
});
