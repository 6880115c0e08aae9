import { expect, test } from "vitest";
import { allOpcodes } from "../../src/guests/amd/isa/opcodes.js";
import { reasonUntranslated } from "../../src/guests/amd/lift/untranslated.js";
import { isTranslated, probedOpcodes } from "../../tools/conformance/rdna2/coverage.js";
import { PROBE_SETS } from "../../tools/conformance/rdna2/probes/sets.js";
import { hostsOf, runFragment, runOn } from "../../tools/conformance/suites/rdna2-opcodes.js";
import { HAS_NO_OPTIONS } from "../support/failures.js";

// What a driver can get wrong is floats. `npm run conformance rdna2-opcodes` runs every set on lavapipe.
const ALSO_ON_LAVAPIPE = ["vector 1", "vector 2", "division 1"];
const WITH_DOUBLES = ["vector 1", "division 1"];

const runs = [
  ...[...PROBE_SETS.keys()].map((name) => ({ name, host: hostsOf(name)[0] })),
  ...ALSO_ON_LAVAPIPE.map((name) => ({ name, host: "lavapipe" as const })),
];

test.each(runs)("$name, $host", ({ name, host }) => {
  const results = runOn(host, name);
  if (HAS_NO_OPTIONS && host === "lavapipe" && WITH_DOUBLES.includes(name)) {
    expect(results.map(({ cause }) => cause)).toEqual(["exit 3: the shader needs shaderFloat64, which the host lacks"]);
    return;
  }
  expect(results.filter(({ outcome }) => outcome !== "passed")).toEqual([]);
  expect(results).toHaveLength(PROBE_SETS.get(name)!.probes.length);
});

test("fragment, lavapipe", () => {
  expect(runFragment()).toEqual({ name: "fragment", variant: "lavapipe", outcome: "passed" });
});

test("every opcode has a probe, or a reason why it is not translated", () => {
  const probed = probedOpcodes();
  const neglected = allOpcodes().filter((opcode) =>
    isTranslated(opcode) ? !probed.has(opcode.name) : /no translation/.test(reasonUntranslated(opcode)),
  );
  expect(neglected.map(({ name }) => name)).toEqual([]);
});
