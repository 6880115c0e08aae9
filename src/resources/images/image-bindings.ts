/** The bindings of images and samplers. One descriptor gets one for each way in which it is viewed. */

import { WIDE_FORMAT } from "../../host/image-fit.js";
import type { DescriptorSource, ImageResource, ImageShape, SamplerResource, TexelType } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import { annotation, type Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, F32, I32, type ImageType, imageType, SAMPLER, type Type, U32, U64 } from "../../ir/types.js";
import { Decoration, Dim, ImageFormat, StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { type ResourceContext, withLiteral } from "../context.js";
import type { DescriptorTables, Table } from "./tables.js";

export const TEXEL_SCALARS = { float: F32, uint: U32, sint: I32 } as const;

interface ShapeInfo {
  dim: number;
  /** Coordinates before the layer. */
  axes: number;
  glsl: string;
}

export const SHAPES: Record<ImageShape, ShapeInfo> = {
  "1d": { dim: Dim["1D"], axes: 1, glsl: "1D" },
  "2d": { dim: Dim["2D"], axes: 2, glsl: "2D" },
  "3d": { dim: Dim["3D"], axes: 3, glsl: "3D" },
  cube: { dim: Dim.Cube, axes: 3, glsl: "Cube" },
  "1d-array": { dim: Dim["1D"], axes: 1, glsl: "1DArray" },
  "2d-array": { dim: Dim["2D"], axes: 2, glsl: "2DArray" },
  "cube-array": { dim: Dim.Cube, axes: 3, glsl: "CubeArray" },
  "2d-ms": { dim: Dim["2D"], axes: 2, glsl: "2DMS" },
  "2d-ms-array": { dim: Dim["2D"], axes: 2, glsl: "2DMSArray" },
  buffer: { dim: Dim.Buffer, axes: 1, glsl: "Buffer" },
};

export interface ImageView {
  shape: ImageShape;
  texelType: TexelType;
  depth: boolean;
  stated?: Pick<ImageResource, "format" | "reinterpreted" | "guestFormat" | "converted" | "swizzled">;
  /** Present for a storage image. */
  storage?: Pick<ImageResource, "level"> & {
    read: boolean;
    written: boolean;
    coherent: boolean;
  };
}

/** Marks what comes out of an array of descriptors, since the index may differ between invocations. */
export function inheritNonUniform(value: Inst, ...from: Inst[]): Inst {
  for (const other of from) value.flags |= other.flags & InstFlag.NonUniform;
  return value;
}

export class ImageBindings {
  private readonly variables = new Map<string, Global>();
  /** By a descriptor's first word. */
  private readonly scaledBits = new Map<number | undefined, number>();

  constructor(
    private readonly cx: ResourceContext,
    private readonly tables: DescriptorTables,
  ) {}

  /** The origins of a descriptor's words; for one in a table, those of a typical slot. */
  wordsOf(descriptor: Inst): readonly number[] {
    return this.tableOf(descriptor)?.typical ?? this.cx.tracer.descriptor(descriptor)!;
  }

  tableOf(descriptor: Inst): Table | undefined {
    return descriptor.op === op.tableDescriptor ? this.tables.of(descriptor) : undefined;
  }

  /** Lets the host mark an image as scaled, while there are bits left. */
  allowScaling(descriptor: Inst): void {
    const { scaledBits } = this;
    if (this.tableOf(descriptor) || this.scaledBitOf(descriptor) !== undefined || scaledBits.size === 32) return;
    scaledBits.set(this.wordsOf(descriptor)[0], scaledBits.size);
  }

  scaledBitOf(descriptor: Inst): number | undefined {
    if (this.scaledBits.size === 0 || this.tableOf(descriptor)) return undefined;
    return this.scaledBits.get(this.wordsOf(descriptor)[0]);
  }

  imagePointer(b: Builder, descriptor: Inst, view: ImageView): Inst {
    return this.pointer(b, descriptor, keyOf(view), (source, array) => {
      const { bindings } = this.cx;
      const { storage, shape, texelType, depth } = view;
      const prefix = view.stated?.format === WIDE_FORMAT ? "u64" : { float: "", uint: "u", sint: "i" }[texelType];
      const type = `${prefix}${storage ? "image" : "texture"}${SHAPES[shape].glsl}`;
      const slot = bindings.take("images", storage ? "image#" : "texture#");
      const { name, set, binding } = slot;
      const resource: ImageResource = array
        ? { name, set, binding, type, shape, texelType, depth, array, source }
        : { name, set, binding, type, shape, texelType, depth, source };
      if (view.stated) Object.assign(resource, view.stated);
      const scaledBit = this.scaledBitOf(descriptor);
      if (scaledBit !== undefined) resource.scaledBit = scaledBit;
      const variable = bindings.declare(slot, StorageClass.UniformConstant, arrayOf(typeOf(view), array));
      if (!storage) bindings.sampledImages.push(resource);
      else {
        const { read, written, coherent, ...level } = storage;
        bindings.storageImages.push(Object.assign(resource, level, { readonly: !written, writeonly: !read }));
        if (!written) variable.decorations.push(annotation(Decoration.NonWritable));
        if (!read) variable.decorations.push(annotation(Decoration.NonReadable));
        if (coherent) variable.decorations.push(annotation(Decoration.Coherent));
      }
      return variable;
    });
  }

  image(b: Builder, descriptor: Inst, view: ImageView): Inst {
    const pointer = this.imagePointer(b, descriptor, view);
    return inheritNonUniform(b.load(pointer), pointer);
  }

  sampler(b: Builder, descriptor: Inst, comparison: boolean, integer: boolean): Inst {
    const pointer = this.pointer(b, descriptor, `sampler ${comparison} ${integer}`, (source, array) => {
      const { bindings } = this.cx;
      const slot = bindings.take("samplers", "sampler#");
      const { name, set, binding } = slot;
      const resource: SamplerResource = array
        ? { name, set, binding, array, comparison, source }
        : { name, set, binding, comparison, source };
      if (integer) resource.integer = true;
      bindings.samplers.push(resource);
      return bindings.declare(slot, StorageClass.UniformConstant, arrayOf(SAMPLER, array));
    });
    return inheritNonUniform(b.load(pointer), pointer);
  }

  private pointer(
    b: Builder,
    descriptor: Inst,
    view: string,
    declare: (source: DescriptorSource, array?: [number]) => Global,
  ): Inst {
    const table = this.tableOf(descriptor);
    const words = this.wordsOf(descriptor);
    const key = `${table ? `table ${descriptor.data}` : words.length === 1 ? words[0] : words.join()} ${view}`;
    let variable = this.variables.get(key);
    if (!variable) {
      const exported = () => words.map((word) => this.cx.origins.export(word));
      variable = table ? declare(table.source, [table.count]) : declare({ kind: "words", words: exported() });
      this.variables.set(key, variable);
    }
    if (!table) return b.fn.global(variable);
    const element = b.accessChain(variable, withLiteral(b, op.umin, descriptor.args[0]!, table.count - 1));
    element.flags |= InstFlag.NonUniform;
    return element;
  }
}

function keyOf({ shape, texelType, depth, stated, storage }: ImageView): string {
  return `${shape} ${texelType} ${depth} ${stated || storage ? JSON.stringify([stated, storage]) : ""}`;
}

function arrayOf(element: Type, array: [number] | undefined): Type {
  return array ? arrayType(element, array[0]) : element;
}

function typeOf({ shape, texelType, depth, stated, storage }: ImageView): ImageType {
  return imageType({
    texel: stated?.format === WIDE_FORMAT ? U64 : TEXEL_SCALARS[texelType],
    dim: SHAPES[shape].dim,
    depth: Number(depth),
    arrayed: shape.endsWith("array"),
    multisampled: shape.startsWith("2d-ms"),
    sampled: storage ? 2 : 1,
    format: storage && stated?.format ? spirvFormat(stated.format) : ImageFormat.Unknown,
  });
}

const PACKED_FORMATS: Record<string, number> = {
  B10G11R11_UFLOAT_PACK32: ImageFormat.R11fG11fB10f,
  A2B10G10R10_UNORM_PACK32: ImageFormat.Rgb10A2,
  A2B10G10R10_UINT_PACK32: ImageFormat.Rgb10a2ui,
};
const FORMAT_SUFFIXES: Record<string, string> = { UNORM: "", SNORM: "Snorm", UINT: "ui", SINT: "i", SFLOAT: "f" };

/** `R16G16_SINT` is `Rg16i`. */
function spirvFormat(name: string): number {
  const [layout, number] = name.split("_") as [string, string];
  const channels = layout.replace(/\d/g, "").slice(1).toLowerCase();
  const spelt = `R${channels}${Number.parseInt(layout.slice(1), 10)}${FORMAT_SUFFIXES[number]}`;
  const format = PACKED_FORMATS[name] ?? (ImageFormat as Record<string, number>)[spelt];
  if (format !== undefined) return format;
  throw unsupported(`a storage image cannot be declared with the format ${name}`, {
    advice: "Use a host with shaderStorageImageReadWithoutFormat and shaderStorageImageWriteWithoutFormat.",
  });
}
