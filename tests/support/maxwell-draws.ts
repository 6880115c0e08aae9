/** Assembled Maxwell stages, and a small draw to run them in. */
import { runJob } from "../../src/runtime/job/run.js";
import { concatBytes } from "../../src/support/bytes.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { bytesOf, floatsOf } from "../../tools/corpus/bytes.js";
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";

const STAGE_CODES = { "vertex-a": 0, vertex: 1, "tess-control": 2, "tess-evaluation": 3, geometry: 4, fragment: 5 };

/** Code behind a header, whose words beyond the stage are given by their index. */
export function withHeader(stage, words, source) {
  const header = new Uint32Array(20);
  for (const [index, word] of Object.entries(words)) header[index] = word;
  header[0] |= 0x60 | (stage === "fragment" ? 2 : 1) | (STAGE_CODES[stage] << 10);
  return concatBytes([bytesOf(header), assembleMaxwell(source)]);
}

export const bare = (source, state = {}) => ({
  code: assembleMaxwell(source),
  state: { isa: "maxwell", header: false, ...state },
});

/** Hands its first attribute on, as the position and as a varying. NVIDIA's culling test must not end it. */
export const VERTEX =
  "ALD.128 R0, a[0x80], RZ; AST.128 a[0x70], R0, RZ; VOTE.VTG 0x0; EXIT.FCSM_TR; AST.128 a[0x80], R0, RZ; EXIT";
export const PERSPECTIVE = "IPA.PASS R9, a[0x7c], RZ, RZ, PT; MUFU.RCP R9, R9";

/** One triangle over a target of two pixels by two, whose clip-space x and y are ±0.5. Gives the pixels of each target. */
export function draw(shaders, { layers = 1, targets = 1, depth, options, ...state } = {}) {
  const image = (format, clear) => ({
    dimension: layers > 1 ? "2d-array" : "2d",
    format,
    size: [2, 2, 1],
    layers,
    clear,
  });
  const colors = Array.from({ length: targets }, () => image("R32G32B32A32_SFLOAT", [9, 9, 9, 9]));
  const depthTarget = depth ? image("D32_SFLOAT", [1]) : undefined;
  const bytes = bytesOf(Float32Array.of(-2, -2, 0, 2, 6, -2, 0, 2, -2, 6, 0, 2));
  const attributes = [{ location: 0, format: "R32G32B32A32_SFLOAT", bytes }];
  const job = { shaders, draw: { count: 3, attributes, targets: colors, depth: depthTarget, ...state } };
  const { contents } = runJob(job, lavapipe(), { verifyEach: true, ...options });
  return [...colors, ...(depth ? [depthTarget] : [])].map((target) => [...floatsOf(contents.get(target))]);
}

export const channel = (pixels, index) => pixels.filter((_, at) => at % 4 === index);
