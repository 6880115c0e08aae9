/** Times the forms of one shader against each other, once their outputs are checked. */
import type { CompileResult } from "../../src/api/options.js";
import type { Launch } from "../../tools/conformance/run/launch.js";
import { median } from "../median.js";
import { CONTROL, NATIVE } from "./forms.js";

export interface Measurement {
  /** The median of the device's times. */
  runMs?: number;
  /** The median time that the driver took to create the pipeline. */
  creationMs?: number;
  words?: number;
  /** Why the form did not run, or how its output was wrong. */
  fault?: string;
  /** A baseline structurizer cannot keep this shader's lanes together, or the guest's compiler cannot build it. */
  refused?: boolean;
}

/** By the name of the form. */
export type Measurements = Record<string, Measurement>;

export interface Contest<Output> {
  original(): Launch<Output>;
  /** By the name of the form. */
  recompiled: Map<string, () => Launch<Output> & { compiled: CompileResult[] }>;
  /** What is wrong with a form's output. */
  fault(form: string, found: Output, wanted: Output): string | undefined;
}

/** After idling, a GPU runs several times slower. */
const WARM_UP_MS = 300;

/**
 * Takes `rounds` samples of each, in turn, and each round starts one further on. A GPU changes its clock in steps, so
 * each sample is taken over the first sampler's of the same round, and the median of those is scaled back.
 */
export function interleavedMedians(samplers: ReadonlyMap<string, () => number>, rounds: number): Map<string, number> {
  const entries = [...samplers].map(([name, sample]) => ({ name, sample, samples: [] as number[] }));
  for (let turn = 0; turn < rounds * entries.length; turn++) {
    const { sample, samples } = entries[(turn + Math.floor(turn / entries.length)) % entries.length]!;
    samples.push(sample());
  }
  const unit = entries[0]!.samples;
  const ratio = (samples: number[]): number => median(samples.map((sample, round) => sample / unit[round]!));
  return new Map(entries.map(({ name, samples }) => [name, median(unit) * ratio(samples)]));
}

/** Prepares and checks every form. The function that it gives times them, and frees them. */
export function prepareContest<Output>(contest: Contest<Output>): (rounds: number) => Measurements {
  const native = contest.original();
  native.run();
  const wanted = native.read();
  const measurements: Measurements = { [NATIVE]: {}, [CONTROL]: {} };
  const launches = new Map([
    [NATIVE, native],
    [CONTROL, contest.original()],
  ]);
  for (const [form, prepare] of contest.recompiled) {
    try {
      const launch = prepare();
      launch.run();
      const words = launch.compiled.reduce((sum, { spirv }) => sum + spirv.length, 0);
      measurements[form] = { words, fault: contest.fault(form, launch.read(), wanted) };
      launches.set(form, launch);
    } catch (error) {
      const fault = error instanceof Error ? error.message : String(error);
      measurements[form] = /structurizer does not bring lanes/.test(fault) ? { refused: true } : { fault };
    }
  }
  return (rounds) => {
    for (const start = performance.now(); performance.now() - start < WARM_UP_MS; ) native.run();
    const samplers = new Map([...launches].map(([form, launch]) => [form, () => launch.run()]));
    for (const [form, runMs] of interleavedMedians(samplers, rounds)) measurements[form]!.runMs = runMs;
    for (const launch of launches.values()) launch.destroy();
    return measurements;
  };
}
