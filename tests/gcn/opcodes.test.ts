import { expect, test } from "vitest";
import { allOpcodes } from "../../src/guests/amd/isa/opcodes.js";
import { reasonUntranslated } from "../../src/guests/amd/lift/untranslated.js";
import { GCN_PROBE_SETS } from "../../tools/conformance/gcn/sets.js";
import { isTranslated, probedOpcodes } from "../../tools/conformance/rdna2/coverage.js";
import { listingsOf } from "../../tools/conformance/suites/gcn-syntax.js";
import { runOn } from "../../tools/conformance/suites/rdna2-opcodes.js";
import { expectCasePasses } from "../support/conformance.js";

// `npm run conformance gcn-opcodes` runs every set, and on lavapipe too.
const SETS = [...GCN_PROBE_SETS.keys()].filter((name) =>
  /^(vector [12]|own|ranges|forks|division|images 1)/.test(name),
);

test.each(SETS)("%s", (name) => {
  const results = runOn("interpreter", name, GCN_PROBE_SETS);
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(GCN_PROBE_SETS.get(name).probes.length);
});

test("each of the 880 opcodes has a probe, or a reason why it is not translated", () => {
  const probed = probedOpcodes(GCN_PROBE_SETS);
  const neglected = allOpcodes("gfx700").filter((opcode) =>
    isTranslated(opcode) ? !probed.has(opcode.name) : /no translation/.test(reasonUntranslated(opcode)),
  );
  expect(neglected.map(({ name }) => name)).toEqual([]);
  expect(allOpcodes("gfx700")).toHaveLength(880);
});

test.each(["SMEM", "VOP2", "MTBUF"])("listings of %s assemble to their bytes", (encoding) => {
  expect(new Set(listingsOf(encoding, 50).map(({ outcome }) => outcome))).toEqual(new Set(["passed"]));
});

test.each([
  ["gcn-random", "programs: 1"],
  ["gcn-random", "draws: 0"],
  ["gcn-random", "draws: 1"],
])("%s, %s", (row, name) => expectCasePasses(row, name));
