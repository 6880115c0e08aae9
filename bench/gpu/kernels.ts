/** Measures a compute kernel: its speed, and the time that the driver takes to compile it. */
import { f16FromBits } from "../../src/ir/bits.js";
import type { Device, Dispatch } from "../../src/runtime/device.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { type Buffers, runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import type { GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { wordsOf } from "../../tools/corpus/bytes.js";
import { type Agreement, inputsOf, type KernelCase, withInputs } from "./cases.js";
import { CONTROL, type Form, NATIVE } from "./forms.js";
import { interleavedMedians, type Measurements, prepareContest } from "./measure.js";
import { unseen } from "./unseen.js";

export interface KernelSettings {
  device?: string;
  forms: readonly Form[];
  rounds: number;
  creationRounds: number;
}

const INTERPRETED_GROUPS = 2;
/** A kernel that is slow to compile gets fewer rounds of creation, to stay within this. */
const CREATION_MS = 60_000;

const HALVES = new Float32Array(1 << 16).map((_, bits) => f16FromBits(bits));

/** Compares the first `count` words, or all. */
function outputFault(output: Agreement, found: Buffers, wanted: Buffers, count = Infinity): string | undefined {
  const { binding, key = 0, tolerance, floor = 0, share = 1 } = output;
  const read = (buffers: Buffers): [bits: Uint32Array | Uint16Array, values: Float32Array] => {
    const words = wordsOf(buffers[binding]!.subarray(0, 4 * count)).map((word) => word ^ key);
    if (!output.halves) return [words, new Float32Array(words.buffer)];
    const bits = new Uint16Array(words.buffer);
    return [bits, new Float32Array(bits).map((half) => HALVES[half]!)];
  };
  const [[a, x], [b, y]] = [read(found), read(wanted)];
  const least = typeof floor === "number" ? floor : Math.sqrt(y.reduce((sum, each) => sum + each * each, 0) / y.length);
  let [wrong, written] = [0, 0];
  for (let at = 0; at < b.length; at++) {
    const isClose = tolerance && Math.abs(x[at]! - y[at]!) <= tolerance * Math.max(Math.abs(y[at]!), least);
    if (a[at] !== b[at] && !isClose) wrong++;
    if (b[at] !== key && (!tolerance || Number.isFinite(y[at]))) written++;
  }
  if (written < 0.9 * b.length) return `the original writes only ${written} of ${b.length} numbers`;
  return wrong <= (1 - share) * b.length ? undefined : `${wrong} of ${b.length} words differ`;
}

function interpreterFault(output: Agreement, guest: GuestDispatch, found: Buffers): string | undefined {
  if (output.interpretedWords === undefined) return undefined;
  const wanted = runOnce(recompiledDispatch(openInterpreter(), { ...guest, groups: [INTERPRETED_GROUPS, 1, 1] }));
  const fault = outputFault(output, found, wanted, INTERPRETED_GROUPS * output.interpretedWords);
  return fault && `${fault} from the interpreter's`;
}

/** The same device, but it tells `record` of each dispatch that is prepared on it. */
function recording(device: Device, record: (dispatch: Dispatch, creationMs: number) => void): Device {
  const prepareDispatch = (dispatch: Dispatch): ReturnType<Device["prepareDispatch"]> => {
    const prepared = device.prepareDispatch(dispatch);
    record(dispatch, prepared.creationMs);
    return prepared;
  };
  return Object.assign(Object.create(device), { prepareDispatch });
}

/** Small enough to be the id of a workgroup, so that no driver folds the test away. */
let variation = Date.now() % 30_000;

function timeCreation(device: Device, dispatch: Dispatch): number {
  const spirv = unseen(dispatch.shader.spirv, ++variation);
  const prepared = device.prepareDispatch({ ...dispatch, shader: { ...dispatch.shader, spirv } });
  prepared.destroy();
  return prepared.creationMs;
}

/** Does all that keeps a processor busy. The function that it gives needs the device to itself. */
export function prepareKernel(device: Device, kernel: KernelCase, settings: KernelSettings): () => Measurements {
  const inputs = inputsOf(kernel.launch);
  const original = kernel.originals[device.profile.subgroupSize!]!;
  const forms = new Map(settings.forms.filter(({ build }) => kernel.builds[build]).map((form) => [form.name, form]));
  const guestOf = (form: Form): GuestDispatch => withInputs(kernel.builds[form.build]!, inputs);
  const creations = new Map<string, () => number>();
  let roundMs = 0;
  const deviceFor = (...names: string[]): Device =>
    recording(device, (dispatch, creationMs) => {
      roundMs += creationMs;
      for (const name of names) creations.set(name, () => timeCreation(device, dispatch));
    });
  const time = prepareContest<Buffers>({
    original: () => originalDispatch(deviceFor(NATIVE, CONTROL), original, inputs),
    recompiled: new Map(
      [...forms].map(([name, form]) => [name, () => recompiledDispatch(deviceFor(name), guestOf(form), form.options)]),
    ),
    fault(name, found, wanted) {
      const form = forms.get(name)!;
      const fault = outputFault(kernel.output, found, wanted);
      return fault ?? (form.options.structurizer ? undefined : interpreterFault(kernel.output, guestOf(form), found));
    },
  });
  const creationRounds = Math.min(settings.creationRounds, Math.ceil(CREATION_MS / roundMs));
  const creationTimes = creationRounds > 0 ? interleavedMedians(creations, creationRounds) : [];
  return () => {
    const measurements = time(settings.rounds);
    for (const [name, creationMs] of creationTimes) measurements[name]!.creationMs = creationMs;
    for (const { name } of settings.forms) measurements[name] ??= { refused: true };
    measurements[NATIVE]!.words = original.length;
    return measurements;
  };
}
