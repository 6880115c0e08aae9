/** Checks each case of a corpus, as each guest compiler builds it, on each target. */

import type { Job } from "../../src/jobs/job.js";
import { Refusal } from "../corpus/programs.js";
import { type Environment, excluded, failed, type Result, type Row, type Suite } from "./harness/suite.js";
import type { Contents } from "./run/launch.js";

export type Runner = (job: Job) => Contents | Promise<Contents>;

/** A shader or a pipeline, as one compiler built it. */
export interface Build {
  name: string;
  /** Builds of one group are counted apart from the others. */
  group?: string;
  job: Job;
  /** Runs the build, and throws a `Mismatch` unless it does what the reference does. Absent where there is none. */
  judge?(run: Runner): void | Promise<void>;
}

/** `Compiler` is what the corpus needs of one. A `Result` in place of a build says why nothing can be judged. */
export interface Corpus<Compiler, Built extends Build = Build> {
  cases(): string[];
  open(name: string): Result | ((compiler: Compiler) => (Built | Result)[]);
}

/** A build on its way through a row's targets. */
export interface Trial {
  compiler: string;
  /** The build's group and its compiler. */
  label: string;
  waveSize: number;
  /** Stands in for every run of a build that the compiler or the reference gets wrong. */
  miscompiled?: Result;
  /** The first target's SPIR-V and its first run, for the targets after it. */
  outputs?: Uint32Array[];
  firstRun?: { job: Job; contents: Contents };
}

export type Target<Built extends Build = Build> = (build: Built, trial: Trial) => Result[] | Promise<Result[]>;

/** By label. A function chooses them by the case's name. */
export type Compilers<Compiler> = Record<string, Compiler> | ((name: string) => Record<string, Compiler>);

interface Axes<Compiler, Built extends Build> {
  corpus: Corpus<Compiler, Built>;
  compilers: Compilers<NoInfer<Compiler>>;

  targets: Target<NoInfer<Built>>[];
  /** What a compiler turns down is then not counted. Otherwise that is a failure. */
  mayRefuse?: boolean;
  /** docs/conformance/compiler-bugs.md has the evidence for each. */
  bugs?: { compilers: RegExp; cause: string; hits(name: string): boolean }[];
  /** Notes the instructions of each build, for the coverage page. */
  instructionsOf?(job: Job): string[];
  environment?: Environment;
}

export function matrix<Compiler extends { waveSize?: number }, Built extends Build>(
  axes: Axes<Compiler, Built>,
): Suite {
  const { corpus, compilers, targets, mayRefuse, bugs, instructionsOf, environment = {} } = axes;

  async function checkBuild(build: Built, compiler: string, waveSize: number): Promise<Result[]> {
    const bug = bugs?.find((each) => each.compilers.test(compiler) && each.hits(build.name));
    const label = build.group ? `${build.group}, ${compiler}` : compiler;
    const trial = { compiler, label, waveSize, miscompiled: bug && excluded(build.name, bug.cause, compiler) };
    const results: Result[] = [];
    for (const target of targets) results.push(...(await target(build, trial)));
    if (results[0]?.outcome === "passed") results[0].instructions = instructionsOf?.(build.job);
    return results;
  }

  async function run(name: string, only = /./): Promise<Result[]> {
    const buildWith = corpus.open(name);
    if ("outcome" in buildWith) return [buildWith];
    const results: Result[] = [];
    for (const [label, compiler] of Object.entries(typeof compilers === "function" ? compilers(name) : compilers)) {
      try {
        for (const build of only.test(label) ? buildWith(compiler) : []) {
          results.push(...("outcome" in build ? [build] : await checkBuild(build, label, compiler.waveSize ?? 32)));
        }
      } catch (error) {
        if (!(error instanceof Refusal && mayRefuse)) results.push(failed(name, label, error));
        else results.push(excluded(name, "glslang, clang or Mesa cannot build it", error.message.slice(0, 200)));
      }
    }
    // One exclusion may stand for several compilers or targets.
    return [...new Set(results)];
  }

  return { cases: corpus.cases, environmentOf: () => environment, run };
}

export function row<Compiler extends { waveSize?: number }, Built extends Build>(
  axes: Axes<Compiler, Built> & Omit<Row, "suite">,
): Row {
  return { goal: axes.goal, ungraded: axes.ungraded, suite: matrix(axes) };
}

/** Several suites as one row. Each case and each variant starts with the name of its part. */
export function together(goal: number, parts: Record<string, Suite>): Row {
  const split = (name: string): [part: string, name: string] => name.split(/: (.*)/) as [string, string];
  const suite: Suite = {
    cases: () => Object.entries(parts).flatMap(([part, { cases }]) => cases().map((name) => `${part}: ${name}`)),
    environmentOf: (name) => parts[split(name)[0]]!.environmentOf?.(split(name)[1]) ?? {},
    async run(fullName) {
      const [part, name] = split(fullName);
      return (await parts[part]!.run(name)).map((result) => ({ ...result, variant: `${part}: ${result.variant}` }));
    },
  };
  return { goal, suite };
}

export function everyNth<Whole extends Pick<Suite, "cases">>(stride: number, whole: Whole): Whole {
  return { ...whole, cases: () => whole.cases().filter((_, index) => index % stride === 0) };
}
