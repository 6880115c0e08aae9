import { compareInJob, compareOnSeeds, type Finding } from "../../runtime/compare/index.js";
import { readFile } from "../../runtime/files.js";
import { imageFile } from "../../runtime/job/image-files.js";
import { readJobFile } from "../../runtime/job/job-file.js";
import { openDevice } from "../../runtime/open-device.js";
import { isSpirvBinary } from "../../spirv-binary/binary.js";
import { bytesOf } from "../../support/bytes.js";
import { badInput, badUsage, blaming } from "../../support/errors.js";
import { printable } from "../failure.js";
import { plainOptions } from "../flags.js";
import { loadInput } from "../input.js";
import { writeOutputs } from "../outputs.js";
import { columns, inform, print } from "../terminal.js";
import type { JobFlags } from "./job.js";

export interface CompareFlags extends JobFlags {
  job?: string;
  picture?: string;
  seed: number;
  tolerance: number;
}

const DIFFERENCES_SHOWN = 12;

export function compareCommand(input: string, edited: string, flags: CompareFlags): void {
  const shader = loadInput(input, flags);
  const replacement = { name: edited, spirv: readFile(edited) };
  if (!isSpirvBinary(replacement.spirv))
    throw badInput("the edited shader must be SPIR-V", {
      file: edited,
      advice: "Compile GLSL as its second line says.",
    });
  const { job } = flags.job === undefined ? {} : readJobFile(flags.job, flags.allow);
  const { seed, tolerance } = flags;
  const options = { compile: plainOptions(flags), timeLimitMs: 1000 * flags.timeLimit, seed, tolerance };
  const device = openDevice({ on: flags.on, name: flags.device, lanes: flags.lanes });
  let findings: Finding[];
  try {
    findings = blaming(flags.job ?? input, () =>
      job
        ? compareInJob(job, shader, replacement, device, options)
        : compareOnSeeds(shader, replacement, device, options),
    );
  } finally {
    device.destroy();
  }
  const worst = findings.toSorted((a, b) => b.differing.length - a.differing.length);
  if (flags.picture !== undefined) writeOutputs([[flags.picture, pictureOf(worst)]]);
  const count = findings.reduce((sum, { differing }) => sum + differing.length, 0);
  const total = findings.reduce((sum, { pair }) => sum + pair.original.length, 0);
  if (count === 0) {
    const skipped = findings.reduce((sum, { undefinedCount = 0 }) => sum + undefinedCount, 0);
    const rest = skipped > 0 ? ` but ${skipped} that are no finite number in the original` : "";
    inform(`on ${device.name}, they agree on all ${total} values${rest}`);
    return;
  }
  const rows = worst.flatMap(({ pair, differing }) =>
    differing.slice(0, DIFFERENCES_SHOWN).map((index) => pair.describe(index)),
  );
  const table = columns([
    ["", "original", "edited"],
    ...rows.slice(0, DIFFERENCES_SHOWN).map(({ place, original, edited }) => [place, original, edited]),
  ]);
  print(`${[`${count} of ${total} values differ, such as:`, ...table].map(printable).join("\n")}\n`);
  process.exitCode = 1;
}

/** The original, the edit, and in white the pixels that differ, side by side. */
function pictureOf(findings: readonly Finding[]): Uint8Array {
  const { pair, differing } = findings.find(({ pair }) => pair.output.image) ?? {};
  if (!pair) throw badUsage("the shader writes no image, so there is no picture", { advice: "Leave out --picture." });
  const [width, height] = pair.output.image!.size;
  const marks = new Float32Array(4 * width * height);
  for (const index of differing!) marks.fill(1, index & ~3, (index & ~3) + 3);
  const texels = Float32Array.from({ length: 12 * width * height }, (_, at) => {
    const [x, y, channel] = [(at >> 2) % (3 * width), Math.floor(at / (12 * width)), at & 3];
    return channel === 3
      ? 1
      : [pair.original, pair.edited, marks][Math.floor(x / width)]![4 * (y * width + (x % width)) + channel]!;
  });
  return imageFile(
    { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [3 * width, height, 1] },
    bytesOf(texels),
    ".png",
  );
}
