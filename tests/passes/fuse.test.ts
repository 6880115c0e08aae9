/** `fma` from plain operations, on operands that make a second rounding show. */
import { expect, test } from "vitest";
import { hostOptions } from "../../src/host/options.js";
import { doubleFma, floatReader, floatWriter, narrowFma } from "../../src/ir/bits.js";
import { parseModule } from "../../src/ir/parse.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { lowerFloats } from "../../src/targets/legalize/floats/index.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { FUSE_SINGLES } from "../../src/targets/spirv/widths.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { Random } from "../../tools/corpus/random.js";

const COUNT = Number(process.env.TRIPLES ?? 4096);
const FORMATS = {
  16: { digits: 11, range: 15, Bits: Uint16Array },
  32: { digits: 24, range: 127, Bits: Uint32Array },
  64: { digits: 53, range: 1023, Bits: BigUint64Array },
};

function softwareFma(device, bits, triples, shaderFloat64) {
  const operands = [0, 1, 2].map(
    (n) => `%p${n}: ptr<StorageBuffer, f${bits}> = accessChain @data, 0, %id, ${n}
    %v${n}: f${bits} = load %p${n}`,
  );
  const module = parseModule(`$triple = array<f${bits}, 3> [ArrayStride ${bits / 8}]
    $all = array<$triple> [ArrayStride ${(3 * bits) / 8}]
    $Data = struct {$all [Offset 0]} [Block]
    @data: ptr<StorageBuffer, $Data> = variable [DescriptorSet 0, Binding 0]
    @id: ptr<Input, u32x3> = variable [BuiltIn GlobalInvocationId]
    entry GLCompute "main" &main [LocalSize 64 1 1]
    func &main() {
    start:
      %ids: u32x3 = load @id
      %id: u32 = extract<[0]> %ids
      ${operands.join("\n")}
      %fused: f${bits} = fma %v0, %v1, %v2 !Precise
      store %p0, %fused
      return
    }`);
  lowerFloats(module.entryPoints[0], hostOptions({ profile: { features: { fusedFma: false, shaderFloat64 } } }));
  if (!shaderFloat64) FUSE_SINGLES.run({ fn: module.functions[0] });
  expect(module.functions[0].blocks[0].insts.map(({ op }) => op.name)).not.toContain("fma");
  const { Bits } = FORMATS[bits];
  const buffer = device.createBuffer(new Uint8Array(Bits.from(triples.flat().map(floatWriter(bits))).buffer));
  const bindings = [{ set: 0, binding: 0, descriptors: [{ kind: "storage-buffer", buffer }] }];
  const shader = { stage: "compute", module, spirv: emitSpirv(module).words };
  device.prepareDispatch({ shader, bindings, groups: [triples.length / 64, 1, 1] }).run();
  return [...new Bits(buffer.read().buffer)].filter((_, index) => index % 3 === 0).map(floatReader(bits));
}

/** Short significands make ties, and an addend near the product makes them cancel. */
function hardTriples(bits, withExtremes) {
  const { digits, range } = FORMATS[bits];
  const random = new Random(bits);
  const round = (value) => floatReader(bits)(floatWriter(bits)(value));
  const number = (exponent) => {
    const length = random.pick([1, 2, digits >> 1, (digits >> 1) + 1, digits - 1]);
    const fraction = random.chance(0.3)
      ? 2 ** -length
      : Math.floor((random.fraction() + random.word() / 2 ** 56) * 2 ** length) / 2 ** length;
    return round(random.pick([1, -1]) * random.pick([1 + fraction, 2 - fraction]) * 2 ** Math.min(exponent, range));
  };
  const largest = (2 - 2 ** (1 - digits)) * 2 ** range;
  const special = (value) =>
    withExtremes && random.chance(0.05) ? random.pick([0, -0, Infinity, Number.NaN, largest, -largest]) : value;
  return Array.from({ length: COUNT }, () => {
    const centre = withExtremes ? random.pick([0, range, -range, -range - digits / 2, -range + digits]) : 4;
    const exponent = Math.round(centre) + random.between(-3, 3);
    const first = withExtremes ? random.between(-range, range) : 2;
    const [x, y] = [number(first), number(exponent - first)];
    const far = withExtremes ? random.between(-range - digits, range) : exponent;
    const z = random.pick([
      round(-x * y),
      number(exponent + random.between(-Math.min(digits + 2, withExtremes ? 99 : 12), 3)),
      number(far),
    ]);
    return [x, y, z].map(special);
  });
}

function expectFused(device, bits, withExtremes, hasDoubles = true) {
  const triples = hardTriples(bits, withExtremes);
  const round = (value) => floatReader(bits)(floatWriter(bits)(value));
  const wanted = triples.map((triple) => round((bits === 64 ? doubleFma : narrowFma)(...triple)));
  const found = softwareFma(device, bits, triples, hasDoubles);
  const wrong = triples.flatMap((triple, at) =>
    Object.is(found[at], wanted[at]) ? [] : [[triple, found[at], wanted[at]]],
  );
  expect(wrong.slice(0, 3)).toEqual([]);
  const unfused = triples.filter(([x, y, z], at) => !Object.is(round(round(x * y) + z), wanted[at]));
  expect(unfused.length).toBeGreaterThan(COUNT / 20);
}

test.each([16, 32, 64])("%i bits, over the whole range, in the interpreter", (bits) => {
  expectFused(openInterpreter(), bits, true);
});

// It flushes denormals.
test.each([32, 64])("%i bits on lavapipe", (bits) => {
  expectFused(lavapipe(), bits, false);
});

test("32 bits without doubles", () => {
  expectFused(openInterpreter(), 32, true, false);
  expectFused(lavapipe(), 32, false, false);
});
