import { expect, test } from "vitest";
import { compile, compileToWgsl } from "../../src/index.js";
import { BUDGETS } from "../../src/support/budgets.js";
import { WAVE_STATE } from "../support/rdna2.js";
import { assemble } from "../support/toolchain.js";

const state = { ...WAVE_STATE, workgroupSize: [128, 1, 1] };
const spentBy = (code, options = {}) => compile(code, { state, ...options }).stats.spentBudgets;

const stores = (count) =>
  assemble(`v_lshlrev_b32 v1, 12, v0
${Array.from({ length: count }, (_, at) => `buffer_store_dword v0, v1, s[0:3], 0 offen offset:${4 * at}`).join("\n")}
s_endpgm`);

const modest = stores(2);
/** The most stores whose pairs are all compared. */
const most = Math.floor(Math.sqrt(2 * BUDGETS.racePairs));
const lavish = stores(most + 1);

test("a budget is spent only past its bound, for either target", () => {
  expect(spentBy(modest)).toEqual([]);
  expect(spentBy(stores(most))).toEqual([]);
  expect(spentBy(lavish)).toEqual(["racePairs"]);
  expect(compileToWgsl(modest, { state }).stats.spentBudgets).toEqual([]);
  expect(compileToWgsl(lavish, { state }).stats.spentBudgets).toContain("racePairs");
});

test("a compile within another has budgets of its own", () => {
  const within = (outer, inner) => {
    const seen = new Set();
    const spent = spentBy(outer, { afterPass: () => seen.add(spentBy(inner).join()) });
    return [spent, [...seen]];
  };
  expect(within(modest, lavish)).toEqual([[], ["racePairs"]]);
  expect(within(lavish, modest)).toEqual([["racePairs"], [""]]);
});

test("a compile that fails leaves nothing to the one around it", () => {
  const failAtTheEnd = (pass) => {
    if (pass === "emit") throw new Error("stop");
  };
  const afterPass = () => expect(() => spentBy(lavish, { afterPass: failAtTheEnd })).toThrow("stop");
  expect(spentBy(modest, { afterPass })).toEqual([]);
});

test("a budget of the lanes pass is reported only where the masks stay", () => {
  const outcome = (ending) => {
    const code = assemble(`v_lshlrev_b32 v1, 2, v0
v_cmpx_lt_u32 1, v0
buffer_load_dword v2, off, s[0:3], 0
${"v_mul_lo_u32 v2, v2, v2\nv_add_nc_u32 v2, 3, v2\n".repeat(BUDGETS.agreementDepth)}
v_readfirstlane_b32 s4, v2
${ending}
buffer_store_dword v3, v1, s[0:3], 0 offen
s_endpgm`);
    const { waveMode, spentBudgets } = compile(code, { state: WAVE_STATE }).stats;
    return [waveMode === "lane", spentBudgets];
  };
  expect(outcome("v_mov_b32 v3, s4")).toEqual([true, []]);
  expect(outcome("v_readfirstlane_b32 s5, v0\nv_add_nc_u32 v3, s4, s5")).toEqual([false, ["agreementDepth"]]);
});
