/**
 * Replaces the variables that only a ray-tracing stage has, and the private ones, by locals. They are filled from
 * registers when the shader starts, and its payload goes back there when it ends.
 *
 *   payload.x += gl_HitT   →   p = readRegister payload; t = readRegister tMax;  p.x += t;  writeRegister payload, p
 */

import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { usedGlobals } from "../ir/interface.js";
import { annotationValue, type Global } from "../ir/module.js";
import { opaqueOpcode } from "../ir/ops/core.js";
import { op } from "../ir/ops/index.js";
import { isChain, storageOf } from "../ir/pointers.js";
import { pointeeOf, pointerType } from "../ir/types.js";
import { Decoration, SpvOp, StorageClass } from "../spirv-binary/enums.js";
import { unsupported } from "../support/errors.js";
import { newLocal } from "./pointers.js";
import { BUILT_IN_REGISTERS, type Register, read, readWord, Verdict, write, writeWord } from "./registers.js";
import { plainBuilder, prepend, type Shader } from "./shader.js";
import { isPlainData } from "./words.js";

const INCOMING: ReadonlySet<number> = new Set([
  StorageClass.IncomingRayPayloadKHR,
  StorageClass.IncomingCallableDataKHR,
]);

const OWN: ReadonlySet<number> = new Set([
  StorageClass.Private,
  StorageClass.RayPayloadKHR,
  StorageClass.CallableDataKHR,
  StorageClass.HitAttributeKHR,
  ...INCOMING,
]);

const VERDICTS: Readonly<Record<number, number>> = {
  [SpvOp.IgnoreIntersectionKHR]: Verdict.Ignore,
  [SpvOp.TerminateRayKHR]: Verdict.Terminate,
};

interface StageOptions {
  /** The shader goes back to its caller by itself, through the `link` register. */
  linked: boolean;
  /** The words of payload that it must hand back even if it declares none. */
  payloadWords: number;
}

/** The locals that stand for registers. */
export type StageLocals = ReadonlyMap<Register | undefined, Inst>;

export function localizeStageVariables(shader: Shader, options: StageOptions): StageLocals {
  const { fn } = shader;
  const incoming = incomingVariable(shader);
  shader.incoming = incoming && pointeeOf(incoming);
  const locals = replaceByLocals(shader, incoming);
  const payload = incoming && locals.get(incoming);

  let link: Inst | undefined;
  let passedOn: Inst[] = [];
  prepend(fn, fn.blocks[0]!, (b) => {
    for (const [global, local] of locals) initialize(b, shader, global, b.append(local));
    if (options.linked && shader.start > 0) link = read(b, "link");
    // A shader that ignores its payload must still keep it through calls of its own.
    if (!payload) passedOn = Array.from({ length: options.payloadWords }, (_, word) => readWord(b, "payload", word));
  });

  for (const block of fn.blocks) {
    const exit = block.terminator!;
    const verdict = VERDICTS[opaqueOpcode(exit) ?? -1];
    if (exit.op !== op.return && verdict === undefined) continue;
    const b = plainBuilder(fn, block);
    if (payload) write(b, "payload", b.load(payload));
    for (const [index, word] of passedOn.entries()) writeWord(b, "payload", index, word);
    if (verdict !== undefined) write(b, "verdict", verdict);
    if (link) write(b, "next", link);
    b.terminate(op.return);
  }
  return new Map([...locals].map(([global, local]) => [registerFor(global), local]));
}

function incomingVariable({ module }: Shader): Global | undefined {
  // Where a module has several entry points, only the interface says whose a variable is.
  const variable = module.entryPoints[0]!.interface.find((global) => INCOMING.has(storageOf(global)));
  if (variable && !isPlainData(pointeeOf(variable))) throw unsizedPayload();
  return variable;
}

export function unsizedPayload(offset?: number): Error {
  return unsupported("the size of a payload depends on a specialisation constant", {
    offset,
    advice: "Fix the constant's value first, as `spirv-opt --freeze-spec-const` does.",
  });
}

function registerFor(global: Global): Register | undefined {
  if (INCOMING.has(storageOf(global))) return "payload";
  if (storageOf(global) === StorageClass.HitAttributeKHR) return "attributes";
  return BUILT_IN_REGISTERS[annotationValue(global.decorations, Decoration.BuiltIn) ?? -1];
}

function replaceByLocals({ fn }: Shader, incoming: Global | undefined): Map<Global, Inst> {
  const used = new Set([...(incoming ? [incoming] : []), ...usedGlobals([fn])]);
  const locals = new Map<Global, Inst>();
  for (const global of used) {
    if (global.kind !== "variable" || !(OWN.has(storageOf(global)) || registerFor(global))) continue;
    const local = newLocal(fn, pointeeOf(global));
    local.decorated = { name: global.name, decorations: [] };
    locals.set(global, local);
    fn.global(global).forward = local;
  }
  fn.resolveAll();
  fn.forEachInst((inst) => {
    if (isChain(inst)) inst.type = pointerType(storageOf(inst.args[0]!), pointeeOf(inst));
  });
  return locals;
}

function initialize(b: Builder, { stage }: Shader, global: Global, local: Inst): void {
  const register = registerFor(global);
  if (global.initializer) b.store(local, b.fn.global(global.initializer));
  // An intersection shader makes the attributes up.
  else if (register && !(register === "attributes" && stage === "intersection")) {
    b.store(local, read(b, register, pointeeOf(global)));
  }
}
