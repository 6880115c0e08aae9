/** The time of a cache hit, for shaders with 16 resources. */
import assert from "node:assert/strict";
import { resolveBindings } from "../../src/host/resolve.js";
import type { Job } from "../../src/jobs/job.js";
import { wordsOf } from "../../src/support/bytes.js";
import { times } from "../../src/support/lists.js";
import { type GuestCompiler, NAK, radv } from "../../tools/conformance/compilers.js";
import { dispatchJob } from "../../tools/conformance/run/recompiled.js";
import { compileGlsl } from "../../tools/corpus/glslang.js";
import { buildDriver, drive, guestStep, inputsOf, type PlainDraw } from "../../tools/kit/driver.js";
import { stagesOf } from "../../tools/kit/parity.js";
import { median } from "../median.js";
import { SERVER, sourceStep } from "./session.js";

/** A texture counts twice, with its sampler. The first `written` buffers are written, and the others read. */
function jobOf(compiler: GuestCompiler, buffers: number, written: number): Job {
  const textures = (16 - buffers) / 2;
  const source = [
    "#version 450\nlayout(local_size_x = 64) in;",
    ...times(buffers, (at) => `layout(binding = ${at}) buffer B${at} { vec4 b${at}[]; };`),
    ...times(textures, (at) => `layout(binding = ${buffers + at}) uniform sampler2D t${at};`),
    "void main() { uint i = gl_GlobalInvocationID.x; vec4 sum = vec4(i);",
    ...times(buffers - written, (at) => `sum += b${written + at}[i];`),
    ...times(textures, (at) => `sum += textureLod(t${at}, sum.xy, 0);`),
    ...times(written, (at) => `b${at}[i] = sum * ${at + 1};`),
    "}",
  ];
  const description = { dimension: "2d", format: "R8G8B8A8_UNORM", size: [8, 8, 1] } as const;
  return dispatchJob(
    compiler.bind(compileGlsl(source.join("\n")), {
      groups: [1, 1, 1],
      buffers: times(buffers, () => new Uint8Array(1024)),
      texture: () => ({ description, texels: new Uint8Array(256), sampler: { magFilter: "linear" } }),
    }),
  );
}

const [SET_REGISTER, SET_BYTES, COPIES_AT] = [2, 1024, 0x1000_0000];
/** In ACO's sets: the words of a buffer, and of an image with its sampler. */
const [BUFFER_WORDS, TEXTURE_WORDS, SAMPLER_BIAS_AT] = [4, 24, 22];

/** Copies of ACO's descriptor set, each with other images and samplers. */
function withCopies(draw: PlainDraw, copies: number, buffers: number): PlainDraw {
  const pointer = draw.userData![SET_REGISTER]!;
  const set = draw.regions!.find(({ address }) => address % 2 ** 32 === pointer)!;
  const bytes = new Uint8Array(copies * SET_BYTES);
  for (let copy = 0, made = 0; copy < copies; copy++) {
    bytes.set(set.bytes, copy * SET_BYTES);
    const words = wordsOf(bytes.subarray(copy * SET_BYTES).subarray(0, set.bytes.length));
    for (let at = buffers * BUFFER_WORDS; at < words.length; at += TEXTURE_WORDS, made++) {
      words[at]! += 16 * made;
      words[at + SAMPLER_BIAS_AT]! |= made % 0x4000;
    }
  }
  const regions = [{ address: set.address - pointer + COPIES_AT, bytes }];
  return { ...draw, userData: draw.userData!.with(SET_REGISTER, COPIES_AT), regions };
}

function timeOf(job: Job, copies = 1, buffers = 0): string {
  const [stage] = stagesOf(job);
  const { reflection } = stage!;
  const { ssbos, ubos, separate_images, separate_samplers } = reflection;
  const draw = copies > 1 ? withCopies(stage!.draw, copies, buffers) : stage!.draw;
  const printed = drive<{ ns: number; allocations: number; misses: number }>(
    [buildDriver("optimized")],
    [
      guestStep(draw),
      sourceStep(job, stage!),
      ["open", "", ...SERVER],
      ["wait", 0],
      ["time", 0, 2000, SET_REGISTER, copies, SET_BYTES],
    ],
  );
  const { ns, ...counts } = printed.at(-1)!;
  assert.deepEqual(counts, { allocations: 0, misses: 0 });
  const inputs = inputsOf(draw);
  const batches = times(2000, () => {
    const start = performance.now();
    for (let turn = 0; turn < 4; turn++) resolveBindings(reflection, inputs);
    return (1e6 * (performance.now() - start)) / 4;
  });
  const count = ssbos.length + ubos.length + separate_images.length + separate_samplers.length;
  return `${count} resources in ${ns.toFixed(0)} ns, ${(median(batches) / ns).toFixed(0)} times as fast as resolveBindings`;
}

export function timeDraws(): string[] {
  const mixed = jobOf(radv(), 8, 1);
  return [
    `RDNA2, 8 buffers and 4 textures, among 64 sets: ${timeOf(mixed, 64, 8)}`,
    `the same, with no descriptor ever remembered: ${timeOf(mixed, 16384, 8)}`,
    `RDNA2, 2 buffers and 7 textures, among 64 sets: ${timeOf(jobOf(radv(), 2, 1), 64, 2)}`,
    `RDNA2, 16 buffers, 8 of them written: ${timeOf(jobOf(radv(), 16, 8))}`,
    `Maxwell, 6 buffers, 2 banks and 5 textures: ${timeOf(jobOf(NAK, 6, 1))}`,
  ];
}
