/** Runs workgroups one after another, on one set of invocations. */

import type { Size3 } from "../guests/state.js";
import type { Func } from "../ir/func.js";
import { NO_OFFSET } from "../ir/inst.js";
import { annotationValue, type Global } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import type { PointerType, Type } from "../ir/types.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { badInput, bug, pastLimit } from "../support/errors.js";
import { ApartSubgroup } from "./apart.js";
import { builtInValue } from "./built-ins.js";
import { MemoryPointer } from "./layout.js";
import type { Program } from "./program.js";
import type { Invocation } from "./steps/step.js";
import { type Pause, Subgroup } from "./subgroup.js";
import type { Pointer } from "./values.js";
import { type BoundResources, bindVariable, newVariable, SharedMemory } from "./variables.js";

export interface WorkgroupOptions {
  /** The module still has the guest's wave operations, so its last wave is filled up with lanes that do not exist. */
  readonly fillsWaves: boolean;
  /** The module is our translation of a guest's code, so undefined behaviour in it is our fault. */
  readonly isTranslated: boolean;
  /** The last subgroup gets the first turn. */
  readonly reversed: boolean;
  readonly apart: number | undefined;
  readonly stepLimit: number;
}

export class Workgroup {
  private readonly invocations: Invocation[];
  private readonly subgroups: Subgroup[] = [];
  private readonly blocks: SharedMemory;

  constructor(
    private readonly program: Program,
    bound: BoundResources,
    private readonly options: WorkgroupOptions,
  ) {
    this.blocks = new SharedMemory(options.isTranslated);
    const { subgroupSize, workgroupSize } = program.grid;
    const count = workgroupSize[0] * workgroupSize[1] * workgroupSize[2];
    const length = options.fillsWaves ? Math.ceil(count / subgroupSize) * subgroupSize : count;
    this.invocations = Array.from({ length }, (_, index) => ({
      lane: index % subgroupSize,
      index,
      registers: program.initialRegisters.slice(),
    }));
    for (let first = 0; first < length; first += subgroupSize) {
      const [lanes, { apart }] = [this.invocations.slice(first, first + subgroupSize), options];
      this.subgroups.push(
        apart === undefined ? new Subgroup(program, lanes) : new ApartSubgroup(program, lanes, apart + first),
      );
    }
    if (options.reversed) this.subgroups.reverse();
    for (const [variable, slot] of program.variables) this.allocate(variable, slot, bound);
  }

  /** Runs one workgroup to its end, and calls `tick` now and then on the way. */
  run(fn: Func, group: Size3, tick: () => void): void {
    this.program.grid.group = group;
    for (const [variable, slot] of this.program.variables) this.initialize(variable, slot);
    for (const subgroup of this.subgroups) subgroup.steps = 0;
    let running = this.subgroups.map((subgroup) => ({ turns: subgroup.run(fn), pause: null as Pause }));
    while (running.length > 0) {
      running = running.filter((subgroup) => {
        if (subgroup.pause !== null) return true;
        const { done, value } = subgroup.turns.next();
        subgroup.pause = value ?? null;
        return !done;
      });
      if (running.length > 0 && running.every(({ pause }) => pause !== null)) {
        this.checkBarrier(running.map(({ pause }) => pause!));
        for (const subgroup of running) subgroup.pause = null;
      }
      this.checkSteps();
      tick();
    }
  }

  private allocate(variable: Global, slot: number, bound: BoundResources): void {
    const { storage, pointee } = variable.type as PointerType;
    const { layouts } = this.program;
    let shared: Pointer | null = null;
    if (storage === StorageClass.Workgroup) shared = this.sharedVariable(pointee);
    else if (storage !== StorageClass.Private && storage !== StorageClass.Input) {
      shared = bindVariable(variable, bound, layouts);
    }
    for (const { registers } of this.invocations) registers[slot] = shared ?? newVariable(layouts.of(pointee));
  }

  /** Blocks all lie at the start of one memory. */
  private sharedVariable(type: Type): Pointer {
    const layout = this.program.layouts.of(type);
    const isBlock = type.kind === "struct" && annotationValue(type.decorations, Decoration.Block) !== undefined;
    const memory = isBlock ? this.blocks : new SharedMemory(this.options.isTranslated);
    memory.reserve(layout.size);
    return new MemoryPointer(memory, 0, layout);
  }

  private initialize(variable: Global, slot: number): void {
    const builtIn = annotationValue(variable.decorations, Decoration.BuiltIn);
    if (builtIn === undefined && variable.initializer === null) return;
    const initial = variable.initializer && this.program.constants.valueOf(variable.initializer);
    for (const { index, registers } of this.invocations) {
      (registers[slot] as Pointer).store(initial ?? builtInValue(builtIn!, this.program.grid, index));
    }
  }

  /** The guest's barrier takes whoever is left. The host's needs every invocation at one instruction. */
  private checkBarrier(pauses: NonNullable<Pause>[]): void {
    if (pauses.every(({ barrier }) => barrier.op === op.waveBarrier)) return;
    const { barrier } = pauses[0]!;
    const arrived = pauses.reduce((sum, pause) => sum + (pause.barrier === barrier ? pause.count : 0), 0);
    if (arrived === this.invocations.length) return;
    throw (this.options.isTranslated ? bug : badInput)(
      `only ${arrived} of a workgroup's ${this.invocations.length} invocations reach a barrier together`,
      { offset: barrier.offset === NO_OFFSET ? undefined : barrier.offset },
    );
  }

  private checkSteps(): void {
    const { stepLimit } = this.options;
    if (this.subgroups.reduce((sum, { steps }) => sum + steps, 0) <= stepLimit) return;
    throw pastLimit(`a workgroup has run ${stepLimit} instructions in the interpreter and not ended`, {
      advice: "Look for a loop that never ends, or run the job on Vulkan.",
    });
  }
}
