/** Spells types and constants, and declares each struct and module-level variable when it is first mentioned. */

import { floatReader, type Scalar, shortestDecimal, signedValue, type Value } from "../../ir/bits.js";
import { annotationValue, type Global } from "../../ir/module.js";
import { storageOf } from "../../ir/pointers.js";
import {
  type ImageType,
  isScalar,
  memberType,
  partCount,
  pointeeOf,
  type ScalarType,
  type StructType,
  type Type,
} from "../../ir/types.js";
import { Decoration, Dim, ImageFormat, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { bug } from "../../support/errors.js";
import { atom, call, decimal, type Expression, wholeNumber } from "../text/expression.js";
import { identifierFrom, Names } from "../text/names.js";
import { memberSizes } from "./layout.js";
import { lacks, type Resource, type WgslModule } from "./module.js";

const ADDRESS_SPACES: Partial<Record<Resource["kind"], string>> = {
  uniform: "<uniform>",
  storage: "<storage, read_write>",
  "read-only-storage": "<storage, read>",
};

const CHANNEL_KINDS: Readonly<Record<string, string>> = {
  "": "unorm",
  Snorm: "snorm",
  f: "float",
  i: "sint",
  ui: "uint",
};

const PACKED_FORMATS: Readonly<Record<number, string>> = {
  [ImageFormat.Rgb10A2]: "rgb10a2unorm",
  [ImageFormat.Rgb10a2ui]: "rgb10a2uint",
  [ImageFormat.R11fG11fB10f]: "rg11b10ufloat",
};

export class Declarations {
  readonly names = new Names();
  readonly structs: string[] = [];
  readonly variables: string[] = [];
  /** The resources that have been declared. */
  readonly bound: (Resource & { name: string; type: string })[] = [];
  private readonly declared = new Set<StructType | Global>();

  constructor(private readonly wgsl: WgslModule) {}

  type(type: Type): string {
    if (isScalar(type)) return type.kind === "bool" ? "bool" : `${this.letter(type)}${type.bits}`;
    switch (type.kind) {
      case "vector":
        return type.element.kind === "bool" ? `vec${type.count}<bool>` : `vec${type.count}${this.suffix(type.element)}`;
      case "matrix":
        return `mat${type.count}x${type.element.count}${this.suffix(type.element.element)}`;
      case "array":
        return `array<${this.type(type.element)}${type.count === null ? "" : `, ${partCount(type)}`}>`;
      case "struct":
        return this.struct(type);
      default:
        throw lacks(`variables that hold ${type.kind === "pointer" ? "a pointer" : "an image or a sampler"}`);
    }
  }

  member(type: StructType, index: number): string {
    return `${identifierFrom(type.members[index]!.name ?? "") || "member"}_${index}`;
  }

  constant(type: Type, value: Value): Expression {
    if (typeof value !== "object") return this.literal(type as ScalarType, value);
    const parts = type.kind === "vector" && value.every((part) => part === value[0]) ? value.slice(0, 1) : value;
    return call(
      this.type(type),
      parts.map((part, index) => this.constant(memberType(type, index)!, part)),
    );
  }

  zero(type: Type): Expression {
    return isScalar(type) ? this.literal(type, 0) : call(this.type(type), []);
  }

  /** The name of a variable or an override. */
  global(global: Global): string {
    const resource = this.wgsl.resources.get(global);
    const name = this.names.of(global, global.name, `${resource?.kind.replace(/.*-/, "") ?? "global"}_`);
    if (!this.declared.has(global)) {
      this.declared.add(global);
      this.variables.push(`${this.declaration(global, name, resource)};`);
    }
    return name;
  }

  private letter(type: ScalarType): string {
    if (type.bits === 16 && type.kind === "float") this.wgsl.enable("f16");
    else if (type.bits !== 32) throw bug(`a ${type.bits}-bit ${type.kind} reached the WGSL printer`);
    return type.kind === "float" ? "f" : type.signed ? "i" : "u";
  }

  private suffix(type: ScalarType): string {
    const letter = this.letter(type);
    return type.bits === 16 ? "h" : letter;
  }

  private literal(type: ScalarType, bits: Scalar): Expression {
    if (type.kind === "bool") return atom(String(bits !== 0));
    if (type.kind === "float") {
      const value = floatReader(type.bits)(bits);
      // The shortest decimal of the largest float lies beyond it, which WGSL refuses.
      const digits = type.bits === 16 || Math.abs(value) > 3e38 ? String(value) : shortestDecimal(value, 32);
      return atom(decimal(value, digits) + this.suffix(type));
    }
    if (!type.signed) return atom(wholeNumber(bits) + this.suffix(type));
    return atom(bits === 0x80000000 ? "i32(-2147483648)" : `${signedValue(bits, 32)}i`);
  }

  private struct(type: StructType): string {
    const name = this.names.of(type, type.name, "Struct_");
    if (this.declared.has(type)) return name;
    if (type.members.length === 0) throw lacks("structs without members");
    this.declared.add(type);
    const sizes = memberSizes(type);
    const members = type.members.map((member, index) => {
      const size = sizes[index] === undefined ? "" : `@size(${sizes[index]}) `;
      return `  ${size}${this.member(type, index)}: ${this.type(member.type)},`;
    });
    this.structs.push(`struct ${name} {`, ...members, "}", "");
    return name;
  }

  private declaration(global: Global, name: string, resource: Resource | undefined): string {
    if (global.kind !== "variable") {
      const id = annotationValue(global.decorations, Decoration.SpecId);
      return `@id(${id}) override ${name} = ${this.constant(global.type, global.value!).text}`;
    }
    const type = pointeeOf(global);
    if (storageOf(global) === StorageClass.Private) {
      return `const ${name} = ${this.constant(type, global.initializer!.value!).text}`;
    }
    if (resource === undefined && storageOf(global) !== StorageClass.Workgroup) {
      throw lacks(`${nameOf(StorageClass, storageOf(global))} variables`);
    }
    const spelt =
      resource && storageOf(global) === StorageClass.UniformConstant ? this.handle(type, resource) : this.type(type);
    const stored = this.wgsl.atomics.has(global) ? spelt.replace("u32", "atomic<u32>") : spelt;
    if (resource === undefined) return `var<workgroup> ${name}: ${stored}`;
    this.bound.push({ name, ...resource, type: stored });
    return `@group(${resource.group}) @binding(${resource.binding}) var${ADDRESS_SPACES[resource.kind] ?? ""} ${name}: ${stored}`;
  }

  private handle(type: Type, { kind, access }: Resource): string {
    if (type.kind !== "image") return kind === "sampler" ? "sampler" : "sampler_comparison";
    const dimension = type.dim === Dim.Cube ? "cube" : `${type.dim + 1}d`;
    const shape = `${type.multisampled ? "multisampled_" : ""}${dimension}${type.arrayed ? "_array" : ""}`;
    if (kind === "storage-texture") return `texture_storage_${shape}<${this.format(type, access)}, ${access}>`;
    return type.depth === 1 ? `texture_depth_${shape}` : `texture_${shape}<${this.type(type.texel)}>`;
  }

  private format({ format }: ImageType, access: Resource["access"]): string {
    const [, channels, bits, kind] = /^(R|Rg|Rgba)(8|16|32)(|Snorm|f|i|ui)$/.exec(nameOf(ImageFormat, format)) ?? [];
    const name = channels === undefined ? PACKED_FORMATS[format] : channels.toLowerCase() + bits + CHANNEL_KINDS[kind!];
    if (name === undefined) throw lacks(`storage textures of format ${nameOf(ImageFormat, format)}`);
    if (!/^(rgba8|rgba16(uint|sint|float)|(r|rg|rgba)32)/.test(name)) this.wgsl.features.add("texture-formats-tier1");
    if (access === "read_write" && !name.startsWith("r32")) this.wgsl.features.add("texture-formats-tier2");
    return name;
  }
}
