/** One launch of a ray-tracing pipeline, run through wavelift as compute. native.ts runs the same on the driver's own. */

import { readSpirv } from "../../src/guests/spirv/read.js";
import type { Size3 } from "../../src/guests/state.js";
import {
  type LowerCallsOptions,
  type LowerCallsResult,
  lowerCalls,
  packTables,
  type RayPipeline,
  type TableContents,
} from "../../src/index.js";
import type { Binding, Device, DeviceBuffer, Prepared, Resources } from "../../src/runtime/device.js";
import { bytesOf } from "../../src/support/bytes.js";

export interface Launch extends Resources {
  pipeline: RayPipeline;
  /** Where it lists no records for a table, that table has each of the pipeline's entries once, in order. */
  tables: TableContents;
}

export interface LoweredLaunch extends LowerCallsResult {
  prepared: Prepared;
  status?: DeviceBuffer;
}

export function storageBinding(set: number, binding: number, buffer: DeviceBuffer): Binding {
  return { set, binding, descriptors: [{ kind: "storage-buffer", buffer }] };
}

export function filledTables({
  pipeline,
  tables,
}: Launch): Required<Omit<TableContents, "raygenData">> & TableContents {
  const each = (list: readonly unknown[] = []): { index: number }[] => list.map((_, index) => ({ index }));
  return {
    callables: each(pipeline.callables),
    misses: each(pipeline.misses),
    hitGroups: each(pipeline.hitGroups),
    ...tables,
  };
}

/** The launch's bindings, and its tables where the layout has a place for them. */
export function withTables(device: Device, launch: Launch, place?: { set: number; binding: number }): Binding[] {
  const tables =
    place && storageBinding(place.set, place.binding, device.createBuffer(packTables(filledTables(launch))));
  return [...launch.bindings, ...(tables ? [tables] : [])];
}

export function prepareCompute(device: Device, spirv: Uint32Array, groups: Size3, resources: Resources): Prepared {
  const shader = { stage: "compute", spirv, module: readSpirv(bytesOf(spirv)) } as const;
  return device.prepareDispatch({ shader, groups, ...resources });
}

export function prepareLowered(device: Device, launch: Launch, options: LowerCallsOptions = {}): LoweredLaunch {
  const { spirv, layout } = lowerCalls(launch.pipeline, options);
  const bindings = withTables(device, launch, layout.tables);
  const status = layout.status && device.createBuffer(4);
  if (layout.status) bindings.push(storageBinding(layout.status.set, layout.status.binding, status!));

  const [x, y, z] = launch.tables.launchSize.map((size, axis) => Math.ceil(size / layout.workgroupSize[axis]!));
  const prepared = prepareCompute(device, spirv, [x!, y!, z!], { bindings, pushConstants: launch.pushConstants });
  return { spirv, layout, prepared, status };
}
