/** From a job's draw to a device's, with whatever its reflection asks for before and beside it. */
import { planDraw } from "../../host/computed-draw.js";
import type { DrawValues } from "../../host/draw-values.js";
import type { DrawBuffer, DrawReflection } from "../../host/reflection.js";
import { formatInfo, layerCount } from "../../jobs/image-layout.js";
import { checkJobBytes, descriptionOf, type JobBuffer, type JobDraw, type JobTarget } from "../../jobs/job.js";
import { wordsOf } from "../../support/bytes.js";
import { badInput, unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import type { Binding, Draw, Prepared, RenderTarget, Resources } from "../device.js";
import { TexelCodec } from "../texels.js";
import { type CompiledStage, deviceShader } from "./compile-stages.js";
import type { DeviceData } from "./device-data.js";
import { drawValuesOf } from "./draw-state.js";
import { prepareInTurn } from "./split-dispatch.js";

const COUNTER_BYTES = 48;

/** Binds what the stages' reflections list. */
export type BindStages = (stages: readonly CompiledStage[], values: DrawValues) => Resources & Pick<Draw, "attributes">;

export function prepareJobDraw(
  draw: JobDraw,
  stages: readonly CompiledStage[],
  data: DeviceData,
  bind: BindStages,
): Prepared {
  const { device } = data;
  const reflected = stages[0]!.compiled.reflection.draw ?? {};
  const counters = draw.feedbackCounters ?? { bytes: new Uint8Array(COUNTER_BYTES) };
  checkBuffers(draw, counters);
  const values = drawValuesOf(draw);
  const graphics = stages.filter(({ compiled }) => !compiled.reflection.invocations);
  const common = { ...outputOf(draw, reflected, graphics, data), shaders: graphics.map(deviceShader) };
  if (!reflected.computed) {
    const isCaptured = stages.some(({ compiled }) => compiled.reflection.needs.features.includes("transformFeedback"));
    const feedback = draw.feedback &&
      isCaptured && { buffers: draw.feedback.map((each) => data.buffer(each)), counters: data.buffer(counters) };
    const bound = bind(stages, values);
    const input = inputOf(draw, graphics, data);
    return device.prepareDraw({
      ...common,
      ...bound,
      ...input,
      attributes: bound.attributes?.length ? bound.attributes : input.attributes,
      ...(feedback && { feedback }),
    });
  }

  const reflections = stages.map(({ compiled }) => compiled.reflection);
  const plan = planDraw({ draw: reflected, stages: reflections }, { vertexCount: draw.count, ...values });
  checkJobBytes(plan.workBytes);
  const work = { bytes: new Uint8Array(plan.workBytes) };
  const bufferOf = ({ kind, index }: DrawBuffer): JobBuffer | undefined =>
    ({
      work,
      counters,
      indices: draw.indices,
      vertices: draw.attributes?.find(({ location }) => location === index),
      feedback: draw.feedback?.[index!],
    })[kind];
  const resourcesOf = (some: readonly CompiledStage[], more: DrawValues = {}): Resources => {
    const bound = bind(some, { ...values, ...more });
    const own = some.flatMap(({ compiled }) => compiled.reflection.drawBuffers ?? []);
    const bindings = own.map((wanted): Binding => {
      const given = bufferOf(wanted);
      if (!given) throw badInput(`the draw needs the buffer ${wanted.name}`, { advice: 'Add it to its "feedback".' });
      return {
        set: wanted.set,
        binding: wanted.binding,
        descriptors: [{ kind: "storage-buffer", buffer: data.buffer(given) }],
      };
    });
    return { ...bound, bindings: [...bound.bindings, ...bindings] };
  };
  const dispatches = plan.groups.map((groups, index) => () => {
    const stage = stages[index]!;
    return device.prepareDispatch({ ...resourcesOf([stage]), shader: deviceShader(stage), groups });
  });
  const draws = repeatsOf(draw, reflected).map((repeat) => () => {
    const list = { count: plan.vertices, instances: 1, firstVertex: 0, firstInstance: 0 };
    const assembly = { primitiveRestart: false, provokingLast: false };
    return device.prepareDraw({ ...narrowed(common, repeat), ...resourcesOf(graphics, repeat), ...list, ...assembly });
  });
  return prepareInTurn([...dispatches, ...draws], (prepare) => prepare());
}

function checkBuffers({ indices, count, attributes = [] }: JobDraw, counters: JobBuffer): void {
  if (indices && indices.bytes.length < (count * indices.bits) / 8) {
    throw badInput(`the draw has a count of ${count}, and fewer indices`);
  }
  const empty = attributes.find(({ offset = 0, bytes }) => offset >= bytes.length);
  if (empty) throw badInput(`attribute ${empty.location} starts past the end of its bytes`);
  if (counters.bytes.length !== COUNTER_BYTES) throw badInput(`"feedbackCounters" must be ${COUNTER_BYTES} bytes`);
}

/** An input that the job does not feed reads 0, 0, 0, 1, as on the guest. Vulkan would leave it undefined. */
function inputOf(
  draw: JobDraw,
  stages: readonly CompiledStage[],
  data: DeviceData,
): Pick<Draw, "attributes" | "indices"> {
  const vertex = stages.find(({ compiled }) => compiled.reflection.stage === "vertex")?.compiled.reflection;
  const inputs = vertex?.inputs ?? [];
  const attributes = (draw.attributes ?? []).filter(
    ({ location }) => vertex?.isa === "spirv" || inputs.some((input) => input.location === location),
  );
  for (const { location, type } of inputs) {
    if (attributes.some((attribute) => attribute.location === location)) continue;
    const kind = type.startsWith("u") ? "UINT" : type.startsWith("i") ? "SINT" : "UNORM";
    const bytes = Uint8Array.of(0, 0, 0, kind === "UNORM" ? 255 : 1);
    attributes.push({ location, format: `R8G8B8A8_${kind}`, bytes, stride: 0 });
  }
  return {
    attributes: attributes.map((attribute) => {
      const { location, format, offset = 0, stride = formatInfo(format).blockBytes, perInstance } = attribute;
      return { location, format, offset, stride, perInstance, buffer: data.buffer(attribute) };
    }),
    indices: draw.indices && { buffer: data.buffer(draw.indices), bits: draw.indices.bits },
  };
}

type Output = Omit<Draw, "shaders" | "bindings">;

function outputOf(
  draw: JobDraw,
  reflected: DrawReflection,
  stages: readonly CompiledStage[],
  data: DeviceData,
): Output {
  const { attributes, indices, targets, depth, feedback, topology, ...state } = draw;
  const fragment = stages.find(({ compiled }) => compiled.reflection.stage === "fragment");
  const written = (fragment?.compiled.reflection.outputs ?? []).flatMap(({ location, type }) =>
    times(Number(/\[(\d+)\]/.exec(type)?.[1] ?? 1), (index) => location + index),
  );
  const color = (target: JobTarget, location: number): RenderTarget => {
    const { clear, blend, writeMask = "rgba" } = target;
    const channels = written.includes(location) ? writeMask : "";
    const bits = reflected.targets?.find((each) => each.location === location)?.format;
    if (!bits) return { image: data.image(target), clear, blend, writeMask: channels };
    if (blend || writeMask.length < 4) {
      throw unsupported(`the device cannot draw to ${target.format}, and its bits cannot be blended or masked`);
    }
    const texel = new Uint8Array(16);
    if (clear) texel.set(new TexelCodec(target.format).encode(times(4, (at) => clear[at] ?? 0)));
    return { image: data.image(target, bits), clear: clear && [...wordsOf(texel)], writeMask: channels };
  };
  const isLinked = stages.every(({ isLinked }) => isLinked);
  return {
    ...state,
    ...(draw.windowCoordinates && { viewport: undefined, viewports: undefined }),
    depthMinusOneToOne:
      draw.depthMinusOneToOne && !draw.windowCoordinates && !stages.some(({ mapsDepth }) => mapsDepth),
    topology: reflected.topology ?? (topology as Draw["topology"]),
    provokingLast: isLinked ? reflected.provokingLast : draw.provokingLast,
    alphaToCoverage: draw.alphaToCoverage && !reflected.coversByAlpha,
    colors: targets.map(color),
    depth: depth && { image: data.image(depth), clear: depth.clear },
  };
}

type Repeat = Pick<DrawValues, "layer" | "viewport">;

function repeatsOf({ targets, depth, viewports }: JobDraw, { computed }: DrawReflection): Repeat[] {
  const target = targets[0] ?? depth;
  const each = (name: keyof Repeat, count: number): Repeat[] =>
    computed!.repeats?.includes(name) ? times(count, (index) => ({ [name]: index })) : [{}];
  const layers = each("layer", target ? layerCount(descriptionOf(target)) : 1);
  return layers.flatMap((layer) =>
    each("viewport", viewports?.length ?? 1).map((viewport) => ({ ...layer, ...viewport })),
  );
}

/** With only that layer and that viewport. A layer is cleared once. */
function narrowed<Whole extends Output>(draw: Whole, { layer, viewport }: Repeat): Whole {
  const part = (target: RenderTarget): RenderTarget => ({
    ...target,
    layer,
    clear: viewport ? undefined : target.clear,
  });
  const one = (list?: Draw["viewports"]) => (viewport === undefined ? list : list?.slice(viewport, viewport + 1));
  const targets = { colors: draw.colors.map(part), depth: draw.depth && part(draw.depth) };
  return { ...draw, ...targets, viewports: one(draw.viewports), scissors: one(draw.scissors) };
}
