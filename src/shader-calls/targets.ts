/** Which shaders each call can reach. It checks that they take the call's payload, and finds how deep calls can go. */

import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import type { Type } from "../ir/types.js";
import { RayFlags } from "../spirv-binary/enums.js";
import { badInput } from "../support/errors.js";
import type { Call, Pipeline, Shader } from "./shader.js";
import { forEachAtom, nameOfAtom } from "./words.js";

/** Only so many bits of a trace's miss index count. */
export const MISS_INDEX_MASK = 0xffff;

const INSTRUCTIONS = { callable: "OpExecuteCallableKHR", trace: "OpTraceRayKHR" };

export type Targets = ReadonlyMap<Call, readonly Shader[]>;

/** `tablesAreBound`: the host's tables decide what an index means, so even a constant one may mean any shader. */
export function findTargets(pipeline: Pipeline, callers: readonly Shader[], tablesAreBound: boolean): Targets {
  const targets = new Map<Call, Shader[]>();
  for (const caller of callers) {
    for (const call of caller.calls) {
      const fail = (problem: string, advice: string): Error =>
        badInput(`${INSTRUCTIONS[call.kind]} ${problem}`, { ...caller.placeOf(call), advice });
      const [index, flags] = call.inst.args.map(knownValue);
      const [table, noun] = call.kind === "trace" ? [pipeline.misses, "miss"] : [pipeline.callables, "callable"];
      const wanted =
        index === undefined || tablesAreBound ? undefined : call.kind === "trace" ? index & MISS_INDEX_MASK : index;
      const chosen = wanted === undefined ? table : table.slice(wanted, wanted + 1);
      if (chosen.length === 0 && !tablesAreBound) {
        const which = wanted === undefined ? `a ${noun} shader` : `${noun} shader ${wanted}`;
        throw fail(
          `needs ${which}, but the table has ${table.length}`,
          `Give every ${noun} shader, in the table's order.`,
        );
      }
      const runsHits = call.kind === "trace" && ((flags ?? 0) & RayFlags.SkipClosestHitShaderKHR) === 0;
      const hits = runsHits ? pipeline.hitGroups.map((group) => group.closestHit) : [];
      // Which entry runs may be known only at run time, so one that fits is enough.
      for (const candidates of flags === undefined ? [chosen] : [chosen, hits]) {
        if (candidates.length === 0 || candidates.some((callee) => takesPayload(callee, call))) continue;
        const { name, incoming } = candidates[0]!;
        const problem = `passes the payload ${describe(call.payload)}, but ${name} takes ${describe(incoming!)}`;
        throw fail(problem, "Declare the same type in the caller and the callee.");
      }
      targets.set(call, [...chosen, ...hits.filter((hit) => hit !== undefined)]);
    }
  }
  return targets;
}

function knownValue(value: Inst): number | undefined {
  return value.op === op.constant ? Number(value.data) : undefined;
}

function takesPayload(callee: Shader | undefined, { payload }: Call): boolean {
  return callee?.incoming === undefined || describe(callee.incoming) === describe(payload);
}

/** The scalars in order, which is all that registers know of a payload. Signs make no difference. */
function describe(type: Type): string {
  const runs: [name: string, count: number][] = [];
  forEachAtom(type, (atom) => {
    const name = nameOfAtom(atom).replace(/^[iu]/, "int");
    if (runs.at(-1)?.[0] === name) runs.at(-1)![1]++;
    else runs.push([name, 1]);
  });
  return `{${runs.map(([name, count]) => (count > 1 ? `${name} x ${count}` : name)).join(", ")}}`;
}

/** Where a shader's frame starts, in words, and how many calls are open while it runs, at most. */
export interface FixedPlace {
  start: number;
  depth: number;
}

/** Without recursion each shader that can run has a place of its own on the stack. With it, this gives nothing. */
export function fixedPlaces(raygen: Shader, targets: Targets): Map<Shader, FixedPlace> | undefined {
  const callersLeft = new Map([[raygen, 0]]);
  for (const shader of callersLeft.keys()) {
    for (const callee of shader.calls.flatMap((call) => targets.get(call)!)) {
      callersLeft.set(callee, (callersLeft.get(callee) ?? 0) + 1);
    }
  }
  const places = new Map([[raygen, { start: 0, depth: 0 }]]);
  const ready = [raygen];
  for (const shader of ready) {
    const own = places.get(shader)!;
    for (const call of shader.calls) {
      for (const callee of targets.get(call)!) {
        const { start = 0, depth = 0 } = places.get(callee) ?? {};
        places.set(callee, {
          start: Math.max(start, own.start + call.frameWords),
          depth: Math.max(depth, own.depth + 1),
        });
        callersLeft.set(callee, callersLeft.get(callee)! - 1);
        if (callersLeft.get(callee) === 0) ready.push(callee);
      }
    }
  }
  return ready.length === callersLeft.size ? places : undefined;
}
