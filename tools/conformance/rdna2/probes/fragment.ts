/** The probe of the opcodes that only a fragment shader can run. It draws one triangle over a small target. */

import type { Job, JobTarget } from "../../../../src/jobs/job.js";
import type { Device } from "../../../../src/runtime/device.js";
import { runJob } from "../../../../src/runtime/job/run.js";
import { times } from "../../../../src/support/lists.js";
import { bytesOf, floatsOf } from "../../../corpus/bytes.js";
import { compileGlsl } from "../../../corpus/glslang.js";
import { assemble } from "../../../corpus/llvm-mc.js";
import { Mismatch } from "../../harness/suite.js";
import { COLOUR, descriptors } from "./images.js";
import { vectorOpcodesIn } from "./probe.js";

const SIZE = 4;
const FLAT = 1 << 10;
const PERSPECTIVE_CENTER = 2;

/** Attribute 0 runs from 0 to 1 across the target. Attribute 1 is flat, with the halves 1.5 and -3 in X and 7 in Y. */
const VERTEX = `#version 450
  layout(location = 0) out vec4 place;
  layout(location = 1) flat out vec4 fixedValues;
  void main() {
    place = vec4(gl_VertexIndex & 2, (gl_VertexIndex << 1) & 2, 0, 0);
    fixedValues = vec4(uintBitsToFloat(0xc2003e00u), 7, 0, 0);
    gl_Position = vec4(place.xy * 2 - 1, 0, 1);
  }`;

const FRAGMENT = `
  s_mov_b32 m0, s0
  v_interp_p1_f32 v4, v0, attr0.x
  v_interp_p2_f32 v4, v1, attr0.x
  v_interp_p1_f32 v5, v0, attr0.y
  v_interp_p2_f32 v5, v1, attr0.y
  v_interp_mov_f32 v6, p0, attr1.y
  v_interp_p1ll_f16 v7, v0, attr1.x high
  v_interp_p2_f16 v7, v1, attr1.x, v7 high
  v_interp_p1lv_f16 v8, v0, attr1.x, v7
  v_add_f32 v6, v6, v8
  ${descriptors(COLOUR)}
  image_get_lod v7, v[4:5], s[32:39], s[40:43] dmask:1 dim:SQ_RSRC_IMG_2D
  exp mrt0 v4, v5, v6, v7 done vm
  s_endpgm`;

export const FRAGMENT_OPCODES = vectorOpcodesIn(FRAGMENT);

export function checkFragment(device: Device): void {
  const target: JobTarget = { dimension: "2d", format: "R32G32B32A32_SFLOAT", size: [SIZE, SIZE, 1] };
  const state = {
    isa: "rdna2",
    stage: "fragment",
    waveSize: 64,
    rsrc2: 0,
    psInputEna: PERSPECTIVE_CENTER,
    psInputAddr: PERSPECTIVE_CENTER,
    psInputCntl: [0, 1 | FLAT],
  } as const;
  const job: Job = {
    shaders: [{ code: bytesOf(compileGlsl(VERTEX, "vert")) }, { code: assemble(FRAGMENT), state }],
    draw: { count: 3, targets: [target] },
    images: [COLOUR],
  };
  const found = floatsOf(runJob(job, device).contents.get(target)!);
  // A pixel covers two texels of the image along each axis, which is level 1.
  const pixelAt = (x: number, y: number): number[] => [(x + 0.5) / SIZE, (y + 0.5) / SIZE, 4, 1];
  const wanted = times(SIZE * SIZE, (pixel) => pixelAt(pixel % SIZE, Math.floor(pixel / SIZE))).flat();
  const wrong = wanted.findIndex((value, index) => !(Math.abs(value - found[index]!) < 1e-3));
  if (wrong >= 0) throw new Mismatch("wrong result", `word ${wrong} is ${found[wrong]}, not ${wanted[wrong]}`);
}
