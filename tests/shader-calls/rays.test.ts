import { afterAll, expect, test } from "vitest";
import { render } from "../../examples/path-tracer/scene.js";
import { splitCalls } from "../../src/index.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";
import { prepareLowered } from "../../tools/ray-tracing/launch.js";
import { prepareNative } from "../../tools/ray-tracing/native.js";
import { runPieces } from "../../tools/ray-tracing/own-scheduler.js";
import { buildScene } from "../../tools/ray-tracing/scene.js";
import { bytesOf, validateSpirv } from "../support/toolchain.js";
import { RESULTS, resultsOf } from "./support.js";

const device = openVulkan();
afterAll(() => device.destroy());

test("the path tracer renders the same image natively and lowered", () => {
  const view = { width: 48, height: 30, samples: 2 };
  const native = render(device, "native", view);
  expect(new Set(native).size).toBeGreaterThan(150);
  expect(render(device, "lowered", view)).toEqual(native);
});

const WORDS = 16;
const PAYLOAD = `struct Log { uint words[${WORDS}]; };`;
const INCOMING = `${PAYLOAD} layout(location = 0) rayPayloadInEXT Log log;
  layout(shaderRecordEXT) buffer R { uint tag; };
  uint fixed_(vec3 v) { return uint(int(round(dot(v, vec3(64, 1024, 16384))))); }`;
const RAY =
  "fixed_(gl_WorldRayOriginEXT + 3 * gl_WorldRayDirectionEXT) + uint(8 * gl_RayTminEXT) + (gl_IncomingRayFlagsEXT << 20)";
const OBJECT = `fixed_(gl_ObjectRayOriginEXT + 3 * gl_ObjectRayDirectionEXT)
  + fixed_(gl_ObjectToWorldEXT * vec4(1, 2, 3, 4)) + 5 * fixed_(gl_WorldToObjectEXT * vec4(4, 3, 2, 1))`;
const IDS = "gl_InstanceID + 10 * gl_InstanceCustomIndexEXT + 1000 * gl_GeometryIndexEXT + 10000 * gl_PrimitiveID";

/** Logs every built-in of a hit shader in the six words from `first` on. */
const logHit = (first) =>
  ["tag", RAY, OBJECT, IDS, "gl_HitKindEXT + (uint(round(8 * gl_HitTEXT)) << 8)", "fixed_(vec3(attributes, 0))"]
    .map((value, index) => `log.words[${first + index}] = ${value};`)
    .join("\n");

const FLAGS = [
  "None",
  "Opaque",
  "NoOpaque",
  "TerminateOnFirstHit",
  "SkipClosestHitShader",
  "CullBackFacingTriangles",
  "CullFrontFacingTriangles",
  "CullOpaque",
  "CullNoOpaque",
];

// Each column of rays meets one primitive at most, so that the order of traversal makes no difference.
const COLUMNS = 12;
const pipeline = {
  raygen: rayShader(
    "rgen",
    `${PAYLOAD} ${RESULTS} layout(location = 0) rayPayloadEXT Log log;
    layout(binding = 1) uniform accelerationStructureEXT scenes[2];
    layout(binding = 2) uniform accelerationStructureEXT other;
    void main() {
      uint flags[] = { ${FLAGS.map((flag) => `gl_RayFlags${flag}EXT`)} };
      uvec3 id = gl_LaunchIDEXT;
      for (int i = 0; i < ${WORDS}; i++) log.words[i] = 0;
      vec3 origin = vec3(id.x + 0.25, 0.125, id.z == 0 ? -2 : 6), direction = vec3(0, 0, id.z == 0 ? 1 : -1);
      if (id.z < 2) traceRayEXT(scenes[1], flags[id.y], 0x10f, 0x11, 0x12, 0x10000 + id.x % 3, origin, 0.5, direction, 20, 0);
      else traceRayEXT(other, flags[id.y], 0xff, 1, 2, 0, origin, 0.5, direction, 5.25, 0);
      uint lane = (id.z * gl_LaunchSizeEXT.y + id.y) * gl_LaunchSizeEXT.x + id.x;
      for (int i = 0; i < ${WORDS}; i++) results[${WORDS} * lane + i] = log.words[i];
    }`,
  ),
  misses: [
    rayShader(
      "rmiss",
      `${INCOMING} void main() { log.words[12] = tag + ${RAY}; log.words[13] = uint(4 * gl_RayTmaxEXT); }`,
    ),
  ],
};
const closestHit = rayShader("rchit", `${INCOMING} hitAttributeEXT vec2 attributes; void main() { ${logHit(0)} }`);
const anyHit = rayShader(
  "rahit",
  `${INCOMING} hitAttributeEXT vec2 attributes;
  void decide() { if (gl_PrimitiveID == 1) ignoreIntersectionEXT; if (gl_PrimitiveID == 2) terminateRayEXT; }
  void main() { ${logHit(6)} log.words[14]++; decide(); log.words[15]++; }`,
);
// Against the specification, lavapipe's own pipeline neither shortens the ray nor ends the shader on an accepted report.
const intersection = rayShader(
  "rint",
  `hitAttributeEXT vec2 attributes;
  layout(push_constant) uniform P { bool likeLavapipe; };
  void main() {
    float end = gl_RayTmaxEXT;
    attributes = vec2(1, gl_PrimitiveID);
    bool tooNear = reportIntersectionEXT(0.25, 1);
    bool far = reportIntersectionEXT(5.125, 2);
    if (likeLavapipe && far && (gl_IncomingRayFlagsEXT & gl_RayFlagsTerminateOnFirstHitEXT) != 0) return;
    attributes = vec2(uint(tooNear) + 2 * uint(far), likeLavapipe ? end : gl_RayTmaxEXT);
    reportIntersectionEXT(4.5, 3);
  }`,
);
pipeline.hitGroups = [{ closestHit }, { closestHit, anyHit }, { closestHit, anyHit, intersection }, { anyHit }];

const triangles = (...columns) => columns.flatMap((x) => [x, 0, 1, x + 1, 0, 1, x, 1, 1]);
const boxes = (...columns) => columns.flatMap((x) => [x, 0, 0.5, x + 0.5, 1, 3.5]);
const INSTANCES = [
  {
    geometries: [
      { triangles: triangles(0), opaque: true },
      { triangles: triangles(1, 2, 3), opaque: false },
    ],
    customIndex: 7,
  },
  {
    geometries: [
      { boxes: boxes(0, 1, 2), opaque: false },
      { boxes: boxes(3), opaque: true },
    ],
    transform: [1, 0, 0, 4, 0, 2, 0, -0.5, 0, 0, 1, 0],
    firstRecord: 4,
  },
  {
    geometries: [
      { triangles: triangles(8), opaque: false },
      { triangles: triangles(9), opaque: true },
    ],
    firstRecord: 8,
  },
  { geometries: [{ triangles: triangles(10), opaque: true }], mask: 0x10 },
];

test("built-ins, flags, masks, records, ignore and terminate are as in lavapipe's own pipeline", () => {
  const tagged = (index, at) => ({ index, data: bytesOf(Uint32Array.of(100 + at)) });
  const [scene, empty] = [buildScene(device, INSTANCES), buildScene(device, INSTANCES.slice(3))];
  const launch = {
    pipeline,
    pushConstants: bytesOf(Uint32Array.of(1)),
    tables: {
      launchSize: [COLUMNS, FLAGS.length, 3],
      misses: [0, undefined, 0].map(tagged),
      hitGroups: [0, 0, 0, 1, 0, 2, 0, 2, 0, 3, 0, undefined].map(tagged),
    },
    bindings: [
      { set: 0, binding: 1, descriptors: [empty, scene] },
      { set: 0, binding: 2, descriptors: [scene] },
    ],
  };
  const rays = (start) => {
    const words = resultsOf(device, WORDS * COLUMNS * FLAGS.length * 3, launch, start);
    const name = (ray) => `column ${ray % COLUMNS}, ${FLAGS[Math.floor(ray / COLUMNS) % FLAGS.length]}`;
    return Array.from(
      { length: words.length / WORDS },
      (_, ray) => `${name(ray)}: ${words.slice(WORDS * ray, WORDS * ray + WORDS)}`,
    );
  };
  const native = rays((each) => prepareNative(device, each, 1).run());
  expect(new Set(native.map((line) => line.split(":")[1])).size).toBeGreaterThan(150);
  const linked = rays((each) => {
    const { spirv, prepared } = prepareLowered(device, each);
    validateSpirv(spirv);
    prepared.run();
  });
  expect(linked).toEqual(native);
  for (const { spirv } of splitCalls(pipeline).pieces) validateSpirv(spirv);

  const specified = rays((each) => prepareLowered(device, { ...each, pushConstants: undefined }).prepared.run());
  const attributesAt = (flag) => Number(specified[FLAGS.indexOf(flag) * COLUMNS + 7].split(": ")[1].split(",")[5]);
  expect([attributesAt("None"), attributesAt("TerminateOnFirstHit")]).toEqual([2 * 64 + 5.125 * 1024, 64]);
});

// A small pipeline, since lavapipe takes a minute to compile a traversal with every register in a buffer.
test("split pieces trace rays under a scheduler of our own", () => {
  const shader = (stage, body) =>
    rayShader(stage, `layout(location = 0) rayPayloadInEXT uint value; void main() { ${body} }`);
  const small = {
    raygen: rayShader(
      "rgen",
      `${RESULTS} layout(location = 0) rayPayloadEXT uint value;
      layout(binding = 1) uniform accelerationStructureEXT scene;
      void main() {
        value = 100;
        traceRayEXT(scene, 0, 0xff, 0, 0, 0, vec3(gl_LaunchIDEXT.x + 0.25, 0.125, 0), 0, vec3(0, 0, 1), 9, 0);
        results[gl_LaunchIDEXT.x] = value;
      }`,
    ),
    misses: [shader("rmiss", "value += 50;")],
    hitGroups: [{ closestHit: shader("rchit", "value += gl_PrimitiveID;") }],
  };
  const scene = buildScene(device, [{ geometries: [{ triangles: triangles(0, 2), opaque: true }] }]);
  const launch = { tables: { launchSize: [3, 1, 1] }, bindings: [{ set: 0, binding: 1, descriptors: [scene] }] };
  expect(resultsOf(device, 3, launch, (each) => runPieces(device, each, splitCalls(small), 1))).toEqual([
    100, 150, 101,
  ]);
});
