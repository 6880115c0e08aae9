/** Names for a guest's resources and values: those of its file and its user, and else what their use suggests. */
import { Uses } from "../../../analysis/uses.js";
import { placeOfSource } from "../../../host/reflection.js";
import type { Inst } from "../../../ir/inst.js";
import { usedVariables } from "../../../ir/interface.js";
import { annotationValue, type Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { partCount, pointeeOf, type StructType, scalarOf, type Type } from "../../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { hex } from "../../../support/bytes.js";
import { groupBy } from "../../../support/maps.js";
import { identifierFrom } from "../../text/names.js";
import { isBlock } from "../blocks.js";
import { builtInOf } from "../built-ins.js";
import { GlslIdentifiers } from "../identifiers.js";
import { Spelling } from "../spelling.js";
import type { GlslStage } from "../stage.js";
import { selectionOf } from "./graph.js";
import { slotOf } from "./reads.js";

/** Where the guest has a variable: `c[3]`, `[s2 + 0x10]`, `input0`. */
function placeOf({ reflection }: GlslStage, global: Global): string | undefined {
  const location = annotationValue(global.decorations, Decoration.Location);
  if (location !== undefined) return `${storageOf(global) === StorageClass.Input ? "input" : "output"}${location}`;
  const { ssbos, ubos, separate_images, separate_samplers, images } = reflection;
  const resource = [...ssbos, ...ubos, ...separate_images, ...separate_samplers, ...images].find(
    ({ set, binding }) => slotOf(global) === `${set} ${binding}`,
  );
  return resource && placeOfSource(resource.source, reflection.origins);
}

function givenName(stage: GlslStage, global: Global): string | undefined {
  return identifierFrom(stage.names.get(placeOf(stage, global)!) ?? "") || undefined;
}

/** The names that a block's members are given, by their offsets. */
export function namedOffsets(stage: GlslStage, block: Global): Map<number, string> {
  const start = `${placeOf(stage, block)}[`;
  const rows = [...stage.names].filter(([place]) => place.startsWith(start));
  return new Map(rows.map(([place, name]) => [Number(place.slice(start.length, -1)), name]));
}

/** Without a name, it goes by its offset in hex: from the named member that it may be part of, or from the block's start. */
export function memberName(stage: GlslStage, block: Global, offset: number, type: Type): string {
  if (storageOf(block) === StorageClass.PushConstant) {
    const word = stage.reflection.push_constants.find((each) => each.offset === offset)?.name ?? "";
    return /^[\w.]+$/.test(word) ? word : (stage.names.get(word) ?? `word${offset / 4}`);
  }
  const named = namedOffsets(stage, block);
  const before = Math.max(...[...named.keys()].filter((start) => start <= offset && offset - start < 64));
  if (before === offset) return named.get(offset)!;
  const base = named.has(before) && type.kind !== "matrix" ? named.get(before)! : undefined;
  return `${base ?? givenName(stage, block) ?? block.name}_${hex(offset - (base ? before : 0)).slice(2)}`;
}

export function nameThings(stage: GlslStage): void {
  const uses = new Uses(stage.c.fn);
  nameVariables(stage);
  nameValues(stage, uses);
}

function nameVariables(stage: GlslStage): void {
  const types = new Spelling(new GlslIdentifiers());
  for (const views of groupBy(usedVariables(stage.c.module), slotOf).values()) {
    const [first] = views as [Global];
    const place = placeOf(stage, first);
    const given = givenName(stage, first);
    const name = given ?? first.name ?? "data";
    if (place && slotOf(first) !== first) stage.notes.set(first, place);
    for (const view of views) {
      const block = pointeeOf(view);
      view.name = given && block.kind === "sampler" ? `${name}Sampler` : name;
      if (!isBlock(block)) continue;
      // Its members are named for it, so it needs no instance.
      view.name = null;
      block.name = name[0]!.toUpperCase() + name.slice(1);
      if (stage.fieldBlocks.has(view) || block.members.length > 1) continue;
      const [array] = (block as StructType).members;
      const element = array!.type.kind === "array" ? types.type(array!.type.element) : "";
      const isAlone = views.filter((other) => !stage.fieldBlocks.has(other)).length === 1;
      array!.name = name[0]!.toLowerCase() + name.slice(1) + (isAlone ? "" : `_${element}`);
      if (views.length > 1) block.name += `_${element}`;
    }
  }
}

const SAMPLES = new Set<Op>([
  op.sample,
  op.sampleLod,
  op.sampleCompare,
  op.sampleCompareLod,
  op.gather,
  op.gatherCompare,
]);

const BY_DEFINITION = new Map<Op, string>([
  ...[...SAMPLES, op.fetch, op.imageRead].map((row) => [row, "texel"] as const),
  [op.length, "len"],
  [op.distance, "dist"],
  [op.normalize, "dir"],
  [op.reflect, "reflected"],
  [op.sin, "sine"],
  [op.cos, "cosine"],
  [op.atan2, "angle"],
  [op.imageSize, "size"],
  [op.imageSizeLod, "size"],
  [op.subgroupBallot, "ballot"],
]);

function byUse(value: Inst, user: Inst): string | undefined {
  const at = user.args.indexOf(value);
  if (SAMPLES.has(user.op) && at === 1) return partCount(value.type) === 2 ? "uv" : "coord";
  if ((user.op === op.fetch || user.op === op.imageRead || user.op === op.imageWrite) && at === 1) return "pixel";
  if (user.op === op.accessChain) return "index";
  if (user.op === op.toPointer) return "address";
  if ((user.op === op.sin || user.op === op.cos) && value.type.kind === "float") return "angle";
  if (user.op === op.mix && at === 2) return "blend";
  if (user.op === op.matrixTimesVector || user.op === op.vectorTimesMatrix)
    return partCount(value.type) === 4 ? "position" : undefined;
  const output =
    user.op === op.store && storageOf(user.args[0]!) === StorageClass.Output ? pathOf(user.args[0]!).global : undefined;
  return (
    output &&
    (builtInOf(output) === BuiltIn.Position ? "position" : output.name?.startsWith("color") ? "color" : undefined)
  );
}

function nameValues(stage: GlslStage, uses: Uses): void {
  const { fn } = stage.c;
  const suggested = (value: Inst, depth: number): string | undefined => {
    const users = uses.of(value);
    const direct = users.map((user) => byUse(value, user)).find(Boolean);
    const parts =
      depth === 0
        ? []
        : users.filter((user) => selectionOf(user) || user.op === op.copy || (depth > 1 && user.op === op.construct));
    return direct ?? parts.map((part) => suggested(part, depth - 1)).find(Boolean);
  };
  let loops = 0;
  for (const block of fn.blocks) {
    const counter =
      block.continueTarget &&
      block.phis.find((phi) =>
        phi.args.some(
          (arg) => arg.op === op.iadd && arg.args.includes(phi) && arg.args.some((step) => step.op === op.constant),
        ),
      );
    if (counter) counter.decorated = { name: "ijkmn"[loops++ % 5]!, decorations: [] };
    for (const inst of [...block.phis, ...block.insts]) {
      const input = inst.op === op.load && inst.args[0]!.op === op.global ? op.global.of(inst.args[0]!) : undefined;
      if (
        input &&
        storageOf(input) === StorageClass.Input &&
        builtInOf(input) === undefined &&
        !givenName(stage, input)
      ) {
        const name = suggested(inst, 3);
        if (name && name !== "index") input.name = `in${name[0]!.toUpperCase()}${name === "uv" ? "V" : name.slice(1)}`;
      }
      const name =
        BY_DEFINITION.get(inst.op) ?? suggested(inst, 0) ?? (scalarOf(inst.type).kind === "bool" ? "cond" : undefined);
      if (name && !inst.decorated) stage.suggestions.set(inst, name);
    }
  }
}
