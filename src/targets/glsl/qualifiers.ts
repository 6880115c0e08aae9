/** Decorations as GLSL's qualifiers. */
import { annotationValue, type Decorated } from "../../ir/module.js";
import type { ImageType } from "../../ir/types.js";
import { Decoration, ImageFormat } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { has } from "./blocks.js";
import type { Spelling } from "./spelling.js";

const NUMBERED: readonly (readonly [kind: number, name: string, usual?: number])[] = [
  [Decoration.DescriptorSet, "set", 0],
  [Decoration.Binding, "binding"],
  [Decoration.InputAttachmentIndex, "input_attachment_index"],
  [Decoration.Location, "location"],
  [Decoration.Component, "component", 0],
  [Decoration.Index, "index", 0],
  [Decoration.Stream, "stream", 0],
  [Decoration.XfbBuffer, "xfb_buffer"],
  [Decoration.XfbStride, "xfb_stride"],
];

const WORDS: readonly (readonly [kind: number, word: string])[] = [
  [Decoration.Invariant, "invariant"],
  [Decoration.Flat, "flat"],
  [Decoration.NoPerspective, "noperspective"],
  [Decoration.Centroid, "centroid"],
  [Decoration.Sample, "sample"],
  [Decoration.Patch, "patch"],
  [Decoration.PerVertexKHR, "pervertexEXT"],
  [Decoration.Coherent, "coherent"],
  [Decoration.Volatile, "volatile"],
  [Decoration.NonWritable, "readonly"],
  [Decoration.NonReadable, "writeonly"],
];

/** On an input or output, an offset is that of transform feedback. */
export function layoutQualifiers({ decorations }: Decorated, isStageVariable: boolean): string[] {
  const rows = isStageVariable ? [...NUMBERED, [Decoration.Offset, "xfb_offset"] as const] : NUMBERED;
  return rows.flatMap(([kind, name, usual]) => {
    const value = annotationValue(decorations, kind);
    return value === undefined || value === usual ? [] : `${name} = ${value}`;
  });
}

export function wordQualifiers(thing: Decorated, spelling: Spelling): string[] {
  if (has(thing, Decoration.PerVertexKHR)) spelling.needing("EXT_fragment_shader_barycentric", null);
  return WORDS.flatMap(([kind, word]) => (has(thing, kind) ? word : []));
}

export function qualified(layout: readonly string[], ...words: readonly string[]): string {
  return [...(layout.length > 0 ? [`layout(${layout.join(", ")})`] : []), ...words].filter(Boolean).join(" ");
}

export function formatQualifiers({ format }: ImageType): string[] {
  if (format === ImageFormat.Unknown) return [];
  return [
    nameOf(ImageFormat, format)
      .replace(/Snorm|(?<=f)[GB]|(?<=10)a/gi, "_$&")
      .toLowerCase(),
  ];
}
