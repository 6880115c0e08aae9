import { afterAll, describe, expect, test } from "vitest";
import { splitCalls } from "../../src/index.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";
import { prepareLowered, storageBinding } from "../../tools/ray-tracing/launch.js";
import { prepareNative } from "../../tools/ray-tracing/native.js";
import { runPieces } from "../../tools/ray-tracing/own-scheduler.js";
import { expectCasePasses } from "../support/conformance.js";
import { assembleSpirv, bytesOf, disassembleSpirv, validateSpirv, wordsOf } from "../support/toolchain.js";
import { callable, OUT, RESULTS, raygen, resultsOf } from "./support.js";

// Debian 12's validation layer predates the runtime array in the shader record of the native pipeline.
const vulkan = openVulkan(undefined, false);
const interpreter = openInterpreter({ subgroupSize: 8 });
afterAll(() => vulkan.destroy());

/** Runs four invocations in the interpreter. */
function run(pipeline, options = {}, tables = {}) {
  const results = interpreter.createBuffer(16);
  const launch = { pipeline, tables: { launchSize: [4, 1, 1], ...tables }, bindings: [storageBinding(0, 0, results)] };
  const { spirv, layout, prepared, status } = prepareLowered(interpreter, launch, options);
  validateSpirv(spirv);
  prepared.run();
  return { results: [...wordsOf(results.read())], layout, status: status && wordsOf(status.read())[0] };
}

test("a random recursive pipeline equals lavapipe's own, linked and split", () =>
  expectCasePasses("shader-calls", "01"));

test("a fixed launch of callables needs no binding of ours", () => {
  const pipeline = {
    raygen: raygen("data = lane; executeCallableEXT(0, 0); results[lane] = data;"),
    callables: [callable("given += 5;")],
  };
  const { results, layout } = run(pipeline, { launchSize: [3, 1, 1], workgroupSize: [4, 1, 1] });
  expect([results, layout.tables, layout.status]).toEqual([[5, 6, 7, 0], undefined, undefined]);
});

test("a store through an OpInBoundsAccessChain reaches its variable", () => {
  const shader = raygen(`uint kept[2] = uint[](1, 2); kept[1] = 10 * lane;
    data = 0; executeCallableEXT(0, 0); results[lane] = kept[0] + kept[1] + data;`);
  const words = wordsOf(bytesOf(shader.spirv)).slice();
  const [ACCESS_CHAIN, IN_BOUNDS] = [65, 66];
  for (let at = 5; at < words.length; at += words[at] >>> 16) {
    if ((words[at] & 0xffff) === ACCESS_CHAIN) words[at] += IN_BOUNDS - ACCESS_CHAIN;
  }
  const pipeline = { raygen: { ...shader, spirv: bytesOf(words) }, callables: [callable("given += 5;")] };
  expect(run(pipeline).results).toEqual([6, 16, 26, 36]);
});

test("resumed code takes the jump that follows its call", () => {
  const body = `for (uint i = 0; i < 3; i++) {
      if (lane == 0) { executeCallableEXT(0, 0); break; }
      if (lane == 1) { executeCallableEXT(0, 0); continue; }
      if (lane == 2 && i == 1) { executeCallableEXT(0, 0); return; }
      results[lane] += 10;
    }
    results[lane] += 100;`;
  const count = rayShader("rcall", `${RESULTS} void main() { results[gl_LaunchIDEXT.x]++; }`);
  expect(run({ raygen: raygen(body), callables: [count] }).results).toEqual([101, 103, 11, 130]);
});

test("a callable that declares no data keeps its caller's through calls of its own", () => {
  const middle = rayShader("rcall", `${OUT} void main() { data = 99; executeCallableEXT(1, 0); }`);
  const main = raygen("data = lane; executeCallableEXT(0, 0); results[lane] = data;");
  expect(run({ raygen: main, callables: [middle, callable("given++;")] }).results).toEqual([0, 1, 2, 3]);
});

describe("an invocation that fails ends alone, and the status says why", () => {
  const triangle = callable("if (given > 0) { data = given - 1; executeCallableEXT(0, 0); given += data; }");
  const recursive = {
    raygen: raygen("data = lane + 1; executeCallableEXT(0, 0); results[lane] = data;"),
    callables: [triangle],
  };

  test.each([
    [5, [1, 3, 6, 10], 0],
    [4, [1, 3, 6, 0], 1],
    [1, [0, 0, 0, 0], 1],
  ])("at depth %d", (maxDepth, results, status) => {
    expect(run(recursive, { maxDepth, status: true })).toMatchObject({ results, status });
  });

  test("with no status word bound", () => {
    expect(run(recursive, { maxDepth: 3 }).results).toEqual([1, 3, 0, 0]);
  });

  test("past the depth without recursion", () => {
    const callables = [callable("if (given > 2) executeCallableEXT(1, 0);"), callable("")];
    expect(run({ ...recursive, callables }, { maxDepth: 1, status: true })).toMatchObject({
      results: [1, 2, 0, 0],
      status: 1,
    });
  });

  const indexed = {
    raygen: raygen("data = 1; executeCallableEXT(lane, 0); results[lane] = data;"),
    callables: [callable("given += 10;"), callable("given += 20;")],
  };

  test("past the end of the table", () => {
    expect(run(indexed, { status: true })).toMatchObject({ results: [11, 21, 0, 0], status: 2 });
  });

  test("on a record that names no shader of the pipeline, but not on an empty one", () => {
    const callables = [{ index: 1 }, {}, { index: 2 }, { index: 0 }];
    expect(run(indexed, { tables: true, status: true }, { callables })).toMatchObject({
      results: [21, 1, 0, 11],
      status: 2,
    });
  });
});

test("an index past the end of an array in the frame stays inside the array", () => {
  const body = `uint kept = results[lane] + 7, a[20]; a[19] = 1;
    executeCallableEXT(0, 0); a[18 + lane] = 1000; executeCallableEXT(0, 0); results[lane] = kept + a[19];`;
  expect(run({ raygen: raygen(body), callables: [callable("")] }).results).toEqual([8, 1007, 1007, 1007]);
});

test("every kind of value survives a call as it does in lavapipe's own pipeline", () => {
  const head = `#extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_nonuniform_qualifier : require
    #extension GL_KHR_shader_subgroup_basic : require
    layout(buffer_reference) buffer Words { uint at[]; };
    layout(constant_id = 0) const uint BIAS = 3;
    struct Data { int64_t wide; double real; float16_t half_; int8_t byte_; bvec2 flags; mat2 turn; Words words; };
    struct Row { uint16_t small; vec3 point; };
    layout(binding = 1) buffer Source { uint words[]; } sources[2];`;
  const main = rayShader(
    "rgen",
    `${head} ${RESULTS}
    layout(push_constant) uniform P { Words table; uint8_t bytes[4]; };
    layout(shaderRecordEXT) buffer R { uint first; };
    layout(location = 0) callableDataEXT Data data;
    uint counter = 40;
    uint call(uint index) { executeCallableEXT(index, 0); return ++counter; }
    void main() {
      uint lane = gl_LaunchIDEXT.x, seed = sources[0].words[lane];
      float whole, part = modf(seed * 0.25, whole);
      Data kept = Data(-int64_t(seed) << 33, seed / 4.0lf, float16_t(seed), int8_t(-seed), bvec2(seed & 1, seed & 2), mat2(seed), table);
      uint16_t short_ = uint16_t(seed * 1000);
      data = kept;
      sources[1].words[seed % 4] = seed;
      results[8 * lane] = sources[1].words[seed % 4] + call(lane % 2) + first + bytes[1];
      results[8 * lane + 1] = uint((data.wide + kept.wide) >> 31) + uint(gl_SubgroupSize > 0);
      results[8 * lane + 2] = uint(4 * (data.real + kept.real + whole) + 8 * part);
      results[8 * lane + 3] = uint(data.half_ + kept.half_) + short_;
      results[8 * lane + 4] = uint(data.byte_ * 100 + kept.byte_);
      results[8 * lane + 5] = uint(data.flags.x) + 2 * uint(kept.flags.y) + 4 * uint(kept.flags[lane % 2]);
      results[8 * lane + 6] = uint((data.turn * kept.turn)[lane % 2].y);
      results[8 * lane + 7] = data.words.at[1] + kept.words.at[2];
    }`,
  );
  const callee = rayShader(
    "rcall",
    `${head}
    layout(push_constant) uniform P { layout(offset = 12) uint late; };
    layout(shaderRecordEXT) buffer R { layout(row_major) mat2 rows; mat2 columns; Row list[]; };
    layout(location = 0) callableDataInEXT Data data;
    uint counter = 7;
    void main() {
      uint lane = gl_LaunchIDEXT.x;
      data.wide += late + BIAS + counter++ + uint(gl_SubgroupSize > 0);
      data.real += list[lane % 2].point.z + list[1].small % 7;
      data.half_ *= 2.0hf;
      data.byte_--;
      data.flags = data.flags.yx;
      data.turn += rows + 10 * columns + mat2(rows[lane % 2].y);
    }`,
  );
  const table = vulkan.createBuffer(bytesOf(Uint32Array.of(5, 6, 7, 8)));
  const source = { kind: "storage-buffer", buffer: table };
  const scratch = { kind: "storage-buffer", buffer: vulkan.createBuffer(16) };
  const record = (first) => ({
    index: 0,
    data: bytesOf(Float32Array.from({ length: 24 }, (_, i) => first + i * 1.03125)),
  });
  const launch = {
    pipeline: { raygen: main, callables: [callee] },
    tables: { launchSize: [4, 1, 1], raygenData: bytesOf(Uint32Array.of(900)), callables: [record(1), record(50)] },
    bindings: [{ ...storageBinding(0, 1, table), descriptors: [source, scratch] }],
    pushConstants: bytesOf(BigUint64Array.of(table.address, 0x1234_5678_0403_0201n)),
  };
  const native = resultsOf(vulkan, 32, launch, (each) => prepareNative(vulkan, each, 1).run());
  expect(new Set(native).size).toBeGreaterThan(24);
  const linked = resultsOf(vulkan, 32, launch, (each) => {
    const { spirv, prepared } = prepareLowered(vulkan, each);
    validateSpirv(spirv);
    prepared.run();
  });
  expect(linked).toEqual(native);
  expect(resultsOf(vulkan, 32, launch, (each) => runPieces(vulkan, each, splitCalls(each.pipeline), 1))).toEqual(
    native,
  );
});

test.each([
  ["OpInBoundsAccessChain", (line) => line.replace("OpAccessChain", "OpInBoundsAccessChain")],
  [
    "OpCopyObject",
    (line) =>
      line.replace(
        /(%\w+) = OpAccessChain (%\w+) (.*)/,
        "$1_a = OpInBoundsAccessChain $2 $3\n$1 = OpCopyObject $2 $1_a",
      ),
  ],
])("data, locals and buffers may be reached by %s", (_, respell) => {
  const respelt = (shader) => ({
    spirv: assembleSpirv(disassembleSpirv(shader.spirv).split("\n").map(respell).join("\n"), "vulkan1.2"),
  });
  const type = "struct Data { uint a; uint b[3]; };";
  const main = `${type} layout(location = 0) callableDataEXT Data data; ${RESULTS}
    void main() {
      uint lane = gl_LaunchIDEXT.x, kept[40];
      for (uint i = 0; i < 40; i++) kept[i] = 100 * i;
      data.a = lane; data.b[lane % 3] = 2;
      executeCallableEXT(0, 0);
      results[lane] = data.b[lane % 3] + kept[lane];
    }`;
  const callee = `${type} layout(location = 0) callableDataInEXT Data data; void main() { data.b[data.a % 3] += 40; }`;
  const pipeline = { raygen: respelt(rayShader("rgen", main)), callables: [respelt(rayShader("rcall", callee))] };
  expect(run(pipeline).results).toEqual([42, 142, 242, 342]);
  for (const { spirv } of splitCalls(pipeline).pieces) validateSpirv(spirv);
});
