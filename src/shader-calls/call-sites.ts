/**
 * Gives each OpExecuteCallableKHR and OpTraceRayKHR a block end of its own, with its arguments in registers.
 *
 *   a; executeCallable(i, p); b   →   a; writeRegister payload, *p; shaderCall i      *p = readRegister payload; b
 */

import type { Builder } from "../ir/builder.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { opaqueOpcode } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { BOOL, F32, pointeeOf, VOID } from "../ir/types.js";
import { SpvOp } from "../spirv-binary/enums.js";
import { opcodeName } from "../spirv-binary/grammar.js";
import { badInput } from "../support/errors.js";
import { isEqual, returnIf } from "./flow.js";
import { type Register, read, Verdict, write } from "./registers.js";
import type { Scenes } from "./scenes.js";
import { type CallKind, rewritePlainly, type Shader } from "./shader.js";
import { type StageLocals, unsizedPayload } from "./stage-variables.js";
import { indexWord, isPlainData } from "./words.js";

/** The operands of OpTraceRayKHR between the acceleration structure and the payload. */
const RAY_OPERANDS: readonly Register[] = [
  "rayFlags",
  "cullMask",
  "hitOffset",
  "hitStride",
  "missIndex",
  "origin",
  "tMin",
  "direction",
  "tMax",
];

const CALL_KINDS: Readonly<Record<number, CallKind>> = {
  [SpvOp.ExecuteCallableKHR]: "callable",
  [SpvOp.TraceRayKHR]: "trace",
};

const ALLOWED_IN: Readonly<Record<number, readonly string[]>> = {
  [SpvOp.ExecuteCallableKHR]: ["raygen", "closest-hit", "miss", "callable"],
  [SpvOp.TraceRayKHR]: ["raygen", "closest-hit", "miss"],
  [SpvOp.ReportIntersectionKHR]: ["intersection"],
  [SpvOp.IgnoreIntersectionKHR]: ["any-hit"],
  [SpvOp.TerminateRayKHR]: ["any-hit"],
};

export function callKindOf(inst: Inst): CallKind | undefined {
  return CALL_KINDS[opaqueOpcode(inst) ?? -1];
}

export function checkCallSites({ fn, stage }: Shader): void {
  fn.forEachInst((inst) => {
    const { args, offset } = inst;
    const opcode = opaqueOpcode(inst) ?? -1;
    if (ALLOWED_IN[opcode]?.includes(stage) === false) {
      const advice = `Only these stages may use it: ${ALLOWED_IN[opcode].join(", ")}.`;
      throw badInput(`${opcodeName(opcode)} is not allowed in the ${stage} stage`, { offset, advice });
    }
    if (!callKindOf(inst)) return;
    if (args.at(-1)?.type.kind !== "pointer") throw badInput(`${opcodeName(opcode)} has no payload`, { offset });
    if (!isPlainData(pointeeOf(args.at(-1)!))) throw unsizedPayload(offset);
  });
}

/** `report` is the function that an intersection shader's reports go to. */
export function lowerCallSites(shader: Shader, locals: StageLocals, scenes: Scenes, report: Func): void {
  rewritePlainly(shader.fn, (inst, b) => {
    if (opaqueOpcode(inst) === SpvOp.ReportIntersectionKHR) return lowerReport(b, inst, locals, report);
    const kind = callKindOf(inst);
    if (!kind) return undefined;
    const payload = inst.args.at(-1)!;
    write(b, "payload", b.load(payload));
    if (kind === "trace") {
      scenes.select(b, inst.args[0]!);
      for (const [index, register] of RAY_OPERANDS.entries()) write(b, register, inst.args[1 + index]!);
    }
    const [index, flags] = kind === "trace" ? [inst.args[5]!, inst.args[1]!] : [inst.args[0]!, b.u32(0)];
    const call = b.emit(op.shaderCall, VOID, [index, flags], shader.calls.length);
    const empty = { resume: -1, frameWords: 0, slots: [], spillAllWords: 0 };
    shader.calls.push({ kind, inst: call, payload: pointeeOf(payload), ...empty });

    const rest = b.fn.addBlock();
    b.jump(rest);
    b.block = rest;
    b.store(payload, read(b, "payload", pointeeOf(payload)));
    return null;
  });
}

/** An accepted hit becomes the end of the ray, and one that ends the traversal ends this shader too. */
function lowerReport(b: Builder, report: Inst, locals: StageLocals, reporter: Func): Inst {
  const [attributes, tMax] = [locals.get("attributes"), locals.get("tMax")];
  if (attributes) write(b, "attributes", b.load(attributes));
  const accepted = b.emit(op.call, BOOL, [report.args[0]!, indexWord(b, report.args[1]!)], reporter);
  returnIf(b, isEqual(b, read(b, "verdict"), Verdict.Terminate));
  if (tMax) b.store(tMax, read(b, "tMax", F32));
  return accepted;
}
