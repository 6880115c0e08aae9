/** Everything that linking and splitting share: each shader becomes one function that can be resumed after any call. */
import { orderBlocks } from "../ir/cfg.js";
import { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { storageOf } from "../ir/pointers.js";
import { BOOL, pointeeOf } from "../ir/types.js";
import { inlineCalls } from "../opt/inline.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { StorageClass } from "../spirv-binary/enums.js";
import { removeTrivialPhis } from "../structure/ir/values.js";
import { blaming } from "../support/errors.js";
import { lowerBlockLoads } from "./blocks.js";
import { callKindOf, checkCallSites, lowerCallSites } from "./call-sites.js";
import { dropUnusedComponents } from "./components.js";
import { planFrame } from "./frames.js";
import type { ShaderLayout } from "./layout.js";
import { Linkage } from "./linkage.js";
import { CallLiveness } from "./liveness.js";
import { type Numbering, numberResumes, numberStarts } from "./numbering.js";
import { isolateOtherUses } from "./pointers.js";
import { rematerialize } from "./rematerialize.js";
import { widenCallScopes } from "./requirements.js";
import { cutAtCalls } from "./resume.js";
import { Scenes } from "./scenes.js";
import { type CallKind, type Pipeline, rewritePlainly, type Shader, shadersOf } from "./shader.js";
import { localizeStageVariables } from "./stage-variables.js";
import { Tables } from "./tables.js";
import { findTargets, type Targets } from "./targets.js";
import { buildTraversal, type Exits } from "./traversal.js";
import { promoteVariables } from "./variables.js";
import { isPlainData, wordCount } from "./words.js";

interface PrepareOptions {
  /** The pieces will run under our own scheduler. */
  linked: boolean;
  /** The host binds tables even if no shader reads a record. */
  tables: boolean;
  set: number | undefined;
}

export class PreparedPipeline {
  readonly shaders: Shader[];
  readonly linkage: Linkage;
  readonly numbering: Numbering;
  readonly tables: Tables;
  readonly targets: Targets;
  private readonly scenes = new Scenes();
  private readonly report = new Func("report", BOOL);

  constructor(
    readonly pipeline: Pipeline,
    options: PrepareOptions,
  ) {
    this.shaders = shadersOf(pipeline);
    this.linkage = new Linkage(this.shaders, options.set);
    this.numbering = numberStarts(pipeline);
    this.forEachShader(flatten);
    const { callables, misses, hitGroups } = pipeline;
    const sizes = { callables: callables.length, misses: misses.length, hitGroups: hitGroups.length };
    this.tables = new Tables(this.linkage, sizes, options.tables || this.shaders.some(readsRecord));

    const payloads = this.shaders.map(largestPayloads);
    this.forEachShader((shader, index) => {
      const calledAs = shader.stage === "callable" ? "callable" : "trace";
      const overwritesPayload = shader.start > 0 && payloads[index]!.size > 0;
      const payloadWords = overwritesPayload ? Math.max(...payloads.map((each) => each.get(calledAs) ?? 0)) : 0;
      this.lowerToValues(shader, options.linked, payloadWords);
    });
    numberResumes(this.shaders, this.numbering);
    this.targets = findTargets(pipeline, this.shaders, this.tables.areBound);
    this.forEachShader((shader) => this.makeResumable(shader));
  }

  /** None where no shader traces a ray. */
  buildTraversal(exits: Exits): Func | undefined {
    const { scenes, tables, numbering, report } = this;
    if (scenes.sources.length === 0) return undefined;
    return buildTraversal({ hitGroups: this.pipeline.hitGroups, scenes, tables, numbering, exits, report });
  }

  private forEachShader(step: (shader: Shader, index: number) => void): void {
    for (const [index, shader] of this.shaders.entries()) blaming(shader.name, () => step(shader, index));
  }

  /** Afterwards calls end blocks, and all that lives across them is SSA values. */
  private lowerToValues(shader: Shader, linked: boolean, payloadWords: number): void {
    const { fn } = shader;
    const locals = localizeStageVariables(shader, { linked, payloadWords });
    lowerCallSites(shader, locals, this.scenes, this.report);
    orderBlocks(fn);
    isolateOtherUses(fn);
    lowerBlockLoads(shader, this.linkage);
    removeDeadCode(fn);
    for (const [value, calls] of new CallLiveness(shader).valuesAcrossCalls()) {
      if (isPlainData(value.type)) shader.countSpill(wordCount(value.type), calls);
    }
    promoteVariables(shader, [locals.get("launchId"), locals.get("launchSize")]);
    removeTrivialPhis(fn);
    removeDeadCode(fn);
  }

  private makeResumable(shader: Shader): void {
    if (shader.calls.length === 0) return;
    dropUnusedComponents(shader.fn);
    rematerialize(shader, this.linkage.buffers.get("tables"));
    const used = dropUnusedComponents(shader.fn);
    cutAtCalls(
      shader,
      planFrame(shader, (vector) => used[vector.id]!),
    );
  }
}

/** Leaves one function with no debug information, whose locals get their first values from stores. */
function flatten(shader: Shader): void {
  const { fn, module } = shader;
  inlineCalls(module);
  orderBlocks(fn);
  fn.name = shader.stage;
  rewritePlainly(fn, (inst, b) => {
    if (inst.op !== op.local || inst.args.length === 0) return inst.op === op.debug ? null : undefined;
    b.store(b.append(inst), inst.args.pop()!);
    return null;
  });
  checkCallSites(shader);
  widenCallScopes(shader);
}

function readsRecord({ fn }: Shader): boolean {
  const isRecord = (arg: Inst): boolean => storageOf(arg) === StorageClass.ShaderRecordBufferKHR;
  return fn.blocks.some((block) => block.insts.some((inst) => inst.args.some(isRecord)));
}

/** In words, for each kind of call that the shader makes. */
function largestPayloads({ fn }: Shader): Map<CallKind, number> {
  const largest = new Map<CallKind, number>();
  fn.forEachInst((inst) => {
    const kind = callKindOf(inst);
    if (kind) largest.set(kind, Math.max(largest.get(kind) ?? 0, wordCount(pointeeOf(inst.args.at(-1)!))));
  });
  return largest;
}

export function layoutOf(shader: Shader): ShaderLayout {
  const { name, stage, start, calls } = shader;
  return {
    name,
    stage,
    start: start < 0 ? undefined : start,
    frameBytes: 4 * shader.frameWords,
    spillAllBytes: 4 * shader.spillAllWords,
    calls: calls.map(({ kind, inst, resume, frameWords, spillAllWords, slots }) => {
      return { kind, offset: inst.offset, resume, frameBytes: 4 * frameWords, spillAllBytes: 4 * spillAllWords, slots };
    }),
  };
}
