/** Measures the compute kernels: their speed, and the time that the driver takes to compile them. */
import type { Device, Dispatch } from "../../src/runtime/device.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { percent, shareClose } from "../../tools/conformance/run/compare.js";
import { type Buffers, runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import type { ComputeInputs, GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { bytesOf, floatsOf, wordsOf } from "../../tools/corpus/bytes.js";
import { type KernelCase, kernelInputs, OUTPUT_BINDING, OUTPUT_KEY, WORKGROUP_SIZE } from "./cases.js";
import { CONTROL, type Form, NATIVE } from "./forms.js";
import { interleavedMedians, type Measurements, measure } from "./measure.js";

export interface KernelSettings {
  forms: readonly Form[];
  invocations: number;
  rounds: number;
  creationRounds: number;
}

const FLOAT_TOLERANCE = 0.001;
const FLOAT_SHARE = 0.98;
const INTERPRETED_GROUPS = 2;

function withInputs(guest: GuestDispatch, { buffers }: ComputeInputs): GuestDispatch {
  const inputs = Object.entries(guest.addresses).map(([binding, address]) => ({
    address,
    bytes: bytesOf(buffers[Number(binding)]!),
  }));
  return { ...guest, memory: [...guest.memory, ...inputs] };
}

/** Compares the first `count` outputs. */
function outputFault(kernel: KernelCase, found: Buffers, wanted: Buffers, count: number): string | undefined {
  const outputs = (buffers: Buffers): Uint32Array =>
    wordsOf(buffers[OUTPUT_BINDING]!.subarray(0, 4 * count)).map((word) => word ^ OUTPUT_KEY);
  const [a, b] = [outputs(found), outputs(wanted)];
  if (kernel.output === "hash") {
    const wrong = b.filter((word, index) => word !== a[index]).length;
    return wrong === 0 ? undefined : `${wrong} of ${count} hashes differ`;
  }
  const share = shareClose(floatsOf(a), floatsOf(b), FLOAT_TOLERANCE);
  return share >= FLOAT_SHARE ? undefined : `only ${percent(share)} of the floats agree`;
}

/** Floats that are only close to the original's are also checked against the guest's own arithmetic. */
function interpreterFault(kernel: KernelCase, guest: GuestDispatch, found: Buffers): string | undefined {
  const sample: GuestDispatch = { ...guest, groups: [INTERPRETED_GROUPS, 1, 1] };
  const wanted = runOnce(recompiledDispatch(openInterpreter(), sample));
  const fault = outputFault(kernel, found, wanted, INTERPRETED_GROUPS * WORKGROUP_SIZE);
  return fault && `${fault} with the interpreter`;
}

/** The same device, but it tells `record` of each dispatch that is prepared on it. */
function recording(device: Device, record: (dispatch: Dispatch) => void): Device {
  const prepareDispatch = (dispatch: Dispatch): ReturnType<Device["prepareDispatch"]> => {
    record(dispatch);
    return device.prepareDispatch(dispatch);
  };
  return Object.assign(Object.create(device), { prepareDispatch });
}

let variation = Date.now();

/** Creates the pipeline for a shader that the driver has never seen. */
function timeCreation(device: Device, dispatch: Dispatch): number {
  const key = ++variation >>> 0;
  const spirv = dispatch.shader.spirv.map((word) => (word === OUTPUT_KEY ? key : word));
  const prepared = device.prepareDispatch({ ...dispatch, shader: { ...dispatch.shader, spirv } });
  prepared.destroy();
  return prepared.creationMs;
}

export function measureKernel(device: Device, kernel: KernelCase, settings: KernelSettings): Measurements {
  const { invocations, rounds, creationRounds } = settings;
  const inputs = kernelInputs(kernel.name, invocations);
  const forms = new Map(settings.forms.filter(({ build }) => kernel.builds[build]).map((form) => [form.name, form]));
  const guestOf = (form: Form): GuestDispatch => withInputs(kernel.builds[form.build]!, inputs);
  const creations = new Map<string, () => number>();
  const deviceFor = (...names: string[]): Device =>
    recording(device, (dispatch) => {
      if (!dispatch.shader.spirv.includes(OUTPUT_KEY)) return;
      for (const name of names) creations.set(name, () => timeCreation(device, dispatch));
    });
  let creationTimes = new Map<string, number>();
  const measurements = measure<Buffers>(
    {
      original: () => originalDispatch(deviceFor(NATIVE, CONTROL), kernel.original, inputs),
      recompiled: new Map(
        [...forms].map(([name, form]) => [
          name,
          () => recompiledDispatch(deviceFor(name), guestOf(form), form.options),
        ]),
      ),
      fault(name, found, wanted) {
        const form = forms.get(name)!;
        const sampled = kernel.output === "float" && !form.options.structurizer;
        const fault = outputFault(kernel, found, wanted, invocations);
        return fault ?? (sampled ? interpreterFault(kernel, guestOf(form), found) : undefined);
      },
      whilePrepared() {
        if (creationRounds > 0) creationTimes = interleavedMedians(creations, creationRounds);
      },
    },
    rounds,
  );
  for (const [name, creationMs] of creationTimes) measurements[name]!.creationMs = creationMs;
  measurements[NATIVE]!.words = kernel.original.length;
  return measurements;
}
