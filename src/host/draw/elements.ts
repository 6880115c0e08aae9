/** The routines that turn one descriptor's words into a record for a binding, and check that they fit it. */
import { unsupported } from "../../support/errors.js";
import type { DecodingRules, DescriptorRules, ImageReading } from "../descriptors.js";
import { familyOf, formatWanted, WIDE_FORMAT } from "../image-fit.js";
import type { ImageResource, ImageShape, SamplerResource } from "../reflection.js";
import { type MissingFormats, type TexelFormat, texelsAcross, texelTypeOf } from "../texel-format.js";
import { Assembler } from "./assembler.js";
import { Op, type Routine } from "./program.js";
import {
  formatNumber,
  IMAGE_RECORD,
  type ImageRecord,
  RGBA,
  SAMPLER_RECORD,
  type SamplerRecord,
  SHAPES,
} from "./records.js";
import { type Operand, row, type Value } from "./value.js";

/** What the words of a slot may be taken for: an image of a shape's family, any image, or a sampler. */
export type Role = ImageShape | "image" | "sampler";

const routines = new WeakMap<DecodingRules, Map<string, Routine>>();

/** Shaders share routines. `key` holds all that `body` depends on. */
export function routineOf(
  rules: DecodingRules,
  wordCount: number,
  key: unknown[],
  body: (asm: Assembler, words: Value[]) => void,
): Routine {
  if (!routines.has(rules)) routines.set(rules, new Map());
  const known = routines.get(rules)!;
  const name = JSON.stringify([wordCount, key]);
  if (!known.has(name)) {
    const asm = new Assembler();
    body(asm, asm.fresh(wordCount));
    known.set(name, asm.finish());
  }
  return known.get(name)!;
}

function isOfFamily(actual: Value, shape: ImageShape): Value {
  return actual.pick(SHAPES.map((each) => familyOf(each) === familyOf(shape)));
}

/** A table may mix kinds of descriptors, and an access can reach only those of its own. */
export function isFor(rules: DescriptorRules, role: Role, words: readonly Value[]): Value {
  if (role === "sampler") return rules.isSampler(words);
  const isImage = rules.isImage(words);
  return role === "image" ? isImage : isImage.and(isOfFamily(rules.image(words).fields.shape, role));
}

/** Leaves a null record, unless the body writes another. */
function record<Name extends string>(asm: Assembler, names: readonly Name[]) {
  const at = asm.reserve(names.length);
  const write = (fields: Partial<Record<Name, Operand>>): void =>
    asm.put(
      at,
      names.map((name) => fields[name] ?? 0),
    );
  write({});
  return write;
}

export function samplerRoutine(
  rules: DecodingRules,
  wordCount: number,
  resource: Pick<SamplerResource, "comparison" | "integer">,
): Routine {
  const { comparison, integer = false } = resource;
  return routineOf(rules, wordCount, [comparison, integer], (asm, words) => {
    const write = record(asm, SAMPLER_RECORD);
    const use: Partial<SamplerRecord> = { present: 1, compares: comparison, integerBorder: integer };
    asm.when(words[0]!.plus(1), () => write({ ...rules.sampler(words), ...use }));
  });
}

function refuse(asm: Assembler, refusals: ImageReading["refusals"]): void {
  for (const { when, shown = 0, error } of refusals) {
    const value = asm.hold(shown);
    asm.forbid(when, { kind: "fault", text: "", explain: (peek, { chain }) => error(chain(), peek(value)!) });
  }
}

/** The image as the guest has it, for no binding. */
export function plainImageRoutine(rules: DecodingRules, wordCount: number): Routine {
  return routineOf(rules, wordCount, [], (asm, words) => {
    const write = record(asm, IMAGE_RECORD);
    const { isNull, refusals, fields } = rules.image(words);
    asm.when(isNull.not(), () => {
      refuse(asm, refusals);
      write({ ...fields, present: 1, format: numberOf(rules, fields.format) });
    });
  });
}

/** An image that does not fit makes the shader stale. In an array it is null, since the shader never reads it there. */
export function imageRoutine(
  rules: DescriptorRules,
  wordCount: number,
  resource: ImageResource,
  storage: boolean,
  { missingFormats, missingStorageFormats }: MissingFormats,
): Routine {
  const { shape, array } = resource;
  const missing = { missingFormats, missingStorageFormats };
  return routineOf(rules, wordCount, [useOf(resource), storage, missing], (asm, words) => {
    const write = record(asm, IMAGE_RECORD);
    const { isNull, refusals, fields } = rules.image(words);
    const wanted = rules.formats.map((format) => format && formatWanted(resource, storage, format, missing));
    asm.when(array ? isNull.not().and(isFor(rules, shape, words)) : isNull.not(), () => {
      refuse(asm, refusals);
      const [actual, code] = [asm.hold(fields.shape), asm.hold(fields.format)];
      const fits = asm.hold(isOfFamily(actual, shape).and(code.pick(wanted.map((each) => each === undefined))));
      const image = { ...fields, present: 1, format: numberOf(rules, code) };
      asm.when(fits, () => write({ ...image, ...asBound(asm, rules, resource, fields) }));
      if (array) return;
      asm.when(fits.not(), () => write(image));
      asm.expect(fits, 1, 1, {
        kind: "misfit",
        text: "",
        explain(peek, { name }) {
          const found = SHAPES[peek(actual)!]!;
          if (familyOf(found) !== familyOf(shape)) return `${name} is used as a ${shape} image, but is a ${found} one`;
          return `the format of ${name} is ${rules.formats[peek(code)!]!.name}, not ${wanted[peek(code)!]}`;
        },
      });
    });
  });
}

/** `specialized` already watches the header behind a handle. One that the shader cannot read through this binding is null. */
export function headerRoutine(rules: DecodingRules, wordCount: number, resource: ImageResource): Routine {
  const { shape, array, reinterpreted, texelType } = resource;
  return routineOf(rules, wordCount, [useOf(resource)], (asm, words) => {
    const write = record(asm, IMAGE_RECORD);
    const { isNull, fields } = rules.image(words);
    const suits = (format?: TexelFormat): boolean => !format || texelTypeOf(format) === texelType;
    const hasType = array && !reinterpreted ? fields.format.pick(rules.formats.map(suits)) : 1;
    // A stencil is read through the layout of its depths. The shader swizzles a comparison.
    const formats = rules.formats.map((format) => (reinterpreted || suits(format) ? format : undefined));
    const own = { present: 1, format: numberOf({ formats }, fields.format), ...(resource.depth && { swizzle: RGBA }) };
    asm.when(isNull.not().and(isOfFamily(fields.shape, shape)).and(hasType), () => {
      write({ ...fields, ...own, ...asBound(asm, rules, resource, fields) });
    });
  });
}

/** All of a resource that a routine may depend on. */
function useOf({ name, set, binding, source, array, ...use }: ImageResource): unknown {
  return [use, array !== undefined];
}

function numberOf({ formats }: Pick<DecodingRules, "formats">, code: Value): Value {
  return code.pick(formats.map((format, index) => formatNumber(format?.name, index)));
}

/** The image that the host binds: without what the shader does itself. */
function asBound(
  asm: Assembler,
  { formats }: DecodingRules,
  { format, converted, swizzled }: ImageResource,
  image: Record<"format" | "width" | "baseLevel" | "levels", Value>,
): Partial<ImageRecord> {
  if (!converted) return swizzled ? { swizzle: RGBA } : {};
  const code = asm.hold(image.format);
  const shift = code.pick(formats.map((each) => Math.log2(texelsAcross(each))));
  const multiple = row(Op.shl, 1, shift.add(image.baseLevel).add(image.levels).sub(1));
  asm.forbid(shift.choose(image.width.and(multiple.sub(1)), 0), {
    kind: "fault",
    text: "",
    explain(peek, { name }) {
      const found = formats[peek(code)!]!;
      return unsupported(
        `${name} has the format ${found.name}, and a level whose width is no multiple of ${texelsAcross(found)}`,
      );
    },
  });
  const bits = format === WIDE_FORMAT ? "R32G32_UINT" : format;
  return { format: formatNumber(bits), swizzle: RGBA, width: image.width.shr(shift) };
}
