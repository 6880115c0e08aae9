import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { runProgram } from "../../src/cli/program.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";
import { runPieces } from "../../tools/ray-tracing/own-scheduler.js";
import { scratchFolder } from "../support/scratch.js";
import { bytesOf, wordsOf } from "../support/toolchain.js";
import { runOnWords } from "../support/words.js";
import { callable, raygen, resultsOf } from "./support.js";

let folder = "";
const interpreter = openInterpreter({ subgroupSize: 4 });
afterEach(() => vi.restoreAllMocks());

const TRACE =
  "layout(binding = 1) uniform accelerationStructureEXT scene; layout(location = 2) rayPayloadEXT vec3 color;";
const SHADERS = {
  main: raygen("uint kept = results[lane]; data = lane; executeCallableEXT(1, 0); results[lane] = kept + data;"),
  double: callable("given *= 2;"),
  nest: callable("data = given + 1; executeCallableEXT(0, 0); given += data;"),
  deep: callable("uint a[8]; a[given % 8] = 1; executeCallableEXT(0, 0); given = a[data % 8];"),
  floats: rayShader("rcall", "layout(location = 0) callableDataInEXT vec2 given; void main() { given.x++; }"),
  trace: raygen("traceRayEXT(scene, 0, 0xff, 0, 1, 0, vec3(0), 0, vec3(1), 9, 2);", TRACE),
  miss: rayShader("rmiss", "layout(location = 0) rayPayloadInEXT vec3 color; void main() { color = vec3(1); }"),
  hit: rayShader("rchit", "layout(location = 0) rayPayloadInEXT uint color; void main() { color = 1; }"),
  query: raygen(
    `rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(0), 0, vec3(1), 9);
    executeCallableEXT(0, 0); results[0] = uint(rayQueryProceedEXT(query));`,
    `#extension GL_EXT_ray_query : require\n${TRACE}`,
  ),
};

beforeEach(() => {
  folder = scratchFolder();
  for (const [name, { spirv }] of Object.entries(SHADERS)) writeFileSync(join(folder, `${name}.spv`), bytesOf(spirv));
});

/** Names that end in `.spv` or `/` are in the scratch folder. */
async function lowerCalls(line) {
  let stderr = "";
  vi.spyOn(process.stderr, "write").mockImplementation((text) => {
    stderr += text;
    return true;
  });
  const args = line.split(" ").map((arg) => arg.replace(/\w+(\.spv|\/)/g, (name) => join(folder, name)));
  const status = await runProgram(["lower-calls", ...args]);
  process.exitCode = undefined;
  return { status, stderr: stderr.replaceAll(`${folder}/`, "") };
}

const PIPELINE = "main.spv --callable double.spv --callable nest.spv";

test("writes one compute shader that needs only the shaders' own binding", async () => {
  expect(await lowerCalls(`${PIPELINE} --launch-size 3,1,1 --workgroup-size 4,1,1 -o out.spv`)).toEqual({
    status: 0,
    stderr: "",
  });
  expect(runOnWords(interpreter, wordsOf(readFileSync(join(folder, "out.spv"))), [10, 20, 30, 40])).toEqual([
    12, 25, 38, 40,
  ]);
});

test("--split writes pieces that a scheduler can drive from layout.json alone", async () => {
  expect((await lowerCalls(`${PIPELINE} --split pieces/`)).status).toBe(0);
  const layout = JSON.parse(readFileSync(join(folder, "pieces/layout.json"), "utf8"));
  const pieces = layout.pieces.map((each) => ({
    ...each,
    spirv: wordsOf(readFileSync(join(folder, "pieces", each.file))),
  }));
  expect(pieces).toHaveLength(5);
  const launch = { tables: { launchSize: [3, 1, 1] } };
  expect(resultsOf(interpreter, 3, launch, (each) => runPieces(interpreter, each, { pieces, layout }, 2))).toEqual([
    2, 5, 8,
  ]);
});

test.each([
  [
    1,
    "main.spv --callable double.spv",
    /main\.spv: offset 0x\w+: OpExecuteCallableKHR needs callable shader 1, but the table has 1/,
  ],
  [1, "trace.spv", /trace\.spv: offset 0x\w+: OpTraceRayKHR needs miss shader 0, but the table has 0/],
  [
    1,
    "main.spv --callable double.spv --callable floats.spv",
    /main\.spv: offset 0x\w+: OpExecuteCallableKHR passes the payload {int32}, but floats\.spv takes {f32 x 2}/,
  ],
  [
    1,
    "trace.spv --miss miss.spv --hit hit.spv",
    /trace\.spv: offset 0x\w+: OpTraceRayKHR passes .* but hit\.spv takes {int32}/,
  ],
  [1, "main.spv --callable miss.spv", /miss\.spv: its stage is miss, but it is given as callable shader 0/],
  [
    1,
    "trace.spv --miss miss.spv --hit ,hit.spv",
    /hit\.spv: its stage is closest-hit, but it is given as any-hit shader 0/,
  ],
  [1, "double.spv", /double\.spv: its stage is callable, but it is given as the raygen shader/],
  [1, "main.spv --callable absent.spv", /absent\.spv/],
  [2, `${PIPELINE} --launch-size 4,4`, /three numbers/],
  [2, `${PIPELINE} --set 0`, /binding 0 of set 0, which a shader uses/],
  [2, `${PIPELINE} --hit a,b,c,d`, /names 4 shaders/],
  [2, `${PIPELINE} --split pieces/`, /cannot be used with/],
  [3, "query.spv --callable double.spv", /query\.spv: offset 0x\w+: the variable query is live across this call/],
  [4, "main.spv --callable deep.spv --callable deep.spv --max-depth 65536", /needs a stack of/],
])("exit %d and no output: %s", async (status, line, message) => {
  expect(await lowerCalls(`${line} -o failed.spv`)).toEqual({ status, stderr: expect.stringMatching(message) });
  expect(existsSync(join(folder, "failed.spv"))).toBe(false);
});
