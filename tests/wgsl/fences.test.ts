/** WGSL has no fence. Only those through which invocations signal are a reason to refuse a shader. */
import { expect, test } from "vitest";
import { compileToWgsl } from "../../src/index.js";
import { buildCase } from "../../tools/conformance/corpora/waves.js";
import { requireAcceptedWgsl } from "../../tools/conformance/run/dawn.js";
import { bytesOf, compileGlsl, compileOpenCl } from "../support/toolchain.js";

const fromGlsl = (body) =>
  compileToWgsl(
    bytesOf(
      compileGlsl(`#version 460\nlayout(binding = 0) coherent buffer B { uint data, flag; };\nvoid main() { ${body} }`),
    ),
  ).wgsl;

test.each([
  "data = 1; memoryBarrier(); if (atomicAdd(flag, 1) == 9) { memoryBarrier(); data += 1; }",
  "while (atomicCompSwap(flag, 0, 1) != 0) {} memoryBarrier(); data++; memoryBarrier(); atomicExchange(flag, 0);",
  "if (gl_WorkGroupID.x == 0) { data = 1; memoryBarrier(); flag = 1; } else if (flag == 1) { memoryBarrier(); data++; }",
])("a signal is refused: %s", (body) => {
  expect(() => fromGlsl(body)).toThrow("WebGPU has no fences between atomics");
});

test.each([
  "atomicAdd(flag, 1); memoryBarrier(); data++; memoryBarrier(); atomicAdd(flag, 1);",
  "data = atomicAdd(flag, 1); memoryBarrier(); barrier(); memoryBarrier(); data = atomicAdd(flag, 1);",
])("no signal is there: %s", (body) => requireAcceptedWgsl(fromGlsl(body)));

test.each([64, 128])("an OpenCL barrier between stores of bytes is no signal, with %i threads", (threads) => {
  const { bytes } = compileOpenCl(`__attribute__((reqd_work_group_size(${threads}, 1, 1)))
    kernel void k(global uchar *a, global uint *n) {
      for (uint i = 0; i < n[1]; i++) { a[get_local_id(0)] += i; atomic_inc(n); barrier(CLK_GLOBAL_MEM_FENCE); }
    }`);
  return requireAcceptedWgsl(compileToWgsl(bytes).wgsl);
});

test.each([
  ["the votes that keep a guest's barriers uniform", "waves-that-end-after-a-store maxwell 7x5x2"],
  ["the fences of a workgroup of one wave", "votes-between-barriers maxwell 21x1x1"],
])("nor are %s", (_, name) => {
  const { code, state } = buildCase(name).guest;
  return requireAcceptedWgsl(compileToWgsl(code, { state }).wgsl);
});
