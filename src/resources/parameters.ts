/**
 * Passes the origins that the code itself reads as push constants, and those that do not fit in a uniform buffer.
 *
 *   x = userData 3   →   x = load(accessChain(parameters, 0))
 */
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { annotation } from "../ir/module.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { rewriteOps } from "../ir/rewrite.js";
import { structType, U32 } from "../ir/types.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { times } from "../support/lists.js";
import type { ResourceContext } from "./context.js";
import { UniformBuffer } from "./memory/bound-memory.js";
import { loadElement } from "./memory/memory.js";

const PARAMETERS = new OpSet([op.origin, op.userData, op.hostWord]);

export function lowerParameters(cx: ResourceContext): void {
  const { fn, tracer, host } = cx;
  if (!fn.mayHave(PARAMETERS)) return;
  removeDeadCode(fn);
  const origins = [...new Set(fn.withOp(PARAMETERS).map((inst) => tracer.word(inst)!))];
  if (origins.length === 0) return;
  const pushed = origins.splice(0, host.pushConstants.size / 4);
  const readers = new Map([...pushConstants(cx, pushed), ...uniformBuffer(cx, origins)]);
  rewriteOps(fn, PARAMETERS, (inst, b) => readers.get(tracer.word(inst)!)!(b));
}

type Reader = [origin: number, read: (b: Builder) => Inst];

function pushConstants({ module, origins, bindings, host }: ResourceContext, rows: number[]): Reader[] {
  if (rows.length === 0) return [];
  const members = rows.map((row, index) => {
    const offset = host.pushConstants.offset + 4 * index;
    const name = origins.describe(row);
    bindings.pushConstants.push({ name, offset, origin: origins.export(row) });
    return {
      type: U32,
      name: /^\w+$/.test(name) ? name : `word${index}`,
      decorations: [annotation(Decoration.Offset, offset)],
    };
  });
  const block = structType(members, { name: "Parameters", decorations: [annotation(Decoration.Block)] });
  const variable = module.addVariable(StorageClass.PushConstant, block, "parameters");
  return rows.map((row, index) => [row, (b) => b.load(b.accessChain(variable, b.u32(index)))]);
}

function uniformBuffer(cx: ResourceContext, rows: number[]): Reader[] {
  if (rows.length === 0) return [];
  const { origins } = cx;
  // A uniform buffer is made of rows of four words.
  const padding = times(-rows.length & 3, () => origins.constant(0));
  const words = [...rows, ...padding].map((row) => origins.export(row));
  const buffer = new UniformBuffer(cx, "moreParameters", { kind: "parameters", words }, 4 * words.length);
  return rows.map((row, index) => [row, (b) => loadElement(b, buffer, b.u32(4 * index), U32)]);
}
