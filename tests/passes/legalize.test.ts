/** The shared passes, put together as for a narrow Vulkan host. On lavapipe, glslang's own SPIR-V is the reference. */
import { describe, expect, test } from "vitest";
import { readSpirv } from "../../src/guests/spirv/read.js";
import { annotation } from "../../src/ir/module.js";
import { op } from "../../src/ir/ops/index.js";
import { storageOf } from "../../src/ir/pointers.js";
import { rewrite } from "../../src/ir/rewrite.js";
import { arrayType, structType, U32, VOID } from "../../src/ir/types.js";
import { simplify } from "../../src/opt/simplify/index.js";
import { Decoration, Scope, StorageClass } from "../../src/spirv-binary/enums.js";
import { structureFunction } from "../../src/structure/ir/index.js";
import { expandArithmetic } from "../../src/targets/legalize/arithmetic.js";
import { expandComposite } from "../../src/targets/legalize/composites.js";
import { expandConstants } from "../../src/targets/legalize/constants.js";
import { inlineEntryPoints } from "../../src/targets/legalize/entry-points.js";
import { rewriteAccesses } from "../../src/targets/legalize/pointers.js";
import { slotOf } from "../../src/targets/legalize/resource-arrays.js";
import { expandSubgroupOperation } from "../../src/targets/legalize/subgroups.js";
import { localizeVariables } from "../../src/targets/legalize/variables.js";
import { lowerWidths } from "../../src/targets/legalize/widths/index.js";
import { WordMemory } from "../../src/targets/legalize/word-memory.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { CASES, INPUTS, LANES, puts, rows, shader } from "../support/compute-cases.js";
import { bytesOf, disassembleSpirv, validateSpirv, wordsOf } from "../support/toolchain.js";

const refuse = (what) => new Error(`this host has no ${what}`);

/** Every view of binding 2 becomes one array of words. */
function bufferAsWords(module, fn) {
  const array = arrayType(U32, null, { decorations: [annotation(Decoration.ArrayStride, 4)] });
  const member = { name: null, type: array, decorations: [annotation(Decoration.Offset, 0)] };
  const block = structType([member], { decorations: [annotation(Decoration.Block)] });
  const slot = [annotation(Decoration.DescriptorSet, 0), annotation(Decoration.Binding, 2)];
  const words = module.addVariable(StorageClass.StorageBuffer, block, "words", slot);
  rewriteAccesses(fn, (access, path, b) => {
    if (path.global === undefined || slotOf(path.global).binding !== 2) return undefined;
    const memory = new WordMemory(b, {
      array: b.accessChain(words, b.u32(0)),
      length: () => b.emit(op.arrayLength, U32, [fn.global(words)], [0]),
      atomic: (row, word, ...values) =>
        b.emit(row, row === op.atomicStore ? VOID : U32, [word, b.u32(Scope.Device), b.u32(0), ...values]),
    });
    return memory.access(access, path);
  });
}

function narrowed(spirv) {
  const module = readSpirv(bytesOf(spirv));
  inlineEntryPoints(module);
  const [fn] = module.functions;
  const constants = { keeps: () => false, refuse };
  expandConstants(fn, constants);
  rewrite(fn, (inst, b) => expandSubgroupOperation(inst, b, module, () => false));
  localizeVariables(fn, { ...constants, isOwn: (variable) => storageOf(variable) === StorageClass.Private });
  bufferAsWords(module, fn);
  rewrite(fn, expandComposite);
  simplify(fn);
  lowerWidths(module, { hasHalves: false, refuse });
  rewrite(fn, expandArithmetic);
  simplify(fn);
  structureFunction(fn, {});
  // As for a guest, only what is used is then declared, and the capabilities follow from that.
  Object.assign(module, { source: null, capabilities: new Set(), extensions: new Set() });
  module.entryPoints[0].interface = [];
  return emitSpirv(module).words;
}

function results(spirv) {
  const buffers = { 0: INPUTS, 1: new Uint32Array(64 * LANES), 2: INPUTS };
  const found = runOnce(originalDispatch(lavapipe(), spirv, { groups: [1, 1, 1], buffers }));
  return { ...rows(found[1]), memory: wordsOf(found[2]) };
}

const HALVES = `float16_t h = float16_t(x * 1.001), g = float16_t(y / 3.0);
  ${puts("float(h * g); float(h + g); h < g; packFloat2x16(f16vec2(h, g) * g); int(h)")}`;

const LACKED = /OpCapability (Int64|Int16|Int8|Float16|\w+BitAccess|GroupNonUniform(Arithmetic|Clustered))\b/g;

describe("for a host with only 32-bit types and no subgroup arithmetic", () => {
  test.each([
    ["64-bit arithmetic", "Int64"],
    ["64-bit division, vectors and loops", "Int64"],
    ["8-bit and 16-bit integers, in memory too", "StorageBuffer8BitAccess"],
    ["two views of one binding", "Int64"],
    ["subgroup operations", "GroupNonUniformArithmetic"],
    ["halves", "Float16"],
  ])("%s", (name, capability) => {
    const original = shader(...(name === "halves" ? [HALVES] : CASES[name]));
    const lowered = narrowed(original);
    validateSpirv(lowered);
    expect(disassembleSpirv(original).match(LACKED)).toContain(`OpCapability ${capability}`);
    expect(disassembleSpirv(lowered).match(LACKED)).toBeNull();
    const wanted = results(original);
    expect(wanted[0]).toMatch(/[1-9]/);
    expect(results(lowered)).toEqual(wanted);
  });
});
