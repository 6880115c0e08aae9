/** A fragment shader in the interpreter, on the four pixels of one quad, with the inputs that the drawn square has. */
import { builtInValue, type Grid } from "../../../../src/interpreter/built-ins.js";
import { Constants } from "../../../../src/interpreter/constants.js";
import { Layouts } from "../../../../src/interpreter/layout.js";
import { AddressSpace } from "../../../../src/interpreter/memory.js";
import { Program } from "../../../../src/interpreter/program.js";
import { type Invocation, perLane, type Step } from "../../../../src/interpreter/steps/step.js";
import { Subgroup } from "../../../../src/interpreter/subgroup.js";
import type { Cell, Pointer } from "../../../../src/interpreter/values.js";
import { type BoundResources, bindVariable, newVariable } from "../../../../src/interpreter/variables.js";
import { f32ToBits, floatReader, floatWriter, type Scalar, type Value } from "../../../../src/ir/bits.js";
import { declaredFloatModes } from "../../../../src/ir/float-modes.js";
import type { Func } from "../../../../src/ir/func.js";
import type { Inst } from "../../../../src/ir/inst.js";
import { annotationValue, type Global, type Module } from "../../../../src/ir/module.js";
import { op } from "../../../../src/ir/ops/index.js";
import { storageOf } from "../../../../src/ir/pointers.js";
import { rewrite } from "../../../../src/ir/rewrite.js";
import { isScalar, pointeeOf, scalarOf } from "../../../../src/ir/types.js";
import { BuiltIn, Decoration, ImageOperands, StorageClass } from "../../../../src/spirv-binary/enums.js";
import { pastLimit, unsupported } from "../../../../src/support/errors.js";
import { PICTURE_SIZE } from "../stand-ins.js";

const MAX_STEPS = 20_000_000;
const GRID: Grid = { groups: [1, 1, 1], group: [0, 0, 0], workgroupSize: [4, 1, 1], subgroupSize: 4 };
const OWN: readonly number[] = [StorageClass.Input, StorageClass.Output, StorageClass.Private];

/** Told of each instruction that has run. */
type Watcher = (inst: Inst, lanes: readonly Invocation[]) => void;

export class Quad extends Program {
  readonly fn: Func;
  readonly lanes: Invocation[];
  private watch: Watcher = () => {};

  /** The quad is the one that holds the pixel. It changes the module. */
  constructor(module: Module, bound: BoundResources, x: number, y: number) {
    const { func, modes } = module.entryPoints[0]!;
    for (const fn of module.functions) useOnlyLevel(fn);
    const constants = new Constants(undefined);
    super(func, GRID, constants, new Layouts(new AddressSpace(), constants.lengthOf), declaredFloatModes(modes), false);
    this.fn = func;
    this.lanes = [0, 1, 2, 3].map((lane) => {
      const registers = this.initialRegisters.slice();
      for (const [variable, slot] of this.variables) {
        const storage = storageOf(variable);
        const pointer = OWN.includes(storage)
          ? newVariable(this.layouts.of(pointeeOf(variable)))
          : bindVariable(variable, bound, this.layouts);
        if (variable.initializer) pointer.store(constants.valueOf(variable.initializer));
        if (storage === StorageClass.Input)
          pointer.store(inputOf(variable, lane, (x & ~1) + (lane & 1), (y & ~1) + (lane >> 1)));
        registers[slot] = pointer;
      }
      return { lane, index: lane, registers };
    });
  }

  run(watch: Watcher): void {
    this.watch = watch;
    const subgroup = new Fragments(this, this.lanes, watch);
    for (const _ of subgroup.run(this.fn))
      if (subgroup.steps > MAX_STEPS)
        throw pastLimit(`this pixel's quad has run ${MAX_STEPS} instructions and not ended`);
  }

  override step(inst: Inst): Step | Inst {
    const step = DISCARDS.has(inst.op)
      ? () => {}
      : /^(dPd|fwidth)/.test(inst.op.name)
        ? this.derivative(inst)
        : super.step(inst);
    if (typeof step !== "function") return step;
    return (lanes) => {
      step(lanes);
      this.watch(inst, lanes);
    };
  }

  private derivative(inst: Inst): Step {
    const [{ name }, slot, { bits }] = [inst.op, this.slot(inst.args[0]!), scalarOf(inst.type)];
    const at = (lane: number, part: number): number =>
      floatReader(bits)([this.lanes[lane]!.registers[slot] as Scalar[]].flat()[part]!);
    return perLane(inst, this, ({ lane }): Cell => {
      const from = name.endsWith("Coarse") ? 0 : lane;
      const partAt = (part: number): Scalar => {
        const [dx, dy] = [1, 2].map((axis) => at(from | axis, part) - at(from & ~axis, part)) as [number, number];
        return floatWriter(bits)(
          name.startsWith("dPdx") ? dx : name.startsWith("dPdy") ? dy : Math.abs(dx) + Math.abs(dy),
        );
      };
      return inst.type.kind === "vector"
        ? Array.from({ length: inst.type.count }, (_, part) => partAt(part))
        : partAt(0);
    });
  }

  outputs(lane: number): [Global, Cell][] {
    return [...this.variables]
      .filter(([variable]) => storageOf(variable) === StorageClass.Output)
      .map(([variable, slot]) => [variable, (this.lanes[lane]!.registers[slot] as Pointer).load()]);
  }
}

/** Where one has an operand, that says whether it discards. */
export const DISCARDS: ReadonlySet<Inst["op"]> = new Set([
  op.demote,
  op.demoteIf,
  op.terminateIf,
  op.kill,
  op.terminateInvocation,
]);

class Fragments extends Subgroup {
  constructor(
    program: Program,
    lanes: readonly Invocation[],
    private readonly watch: Watcher,
  ) {
    super(program, lanes);
  }

  protected override leave(terminator: Inst, lanes: readonly Invocation[], call: Inst | null): void {
    if (DISCARDS.has(terminator.op)) this.watch(terminator, lanes);
    else super.leave(terminator, lanes, call);
  }
}

/** The page's textures have one level and one filter, and its target one sample. */
function useOnlyLevel(fn: Func): void {
  const { Bias, Lod, MinLod } = ImageOperands;
  rewrite(fn, (inst, b) => {
    if (inst.op === op.interpolateAtCentroid || inst.op === op.interpolateAtSample)
      return b.emit(op.load, inst.type, [inst.args[0]!]);
    if (inst.op !== op.sample) return undefined;
    const [mask = 0] = op.sample.of(inst) ?? [];
    const offsets = inst.args.slice(mask & Bias ? 3 : 2, mask & MinLod ? -1 : undefined);
    return b.emit(
      op.sampleLod,
      inst.type,
      [...inst.args.slice(0, 2), b.f32(0), ...offsets],
      [(mask & ~(Bias | MinLod)) | Lod],
    );
  });
}

function inputOf(variable: Global, lane: number, x: number, y: number): Value {
  const [builtIn, flat, first = 0] = [Decoration.BuiltIn, Decoration.Flat, Decoration.Component].map((kind) =>
    annotationValue(variable.decorations, kind),
  );
  if (builtIn === BuiltIn.FragCoord) return [x + 0.5, y + 0.5, 0, 1].map(f32ToBits);
  if (builtIn !== undefined) return builtInValue(builtIn, GRID, lane);
  const type = pointeeOf(variable);
  if (!isScalar(type) && type.kind !== "vector")
    throw unsupported("the interpreter is given only scalars and vectors as inputs");
  const { kind, bits } = scalarOf(type);
  const uv = [x, y].map((pixel) => (flat === undefined && kind === "float" ? (pixel + 0.5) / PICTURE_SIZE : 0));
  const parts = [...uv, 0.5, 1].slice(first).map(kind === "float" ? floatWriter(bits) : Math.trunc);
  return type.kind === "vector" ? parts.slice(0, type.count) : parts[0]!;
}
