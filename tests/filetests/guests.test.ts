/** Compiles and runs each file of guest assembly, and checks what its directives claim. docs/ir.md lists them. */
import { expect, test } from "vitest";
import { describeOrigin } from "../../src/host/origins.js";
import { compile, resolveBindings } from "../../src/index.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { runJob } from "../../src/runtime/job/run.js";
import { thrownBy } from "../support/failures.js";
import { dispatchOf, evaluate, guestFiles, readGuestFile } from "./guest-file.js";
import { bindingsOf, EVENTS, eventsOf } from "./outline.js";

/** Either order of subgroups hides some missing barriers. */
const HOSTS = [{ subgroupSize: 8 }, { subgroupSize: 8, reversed: true }, { subgroupSize: 64 }];

const listed = (text) => (text === "nothing" ? [] : text.split(", "));

function wordsAfter({ job, data, options }, host, structurizer = options.structurizer) {
  const { contents } = runJob(job, openInterpreter(host), { ...options, structurizer });
  return [...new Uint32Array(Uint8Array.from(contents.get(data)).buffer)];
}

function staleWith(changes, { file, compiled }) {
  const { state } = dispatchOf(file, evaluate(`{ ${changes} }`));
  return resolveBindings(compiled().reflection, state).stale;
}

const CHECKS = {
  result(formula, { dispatch }) {
    const word = evaluate(`(i) => ${formula}`);
    const wanted = Array.from({ length: dispatch.threads }, (_, i) => word(i) >>> 0);
    for (const host of HOSTS) {
      expect(wordsAfter(dispatch, host).slice(0, wanted.length), JSON.stringify(host)).toEqual(wanted);
    }
  },
  "same under"(names, { dispatch }) {
    const wanted = wordsAfter(dispatch, HOSTS[0]);
    for (const name of listed(names)) expect(wordsAfter(dispatch, HOSTS[0], name), name).toEqual(wanted);
  },
  refused(text, { compiled }) {
    const [kind, ...words] = text.split(" ");
    expect(thrownBy(compiled)).toMatchObject({ kind, message: expect.stringContaining(words.join(" ")) });
  },
  mode: (mode, { compiled }) => expect(compiled().reflection.waveMode).toBe(mode),
  guards: (most, { compiled }) => expect(compiled().stats.guards).toBeLessThanOrEqual(Number(most)),
  has(claims, { compiled }) {
    const events = eventsOf(compiled().spirv);
    for (const claim of listed(claims)) {
      const [, amount, wanted, places] = /^(no|some|\d+) (\S+)((?: in (?:if|loop))*)$/.exec(claim);
      expect(EVENTS).toContain(wanted);
      const inside = new RegExp(places.split(" in ").slice(1).reverse().join(".*"));
      const { length } = events.filter(({ kind, around }) => kind === wanted && inside.test(around.join()));
      if (amount === "some") expect(length, claim).toBeGreaterThan(0);
      else expect(length, claim).toBe(amount === "no" ? 0 : Number(amount));
    }
  },
  order(text, { compiled }) {
    const wanted = listed(text);
    const kinds = eventsOf(compiled().spirv).map(({ kind }) => kind);
    expect(kinds.filter((kind) => wanted.includes(kind))).toEqual(wanted);
  },
  binds: (text, { compiled }) => expect(bindingsOf(compiled().reflection).sort()).toEqual(listed(text).sort()),
  pushes(text, { compiled }) {
    const { push_constants, origins } = compiled().reflection;
    expect(push_constants.map(({ origin }) => describeOrigin(origins, origin)).sort()).toEqual(listed(text).sort());
  },
  pointers: (answer, { compiled }) => expect(compiled().reflection.needs.pointers ? "yes" : "no").toBe(answer),
  specialized(text, { compiled }) {
    const { specialized, origins } = compiled().reflection;
    const found = specialized.map(({ field, origin }) => `${field} of ${describeOrigin(origins, origin)}`);
    for (const wanted of listed(text)) expect(found).toContain(wanted);
  },
  "stale with": (changes, subject) => expect(staleWith(changes, subject)).not.toEqual([]),
  fits: (changes, subject) => expect(staleWith(changes, subject)).toEqual([]),
};

test.each(guestFiles(/\.(s|sass)$/))("%s", (name) => {
  const file = readGuestFile(name);
  const dispatch = dispatchOf(file);
  let output = null;
  const compiled = () => (output ??= compile(dispatch.code, { ...dispatch.options, state: dispatch.state }));
  expect.hasAssertions();
  for (const { key, value } of file.checks) {
    if (!Object.hasOwn(CHECKS, key)) throw new Error(`There is no directive "${key}".`);
    CHECKS[key](value, { file, dispatch, compiled });
  }
});
