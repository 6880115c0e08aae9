/**
 * Reads from a shader's code what each access asks of the caches, as LLVM and ACO spell that for gfx10.
 *
 *   release   s_waitcnt_vscnt;  store flag
 *   acquire   load flag glc dlc;  s_waitcnt;  buffer_gl1_inv;  load data             (LLVM)
 *             load flag glc dlc;  s_waitcnt;  load data glc dlc                      (ACO)
 *
 * Stores always write through to the cache that the device shares, so no bit need tell which of them are meant for
 * other workgroups. In a shader that shows any sign of talking to those, all are.
 */

import { Coherence, type MemoryOrder } from "../../../ir/ops/guest-memory.js";
import type { FlowNode, Step } from "../flow/graph.js";
import { bufferFields, flatFields, imageFields, scalarMemoryFields } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import { byOpcode, type Opcode, Trait, withTrait } from "../isa/opcode.js";
import type { Lifter } from "../lift/lifter.js";

type Event = "load" | "store" | "atomic" | "wait" | "release" | "invalidation" | "barrier" | "end";
type Policy = { glc: boolean; dlc: boolean; slc?: boolean };

const POLICIES: Partial<Record<Opcode["encoding"], (inst: Instruction) => Policy>> = {
  SMEM: scalarMemoryFields,
  MUBUF: bufferFields,
  MTBUF: bufferFields,
  FLAT: flatFields,
  GLOBAL: flatFields,
  MIMG: imageFields,
};

const EVENTS: Partial<Record<string, Event>> = {
  s_waitcnt: "wait",
  s_waitcnt_vmcnt: "wait",
  s_waitcnt_lgkmcnt: "wait",
  s_waitcnt_vscnt: "release",
  s_dcache_wb: "release",
  buffer_gl1_inv: "invalidation",
  s_gl1_inv: "invalidation",
  s_dcache_inv: "invalidation",
  s_dcache_inv_vol: "invalidation",
  buffer_wbinvl1: "invalidation",
  buffer_wbinvl1_vol: "invalidation",
  // This cache is shared by no more than a workgroup, and LLVM empties it at each barrier.
  buffer_gl0_inv: "barrier",
  s_barrier: "barrier",
  s_endpgm: "end",
};

const eventOf = byOpcode(({ name, encoding, traits }): Event | undefined => {
  if (traits & Trait.release) return "release";
  if (EVENTS[name] || !POLICIES[encoding]) return EVENTS[name];
  if (traits & Trait.atomic) return "atomic";
  return name.includes("_load") ? "load" : name.includes("_store") ? "store" : undefined;
});

const is = (inst: Instruction | undefined, event: Event): boolean =>
  inst !== undefined && eventOf(inst.opcode) === event;
const writes = (inst: Instruction | undefined): boolean => is(inst, "store") || is(inst, "atomic");
const policyOf = (inst: Instruction): Policy | undefined => POLICIES[inst.encoding]?.(inst);

/** For a load or a store. An atomic's `glc` asks for its result. */
function skipsCache(inst: Instruction): boolean {
  const { glc, dlc } = policyOf(inst)!;
  return glc || dlc;
}

/** What `s_waitcnt` lets be outstanding. The largest counts wait for nothing. */
const [ANY_VECTOR_COUNT, ANY_EXPORT_COUNT] = [63, 7];

function vectorCount({ simm16, isGfx7 }: Instruction): number {
  const low = bits(simm16, 0, 4);
  return isGfx7 ? (low === 15 ? ANY_VECTOR_COUNT : low) : low | (bits(simm16, 14, 2) << 4);
}

/** LLVM starts and ends a function by waiting for everything, and no fence waits for exports. */
function waitsForExports(inst: Instruction | undefined): boolean {
  return inst?.name === "s_waitcnt" && bits(inst.simm16, 4, 3) < ANY_EXPORT_COUNT;
}

const asRelease = withTrait(Trait.release);

/**
 * GCN counts stores with loads, so each wait for all of them releases. Marks the waits that may be meant so, and says
 * whether there is one. It takes two of three signs: no load explains it, a store comes before it, the shader shows order.
 */
export function markReleases(code: readonly Instruction[]): boolean {
  const events = code.filter((inst) => eventOf(inst.opcode) !== undefined && inst.encoding !== "SMEM");
  if (!events.some(writes)) return false;
  const showsOrder = events.some(
    (inst) => is(inst, "atomic") || is(inst, "invalidation") || (is(inst, "load") && skipsCache(inst)),
  );
  let [isLoading, hasStored, found] = [false, false, false];
  for (const inst of events) {
    isLoading ||= is(inst, "load") || (is(inst, "atomic") && policyOf(inst)!.glc);
    hasStored ||= is(inst, "store");
    if (!is(inst, "wait") || vectorCount(inst) > 0) continue;
    const isUnexplained = !isLoading && !waitsForExports(inst);
    isLoading = false;
    if (Number(isUnexplained) + Number(hasStored) + Number(showsOrder) < 2) continue;
    inst.opcode = asRelease(inst.opcode);
    [hasStored, found] = [false, true];
  }
  return found;
}

const NONE: ReadonlySet<Step> = new Set();

export class ShaderOrder {
  /** It may talk to other workgroups, if only by atomics. */
  readonly reachesDevice: boolean;
  private readonly observes: boolean;
  private readonly publishes: boolean;
  private readonly hasFencedStores: boolean;
  private readonly afterRelease = NONE;
  private readonly afterInvalidation = NONE;
  private readonly afterScalarInvalidation = NONE;
  private readonly awaited = NONE;

  constructor({ program: { instructions, nodes }, state }: Lifter) {
    const events = instructions.filter(({ opcode }) => eventOf(opcode) !== undefined);
    const bypasses = events.filter((inst) => (is(inst, "load") || is(inst, "store")) && skipsCache(inst));
    const hasCoherentLoad = bypasses.some((inst) => is(inst, "load"));
    const invalidations = events.filter(
      (inst, index) =>
        is(inst, "invalidation") ||
        (inst.name === "buffer_gl0_inv" &&
          (state.stage !== "compute" || (hasCoherentLoad && events[index - 1]?.name !== "s_barrier"))),
    );
    const releases = releasesAmong(events, nodes);
    this.observes = hasCoherentLoad || invalidations.length > 0;
    this.publishes = this.observes || releases.length > 0;
    // ACO gives `glc` to every store to a `writeonly` buffer, so without a fence it asks for nothing.
    this.hasFencedStores = bypasses.length > 0 && events.some((inst) => is(inst, "release"));
    this.reachesDevice = this.publishes || this.hasFencedStores || events.some((inst) => is(inst, "atomic"));
    if (!this.publishes) return;

    this.afterRelease = beyond(
      nodes,
      events.filter((inst) => is(inst, "release")),
    );
    this.afterInvalidation = beyond(nodes, invalidations);
    this.afterScalarInvalidation = beyond(
      nodes,
      invalidations.filter(({ name }) => name.startsWith("s_dcache_inv")),
    );
    const beforeCoherent = beyond(nodes, [...bypasses, ...events.filter((inst) => is(inst, "atomic"))], "back");
    this.awaited = new Set(awaitedAmong(events).filter((inst) => beforeCoherent.has(inst)));
  }

  /** Undefined for an access that asks nothing. */
  of(inst: Instruction): MemoryOrder | undefined {
    if (inst.encoding === "SCRATCH") return undefined;
    const [coherent, awaited, streaming] = [this.coherenceOf(inst), this.awaited.has(inst), policyOf(inst)!.slc];
    if (!(coherent || awaited || streaming)) return undefined;
    return { ...(coherent && { coherent }), ...(awaited && { awaited }), ...(streaming && { streaming }) };
  }

  private coherenceOf(inst: Instruction): Coherence | undefined {
    if (is(inst, "atomic")) return undefined;
    if (is(inst, "store")) {
      if (this.afterRelease.has(inst) || (this.observes && skipsCache(inst))) return Coherence.volatile;
      const { glc, dlc } = policyOf(inst)!;
      return this.publishes || dlc || (glc && this.hasFencedStores) ? Coherence.device : undefined;
    }
    if (skipsCache(inst)) return Coherence.volatile;
    // Scalar loads have a cache of their own, which the vector unit's invalidations leave alone.
    const fresh = inst.encoding === "SMEM" ? this.afterScalarInvalidation : this.afterInvalidation;
    return fresh.has(inst) ? Coherence.device : undefined;
  }
}

const analyse = (cx: Lifter): ShaderOrder => new ShaderOrder(cx);

export function shaderOrder(cx: Lifter): ShaderOrder {
  return cx.once(analyse);
}

/** The waits for stores that lead straight to another store, and so belong to no barrier. */
function releasesAmong(events: readonly Instruction[], nodes: readonly FlowNode[]): Instruction[] {
  const found: Instruction[] = [];
  let pending: Instruction | undefined;
  for (const [index, inst] of events.entries()) {
    if (is(inst, "wait") || (is(inst, "load") && inst.encoding === "SMEM")) continue;
    if (pending && writes(inst)) found.push(pending);
    pending = is(inst, "release") && !waitsForExports(events[index - 1]) ? inst : undefined;
  }
  const afterWrite = beyond(nodes, found.length > 0 ? events.filter(writes) : []);
  return found.filter((inst) => afterWrite.has(inst));
}

/** The last coherent read before each wait, unless an invalidation follows, which is a fence itself. */
function awaitedAmong(events: readonly Instruction[]): Instruction[] {
  const found: Instruction[] = [];
  let pending: Instruction | undefined;
  for (const [index, inst] of events.entries()) {
    if (is(inst, "load") ? skipsCache(inst) : is(inst, "atomic") && policyOf(inst)!.glc) pending = inst;
    if (!pending || !(is(inst, "wait") || inst.name === "s_waitcnt")) continue;
    if (pending.encoding !== "SMEM" && inst.name === "s_waitcnt" && vectorCount(inst) === ANY_VECTOR_COUNT) continue;
    if (!is(events[index + 1], "invalidation")) found.push(pending);
    pending = undefined;
  }
  return found;
}

/** The steps that can run after one of some instructions, or before one. */
function beyond(nodes: readonly FlowNode[], starts: readonly Step[], way?: "back"): ReadonlySet<Step> {
  if (starts.length === 0) return NONE;
  const [isStart, found] = [new Set(starts), new Set<Step>()];
  const onward = nodes.map((node) => (way ? [] : node.successors));
  if (way) for (const node of nodes) for (const next of node.successors) onward[next.index]!.push(node);
  const entered = new Set<FlowNode>();
  for (const { steps, index } of nodes) {
    const inOrder = way ? steps.toReversed() : steps;
    const first = inOrder.findIndex((step) => isStart.has(step));
    if (first < 0) continue;
    for (const step of inOrder.slice(first + 1)) found.add(step);
    for (const next of onward[index]!) entered.add(next);
  }
  for (const { steps, index } of entered) {
    for (const step of steps) found.add(step);
    for (const next of onward[index]!) entered.add(next);
  }
  return found;
}
