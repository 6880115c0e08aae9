/**
 * Executes a compute shader in the IR, with subgroups of up to 64 invocations in lock step. Where Vulkan leaves a result
 * undefined the interpreter is unkind on purpose: see docs/interpreter.md.
 */

import type { Size3 } from "../guests/state.js";
import { declaredFloatModes } from "../ir/float-modes.js";
import { annotationValue, type EntryPoint, type Global, type Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import type { PointerType, Type } from "../ir/types.js";
import { BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../spirv-binary/enums.js";
import { badInput, badUsage, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import type { Grid } from "./built-ins.js";
import { Constants } from "./constants.js";
import { Layouts } from "./layout.js";
import { AddressSpace } from "./memory.js";
import { Program } from "./program.js";
import type { BoundResources } from "./variables.js";
import { Workgroup } from "./workgroup.js";

export interface InterpreterOptions extends BoundResources {
  /** A power of two up to 64. For a module with wave operations it is the size of the wave. */
  subgroupSize: number;
  groups: Size3;
  /** By default the module's first entry point. */
  entry?: string;
  addresses?: AddressSpace;
  specialization?: ReadonlyMap<number, number>;
  /** Gives subgroups their turns from last to first, which shows up a missing barrier that the usual order hides. */
  reversed?: boolean;
  /** The seed of a schedule in which the invocations of a subgroup do not keep step. If it is odd, `else` runs first. */
  apart?: number;
  /** Instructions that one workgroup may run, counted once for each invocation. */
  stepLimit?: number;
}

/** Gives a function that runs the dispatch, and calls `tick` many times a second while it does. */
export function prepareInterpreter(module: Module, options: InterpreterOptions): (tick: () => void) => void {
  const { subgroupSize, groups } = options;
  if (![1, 2, 4, 8, 16, 32, 64].includes(subgroupSize)) {
    throw badUsage(`the interpreter's subgroup size is ${subgroupSize}, not a power of two up to 64`);
  }
  const entry = findEntryPoint(module, options.entry);
  const constants = new Constants(options.specialization);
  const layouts = new Layouts(options.addresses ?? new AddressSpace(), constants.lengthOf);
  const grid: Grid = {
    groups,
    group: [0, 0, 0],
    subgroupSize,
    workgroupSize: workgroupSizeOf(module, entry, constants),
  };
  const program = new Program(
    entry.func,
    grid,
    constants,
    layouts,
    declaredFloatModes(entry.modes),
    (options.apart ?? 0) % 2 === 1,
  );
  checkMemory(program, module);
  const workgroup = new Workgroup(program, options, {
    fillsWaves: entry.func.withOp(op.laneExists).length > 0,
    isTranslated: module.waveSize !== 0,
    reversed: options.reversed ?? false,
    apart: options.apart,
    stepLimit: options.stepLimit ?? LIMITS.interpreterSteps,
  });

  return (tick) => {
    for (let z = 0; z < groups[2]; z++) {
      for (let y = 0; y < groups[1]; y++) {
        for (let x = 0; x < groups[0]; x++) workgroup.run(entry.func, [x, y, z], tick);
      }
    }
  };
}

export function interpret(module: Module, options: InterpreterOptions): void {
  prepareInterpreter(module, options)(() => {});
}

/** What an invocation's state takes at the least, for each of its registers. */
const REGISTER_BYTES = 8;

/** A whole workgroup's variables and registers are alive at once. */
function checkMemory({ grid, layouts, variables, initialRegisters }: Program, { functions }: Module): void {
  const bytesIn = (storage: number, types: readonly Type[]): number =>
    (types as PointerType[]).reduce(
      (sum, type) => sum + (type.storage === storage ? layouts.of(type.pointee).size : 0),
      0,
    );
  const globals = [...variables.keys()].map(({ type }) => type);
  const locals = functions.flatMap((fn) => fn.withOp(op.local)).map(({ type }) => type);
  const own = bytesIn(StorageClass.Private, globals) + bytesIn(StorageClass.Function, locals);
  const [x, y, z] = grid.workgroupSize;
  const total = bytesIn(StorageClass.Workgroup, globals) + x * y * z * (own + REGISTER_BYTES * initialRegisters.length);
  if (total <= LIMITS.jobBytes) return;
  throw pastLimit(
    `a workgroup's variables take ${Math.ceil(total / 2 ** 20)} MiB, and the limit is ${LIMITS.jobBytes >> 20}`,
    {
      advice: "Check the workgroup's size, and the private and shared memory that the state gives.",
    },
  );
}

function findEntryPoint({ entryPoints }: Module, name: string | undefined): EntryPoint {
  const entry = entryPoints.find((one) => one.model === ExecutionModel.GLCompute && one.name === (name ?? one.name));
  if (entry === undefined) throw badInput(`the module has no compute entry point${name ? ` named ${name}` : ""}`);
  return entry;
}

/** A constant decorated as the workgroup's size overrides the entry point's mode. */
function workgroupSizeOf(module: Module, entry: EntryPoint, constants: Constants): Size3 {
  const isSize = ({ decorations }: Global): boolean =>
    annotationValue(decorations, Decoration.BuiltIn) === BuiltIn.WorkgroupSize;
  const constant = module.globals.find(isSize);
  const mode = entry.modes.find(({ kind }) => kind === ExecutionMode.LocalSize || kind === ExecutionMode.LocalSizeId);
  const size = constant
    ? constants.valueOf(constant)
    : (mode?.operands as Global[] | undefined)?.map(constants.lengthOf);
  if (size === undefined) throw badInput(`the entry point ${entry.name} has no workgroup size`);
  const [x = 1, y = 1, z = 1] = size as number[];
  return [x, y, z];
}
