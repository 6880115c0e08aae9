/** Every parser of ours, with inputs for it and what must hold of whatever it accepts. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeFrame, FrameReader, FrameType } from "../../src/cli/serve/frames.js";
import { handleRequest } from "../../src/cli/serve/request.js";
import { compile } from "../../src/compile.js";
import { parseJson } from "../../src/formats/json.js";
import { loadShader } from "../../src/formats/load.js";
import { parseState } from "../../src/formats/state-file.js";
import { listingOf } from "../../src/front/listing.js";
import { parseModule } from "../../src/ir/parse.js";
import type { CompileOptions } from "../../src/options.js";
import { readJobFile } from "../../src/runtime/job/job-file.js";
import type { MachineState } from "../../src/state.js";
import { dksh, ps5Header, ps5Package, sharpEmuListing } from "../../tests/support/containers.js";
import { acoCompute, acoGraphics, pipelineLayout } from "../corpus/aco/compile.js";
import { bytesOf } from "../corpus/bytes.js";
import { compileOpenCl } from "../corpus/clang.js";
import { assemble } from "../corpus/llvm-mc.js";
import { nakCompile } from "../corpus/nak/compile.js";
import { spirvFault, validateSpirv } from "../corpus/spirv-tools.js";
import { computeSpirv, graphicsSpirv, IR, KERNEL, STATE } from "./samples.js";

export interface Target {
  /** Its part of a run. Parsers that only read get more cases than those that go on to compile. */
  share: number;
  /** The size of its words, or 0 for text. */
  unit: number;
  samples(): Uint8Array[];
  /** May throw any of wavelift's errors but `bug`. `scratch` is an empty folder. */
  run(bytes: Uint8Array, scratch: string): void;
}

const text = (source: string): Uint8Array => Buffer.from(source);

/** An input picks its own options, so that it is all that a test needs to keep. */
function optionsFor(bytes: Uint8Array): CompileOptions {
  const choices: CompileOptions[] = [
    { structurizer: "goto" },
    { structurizer: "dispatch" },
    { keepMasks: true },
    { host: { profile: { subgroupSize: 8 } } },
  ];
  return choices[bytes.reduce((sum, byte) => sum + byte, 0) % 12] ?? {};
}

function compiled(share: number, unit: number, state: MachineState, samples: () => Uint8Array[]): Target {
  const run = (bytes: Uint8Array): void =>
    validateSpirv(compile(bytes, { ...optionsFor(bytes), state, verifyEach: true }).spirv);
  return { share, unit, samples, run };
}

function listed(share: number, unit: number, samples: () => Uint8Array[], state?: MachineState): Target {
  const run = (bytes: Uint8Array): void => {
    const shader = loadShader(bytes, "", { state });
    for (const entry of shader.entries) listingOf(shader, entry);
  };
  return { share, unit, samples, run };
}

const aco = (waveSize: 32 | 64): Uint8Array[] => computeSpirv().map((spirv) => acoCompute(spirv, { waveSize }).code);
const acoStage = (stage: "vertex" | "fragment") => (): Uint8Array[] =>
  [false, true].map((ngg) => acoGraphics(graphicsSpirv().vertex, graphicsSpirv().fragment, { ngg })[stage].code);
const nakCode = (spirv: Uint32Array, stage: "vertex" | "fragment" | "compute"): Uint8Array =>
  nakCompile(spirv, stage, pipelineLayout([spirv])).code;
const nak = (): Uint8Array[] => computeSpirv().map((spirv) => nakCode(spirv, "compute"));
const nakStage = (stage: "vertex" | "fragment") => (): Uint8Array[] => [nakCode(graphicsSpirv()[stage], stage)];
const kernels = (): Uint8Array[] => ([32, 64] as const).map((waveSize) => compileOpenCl(KERNEL, { waveSize }).bytes);
const tiny = (): Uint8Array =>
  assemble("v_lshlrev_b32 v0, 2, v0\nbuffer_store_dword v0, v0, s[0:3], 0 offen\ns_endpgm");

function ps5(): Uint8Array[] {
  const header = ps5Header({ type: 0, code: tiny(), sh: { 519: 64, 520: 1, 521: 1, 530: 1, 531: 8 } });
  return [ps5Package(header, tiny())];
}

function checkSpirv(bytes: Uint8Array): void {
  const { structurizer } = optionsFor(bytes);
  const { spirv } = compile(bytes, { structurizer, inline: bytes.length % 8 === 0 });
  const fault = spirvFault(spirv);
  if (fault !== undefined && spirvFault(bytes) === undefined) throw new Error(`spirv-val: ${fault}`);
}

function readJob(bytes: Uint8Array, scratch: string): void {
  writeFileSync(join(scratch, "job.json"), bytes);
  writeFileSync(join(scratch, "code.bin"), new Uint8Array(8));
  readJobFile(join(scratch, "job.json"));
}

function serve(bytes: Uint8Array): void {
  const reader = new FrameReader();
  const middle = bytes.length >> 1;
  for (const frame of [...reader.push(bytes.subarray(0, middle)), ...reader.push(bytes.subarray(middle))]) {
    const reply = "fields" in frame ? handleRequest(frame.fields, () => undefined) : undefined;
    if (reply && "failure" in reply && reply.failure.exitCode === 70) throw new Error(JSON.stringify(reply.failure));
  }
}

const JOB = `{ "shader": "code.bin", "state": ${STATE}, "groups": [1, 1, 1], "constantBuffers": { "0": "code.bin" },
  "memory": [{ "address": "0x800000020000", "file": "code.bin", "save": "out.bin" }] }`;
const HEX_FILE = new URL("../../examples/collatz/collatz.txt", import.meta.url);

export const TARGETS: Record<string, Target> = {
  "rdna2-wave64": compiled(2, 4, { isa: "rdna2", stage: "compute", waveSize: 64 }, () => aco(64)),
  "rdna2-wave32": compiled(2, 4, { isa: "rdna2", stage: "compute", waveSize: 32 }, () => aco(32)),
  "rdna2-vertex": compiled(2, 4, { isa: "rdna2", stage: "vertex" }, acoStage("vertex")),
  "rdna2-fragment": compiled(3, 4, { isa: "rdna2", stage: "fragment" }, acoStage("fragment")),
  "maxwell-compute": compiled(2, 8, { isa: "maxwell", stage: "compute" }, nak),
  "maxwell-vertex": compiled(2, 8, { isa: "maxwell" }, nakStage("vertex")),
  "maxwell-fragment": compiled(3, 8, { isa: "maxwell" }, nakStage("fragment")),
  kernel: compiled(2, 4, {}, kernels),
  spirv: {
    share: 10,
    unit: 4,
    samples: () => [...computeSpirv(), ...Object.values(graphicsSpirv())].map(bytesOf),
    run: checkSpirv,
  },
  "rdna2-decoder": listed(60, 4, acoStage("fragment"), { isa: "rdna2" }),
  "maxwell-decoder": listed(60, 8, nakStage("fragment"), { isa: "maxwell" }),
  "code-object": listed(20, 4, kernels),
  "ps5-package": listed(150, 4, ps5),
  sharpemu: listed(150, 0, () => [text(sharpEmuListing(tiny()))]),
  dksh: listed(40, 4, () => [dksh([{ type: 0, code: nakStage("vertex")()[0] }])]),
  "hex-text": listed(100, 0, () => [readFileSync(HEX_FILE)]),
  "ir-text": {
    share: 150,
    unit: 0,
    samples: () => [text(IR)],
    run: (bytes) => parseModule(Buffer.from(bytes).toString()),
  },
  state: { share: 162, unit: 0, samples: () => [text(STATE)], run: (bytes) => parseState(parseJson(bytes)) },
  job: { share: 30, unit: 0, samples: () => [text(JOB)], run: readJob },
  serve: {
    share: 50,
    unit: 4,
    samples: () => [encodeFrame(FrameType.compile, 1, [`{"state": ${STATE}, "askHost": true}`, tiny()])],
    run: serve,
  },
};
