/** The targets that take away what a dump may lack: its container, its header, its state. */

import { isDeepStrictEqual } from "node:util";
import { compileLoaded } from "../../../src/api/compile.js";
import { selectEntry } from "../../../src/driver/entries.js";
import { loadShader } from "../../../src/driver/load.js";
import type { LoadedShader } from "../../../src/guests/guest.js";
import type { MachineState } from "../../../src/guests/index.js";
import { HEADER_BYTES } from "../../../src/guests/maxwell/header.js";
import type { Stage } from "../../../src/guests/state.js";
import type { Assumption } from "../../../src/host/assumptions.js";
import type { Job } from "../../../src/jobs/job.js";
import { WaveliftError } from "../../../src/support/errors.js";
import { check, Mismatch } from "../harness/suite.js";
import type { Build, Target } from "../matrix.js";
import { requireSamePicture, requireValid } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { pictureOf, runOnce } from "../run/launch.js";
import { HOST_ROUNDING, recompiledDraw } from "../run/recompiled.js";

/** GCN that also reads as RDNA2 may be asked about. RDNA2 may not. */
function loadBare(code: Uint8Array, isa: MachineState["isa"]): LoadedShader {
  try {
    return loadShader(code);
  } catch (error) {
    if (isa !== "gcn" || !(error instanceof WaveliftError) || error.kind !== "usage") throw error;
    return loadShader(code, undefined, { state: { isa } });
  }
}

function compileBare(code: Uint8Array, isa: MachineState["isa"], stage: Stage, offset = 0): void {
  const shader = loadBare(code.subarray(offset), isa);
  // The callees of a kernel may lie before it.
  const entries = shader.entries.map((entry) => ({ ...entry, offset }));
  const { spirv, state } = compileLoaded({ ...shader, code, entries });
  requireValid(spirv);
  // Some short shaders mean the same to both of AMD's generations.
  if (isa && state.isa !== isa) {
    const stated = compileLoaded(loadShader(code, undefined, { state: { isa } }));
    if (!isDeepStrictEqual(spirv, stated.spirv)) throw new Mismatch("the guest is inferred wrongly", `${state.isa}`);
  }
  if (state.stage !== stage) throw new Mismatch("the stage is inferred wrongly", `${state.stage}, not ${stage}`);
}

export const validWithNoState: Target = ({ name, job }) =>
  job.shaders.map(({ code, entry, state: { isa, stage = "compute" as const } = {} }) =>
    check(name, `no state: valid, and a ${stage} shader`, () => {
      if (entry === undefined) return compileBare(code, isa, stage);
      const object = loadShader(code);
      compileBare(object.code, selectEntry(object, entry).state.isa, stage, selectEntry(object, entry).offset);
    }),
  );

/** The fields that the code cannot always tell. */
const GUESSED = ["vsOutCntl", "psInputAddr", "psInputCntl", "waveSize"] as const;

/** The user data stays, since no draw can find its resources without it. All but `kept` must be inferred. */
function withoutState(job: Job, kept: readonly (typeof GUESSED)[number][]): Job {
  const shaders = job.shaders.map(({ code, state }) => ({
    code,
    state: { userData: state?.userData, ...Object.fromEntries(kept.map((field) => [field, state?.[field]])) },
  }));
  return { ...job, shaders };
}

/** Repeats an earlier target's first draw. Where it differs, the fields that were assumed wrongly are given, and no others. */
export const drawsWithNoState: Target = ({ name }, { firstRun }) => {
  if (firstRun === undefined) return [];
  const { job, contents } = firstRun;
  let guesses: Assumption[][] = [];
  const drawWith = (kept: (typeof GUESSED)[number][]): void => {
    const launch = recompiledDraw(lavapipe(), withoutState(job, kept), HOST_ROUNDING);
    const picture = runOnce(launch);
    guesses = launch.compiled.map(({ assumptions }) => assumptions);
    requireSamePicture(picture, pictureOf(job, contents), 1);
  };
  const result = check(name, "no state: draws the same", () => drawWith([]));
  const wrong = GUESSED.filter((field) =>
    guesses.some((assumptions, stage) => {
      const guess = assumptions.find((assumption) => assumption.field === field);
      return guess !== undefined && !isDeepStrictEqual(guess.value, job.shaders[stage]!.state?.[field]);
    }),
  );
  if (result.outcome === "passed" || wrong.length === 0) return [result];
  return [check(name, "no state but what was assumed wrongly: draws the same", () => drawWith(wrong))];
};

/** Maxwell code as yuzu dumps it, and with no more than this state. */
export function withoutHeaders(state: MachineState, target: Target): Target {
  const strip = (job: Job): Job => ({
    ...job,
    shaders: job.shaders.map((shader) => ({ ...shader, code: shader.code.subarray(HEADER_BYTES), state })),
  });
  return (build, trial) => {
    const judge: Build["judge"] = (run) => build.judge!((job) => run(strip(job)));
    return target({ ...build, job: strip(build.job), judge }, { ...trial, label: `${trial.label}, no headers` });
  };
}
