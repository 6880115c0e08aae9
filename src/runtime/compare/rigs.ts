/** The jobs in which two versions of a stage get the same made-up inputs. */
import { runPasses } from "../../driver/index.js";
import { loadShader } from "../../driver/load.js";
import type { Reflection } from "../../host/reflection.js";
import { f32ToBits } from "../../ir/bits.js";
import { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { usedVariables } from "../../ir/interface.js";
import { annotation, Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { type PortScalar, portScalars } from "../../ir/ports.js";
import { F32, I32, type ScalarType, vectorType } from "../../ir/types.js";
import type { Job, JobTarget } from "../../jobs/job.js";
import { BuiltIn, Decoration, ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { bytesOf } from "../../support/bytes.js";
import { times } from "../../support/lists.js";
import { emitSpirv } from "../../targets/spirv/emit.js";
import { EMITTED, portLayout, turnIntoCompute } from "./as-compute.js";
import type { Output } from "./differences.js";
import { seedResources } from "./resources.js";
import type { Seeds } from "./seeds.js";

const GROUPS = 4;
const RUNS = 64;
const PICTURE_SIZE = 64;
/** So that a pixel which is discarded shows. */
const CLEAR = [0.25, 0.5, 0.75, 0.125];

/** A job for the original, which is version 0, or for the edit. */
export type Rig = (version: number, seeds: Seeds) => { job: Job; outputs: Output[] };

/** `typed` is the original with the types that its GLSL has. */
export function rigFor(versions: readonly Uint32Array[], typed: Module, reflection: Reflection): Rig {
  const modules = versions.map((spirv) => runPasses(loadShader(bytesOf(spirv)), {}).module);
  if (reflection.stage === "fragment") return drawing(versions, modules, typed, reflection);
  if (reflection.stage !== "compute") return computing(modules, typed, reflection);
  return (version, seeds) => {
    const { outputs, ...resources } = seedResources(typed, reflection, seeds);
    return { job: { shaders: [{ code: bytesOf(versions[version]!) }], groups: [GROUPS, 1, 1], ...resources }, outputs };
  };
}

function computing(modules: readonly Module[], typed: Module, reflection: Reflection): Rig {
  const { declared = [], ssbos, ubos, images, separate_images, separate_samplers } = reflection;
  const set =
    Math.max(
      -1,
      ...[declared, ssbos, ubos, images, separate_images, separate_samplers].flat().map((slot) => slot.set),
    ) + 1;
  const layout = portLayout(modules, set);
  const codes = modules.map((module) => {
    turnIntoCompute(module, layout);
    return bytesOf(emitSpirv(module).words);
  });
  const [inputs, places] = [[...layout.inputs.values()], [...layout.outputs]];
  const vertices = reflection.stage === "geometry" ? EMITTED : 1;
  return (version, seeds) => {
    const { bindings, pushConstants, outputs } = seedResources(typed, reflection, seeds);
    const wordOf = ({ place, type }: PortScalar, run: number): number =>
      place === "VertexIndex"
        ? run
        : place === "PatchVertices"
          ? 4
          : seeds.word(type.kind === "float" ? "float" : "single");
    const given = Uint32Array.from([...times(RUNS, (run) => inputs.map((scalar) => wordOf(scalar, run))).flat(), 0]);
    const made = { bytes: new Uint8Array(4 * RUNS * vertices * places.length) };
    const ports = [{ bytes: bytesOf(given) }, made].map((storageBuffer, binding) => ({
      set,
      binding,
      descriptors: [{ storageBuffer }],
    }));
    const placeOf = (word: number): string => {
      const row = Math.floor(word / places.length);
      return `${vertices > 1 ? `run ${Math.floor(row / vertices)}, vertex ${row % vertices}` : `run ${row}`}, ${places[word % places.length]![0]}`;
    };
    return {
      job: {
        shaders: [{ code: codes[version]! }],
        groups: [RUNS, 1, 1],
        bindings: [...bindings, ...ports],
        pushConstants,
      },
      outputs: [
        {
          name: "the outputs",
          data: made,
          isFloat: (word) => places[word % places.length]![1].type.kind === "float",
          placeOf,
        },
        ...outputs,
      ],
    };
  };
}

/** The type at each location, with the places of the built-ins. */
function portsOf(modules: readonly Module[], storage: number): { types: ScalarType[]; places: Set<string> } {
  const scalars = modules
    .flatMap(usedVariables)
    .filter((variable) => storageOf(variable) === storage)
    .flatMap((variable) => portScalars(variable, ExecutionModel.Fragment));
  const types: ScalarType[] = [];
  for (const { location, type } of scalars) if (location !== undefined) types[location] = type;
  return { types, places: new Set(scalars.map(({ place }) => place)) };
}

function drawing(
  versions: readonly Uint32Array[],
  modules: readonly Module[],
  typed: Module,
  reflection: Reflection,
): Rig {
  const [inputs, written] = [portsOf(modules, StorageClass.Input), portsOf(modules, StorageClass.Output)];
  const target = (format: string): JobTarget => ({
    dimension: "2d",
    format,
    size: [PICTURE_SIZE, PICTURE_SIZE, 1],
    clear: format.endsWith("INT") ? [7, 7, 7, 7] : CLEAR,
  });
  return (version, seeds) => {
    const { outputs, ...resources } = seedResources(typed, reflection, seeds);
    const targets = Array.from(written.types, (type = F32) =>
      target(`R32G32B32A32_${type.kind === "float" ? "SFLOAT" : type.signed ? "SINT" : "UINT"}`),
    );
    const depth = target("D32_SFLOAT");
    const shaders = [quad(inputs.types, seeds), versions[version]!].map((spirv) => ({ code: bytesOf(spirv) }));
    const pictures = targets.map((image, index) => ({ name: `target ${index}`, data: image, image }));
    return {
      job: {
        shaders,
        draw: { topology: "triangle-strip", count: 4, targets, depth, depthCompare: "always" },
        ...resources,
      },
      outputs: [...pictures, { name: "the depth", data: depth, image: depth }, ...outputs],
    };
  };
}

/** A vertex shader that covers the target. In the first round, each varying starts with the place on it. */
function quad(types: readonly ScalarType[], seeds: Seeds): Uint32Array {
  const module = new Module();
  const b = new Builder(new Func("main"));
  module.functions.push(b.fn);
  module.entryPoints.push({ name: "main", model: ExecutionModel.Vertex, func: b.fn, modes: [], interface: [] });
  const vertex = loadBuiltIn(b, module, BuiltIn.VertexIndex, I32);
  const write = (
    type: ScalarType,
    kind: number,
    value: number,
    bits: (corner: number, axis: number) => number,
  ): void => {
    const component = (axis: number): Inst =>
      times(4, (corner) => b.fn.constant(type, bits(corner, axis))).reduce((others, own, corner) =>
        b.select(b.op(op.ieq, vertex, b.int(I32, corner)), own, others),
      );
    b.store(
      module.addVariable(StorageClass.Output, vectorType(type, 4), null, [annotation(kind, value)]),
      b.construct(vectorType(type, 4), times(4, component)),
    );
  };
  const side = (corner: number, axis: number): number => (corner >> axis) & 1;
  write(F32, Decoration.BuiltIn, BuiltIn.Position, (corner, axis) =>
    f32ToBits([2 * side(corner, 0) - 1, 2 * side(corner, 1) - 1, corner / 4, 1][axis]!),
  );
  types.forEach((type, location) => {
    write(type, Decoration.Location, location, (corner, axis) => {
      const word = seeds.word(type.kind === "float" ? "float" : "single");
      return type === F32 && seeds.round === 0 && axis < 2 ? f32ToBits(seeds.nudged(side(corner, axis))) : word;
    });
  });
  b.terminate(op.return);
  return emitSpirv(module).words;
}
