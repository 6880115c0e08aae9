/** Turns reflections, and the bindings that a job lists for SPIR-V, into a device's bindings. */

import type { Launch } from "../../guests/launcher.js";
import { type DrawInputs, describeOrigin } from "../../host/origins.js";
import type { Reflection, VertexBuffer } from "../../host/reflection.js";
import { type ResolvedBuffer, resolveBindings } from "../../host/resolve.js";
import type { JobBinding, JobBuffer, JobDescriptor } from "../../jobs/job.js";
import { badInput, bug } from "../../support/errors.js";
import type { Binding, BufferRange, Descriptor, Draw } from "../device.js";
import type { DeviceData } from "./device-data.js";
import type { DeviceMemory } from "./device-memory.js";
import type { GuestImages } from "./guest-images.js";

const BANK_BYTES = 1 << 16;

/** What the shaders of one job share. */
export interface JobResources {
  data: DeviceData;
  memory: DeviceMemory;
  images: GuestImages;
  /** For the shared memory that the device has no room for. The parts of a dispatch use it in turn. */
  overflow?: JobBuffer;
}

export interface BoundShader {
  bindings: Binding[];
  attributes: NonNullable<Draw["attributes"]>;
  pushConstants: { offset: number; bytes: Uint8Array };
}

/** `banks` are padded with zeros, which is what the hardware reads past a bank's end. */
export function bindGuest(
  { data, memory, images, overflow }: JobResources,
  launch: Launch,
  reflection: Reflection,
  inputs: DrawInputs,
  banks: ReadonlyMap<number, Uint8Array>,
): BoundShader {
  const padded = new Map([...banks].map(([bank, bytes]) => [bank, padBank(bytes)]));
  const draw: DrawInputs = {
    ...inputs,
    readConstantBank: (bank, offset, length) =>
      padded.get(bank)?.subarray(offset, offset + length) ?? inputs.readConstantBank?.(bank, offset, length),
    translationBase: memory.translationBase,
  };
  let resolved = resolveBindings(reflection, draw);
  if (resolved.stale.length > 0)
    throw bug(`the shader does not fit the state it was compiled for: ${resolved.stale[0]}`);
  const scaling = images.scaling(launch, resolved.images);
  if (scaling.scaledImages) resolved = resolveBindings(reflection, { ...draw, ...scaling });

  const rangeOf = ({ resource, contents }: ResolvedBuffer): BufferRange => {
    const { source } = resource;
    if (contents.kind === "arena") return { buffer: memory.buffer };
    if (contents.kind === "shared") return { buffer: data.buffer(overflow!) };
    if (contents.kind === "bytes") return { buffer: data.buffer(contents) };
    if (contents.kind === "bank") {
      const bytes = padded.get(contents.bank) ?? readWholeBank(contents, inputs);
      return { buffer: data.buffer({ bytes }) };
    }
    if (source.kind !== "memory") throw bug(`${resource.name} resolves to memory and has no address`);
    const name = `${resource.name}, from ${describeOrigin(reflection.origins, source.address[0])},`;
    return memory.range(contents.address, contents.size, source.roundDownTo, name);
  };
  const at = ({ set, binding }: Omit<Binding, "descriptors">, descriptors: Descriptor[]): Binding => ({
    set,
    binding,
    descriptors,
  });
  const attribute = (fetched: ResolvedBuffer): BoundShader["attributes"][number] => {
    const { location, format, stride, perInstance } = fetched.resource as VertexBuffer;
    const { buffer, offset = 0 } = rangeOf(fetched);
    return { location, format, stride, perInstance, offset, buffer };
  };
  return {
    attributes: resolved.buffers.filter(({ type }) => type === "vertex-buffer").map(attribute),
    bindings: [
      ...resolved.buffers.flatMap((buffer) =>
        buffer.type === "vertex-buffer" ? [] : at(buffer.resource, [{ kind: buffer.type, ...rangeOf(buffer) }]),
      ),
      ...resolved.images.map((image) => at(image.resource, images.images(launch, image))),
      ...resolved.samplers.map((sampler) => at(sampler.resource, images.samplers(launch, sampler))),
    ],
    pushConstants: resolved.pushConstants,
  };
}

function padBank(bytes: Uint8Array): Uint8Array {
  const bank = new Uint8Array(BANK_BYTES);
  bank.set(bytes.subarray(0, BANK_BYTES));
  return bank;
}

/** A bank that the shader's own file or state holds, which is known only through its callback. */
function readWholeBank(
  { bank, optional }: { bank: number; optional?: boolean },
  { readConstantBank }: DrawInputs,
): Uint8Array {
  const bytes = new Uint8Array(BANK_BYTES);
  for (let offset = 0; offset < BANK_BYTES; offset += 4) {
    const word = readConstantBank?.(bank, offset, 4);
    if (word) bytes.set(word, offset);
    else if (offset > 0 || optional) break;
    else
      throw badInput(`the shader reads constant bank ${bank}, which the job lacks`, {
        advice: "Add it to `constantBuffers`.",
      });
  }
  return bytes;
}

export function bindListed(data: DeviceData, { set = 0, binding, descriptors }: JobBinding): Binding {
  const bound = descriptors.map((descriptor) => listedDescriptor(data, descriptor));
  if (new Set(bound.map(({ kind }) => kind)).size !== 1) {
    throw badInput(`binding ${binding} of set ${set} must hold descriptors of one kind`);
  }
  return { set, binding, descriptors: bound };
}

export function listedDescriptor(data: DeviceData, descriptor: JobDescriptor): Descriptor {
  if ("storageBuffer" in descriptor) return { kind: "storage-buffer", buffer: data.buffer(descriptor.storageBuffer) };
  if ("uniformBuffer" in descriptor) return { kind: "uniform-buffer", buffer: data.buffer(descriptor.uniformBuffer) };
  if ("storageImage" in descriptor) return data.imageDescriptor(descriptor.storageImage, true);
  if (!("image" in descriptor)) return { kind: "sampler", sampler: descriptor.sampler };
  const { image, sampler } = descriptor;
  return sampler
    ? { kind: "combined-image-sampler", image: data.image(image), sampler }
    : data.imageDescriptor(image, false);
}
