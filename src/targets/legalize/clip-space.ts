/**
 * Maps the guest's clip space onto the host's, wherever a vertex is finished.
 *
 *   return   →   position.y = -position.y;  position.z = (position.z + position.w) / 2;  return
 */
import type { HostOptions } from "../../host/options.js";
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { componentsOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue, type Decorated, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { type PointerType, pointeeOf, type Type } from "../../ir/types.js";
import { BuiltIn, Decoration, ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";

export type ClipSpace = Pick<HostOptions, "flipY" | "depthRange">;

export function inHostClipSpace(b: Builder, position: Inst, { flipY, depthRange }: ClipSpace): Inst {
  const [x, y, z, w] = componentsOf(b, position) as [Inst, Inst, Inst, Inst];
  const depth = depthRange === "zero-to-one" ? z : b.op(op.fmul, b.op(op.fadd, z, w), b.f32(0.5));
  return b.construct(position.type, [x, flipY ? b.op(op.fneg, y) : y, depth, w]);
}

const isPosition = ({ decorations }: Decorated): boolean =>
  annotationValue(decorations, Decoration.BuiltIn) === BuiltIn.Position;

/** -1 where the type is no block with a position, such as glslang's `gl_PerVertex`. */
const positionIn = (type: Type): number => (type.kind === "struct" ? type.members.findIndex(isPosition) : -1);

export function adjustClipSpace(module: Module, fn: Func, options: ClipSpace): void {
  const holder = module.globals.find((global) => {
    const { storage, pointee } = global.type as PointerType;
    return (
      storage === StorageClass.Output && (pointee.kind === "vector" ? isPosition(global) : positionIn(pointee) >= 0)
    );
  });
  if (!holder || (!options.flipY && options.depthRange === "zero-to-one")) return;
  const member = positionIn(pointeeOf(holder));
  const adjust = (b: Builder): undefined => {
    const position = member < 0 ? holder : b.accessChain(holder, b.u32(member));
    b.store(position, inHostClipSpace(b, b.load(position), options));
  };
  if (module.entryPoints[0]!.model === ExecutionModel.Geometry) {
    rewrite(fn, (inst, b) =>
      inst.op === op.emitVertex || (inst.op === op.emitStreamVertex && inst.args[0]!.data === 0)
        ? adjust(b)
        : undefined,
    );
    return;
  }
  const b = new Builder(fn);
  for (const block of fn.blocks.filter(({ terminator }) => terminator!.op === op.return)) {
    b.block = block;
    adjust(b);
  }
}
