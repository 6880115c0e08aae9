/** What each instruction of a fragment shader gives for one pixel. */
import { Uses } from "../../../../src/analysis/uses.js";
import type { Cell } from "../../../../src/interpreter/values.js";
import { floatReader, type Scalar, signedValue } from "../../../../src/ir/bits.js";
import { type Inst, NO_OFFSET } from "../../../../src/ir/inst.js";
import { annotationValue } from "../../../../src/ir/module.js";
import { op } from "../../../../src/ir/ops/index.js";
import { storageOf } from "../../../../src/ir/pointers.js";
import { F32, pointeeOf, type ScalarType, scalarOf } from "../../../../src/ir/types.js";
import { Decoration, StorageClass } from "../../../../src/spirv-binary/enums.js";
import { unsupported } from "../../../../src/support/errors.js";
import { getOrMake } from "../../../../src/support/maps.js";
import type { Trace } from "../../protocol.js";
import { device } from "../gpu.js";
import type { Input } from "../input.js";
import { becomesFloat, isFloat, isNumeric } from "./floats.js";
import { DISCARDS } from "./quad.js";
import { Scene } from "./scene.js";

function textOf(value: Cell, { kind, bits }: ScalarType): string {
  const spell = (part: Scalar): string => {
    if (kind === "bool") return String(Boolean(part));
    if (kind === "float") return String(Number(floatReader(bits)(part).toPrecision(5)));
    return Math.abs(Number(signedValue(part, bits))) < 0x10000
      ? String(signedValue(part, bits))
      : `0x${part.toString(16)}`;
  };
  return [value as Scalar[]].flat().map(spell).join(", ");
}

export async function trace(input: Input, x: number, y: number): Promise<Trace> {
  const gpu = await device();
  if (typeof gpu === "string") throw unsupported(gpu);
  const scene = await Scene.of(gpu, input);
  if (scene.compiled.stats.waveMode !== "lane") throw unsupported("this pixel depends on the rest of its wave");
  const quad = scene.quadAt(x, y);
  const lane = (x & 1) + 2 * (y & 1);
  const { registers } = quad.lanes[lane]!;
  const uses = new Uses(quad.fn);
  const inMain = new Set(quad.fn.allInsts());

  /** The value that an instruction shows, if it is what its line leaves for others. */
  const resultOf = (inst: Inst): [Inst, ScalarType] | undefined => {
    const [pointer, stored] = inst.args;
    if (inst.op === op.store && storageOf(pointer!) === StorageClass.Output && isNumeric(stored!.type))
      return [stored!, scalarOf(stored!.type)];
    if (!isNumeric(inst.type) || inst.offset === NO_OFFSET) return undefined;
    if (!inMain.has(inst)) return [inst, scalarOf(inst.type)];
    const users = uses.of(inst);
    const isOwn = (user: Inst): boolean => user.offset === inst.offset && user.op !== op.phi;
    // What the line itself goes on with is a step on its way, unless that only gives a carry.
    const isStep = users.some((user) => isOwn(user) && !(isNumeric(user.type) && scalarOf(user.type).kind === "bool"));
    if (isStep || users.every(isOwn)) return undefined;
    const own = scalarOf(inst.type);
    const holdsFloat = own.bits === 32 && ((inst.op === op.bitcast && isFloat(pointer!)) || becomesFloat(inst, uses));
    return [inst, holdsFloat ? F32 : own];
  };
  const results = new Map<Inst, [Inst, ScalarType] | null>();
  const last = new Map<Inst, { value: Cell; count: number }>();
  let isDiscarded = false;
  quad.run((inst, lanes) => {
    if (isDiscarded || !lanes.includes(quad.lanes[lane]!)) return;
    if (DISCARDS.has(inst.op)) isDiscarded = inst.args.every((arg) => registers[quad.slot(arg)]);
    const result = getOrMake(results, inst, () => resultOf(inst) ?? null);
    if (result) last.set(inst, { value: registers[quad.slot(result[0])]!, count: (last.get(inst)?.count ?? 0) + 1 });
  });

  const lines: Trace["lines"] = new Map();
  for (const [inst, { value, count }] of last) {
    const before = lines.get(inst.offset);
    const text = textOf(value, results.get(inst)![1]);
    lines.set(inst.offset, {
      text: before ? `${before.text}, ${text}` : text,
      count: Math.max(count, before?.count ?? 0),
    });
  }
  const outputs = quad.outputs(lane).flatMap(([variable, value]) => {
    const [location, type] = [annotationValue(variable.decorations, Decoration.Location), pointeeOf(variable)];
    return location === undefined || !isNumeric(type)
      ? []
      : [`output ${location} is (${textOf(value, scalarOf(type))})`];
  });
  return { lines, outcome: isDiscarded ? "discarded" : outputs.join(", ") };
}
