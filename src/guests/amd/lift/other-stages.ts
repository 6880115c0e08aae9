/**
 * Knows the stages that are not translated. By its exports a hull shader looks like compute, and a domain or geometry
 * shader like a vertex shader, but each starts from registers that those do not have.
 */

import { unsupported } from "../../../support/errors.js";
import type { FlowNode } from "../flow/graph.js";
import { generationOf } from "../generation.js";
import { bufferFields, ExportTarget, exportFields, ldsFields, SdwaPart, sdwaSourcePart } from "../isa/fields.js";
import { bits, Instruction } from "../isa/instruction.js";
import { inlineInteger, isInlineInteger, Operand, vgpr } from "../isa/operands.js";
import { type EntryUse, entryUses } from "./entry-uses.js";
import type { ResolvedState } from "./program.js";
import { exportsPrimitive } from "./user-data.js";

/** The SGPRs of a merged stage. */
const Merged = { threadCounts: 3, ringOffset: 4 } as const;

interface Evidence {
  code: readonly Instruction[];
  uses(register: number): EntryUse[];
}

type Finding = readonly [stage: string, sign: string, at: Instruction] | undefined;

/** For code that is taken for a compute or a vertex shader. */
export function refuseOtherStage(nodes: readonly FlowNode[], state: ResolvedState): void {
  const code = nodes.flatMap(({ steps }) => steps).filter((step) => step instanceof Instruction);
  const evidence = { code, uses: entryUses(nodes, state.waveSize) };
  const found =
    emitsVertices(evidence) ??
    (generationOf(state).fetchesVertices
      ? unmerged(evidence, state)
      : state.stage === "compute"
        ? hull(evidence)
        : (state.ngg ?? code.some(exportsPrimitive))
          ? (makesPrimitives(evidence) ?? domain(evidence, vgpr(5)))
          : (domain(evidence, vgpr(0)) ?? copiesVertices(evidence)));
  if (found === undefined) return;
  const [stage, sign, { offset, name }] = found;
  throw unsupported(`this is a ${stage}, and ${generationOf(state).title} ones are not translated: it ${sign}`, {
    offset,
    instruction: name,
    advice: `If it is a ${state.stage} shader after all, say so with --stage.`,
  });
}

/** On GCN the shader before a geometry or hull shader runs by itself, and leaves its outputs in a ring or in LDS. */
export function refuseEarlierHalf(code: readonly Instruction[]): void {
  if (code.some(({ encoding }) => encoding === "EXP")) return;
  throw unsupported("this vertex shader exports nothing, so it runs as ES or LS, and GCN ones are not translated");
}

/** GCN's stages each have registers of their own. A vertex shader has instances in v1 and v2, which are no floats. */
function unmerged(evidence: Evidence, { stage }: ResolvedState): Finding {
  const { code, uses } = evidence;
  if (stage === "vertex") {
    const patchOnly = (register: number): EntryUse[] =>
      uses(register).filter(({ inst, as }) => register === vgpr(0) || as === "coordinate" || isFloat(inst, as));
    return domain({ code, uses: patchOnly }, vgpr(0)) ?? copiesVertices(evidence);
  }
  const point = uses(vgpr(1)).find((use) => byteTaken(use) === 1);
  if (point) return ["hull (tess-control) shader", "reads the number of its control point", point.inst];
  const ringStores = Array.from({ length: 19 }, (_, register) => uses(register))
    .flat()
    .filter(({ inst, as }) => as === "scalarOffset" && inst.name.includes("_store_") && bufferFields(inst).glc);
  const toRing = ringStores.find(
    ({ inst }) => bufferFields(inst).slc && !bufferFields(inst).offen && !bufferFields(inst).idxen,
  );
  if (toRing) return ["vertex or domain shader that runs as ES", "writes its outputs to a ring", toRing.inst];
  if (ringStores[0] && uses(vgpr(1)).some((use) => byteTaken(use) === 0)) {
    return ["hull (tess-control) shader", "writes tessellation factors", ringStores[0].inst];
  }
  const [first, ...others] = code.filter(
    ({ name }) => /_(store|write|atomic|read)/.test(name) && !name.startsWith("v_"),
  );
  const onlyFillsLds = first && [first, ...others].every(({ name }) => name.startsWith("ds_write"));
  return onlyFillsLds && !ldsFields(first).gds
    ? ["vertex shader that runs as LS", "only writes LDS", first]
    : undefined;
}

const isFloat = (inst: Instruction, as: EntryUse["as"]): boolean =>
  typeof as === "number" && inst.opcode.sources[as] === "f32";

function emitsVertices({ code }: Evidence): Finding {
  const emit = code.find(({ name, simm16 }) => name === "s_sendmsg" && bits(simm16, 1, 3) === 1);
  return emit && ["geometry shader", "emits vertices", emit];
}

/** The byte of its register from which a use takes at most eight bits. */
function byteTaken({ inst, as }: EntryUse): number | undefined {
  if (typeof as !== "number") return undefined;
  if (inst.extension === "sdwa" && as < 2 && sdwaSourcePart(inst, as) < SdwaPart.word0) return sdwaSourcePart(inst, as);
  const constant = (index: number): number | undefined => {
    const operand = inst.source(index);
    return operand === Operand.literal ? inst.literal : isInlineInteger(operand) ? inlineInteger(operand) : undefined;
  };
  const other = constant(as === 0 ? 1 : 0);
  if (inst.name === "s_bfm_b64" || inst.name === "s_bfm_b32") return as === 0 ? 0 : undefined;
  if (other === undefined) return undefined;
  if (/^[sv]_and_b32$/.test(inst.name)) return other === 0xff || other === 0x7f ? 0 : undefined;
  return /^[sv]_(bfe_u32|lshr(rev)?_b32)$/.test(inst.name) && (other & 31) % 8 === 0 ? (other & 31) / 8 : undefined;
}

/** A hull shader has the patch and the point in the bytes of v1, where compute has only a local id. */
function hull({ uses }: Evidence): Finding {
  const isMerged = uses(Merged.threadCounts).some((use) => (byteTaken(use) ?? 2) < 2);
  const bytes = uses(vgpr(1)).map(byteTaken);
  const factors = uses(Merged.ringOffset).find(
    ({ inst, as }) => as === "scalarOffset" && inst.name.includes("_store_") && bufferFields(inst).glc,
  );
  const stage = "hull (tess-control) shader";
  if (factors && (bytes.includes(0) || bytes.includes(1))) return [stage, "writes tessellation factors", factors.inst];
  if (!isMerged) return undefined;
  if (bytes.includes(1)) return [stage, "reads the number of its control point", uses(vgpr(1))[0]!.inst];
  const [place] = [3, 5].flatMap((index) => uses(vgpr(index)));
  return place && ["merged stage's first half", "counts its threads in s3, and reads a vertex's registers", place.inst];
}

/** A vertex shader passes on the primitive that it finds in v0. */
function makesPrimitives({ code, uses }: Evidence): Finding {
  const primitive = code.find(exportsPrimitive);
  const shares = code.some(({ name }) => name === "s_barrier") && code.some(({ name }) => /^ds_read/.test(name));
  if (primitive === undefined || (uses(vgpr(0)).length > 0 && !shares)) return undefined;
  const stage = shares ? "geometry or mesh shader, or a primitive shader that always culls" : "geometry or mesh shader";
  return [stage, "makes primitives of its own", primitive];
}

/** It starts with u, v and the patch, where a vertex shader has an integer and then nothing. */
function domain({ uses }: Evidence, u: number): Finding {
  const stage = "domain (tess-evaluation) shader";
  const asFloat = [...uses(u), ...uses(u + 1)].find(({ inst, as }) => as === "coordinate" || isFloat(inst, as));
  if (asFloat) return [stage, "computes with the coordinates in a patch", asFloat.inst];
  const asBits = uses(u + 1).find(({ as }) => as !== "export");
  if (asBits) return [stage, "reads the second coordinate in a patch", asBits.inst];
  const exported = (register: number): EntryUse | undefined => uses(register).find(({ as }) => as === "export");
  // A vertex's number may be passed on as it is, but is no channel of a position.
  const [channel, ...others] = uses(u).filter(
    ({ inst, as }) => as === "export" && exportFields(inst).target === ExportTarget.position,
  );
  const coordinate = !exported(u + 2) && (exported(u + 1) ?? (others.length === 0 && channel));
  if (coordinate) return [stage, "exports the coordinates in a patch", coordinate.inst];
  const offChip = Array.from({ length: 34 }, (_, register) => uses(register))
    .flat()
    .find(({ inst, as }) => as === "scalarOffset" && inst.name.includes("_load_") && bufferFields(inst).glc);
  const readsPatch = uses(u + 2).length > 0 && uses(u).every(({ as }) => as === "export");
  if (offChip && readsPatch) return [stage, "reads a patch from the hull shader's ring", offChip.inst];
  // A vertex shader may have its primitive's id there, but only to pass it on.
  const patch = uses(u + 2).find(({ as }) => as !== "export");
  return patch && [stage, "computes with the number of its patch", patch.inst];
}

function copiesVertices({ code, uses }: Evidence): Finding {
  const loads = code
    .filter(({ encoding }) => encoding === "MUBUF" || encoding === "MTBUF")
    .filter(({ name }) => name.includes("_load_"));
  const isFromRing = loads.map(bufferFields).every(({ glc, slc, idxen }) => glc && slc && !idxen);
  const scales = uses(vgpr(0)).map(({ inst }) => inst.name === "v_lshlrev_b32" && inst.src0 === Operand.zero + 2);
  const copies = loads.length > 0 && isFromRing && scales.length > 0 && scales.every(Boolean);
  return copies ? ["geometry shader's copy shader", "reads its vertex from a ring", loads[0]!] : undefined;
}
