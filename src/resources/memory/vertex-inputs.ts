/**
 * Leaves a vertex shader's fetches to the host's vertex inputs, where the host asks for that.
 *
 *   bufferLoad(descriptor, VertexIndex + first, offset)   →   load(attribute0), bound at first × stride + offset
 */
import type { VertexBuffer } from "../../host/reflection.js";
import { type TexelFormat, texelBytes, texelTypeOf } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import { ACCESS_OPS, componentsOf, guestAccessOf, vectorOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, annotationValue } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { type PointerType, U32, vectorType } from "../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../spirv-binary/enums.js";
import type { ResourceContext } from "../context.js";
import { TEXEL_SCALARS } from "../images/image-bindings.js";
import type { BufferAccess, Records } from "../rules.js";
import { isPointer } from "./pointer-buffer.js";

// What Vulkan asks of every device.
const FORMATS = /^R(8|16)(G\1(B\1A\1)?)?_(UNORM|SNORM|UINT|SINT|SFLOAT)$|^R32.*_(UINT|SINT|SFLOAT)$|^A2B10G10R10_UNORM/;
const LOCATIONS = 16;
const LONGEST_STRIDE = 2048;
/** A first index without these bits cannot make an offset wrap. */
const FAR = 0xfff0_0000;

export function lowerVertexFetches(cx: ResourceContext): VertexBuffer[] {
  const { fn, module } = cx;
  const made: VertexBuffer[] = [];
  const hasInputs = module.globals.some(
    ({ type, decorations }) =>
      (type as PointerType).storage === StorageClass.Input &&
      annotationValue(decorations, Decoration.Location) !== undefined,
  );
  // An input is read before the shader starts.
  if (hasInputs || fn.withOp(ACCESS_OPS).some((inst) => guestAccessOf(inst)!.kind !== "load")) return made;
  rewriteOps(fn, op.bufferLoad, (inst, b) => {
    const access = guestAccessOf(inst) as BufferAccess;
    const [descriptor, index, ...offsets] = access.address as [Inst, Inst, Inst, Inst];
    const words = cx.tracer.descriptor(descriptor);
    const step = stepOf(cx, index);
    if (!words || !step || isPointer(descriptor.args) || made.length === LOCATIONS) return undefined;
    if (access.coherent || offsets.some((offset) => offset.op !== op.constant)) return undefined;
    const offset = offsets.reduce((sum, { data }) => sum + Number(data), 0);
    const use = { scalar: false, vector: true, written: false, coherent: false, reach: 0, indexed: true };
    const buffer = cx.rules.buffer!(cx, descriptor, { ...use, components: access.bytes / 4 });
    const found = buffer.fetch?.(b, access, (records, format) => {
      const input = vertexBuffer(cx, made.length, { ...records, ...step, offset, words }, format);
      if (input) made.push(input);
      return input && load(cx, b, input, format);
    });
    return found && vectorOf(b, found);
  });
  return made;
}

interface Step {
  perInstance: boolean;
  /** The origin of what is added to the index. */
  first: number;
}

function stepOf(cx: ResourceContext, index: Inst): Step | undefined {
  if (index.op === op.bitcast) return stepOf(cx, index.args[0]!);
  for (const [at, term] of index.op === op.iadd ? index.args.entries() : []) {
    const added = cx.tracer.word(term);
    const step = added === undefined ? undefined : stepOf(cx, index.args[1 - at]!);
    if (step) return { ...step, first: cx.origins.apply("add", step.first, added!) };
  }
  if (index.op !== op.load || index.args[0]!.op !== op.global) return undefined;
  const builtIn = annotationValue(op.global.of(index.args[0]!).decorations, Decoration.BuiltIn);
  if (builtIn !== BuiltIn.VertexIndex && builtIn !== BuiltIn.InstanceIndex) return undefined;
  return { perInstance: builtIn === BuiltIn.InstanceIndex, first: cx.origins.constant(0) };
}

/** Undefined where a host might not take it. */
function vertexBuffer(
  { origins }: ResourceContext,
  location: number,
  fetch: Records & Step & { offset: number; words: readonly number[] },
  format: TexelFormat,
): VertexBuffer | undefined {
  const { count, first, offset, perInstance } = fetch;
  const [low, high] = fetch.words as [number, number];
  const [stride, bytes] = [origins.known(fetch.stride), texelBytes(format)];
  const unit = format.name.endsWith("PACK32") ? bytes : format.channels[0]! / 8;
  if (!FORMATS.test(format.name) || stride === undefined || stride < bytes || stride > LONGEST_STRIDE) return undefined;
  if (offset > LONGEST_STRIDE || (stride | offset) % unit !== 0) return undefined;
  if (!origins.relyOnZero("alignment", low, unit - 1) || !origins.relyOnZero("first index", first, FAR))
    return undefined;
  origins.specialize("stride", fetch.stride, 0xffff, stride);
  const start = origins.apply("add", low, origins.applyTo("add", origins.applyTo("mul", first, stride), offset));
  const carried = origins.apply("add", high, origins.apply("less", start, low));
  const most = Math.floor((2 ** 32 - 1 - bytes) / stride);
  const further = origins.applyTo("min", origins.applyTo("sub", origins.apply("sub", count, first), 1), most);
  const whole = origins.applyTo("add", origins.applyTo("mul", further, stride), bytes);
  const size = origins.export(origins.select(origins.apply("less", first, count), whole, origins.constant(0)));
  const source = { kind: "memory", address: origins.exportPointer([start, carried]), size, roundDownTo: 1 } as const;
  const slot = { name: `attribute${location}`, set: 0, binding: location, readonly: true, aliased: false };
  return { ...slot, source, location, format: format.name, stride, perInstance };
}

function load({ module }: ResourceContext, b: Builder, { name, location }: VertexBuffer, format: TexelFormat): Inst[] {
  const type = vectorType(TEXEL_SCALARS[texelTypeOf(format)], 4);
  const input = module.addVariable(StorageClass.Input, type, name, [annotation(Decoration.Location, location)]);
  const channels = componentsOf(b, b.load(b.fn.global(input))).slice(0, format.channels.length);
  return channels.map((channel) => b.bitcast(U32, channel));
}
