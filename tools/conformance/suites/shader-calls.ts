/** Random pipelines of callables: linked on lavapipe, and split in the interpreter, against lavapipe's own. */

import { lowerCalls, splitCalls } from "../../../src/index.js";
import type { Device } from "../../../src/runtime/device.js";
import { openInterpreter } from "../../../src/runtime/interpreter-device.js";
import type { VulkanDevice } from "../../../src/runtime/vulkan/device.js";
import { bytesOf } from "../../../src/support/bytes.js";
import { type Launch, prepareLowered, storageBinding } from "../../ray-tracing/launch.js";
import { prepareNative } from "../../ray-tracing/native.js";
import { runPieces } from "../../ray-tracing/own-scheduler.js";
import { RANDOM_DEPTH, randomPipeline } from "../../ray-tracing/random-pipeline.js";
import { check, Mismatch, type Result, type Suite, seeds } from "../harness/suite.js";
import { requireValid } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";

export const PIPELINES = 20;
const LAUNCH_SIZE = [5, 3, 1] as const;

function run(name: string): Result[] {
  const pipeline = randomPipeline(Number(name));
  const resultsOf = (device: Device, start: (launch: Launch) => void): string => {
    const results = device.createBuffer(4 * LAUNCH_SIZE[0] * LAUNCH_SIZE[1]);
    const pushConstants = bytesOf(Uint32Array.of(Number(name), 0, 11, 22, 33, 44));
    start({ pipeline, tables: { launchSize: LAUNCH_SIZE }, bindings: [storageBinding(0, 0, results)], pushConstants });
    return new Uint32Array(results.read().buffer).join();
  };
  const native = resultsOf(lavapipe(), (launch) =>
    prepareNative(lavapipe() as VulkanDevice, launch, RANDOM_DEPTH).run(),
  );
  const compare = (variant: string, device: Device, start: (launch: Launch) => void): Result =>
    check(name, variant, () => {
      const results = resultsOf(device, start);
      if (results !== native) throw new Mismatch("the results differ", `${results} for ${native}`);
    });
  const options = { launchSize: LAUNCH_SIZE, maxDepth: RANDOM_DEPTH };
  const interpreter = openInterpreter({ subgroupSize: 16 });
  const split = splitCalls(pipeline, { workgroupSize: [16, 1, 1] });
  return [
    check(name, "spirv-val, linked and split", () => {
      for (const { spirv } of [lowerCalls(pipeline, options), ...split.pieces]) requireValid(spirv);
    }),
    compare("linked, lavapipe", lavapipe(), (launch) => prepareLowered(lavapipe(), launch, options).prepared.run()),
    compare("linked, interpreter", interpreter, (launch) =>
      prepareLowered(interpreter, launch, options).prepared.run(),
    ),
    compare("split and poisoned, interpreter", interpreter, (launch) =>
      runPieces(interpreter, launch, split, RANDOM_DEPTH),
    ),
  ];
}

export const SHADER_CALLS: Suite = { cases: seeds(PIPELINES, 2), run };
