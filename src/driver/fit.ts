/** Whether an edited shader can be bound, fed and read just as its original is. */
import { descriptorTypes, usedVariables } from "../ir/interface.js";
import { extent, memberOffset } from "../ir/layout.js";
import { annotationValue, type Global, type Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { pathOf, storageOf } from "../ir/pointers.js";
import { type PortScalar, portScalars } from "../ir/ports.js";
import { type ImageType, partCount, pointeeOf, type ScalarType, type StructType, type Type } from "../ir/types.js";
import {
  BuiltIn,
  Decoration,
  Dim,
  ExecutionMode,
  ExecutionModel,
  ImageFormat,
  StorageClass,
} from "../spirv-binary/enums.js";
import { classOf, nameOf } from "../spirv-binary/grammar.js";

/** As messages spell it. Undefined for a variable that has no binding. */
export function slotName({ decorations }: Global): string | undefined {
  const binding = annotationValue(decorations, Decoration.Binding);
  return binding === undefined
    ? undefined
    : `binding ${binding} of set ${annotationValue(decorations, Decoration.DescriptorSet) ?? 0}`;
}

const elementOf = (type: Type): Type => (type.kind === "array" ? type.element : type);
const numberName = ({ kind, bits, signed }: ScalarType): string =>
  `${kind === "int" && !signed ? "uint" : kind}${bits === 32 ? "" : bits}`;

function imageName({ dim, arrayed, multisampled, texel, format }: ImageType): string {
  const shape = `${nameOf(Dim, dim)}${multisampled ? " multisampled" : ""}${arrayed ? " array" : ""}`;
  return `${shape}, of ${format === ImageFormat.Unknown ? numberName(texel as ScalarType) : nameOf(ImageFormat, format)}`;
}

function descriptorName(variable: Global): string {
  const type = elementOf(pointeeOf(variable));
  const image = type.kind === "sampledImage" ? type.image : type;
  return `a ${descriptorTypes(type, storageOf(variable))[0] ?? type.kind}${image.kind === "image" ? ` (${imageName(image)})` : ""}`;
}

function writtenSlots({ functions }: Module): Set<string | undefined> {
  const writes = functions
    .flatMap((fn) => fn.allInsts())
    .filter(
      ({ op: row }) =>
        row === op.store || row === op.imageWrite || (classOf(row.spirv) === "Atomic" && row !== op.atomicLoad),
    );
  return new Set(
    writes.map(({ args: [target] }) => {
      const { root } = pathOf(target!);
      const { global } = pathOf(root.op === op.load || root.op === op.texelPointer ? root.args[0]! : root);
      return global && slotName(global);
    }),
  );
}

/** The offsets of its words. */
export function pushedWords(variable: Global): number[][] {
  const block = pointeeOf(variable) as StructType;
  return block.members.map((member, index) =>
    Array.from(
      { length: Math.ceil(extent({ type: member.type, member }) / 4) },
      (_, word) => memberOffset(block, index) + 4 * word,
    ),
  );
}

/** Of `variables`, which are the edited module's. */
export function resourceMisfits(original: Module, edited: Module, variables: readonly Global[]): string[] {
  const theirs = usedVariables(original);
  const [mayWrite, writes] = [writtenSlots(original), writtenSlots(edited)];
  const isPushed = (variable: Global): boolean => storageOf(variable) === StorageClass.PushConstant;
  const pushed = new Set(theirs.filter(isPushed).flatMap(pushedWords).flat());
  return variables.flatMap((variable) => {
    const slot = slotName(variable);
    const stray = isPushed(variable)
      ? pushedWords(variable)
          .flat()
          .find((offset) => !pushed.has(offset))
      : undefined;
    if (stray !== undefined) return `it has a push constant at byte ${stray}, which the original lacks`;
    if (slot === undefined) return [];
    const views = theirs.filter((other) => slotName(other) === slot);
    if (views.length === 0) return `it uses ${slot}, which the original does not`;
    const alike = views.find((view) => descriptorName(view) === descriptorName(variable));
    if (!alike) return `its ${slot} is ${descriptorName(variable)}, and the original's is ${descriptorName(views[0]!)}`;
    const [length, most] = [variable, alike].map((each) =>
      pointeeOf(each).kind === "array" ? partCount(pointeeOf(each)) || Infinity : 1,
    );
    if (length! > most!) return `its ${slot} has more descriptors than the original's ${most}`;
    return writes.has(slot) && !mayWrite.has(slot) ? `it writes ${slot}, which the original only reads` : [];
  });
}

export function varyings(module: Module, storage: number): Map<string, PortScalar> {
  const entry = module.entryPoints[0]!;
  const declared = storage === StorageClass.Output ? entry.interface : [];
  const variables = [...new Set([...usedVariables(module), ...declared])].filter(
    (variable) => storageOf(variable) === storage,
  );
  const scalars = variables
    .flatMap((variable) => portScalars(variable, entry.model))
    .filter(({ location }) => location !== undefined);
  return new Map(scalars.map((scalar) => [scalar.place, scalar]));
}

function workgroupSize({ globals, entryPoints }: Module): string | undefined {
  const constant = globals.find(
    ({ decorations }) => annotationValue(decorations, Decoration.BuiltIn) === BuiltIn.WorkgroupSize,
  );
  const mode = entryPoints[0]!.modes.find(
    ({ kind }) => kind === ExecutionMode.LocalSize || kind === ExecutionMode.LocalSizeId,
  );
  const sizes =
    (constant?.value as number[] | null | undefined) ??
    mode?.operands.map((size) => (typeof size === "number" ? size : (size as Global).value));
  return sizes?.join(" x ");
}

/** Of its stage, its workgroups, its inputs and its outputs. */
export function stageMisfits(original: Module, edited: Module): string[] {
  if (edited.entryPoints.length !== 1) return [`it has ${edited.entryPoints.length} entry points`];
  const [was, is] = [original, edited].map(({ entryPoints }) => entryPoints[0]!.model) as [number, number];
  if (was !== is)
    return [`its stage is ${nameOf(ExecutionModel, is)}, and the original's ${nameOf(ExecutionModel, was)}`];
  const [size, ownSize] = [original, edited].map(workgroupSize);
  const misfits = size === ownSize ? [] : [`its workgroup is ${ownSize}, and the original's ${size}`];
  for (const [storage, what] of [
    [StorageClass.Input, "input"],
    [StorageClass.Output, "output"],
  ] as const) {
    const [theirs, own] = [varyings(original, storage), varyings(edited, storage)];
    for (const [place, { type }] of own) {
      const other = theirs.get(place)?.type;
      if (!other && (what === "input" || is === ExecutionModel.Fragment))
        misfits.push(`its ${what} at ${place} is none of the original's`);
      else if (other && other !== type)
        misfits.push(`its ${what} at ${place} is ${numberName(type)}, and the original's ${numberName(other)}`);
    }
    if (what === "output")
      for (const place of theirs.keys())
        if (!own.has(place)) misfits.push(`it lacks the original's output at ${place}`);
  }
  return misfits;
}
