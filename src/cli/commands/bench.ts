import type { CompileResult } from "../../api/options.js";
import { guestNamed } from "../../guests/index.js";
import type { Job } from "../../jobs/job.js";
import type { Device } from "../../runtime/device.js";
import { type JobOptions, type JobResult, type PreparedJob, prepareJob } from "../../runtime/job/run.js";
import { bug, WaveliftError } from "../../support/errors.js";
import { columns, jsonText, print } from "../terminal.js";
import { type JobFlags, withJob } from "./job.js";

/** The ways to compile a job that are compared. The first is the reference. */
const FORMS: readonly { name: string; options: JobOptions }[] = [
  { name: "auto", options: { structurizer: "auto" } },
  { name: "goto", options: { structurizer: "goto" } },
  { name: "dispatch", options: { structurizer: "dispatch" } },
  { name: "dispatch --keep-masks", options: { structurizer: "dispatch", keepMasks: true } },
];

/** A GPU that has idled runs slowly at first. */
const WARM_UP_MS = 200;

interface Timing {
  name: string;
  medianMs: number;
  /** To the first form's time. */
  ratio: number;
  creationMs: number;
  words: number;
}

interface Comparison {
  version: 1;
  device: string;
  runs: number;
  forms: Timing[];
  /** The forms that cannot translate this job exactly, or run on this device. */
  refused: { name: string; reason: string }[];
}

export function benchCommand(path: string, flags: JobFlags & { runs: number; json?: boolean }): void {
  const comparison = withJob(path, flags, ({ job }, device, options) => compare(job, device, options, flags.runs));
  print(flags.json ? jsonText(comparison) : `${describe(comparison).join("\n")}\n`);
}

function compare(job: Job, device: Device, options: JobOptions, runs: number): Comparison {
  const refused: Comparison["refused"] = [];
  const forms: { name: string; prepared: PreparedJob }[] = [];
  for (const { name, options: form } of FORMS) {
    if (form.keepMasks && !forms[0]!.prepared.shaders.some(hasMasks)) continue;
    try {
      forms.push({ name, prepared: prepareJob(job, device, { ...options, ...form }) });
    } catch (error) {
      if (forms.length === 0 || !(error instanceof WaveliftError) || error.kind !== "unsupported") throw error;
      refused.push({ name, reason: error.message });
    }
  }
  checkEqual(forms);
  const medians = medianTimes(
    forms.map(({ prepared }) => prepared),
    runs,
  );
  const timings = forms.map(({ name, prepared: { creationMs, shaders } }, i) => ({
    name,
    medianMs: medians[i]!,
    ratio: medians[i]! / medians[0]!,
    creationMs,
    words: shaders.reduce((sum, { spirv }) => sum + spirv.length, 0),
  }));
  return { version: 1, device: device.name, runs, forms: timings, refused };
}

const hasMasks = ({ reflection }: CompileResult): boolean => guestNamed(reflection.isa)?.hasMasks ?? false;

function checkEqual(forms: readonly { name: string; prepared: PreparedJob }[]): void {
  let reference: JobResult["contents"] | undefined;
  for (const { name, prepared } of forms) {
    prepared.run();
    const contents = prepared.read();
    reference ??= contents;
    if ([...reference].every(([data, bytes]) => Buffer.compare(bytes, contents.get(data)!) === 0)) continue;
    throw bug(`the outputs of ${name} differ from those of ${forms[0]!.name}`, {
      advice: "If the shader's results depend on the order of its threads, it cannot be compared. Otherwise:",
    });
  }
}

/** The forms take turns, so that a change in the device's speed touches them all. Each run starts from the job's data. */
function medianTimes(forms: readonly PreparedJob[], runs: number): number[] {
  const once = (prepared: PreparedJob): number => {
    prepared.reset();
    return prepared.run();
  };
  for (const start = performance.now(); performance.now() - start < WARM_UP_MS; ) once(forms[0]!);
  const rounds = Array.from({ length: runs }, () => forms.map(once));
  return forms.map((_, i) => rounds.map((round) => round[i]!).sort((a, b) => a - b)[runs >> 1]!);
}

function describe({ device, runs, forms, refused }: Comparison): string[] {
  const rows = forms.map(({ name, medianMs, ratio, creationMs, words }) => [
    name,
    medianMs.toFixed(3),
    ratio.toFixed(2),
    creationMs.toFixed(1),
    String(words),
  ]);
  return [
    `${device}, median of ${runs} runs, outputs equal`,
    ...columns([["form", "ms", "ratio", "pipeline ms", "words"], ...rows]),
    ...refused.map(({ name, reason }) => `${name}: refused: ${reason}`),
  ];
}
