/** piglit's tests of what lies between and around the stages, on nouveau, as linked pipelines for each named host. */

import type { HostName } from "../../../src/host/options.js";
import { piglitPath, piglitPrograms } from "../../corpus/piglit/files.js";
import { execute } from "../../corpus/programs.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { llvmpipeVerdict, replayOnNouveau } from "./maxwell-piglit.js";

const HOSTS: readonly HostName[] = ["desktop", "moltenvk", "android"];
const FEATURES =
  /^\[geometry shader|^clip plane|^xfb|gl_(ClipDistance|CullDistance|ClipVertex|Layer|Viewport|PointCoord)|viewport swizzle/;
/** Generated tests differ only in their arithmetic. */
const GENERATED_STRIDE = 100;

function cases(): string[] {
  const search = ["-rlE", "--include=*.shader_test", FEATURES.source, "tests", "generated_tests"];
  const scripts = execute("grep", search, { cwd: piglitPath() }).toString().trim().split("\n").sort();
  const programs = piglitPrograms().map((command) => command.join(" | "));
  return [
    ...new Set(programs.filter((name) => !/_gles/.test(name))),
    ...scripts.filter((name, index) => name.startsWith("tests/") || index % GENERATED_STRIDE === 0),
  ];
}

function run(name: string, hosts = /./): Result[] {
  const test = name.endsWith(".shader_test") ? piglitPath(name) : name.split(" | ");
  // llvmpipe lacks NVIDIA's extensions, and the test's own probes judge those.
  const wanted = /\/nv_viewport_/.test(name) ? "skip" : "pass";
  if (llvmpipeVerdict(name, test) !== wanted) return [excluded(name, "it does not pass on llvmpipe")];
  const results: Result[] = [];
  for (const base of HOSTS.filter((host) => hosts.test(host))) {
    let draws = 0;
    const result = check(name, base, () => replayOnNouveau(test, () => draws++, { host: { base } }));
    const drewNothing = draws === 0 && (result.outcome === "passed" || /^piglit says (skip|crash)/.test(result.cause!));
    if (drewNothing) return [excluded(name, "nouveau draws nothing", result.cause)];
    results.push(result);
  }
  return results;
}

export const PIPELINES_ON_NOUVEAU: Suite = { cases, run, environmentOf: () => ({ WAVELIFT_VALIDATE: "1" }) };
