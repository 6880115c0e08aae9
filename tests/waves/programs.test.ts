/** A sample of the waves conformance suite: every program, on guests and hosts that take turns. */
import { expect, test } from "vitest";
import { buildCase, builds, checkOn, interpreters, lavapipeHost } from "../../tools/conformance/corpora/waves.js";

const hosts = interpreters();
const programs = [...new Set(builds().map((name) => name.split(" ")[0]))];

test.each(programs.map((program, index) => [program, index]))("%s", (program, index) => {
  const cases = builds().filter((name) => name.startsWith(`${program} `));
  const built = buildCase(cases[(7 * index + 3) % cases.length]);
  for (const host of [hosts[index % hosts.length], hosts[(index + 3) % hosts.length]]) checkOn(built, host);
  if (index % 3 === 0) checkOn(built, lavapipeHost());
});

test.each(["goto", "dispatch"])("barriers that were moved survive the %s structurizer", (structurizer) => {
  checkOn(buildCase("waves-at-different-barriers wave32 96x1x1"), { ...hosts[1], options: { structurizer } });
});

test.each(["maxwell 32x1x1", "wave64 64x1x1"])("a tree reduction waits between its steps: %s", (build) => {
  for (const host of hosts.slice(0, 2)) checkOn(buildCase(`tree-reduction ${build}`), host);
});

test("the check can fail", () => {
  const built = buildCase("ballot wave64 64x1x1");
  expect(() => checkOn({ ...built, expected: built.expected.toReversed() }, hosts[0])).toThrow("wrong result");
});
