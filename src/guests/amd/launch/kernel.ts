/**
 * Stands in for the HSA runtime: lays a kernel's arguments and its dispatch packet out in guest memory,
 * and fills the user SGPRs that its descriptor asks for.
 */

import type { Region } from "../../../formats/memory.js";
import { APERTURE } from "../../../ir/ops/guest-memory.js";
import type { SamplerDescription } from "../../../jobs/descriptions.js";
import { layerCount } from "../../../jobs/image-layout.js";
import type { Job, JobArgument, JobData, JobImage } from "../../../jobs/job.js";
import { alignUp, bytesOf, viewOf } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { ShaderEntry } from "../../guest.js";
import type { Parameter } from "../../launcher.js";
import type { KernelArgument, Size3 } from "../../state.js";
import { encodeImage, encodeSampler, type Layouts } from "../descriptors/layouts.js";
import { generationOf } from "../generation.js";
import type { AmdState, KernelRegisterKind, KernelSetup } from "../state.js";
import { hsaChannelLayout } from "./hsa-images.js";

const HEAP_START = 0x1000_0000_0000;
/** Allocations keep a page between them, so that an overrun does not reach the next. */
const PAGE = 4096;
const PACKET_BYTES = 64;
const QUEUE_BYTES = 256;
/** Where GCN's code finds the high words of the flat addresses of LDS and private memory. */
const QUEUE_APERTURES = 0x40;
const ADVICE = "`wavelift inspect` lists the kernel's arguments.";

const PARAMETER_KINDS: Record<string, Parameter["kind"]> = {
  global_buffer: "buffer",
  by_value: "value",
  dynamic_shared_pointer: "local",
  image: "image",
  sampler: "sampler",
};
const KIND_NAMES = { buffer: "a buffer", local: "local memory", image: "an image", sampler: "a sampler" };

/** The kernel's own arguments, without the hidden ones. */
export function parametersOf(kernel: KernelSetup): (Parameter & { slot: KernelArgument })[] {
  return kernel.arguments
    .filter(({ kind }) => !kind.startsWith("hidden_"))
    .map((slot) => ({ kind: PARAMETER_KINDS[slot.kind], size: slot.size, typeName: slot.typeName, slot }));
}

/** Making one completes the entry's state. */
export class KernelLaunch {
  /** All that the launch adds to guest memory. */
  readonly regions: Region[] = [];
  /** The region of each buffer argument. */
  readonly buffers = new Map<JobData, Region>();
  /** The image arguments, by the address in their descriptors. */
  readonly images = new Map<number, JobImage>();
  /** The descriptors of the image and sampler arguments, among which a kernel may choose at run time. */
  private readonly resident: Record<"images" | "samplers", number[][]> = { images: [], samplers: [] };
  /** The kernel's own LDS and that of its arguments. */
  private sharedBytes: number;
  private readonly threads: Size3;
  private readonly workgroupSize: Size3;
  private readonly layouts: Layouts;
  private next = HEAP_START;

  constructor(
    private readonly kernel: KernelSetup,
    entry: ShaderEntry<AmdState>,
    private readonly job: Job,
  ) {
    this.layouts = generationOf(entry.state).descriptors;
    const { workgroupSize, scratchBytes = 0 } = entry.state;
    if (!workgroupSize) throw badInput('the job needs a "workgroupSize", since the kernel does not fix one');
    const [x, y, z] = workgroupSize;
    const { groups = [1, 1, 1] } = job;
    this.workgroupSize = workgroupSize;
    this.threads = job.threads ?? [groups[0] * x, groups[1] * y, groups[2] * z];
    const invocations = x * y * z;
    if (invocations > kernel.maxWorkgroupSize) {
      throw badInput(
        `the workgroup has ${invocations} invocations, and the kernel was built for at most ${kernel.maxWorkgroupSize}`,
        {
          advice: 'Give a smaller "workgroupSize".',
        },
      );
    }
    this.sharedBytes = kernel.fixedSharedBytes;
    // Scalar loads are wide, and may read past the last argument.
    const kernargs = new Uint8Array(alignUp(kernel.kernargBytes + 1, 64));
    const kernargPointer = this.allocate(kernargs).address;
    this.writeArguments(kernargs);
    const queue = new Uint32Array(QUEUE_BYTES / 4);
    queue.set([APERTURE.shared, APERTURE.scratch], QUEUE_APERTURES / 4);
    const queuePointer = this.allocate(bytesOf(queue)).address;
    this.writeHiddenArguments(kernargs, queuePointer);
    const values: Partial<Record<KernelRegisterKind, number>> = {
      dispatchPointer: this.allocate(this.packet(kernargPointer, scratchBytes)).address,
      queuePointer,
      kernargPointer,
      privateSegmentSize: scratchBytes,
    };
    const userData = kernel.registers.flatMap(({ kind, count }) => {
      const value = values[kind] ?? 0;
      return [value % 2 ** 32, Math.floor(value / 2 ** 32), 0, 0].slice(0, count);
    });
    Object.assign(entry.state, { userData, sharedBytes: this.sharedBytes, resident: this.resident });
    entry.assumptions = entry.assumptions.filter(({ field }) => field !== "sharedBytes");
  }

  private allocate(bytes: Uint8Array): Region {
    const region = { address: this.next, bytes };
    this.next = alignUp(this.next + bytes.length + PAGE, PAGE);
    this.regions.push(region);
    return region;
  }

  private writeArguments(kernargs: Uint8Array): void {
    const parameters = parametersOf(this.kernel);
    const { args = [] } = this.job;
    if (args.length !== parameters.length) {
      throw badInput(`the kernel takes ${parameters.length} arguments, and the job gives ${args.length}`, {
        advice: ADVICE,
      });
    }
    for (const [index, { kind, size, typeName, slot }] of parameters.entries()) {
      if (!kind) throw unsupported(`jobs cannot pass an argument of the kind "${slot.kind}"`);
      const value = this.argumentValue(kind, slot, args[index]!);
      const bytes = typeof value === "number" ? littleEndian(value, size) : value;
      if (bytes?.length !== size) {
        const wanted = kind === "value" ? `a value of ${size} bytes` : KIND_NAMES[kind];
        const type = typeName ? ` (${typeName})` : "";
        throw badInput(`args[${index}] must be ${wanted}${type}, not ${describe(args[index]!)}`, { advice: ADVICE });
      }
      kernargs.set(bytes, slot.offset);
    }
  }

  /** What goes into the parameter's slot, or undefined where the argument is of another kind. */
  private argumentValue(
    kind: Parameter["kind"],
    slot: KernelArgument,
    argument: JobArgument,
  ): Uint8Array | number | undefined {
    switch (kind) {
      case "value":
        return "bytes" in argument && argument.kind !== "buffer" ? argument.bytes : undefined;
      case "buffer": {
        if (!("bytes" in argument)) return undefined;
        // A value is the pointer itself: null, or an address in the job's memory.
        if (argument.kind === "value") return argument.bytes;
        const region = this.buffers.get(argument) ?? this.allocate(argument.bytes);
        this.buffers.set(argument, region);
        return region.address;
      }
      case "local": {
        if (!("localBytes" in argument)) return undefined;
        const start = alignUp(this.sharedBytes, slot.pointeeAlign || 16);
        this.sharedBytes = start + argument.localBytes;
        return start;
      }
      case "image":
        return "image" in argument ? this.imageObject(argument.image) : undefined;
      case "sampler":
        return "sampler" in argument ? this.samplerObject(argument.sampler) : undefined;
    }
  }

  /** A descriptor, then the channel type and order that OpenCL's queries read. Returns its address. */
  private imageObject(image: JobImage): number {
    const { dimension } = image;
    if (dimension === "buffer")
      throw unsupported("jobs cannot pass a buffer image to a kernel", { advice: "Use a 1d image." });
    const address =
      [...this.images].find(([, known]) => known === image)?.[0] ?? this.allocate(new Uint8Array()).address;
    this.images.set(address, image);
    const { type, order, swizzle } = hsaChannelLayout(image.format);
    const layers = layerCount({ ...image, dimension });
    const descriptor = encodeImage({ swizzle, ...image, address, shape: dimension, layers }, this.layouts);
    this.resident.images.push(descriptor);
    return this.allocate(bytesOf(Uint32Array.of(...descriptor, type, order, image.size[0], 0))).address;
  }

  private samplerObject(sampler: SamplerDescription): number {
    const descriptor = encodeSampler(sampler);
    this.resident.samplers.push(descriptor);
    return this.allocate(bytesOf(Uint32Array.from(descriptor))).address;
  }

  /** The rest stay zero: there is no printf buffer, host call or device queue. */
  private writeHiddenArguments(kernargs: Uint8Array, queuePointer: number): void {
    const { threads, workgroupSize } = this;
    const values: Record<string, number> = {
      hidden_grid_dims: this.dimensions(),
      hidden_dynamic_lds_size: this.sharedBytes - this.kernel.fixedSharedBytes,
      hidden_queue_ptr: queuePointer,
      hidden_shared_base: APERTURE.shared,
      hidden_private_base: APERTURE.scratch,
    };
    for (const [axis, name] of ["x", "y", "z"].entries()) {
      values[`hidden_global_offset_${name}`] = this.job.globalOffset?.[axis] ?? 0;
      values[`hidden_group_size_${name}`] = workgroupSize[axis]!;
      // Only whole workgroups count; the remainder is the size of the last.
      values[`hidden_block_count_${name}`] = Math.floor(threads[axis]! / workgroupSize[axis]!);
      values[`hidden_remainder_${name}`] = threads[axis]! % workgroupSize[axis]!;
    }
    for (const { kind, offset, size } of this.kernel.arguments) {
      if (Object.hasOwn(values, kind)) kernargs.set(littleEndian(values[kind]!, size), offset);
    }
  }

  private dimensions(): number {
    return this.job.dimensions ?? Math.max(1, this.threads.findLastIndex((length) => length > 1) + 1);
  }

  /** hsa_kernel_dispatch_packet_t. */
  private packet(kernargPointer: number, scratchBytes: number): Uint8Array {
    const packet = new Uint8Array(PACKET_BYTES);
    const view = viewOf(packet);
    const kernelDispatch = 2;
    view.setUint16(0, kernelDispatch, true);
    view.setUint16(2, this.dimensions(), true);
    for (let axis = 0; axis < 3; axis++) {
      view.setUint16(4 + 2 * axis, this.workgroupSize[axis]!, true);
      view.setUint32(12 + 4 * axis, this.threads[axis]!, true);
    }
    view.setUint32(24, scratchBytes, true);
    view.setUint32(28, this.sharedBytes, true);
    view.setBigUint64(40, BigInt(kernargPointer), true);
    return packet;
  }
}

function describe(argument: JobArgument): string {
  if ("bytes" in argument) return argument.kind === "buffer" ? "a buffer" : `a value of ${argument.bytes.length} bytes`;
  if ("localBytes" in argument) return "local memory";
  return "image" in argument ? "an image" : "a sampler";
}

function littleEndian(value: number, length: number): Uint8Array {
  return Uint8Array.from({ length }, (_, i) => Math.floor(value / 256 ** i) % 256);
}
