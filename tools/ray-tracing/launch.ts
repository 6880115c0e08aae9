/** One launch of a ray-tracing pipeline, run through wavelift as compute. native.ts runs the same on the driver's own. */

import { readSpirv } from "../../src/guests/spirv/read.js";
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

export function prepareLowered(device: Device, launch: Launch, options: LowerCallsOptions = {}): LoweredLaunch {
  const { spirv, layout } = lowerCalls(launch.pipeline, options);
  const bindings = [...launch.bindings];
  const status = layout.status && device.createBuffer(4);
  if (layout.status) bindings.push(storageBinding(layout.status.set, layout.status.binding, status!));
  if (layout.tables) {
    const tables = device.createBuffer(packTables(filledTables(launch)));
    bindings.push(storageBinding(layout.tables.set, layout.tables.binding, tables));
  }
  const [x, y, z] = launch.tables.launchSize.map((size, axis) => Math.ceil(size / layout.workgroupSize[axis]!));
  const shader = { stage: "compute", spirv, module: readSpirv(bytesOf(spirv)) } as const;
  const prepared = device.prepareDispatch({
    shader,
    groups: [x!, y!, z!],
    bindings,
    pushConstants: launch.pushConstants,
  });
  return { spirv, layout, prepared, status };
}
