/** Doubles on a host without them, against the processor's own. */

import { expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { doubleFma, floatReader, floatWriter } from "../../src/ir/bits.js";
import { parseModule } from "../../src/ir/parse.js";
import { structureModule } from "../../src/structure/ir/index.js";
import { lowerDoubles } from "../../src/targets/legalize/doubles/index.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { Random } from "../../tools/corpus/random.js";

const COUNT = Number(process.env.TRIPLES ?? 2048);
const SPECIAL = [0, -0, 1, -1, 0.5, Infinity, -Infinity, Number.NaN, Number.MAX_VALUE, Number.MIN_VALUE, 2 ** -1022];

/** Short significands make ties, and an addend near the product makes them cancel. */
function triples() {
  const random = new Random(64);
  const number = (exponent) => {
    if (random.chance(0.06)) return random.pick(SPECIAL);
    const length = random.pick([1, 2, 23, 24, 26, 27, 52, 52]);
    const noise = Math.floor((random.word() / 2 ** 32 + random.word() / 2 ** 64) * 2 ** length);
    const fraction = (random.chance(0.2) ? 1 : noise) / 2 ** length;
    return random.pick([1, -1]) * random.pick([1 + fraction, 2 - fraction]) * 2 ** Math.min(exponent, 1023);
  };
  return Array.from({ length: COUNT }, () => {
    const first = random.pick([0, 0, 28, 50, 125, -130, 1020, -1022, -1050, 510, -530]) + random.between(-8, 8);
    const second = random.pick([0, first, -first, first - 53]) + random.between(-3, 3);
    const [x, y] = [number(first), number(second)];
    return [x, y, random.pick([-x * y, number(first + second + random.between(-110, 60)), number(0)])];
  });
}

function results(body, operands) {
  const loads = [..."xyz"].map(
    (name, n) => `%p${n}: ptr<StorageBuffer, u64> = accessChain @data, 0, %id, ${n}
    %b${n}: u64 = load %p${n}
    %${name}: f64 = bitcast %b${n}`,
  );
  const module = parseModule(`$triple = array<u64, 3> [ArrayStride 8]
    $all = array<$triple> [ArrayStride 24]
    $Data = struct {$all [Offset 0]} [Block]
    @data: ptr<StorageBuffer, $Data> = variable [DescriptorSet 0, Binding 0]
    @id: ptr<Input, u32x3> = variable [BuiltIn GlobalInvocationId]
    entry GLCompute "main" &main [LocalSize 64 1 1]
    func &main() {
    start:
      %ids: u32x3 = load @id
      %id: u32 = extract<[0]> %ids
      ${loads.join("\n")}
      ${body}
      %out: u64 = bitcast %r
      store %p0, %out
      return
    }`);
  lowerDoubles(module, module.entryPoints[0]);
  verifyModule(module);
  structureModule(module);
  for (const fn of module.functions) fn.forEachInst(({ type }) => expect(String(type)).not.toBe("f64"));
  const device = lavapipe();
  const buffer = device.createBuffer(new Uint8Array(BigUint64Array.from(operands.flat().map(floatWriter(64))).buffer));
  const bindings = [{ set: 0, binding: 0, descriptors: [{ kind: "storage-buffer", buffer }] }];
  const shader = { stage: "compute", module, spirv: emitSpirv(module).words };
  device.prepareDispatch({ shader, bindings, groups: [COUNT / 64, 1, 1] }).run();
  return [...new BigUint64Array(buffer.read().buffer)].filter((_, index) => index % 3 === 0).map(floatReader(64));
}

const direct = (text) => `%r: f64 = ${text}`;
const through = (type, there, back) => `%t: ${type} = ${there}\n%r: f64 = ${back} %t`;
const chosen = (comparison) => `%c: bool = ${comparison} %x, %y\n%r: f64 = select %c, %x, %z`;
const bitsOf = floatWriter(64);
const within = (x, limit) => (Math.abs(x) < limit ? Math.trunc(x) + 0 : undefined);

test.each([
  ["fma", direct("fma %x, %y, %z"), doubleFma],
  ["fadd", direct("fadd %x, %y"), (x, y) => x + y],
  ["fsub", direct("fsub %x, %y"), (x, y) => x - y],
  ["fmul", direct("fmul %x, %y"), (x, y) => x * y],
  ["fdiv", direct("fdiv %x, %y"), (x, y) => x / y],
  ["sqrt", direct("sqrt %x"), Math.sqrt],
  ["trunc", direct("trunc %x"), Math.trunc],
  ["floor", direct("floor %x"), Math.floor],
  ["ceil", direct("ceil %x"), Math.ceil],
  ["ldexp", direct("ldexp %x, -1030"), (x) => x * 2 ** -1030],
  ["nmax", direct("nmax %x, %y"), (x, y) => (Number.isNaN(x) || x < y ? y : x)],
  ["folt", chosen("folt"), (x, y, z) => (x < y ? x : z)],
  ["fuge", chosen("fuge"), (x, y, z) => (x < y ? z : x)],
  ["foeq", chosen("foeq"), (x, y, z) => (x === y ? x : z)],
  ["singles", through("f32", "fconvert %x", "fconvert"), Math.fround],
  ["words", through("u32", "ftos %x", "stof"), (x) => within(x, 2 ** 31)],
  ["long words", through("u64", "ftos %x", "stof"), (x) => within(x, 2 ** 63)],
  ["utof", direct("utof %b0"), (x) => Number(bitsOf(x))],
  ["stof", direct("stof %b0"), (x) => Number(BigInt.asIntN(64, bitsOf(x)))],
])("%s is exact", (_, body, reference) => {
  const operands = triples();
  const found = results(body, operands);
  const cases = operands.map((triple, at) => ({ triple, found: found[at], wanted: reference(...triple) }));
  const defined = cases.filter(({ wanted }) => wanted !== undefined);
  expect(defined.length).toBeGreaterThan(COUNT / 3);
  expect(defined.filter(({ found, wanted }) => !Object.is(found, wanted)).slice(0, 3)).toEqual([]);
});
