/** The vertex stage as compute: an invocation for each index of each instance, which fetches its own attributes. */
import { namedFormat, texelBytes } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { F32, U32 } from "../../ir/types.js";
import { decodeTexel } from "../../resources/texels.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { badInput } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { getOrMake } from "../../support/maps.js";
import { divided, drawValue, onWords, product, sum } from "../arithmetic.js";
import type { HostStage } from "../stage.js";
import type { VertexAttribute } from "../state.js";
import { bitsOf, type Values, valuesOf } from "../values.js";
import { builtInOf, builtInWord, vectorOfWord, wordAt } from "../words.js";
import { indexAt } from "./assembly.js";
import { becomeCompute, invocationIndex } from "./launch.js";
import type { WordBuffer, WorkLayout } from "./work.js";

export function computeVertices(layout: WorkLayout, stage: HostStage): void {
  const { indexBits, attributes } = layout.pipeline.state;
  const read = stage.fn.withOp(op.input).map(op.input.of);
  const locations = new Set(read.filter((word) => builtInOf(word) === undefined).map(vectorOfWord));
  if (locations.size > 0 && !attributes) {
    throw badInput(`${layout.pipeline.draw.computed!.reason}, so the vertex shader fetches its own attributes`, {
      advice: 'Give "attributes" in the pipeline\'s state, with "topology", and "indexBits" if the draw has indices.',
    });
  }
  const work = layout.vertexWords.length > 0 ? layout.bind(stage, { kind: "work" }, true) : undefined;
  const inputs: Values = new Map();
  const id = becomeCompute(stage, "vertices", { vertices: 1, primitives: 0, constant: 0 }, (b, only) => {
    const own = invocationIndex(b, stage);
    only(b.op(op.ult, own, layout.vertexCount(b)));
    const [instance, place] = divided(b, own, drawValue(b, "vertexCount"));
    const [index, restarts] = indexBits
      ? indexAt(b, layout.bind(stage, { kind: "indices" }), indexBits, place)
      : [place];
    if (layout.restarts) only(b.not(restarts!));
    const [vertex, base] = [sum(b, index, drawValue(b, "firstVertex")), drawValue(b, "firstInstance")];
    inputs.set(builtInWord(BuiltIn.VertexIndex), vertex).set(builtInWord(BuiltIn.BaseInstance), base);
    inputs.set(builtInWord(BuiltIn.InstanceIndex), sum(b, base, instance));

    const buffers = new Map<number, WordBuffer>();
    for (const location of locations) {
      const attribute = attributes!.find((each) => each.location === location);
      const isFloat = (stage.scalars.get(location) ?? F32) === F32;
      const components = [b.u32(0), b.u32(0), b.u32(0), isFloat ? b.bitcast(U32, b.f32(1)) : b.u32(1)];
      if (attribute) {
        const { buffer: index = location, divisor } = attribute;
        const buffer = getOrMake(buffers, index, () => layout.bind(stage, { kind: "vertices", index }));
        const element = divisor === undefined ? vertex : sum(b, base, divisor && divided(b, instance, divisor)[0]);
        for (const [at, bits] of fetch(b, buffer, attribute, element)) components[at] = bits;
      }
      for (const [at, bits] of components.entries()) inputs.set(wordAt(location, at), bits);
    }
    return own;
  });
  rewriteOps(stage.fn, op.input, (inst) => inputs.get(op.input.of(inst)));
  rewriteOps(stage.fn, op.outputs, (inst, b) => {
    const values = valuesOf(inst);
    for (const [at, word] of layout.vertexWords.entries())
      work!.store(b, bitsOf(b, values, word), layout.vertexAt(b, id), at);
    return null;
  });
}

/** The components that an attribute's format has. */
function fetch(b: Builder, buffer: WordBuffer, attribute: VertexAttribute, element: Inst): [at: number, bits: Inst][] {
  const { location, format, buffer: index = location, offset = 0, stride } = attribute;
  const { layout, components } = namedFormat(format);
  const address = sum(b, drawValue(b, `vertexOffsets.${index}`), product(b, element, stride), offset);
  const count = Math.ceil(texelBytes(layout) / 4);
  // Vulkan aligns an attribute only to its components.
  const isAligned = format.endsWith("PACK32") || layout.channels[0] === 32;
  const first = onWords(b, op.lshr, address, 2);
  const loaded = times(count + Number(!isAligned), (word) => buffer.loadChecked(b, sum(b, first, word)));
  const shift = product(b, onWords(b, op.bitAnd, address, 3), 8);
  const joined = (word: number): Inst => {
    const above = b.op(op.shl, onWords(b, op.shl, loaded[word + 1]!, 1), onWords(b, op.isub, 31, shift));
    return b.op(op.bitOr, b.op(op.lshr, loaded[word]!, shift), above);
  };
  const channels = decodeTexel(b, layout, isAligned ? loaded : times(count, joined));
  return components.map((component, at) => [component, channels[at]!]);
}
