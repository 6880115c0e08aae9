/** Puts an edited shader in the place of a compiled stage, under the original's reflection. See docs/modding.md. */
import { isMachineCode } from "../guests/guest.js";
import { mergedNeeds } from "../host/contract.js";
import { type BindingSlot, placeOfSource, type Reflection } from "../host/reflection.js";
import { usedVariables } from "../ir/interface.js";
import { extent } from "../ir/layout.js";
import { annotation, type Global, type Module } from "../ir/module.js";
import { storageOf } from "../ir/pointers.js";
import { pointeeOf, type StructType } from "../ir/types.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { alignUp } from "../support/bytes.js";
import { badInput, blaming, unsupported, type WaveliftError } from "../support/errors.js";
import { groupBy } from "../support/maps.js";
import { adjustClipSpace } from "../targets/legalize/clip-space.js";
import { SPIRV_TARGET, type SpirvTargetOutput } from "../targets/spirv/index.js";
import type { Compilation, StageSource } from "./compilation.js";
import { pushedWords, resourceMisfits, slotName, stageMisfits, varyings } from "./fit.js";
import { loadShader } from "./load.js";

type Compile = (source: StageSource) => { output: SpirvTargetOutput; compilation: Compilation };

/** `c.module` becomes the replacement's. */
export function replaceStage(c: Compilation, { reflection }: SpirvTargetOutput, compile: Compile): SpirvTargetOutput {
  const { spirv, name } = c.replacement!;
  return blaming(name, () => {
    const loaded = loadShader(spirv);
    if (isMachineCode(loaded.guest)) throw badInput("a replacement must be SPIR-V");
    if (c.linked.isOpen && Object.keys(c.state.pipeline ?? {}).length > 0)
      throw unsupported("the pipeline's state is built into this shader, and a replacement would lose it");
    const adapts = c.isMachineCode && (c.host.flipY || c.host.depthRange !== "zero-to-one");
    const edited = compile({ shader: loaded, options: { inline: adapts } }).compilation;
    const { module } = edited;
    refuse(stageMisfits(c.module, module));
    if (
      resourceMisfits(
        c.module,
        module,
        module.globals.filter(({ kind }) => kind === "variable"),
      ).length > 0
    )
      renumber(c, reflection, module, compile);
    if (adapts) adjustClipSpace(module, edited.fn, c.host);
    const output = SPIRV_TARGET.emit(edited);
    c.lifted.module = module;
    const needs = { ...reflection.needs, ...mergedNeeds([reflection.needs, output.reflection.needs]) };
    const entryPoints = [{ ...reflection.entryPoints[0]!, name: module.entryPoints[0]!.name }];
    return {
      spirv: output.spirv,
      reflection: { ...reflection, entryPoints, ubos: grownBlocks(reflection, module), needs },
    };
  });
}

/** Linking would give a guest's stages what they lack, and those around a replacement are not linked. */
export function checkNeighbours(stages: readonly Compilation[]): void {
  const file = stages.find((c) => c.replacement)!.replacement!.name;
  for (const [index, after] of stages.slice(1).entries()) {
    const before = stages[index]!;
    const written = new Set([...varyings(before.module, StorageClass.Output).values()].map(({ location }) => location));
    const lacked = [...varyings(after.module, StorageClass.Input).values()].find(
      ({ location }) => !written.has(location),
    );
    if (after.state.stage === "tess-evaluation" && before.state.stage !== "tess-control")
      throw unsupported("a pipeline with a replacement needs a control shader of its own", { file });
    if (lacked)
      throw unsupported(
        `the ${after.state.stage} shader reads ${lacked.place}, which the ${before.state.stage} shader does not write`,
        { file, advice: "Stages around a replacement must agree." },
      );
  }
}

function misfit(reason: string): WaveliftError {
  return badInput(`it does not fit the shader that it replaces: ${reason}`, {
    advice: "Start from what decompile gives with the same state and --host, and keep its declarations.",
  });
}

function refuse([first, ...others]: readonly string[]): void {
  if (first) throw misfit(first + (others.length > 0 ? `, with ${others.length} more like it` : ""));
}

const nameOfSlot = ({ set, binding }: BindingSlot): string => `binding ${binding} of set ${set}`;

/** The same for a resource on any host. */
function resourcesByPlace(reflection: Reflection): Map<string, BindingSlot> {
  const { ssbos, ubos, separate_images, separate_samplers, images } = reflection;
  const places = Object.entries({ ssbos, ubos, separate_images, separate_samplers, images }).flatMap(
    ([list, resources]) =>
      resources.map((resource) => ({
        resource,
        key: `${list} ${placeOfSource(resource.source, reflection.origins) ?? resource.source.kind}`,
      })),
  );
  return new Map(
    [...groupBy(places, ({ key }) => key).values()].flatMap((alike) =>
      alike.map(({ resource, key }, index) => [`${key} ${index}`, resource] as const),
    ),
  );
}

/** A replacement may have the bindings of the default host, which is what `decompile` gives unless it is told another. */
function renumber(c: Compilation, actual: Reflection, module: Module, compile: Compile): void {
  const usual = compile({
    shader: c.shader,
    options: { ...c.options, host: undefined, replacements: undefined, afterPass: undefined },
  });
  const used = usedVariables(module);
  if (resourceMisfits(usual.compilation.module, module, used).length === 0 && c.isMachineCode) {
    const own = resourcesByPlace(actual);
    const slots = new Map(
      [...resourcesByPlace(usual.output.reflection)].map(([place, slot]) => [nameOfSlot(slot), own.get(place)]),
    );
    const offsets = new Map(
      usual.output.reflection.push_constants.map(({ name, offset }) => [
        offset,
        actual.push_constants.find((word) => word.name === name)?.offset,
      ]),
    );
    for (const variable of used) {
      if (storageOf(variable) === StorageClass.PushConstant) moveWords(variable, offsets);
      else if (slotName(variable)) moveBinding(variable, slots.get(slotName(variable)!));
    }
  }
  refuse(resourceMisfits(c.module, module, used));
}

function moveBinding(variable: Global, slot: BindingSlot | undefined): void {
  if (!slot) throw misfit(`its ${slotName(variable)} is a resource that the shader does not have on this host`);
  const others = variable.decorations.filter(
    ({ kind }) => kind !== Decoration.Binding && kind !== Decoration.DescriptorSet,
  );
  variable.decorations = [
    ...others,
    annotation(Decoration.DescriptorSet, slot.set),
    annotation(Decoration.Binding, slot.binding),
  ];
}

function moveWords(variable: Global, offsets: ReadonlyMap<number, number | undefined>): void {
  const { members } = pointeeOf(variable) as StructType;
  for (const [index, words] of pushedWords(variable).entries()) {
    const start = offsets.get(words[0]!);
    const isKept =
      start !== undefined &&
      start % alignUp(4 * words.length, words.length > 2 ? 16 : 4) === 0 &&
      words.every((word, at) => offsets.get(word) === start + 4 * at);
    if (!isKept) throw misfit(`its push constant at byte ${words[0]} has no such place on this host`);
    const member = members[index]!;
    member.decorations = [
      ...member.decorations.filter(({ kind }) => kind !== Decoration.Offset),
      annotation(Decoration.Offset, start),
    ];
  }
}

/** An edit may read more of a constant bank than the original did. */
function grownBlocks({ ubos }: Reflection, module: Module): Reflection["ubos"] {
  const variables = usedVariables(module);
  return ubos.map((ubo) => {
    const sizes = variables
      .filter((variable) => slotName(variable) === nameOfSlot(ubo))
      .map((variable) => extent({ type: pointeeOf(variable) }));
    const size = alignUp(Math.max(ubo.block_size ?? 0, ...sizes), 16);
    if (size > ubo.block_size! && ubo.source.kind !== "bank")
      throw misfit(`it reads past the ${ubo.block_size} bytes of ${nameOfSlot(ubo)}`);
    return { ...ubo, block_size: size };
  });
}
