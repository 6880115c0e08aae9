/**
 * Leaves one function for each entry point, in fewer kinds of instruction. With calls inlined, every pointer and image
 * leads back to its variable, as the later passes need.
 *
 *   copyMemory p, q      →  store p, load q
 *   x = modf v, p        →  s = modf v;  store p, s.1;  x = s.0
 */
import { Builder } from "../../ir/builder.js";
import { orderBlocks } from "../../ir/cfg.js";
import { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import type { EntryPoint, Module } from "../../ir/module.js";
import { isOpaque, type OpaqueInstruction } from "../../ir/ops/core.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { pointeeOf, structType, VOID } from "../../ir/types.js";
import { inlineCalls } from "../../opt/inline.js";
import { removeDeadCode } from "../../opt/simplify/dead-code.js";
import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { expandExtension, extendedSet } from "./extensions.js";

export function inlineEntryPoints(module: Module): void {
  for (const entry of module.entryPoints) {
    const isShared = module.entryPoints.some((other) => other !== entry && other.func === entry.func);
    if (isShared) giveOwnFunction(module, entry);
  }
  inlineCalls(module);
  module.functions = module.entryPoints.map((entry) => entry.func);
  for (const fn of module.functions) {
    orderBlocks(fn);
    rewrite(fn, normalize);
    removeDeadCode(fn);
  }
}

function giveOwnFunction(module: Module, entry: EntryPoint): void {
  const b = new Builder(new Func(entry.name));
  b.emit(op.call, VOID, [], entry.func);
  b.terminate(op.return);
  module.functions.push(b.fn);
  entry.func = b.fn;
}

export function normalize(inst: Inst, b: Builder): Inst | null | undefined {
  const [first, second] = inst.args;
  if (inst.op === op.copy) return first;
  if (inst.op === op.inBoundsAccessChain) return b.emit(op.accessChain, inst.type, inst.args);
  if (inst.op === op.copyMemory) {
    b.store(first!, b.load(second!));
    return null;
  }
  if (!isOpaque(inst)) return undefined;
  const { opcode, operands } = inst.data as OpaqueInstruction;
  const set = extendedSet(inst);
  if (inst.op === op.debug || opcode === SpvOp.Nop || set?.startsWith("NonSemantic.")) return null;
  if (set !== "GLSL.std.450") return expandExtension(inst, b);
  if (operands[1] !== GlslStd450.Modf && operands[1] !== GlslStd450.Frexp) return undefined;
  const members = [inst.type, pointeeOf(second!)].map((type) => ({ type, name: null, decorations: [] }));
  const both = b.emit(operands[1] === GlslStd450.Modf ? op.modf : op.frexp, structType(members), [first!]);
  b.store(second!, b.extract(both, 1));
  return b.extract(both, 0);
}
