/** ggml's kernels, which must leave the tensors that their source leaves on lavapipe. */

import { Capability } from "../../../src/spirv-binary/enums.js";
import { bytesOf, viewOf, wordsOf } from "../../corpus/bytes.js";
import { type FloatType, type GgmlBuffer, ggmlBuffers } from "../../corpus/ggml/buffers.js";
import { FAMILIES, familyOf } from "../../corpus/ggml/families.js";
import { capabilitiesOf, ggmlModule, ggmlNames, unofferedFeature } from "../../corpus/ggml/modules.js";
import { MARKS_BINDING, withLoopMarks } from "../../corpus/loop-marks.js";
import { specialise } from "../../corpus/spirv-tools.js";
import { withRolledLoops } from "../../corpus/spirv-words.js";
import type { GuestCompiler, SpirvCompiler } from "../compilers.js";
import { check, excluded, Mismatch } from "../harness/suite.js";
import type { Corpus, Runner } from "../matrix.js";
import { requireSameWords } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { buffersOf, runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";
import { dispatchJob, regionsOf } from "../run/recompiled.js";

const launchOf = (name: string, lanes: number) => familyOf(name)[2](name, lanes);
const moduleFor = (name: string, lanes = 32): Uint32Array =>
  specialise(ggmlModule(name), launchOf(name, lanes).constants);

export const GGML_SHADERS: Corpus<SpirvCompiler> = {
  cases: ggmlNames,
  open(name) {
    const feature = unofferedFeature(ggmlModule(name));
    if (feature) return excluded(name, `neither driver offers ${feature}`);
    return (compiler) => [{ name, job: { shaders: compiler.stages(moduleFor(name, compiler.waveSize)) } }];
  },
};

/** Those of the launched kernels that have no subgroup operation. */
export const GGML_WITHOUT_SUBGROUPS: Corpus<SpirvCompiler> = {
  ...GGML_SHADERS,
  cases: () => chosenKernels().filter((name) => !capabilitiesOf(ggmlModule(name)).includes(Capability.GroupNonUniform)),
};

export function chosenKernels(): string[] {
  const offered = ggmlNames().filter((name) => !unofferedFeature(ggmlModule(name)));
  return FAMILIES.flatMap((family) => {
    const [names, runs] = [offered.filter((name) => familyOf(name) === family), family[1]];
    return Array.from({ length: runs }, (_, index) => names[Math.floor(((index + 0.5) * names.length) / runs)]!);
  });
}

/**
 * How far two right runs may differ, by Vulkan's rules for the source. A sum may be reordered and fused, so its error
 * goes with the size of its terms, and not with its own.
 */
export function toleranceOf(name: string, { fractionBits }: Pick<FloatType, "fractionBits">): number {
  const hasHalves = capabilitiesOf(ggmlModule(name)).includes(Capability.Float16);
  // A sum of up to 1,024 halves, whose errors add up as a random walk does, to twice the root.
  if (hasHalves && /f16acc|^flash_attn/.test(name)) return 2 ** -5;
  // A few operations on halves, a sine within 2^-11, or a sum of 1,024 floats at its worst.
  const arithmetic = hasHalves ? 2 ** -8 : /^(sin|cos|rope|timestep)/.test(name) ? 2 ** -10 : 2 ** -14;
  // A conversion may round either way.
  return arithmetic + 2 ** -fractionBits;
}

function valuesOf(bytes: Uint8Array, type: FloatType): Float64Array {
  const view = viewOf(bytes);
  const bitsAt = (at: number): number =>
    type.bytes === 4 ? view.getUint32(4 * at, true) : view.getUint16(2 * at, true);
  return new Float64Array(bytes.length / type.bytes).map((_, at) => type.fromBits(bitsAt(at)));
}

const changedValues = (before: Float64Array, after: Float64Array): Float64Array =>
  after.filter((value, at) => value !== before[at]);

/** Every element is judged. `bytes` are those before the run, and what the source leaves alone must stay the same. */
export function requireCloseTensor(
  name: string,
  floats: FloatType,
  bytes: Uint8Array,
  found: Uint8Array,
  wanted: Uint8Array,
): void {
  const [before, a, b] = [valuesOf(bytes, floats), valuesOf(found, floats), valuesOf(wanted, floats)];
  const written = changedValues(before, b).filter(Number.isFinite);
  const typical = Math.sqrt(written.reduce((sum, value) => sum + value * value, 0) / written.length);
  const tolerance = toleranceOf(name, floats);
  // A result may by chance be what was there, so the edge of the output is found by its neighbours.
  const isWritten = (at: number): boolean => [at - 1, at, at + 1].some((near) => b[near] !== before[near]);
  const isClose = (at: number): boolean => Math.abs(a[at]! - b[at]!) / Math.max(Math.abs(b[at]!), typical) <= tolerance;
  const at = b.findIndex((value, at) => value !== a[at] && !(isWritten(at) && isClose(at)));
  if (at >= 0)
    throw new Mismatch("wrong result", `element ${at} is ${a[at]}, not ${b[at]}, where ${typical} is typical`);
}

function inputsOf(name: string, lanes: number, buffers: Map<number, GgmlBuffer>) {
  const { groups, push } = launchOf(name, lanes);
  const contents = Object.fromEntries([...buffers].map(([binding, { bytes }]) => [binding, bytes]));
  return {
    groups: groups!,
    pushConstants: bytesOf(Uint32Array.from({ length: 32 }, (_, at) => push![at] ?? 0)),
    buffers: contents,
  };
}

/** Runs the source, and shows that the launch is worth judging by. */
function reference(name: string, lanes: number) {
  const spirv = withRolledLoops(moduleFor(name, lanes));
  const buffers = ggmlBuffers(name, spirv, launchOf(name, lanes));
  const inputs = inputsOf(name, lanes, buffers);
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, inputs));
  const marked = withLoopMarks(spirv);
  const withMarks = { ...inputs, buffers: { ...inputs.buffers, [MARKS_BINDING]: new Uint32Array(marked.loops) } };
  const turned = marked.loops
    ? [...wordsOf(runOnce(originalDispatch(lavapipe(), marked.spirv, withMarks))[MARKS_BINDING]!)]
    : [];

  const worth = check(name, "the source writes numbers, and turns a loop if it has one", () => {
    const outputs = [...buffers].filter(([binding, { bytes }]) => Buffer.compare(bytes, wanted[binding]!) !== 0);
    if (outputs.length === 0) throw new Mismatch("the source writes nothing", "");
    for (const [binding, { bytes, floats }] of outputs) {
      const values = floats ? changedValues(valuesOf(bytes, floats), valuesOf(wanted[binding]!, floats)) : undefined;
      if (values && (values.some(Number.isNaN) || values.filter(Number.isFinite).length < values.length / 2))
        throw new Mismatch("the source writes a NaN, or mostly infinities", "");
    }
    if (marked.loops > 0 && !turned.includes(1)) throw new Mismatch("the source turns no loop", "");
  });
  const idle = turned.flatMap((mark, index) =>
    mark ? [] : excluded(name, "a loop of a source that does not turn", `${index}`),
  );
  return { buffers, wanted, results: [worth, ...idle] };
}

export const GGML_LAUNCHES: Corpus<GuestCompiler> = {
  cases: chosenKernels,
  open(name) {
    const { buffers, wanted, results } = reference(name, lavapipe().profile.subgroupSize!);
    return ({ waveSize = 32, bind }) => {
      const guest = bind(moduleFor(name, waveSize), inputsOf(name, waveSize, buffers));
      const job = dispatchJob(guest);
      const judge = async (run: Runner): Promise<void> => {
        const found = buffersOf(regionsOf(guest), await run(job));
        for (const [binding, { bytes, floats }] of buffers) {
          const [ours, theirs] = [found[binding]!, wanted[binding]!];
          if (!floats) requireSameWords(ours, theirs);
          else if (Buffer.compare(ours, theirs) !== 0) requireCloseTensor(name, floats, bytes, ours, theirs);
        }
      };
      return [...results, { name, job, judge }];
    };
  },
};
