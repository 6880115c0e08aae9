/** Shaders in the manner of the PS4's compiler, drawn from their files with nothing but user data and memory. */
import { expect, test } from "vitest";
import { handleRequest } from "../../src/cli/serve/request.js";
import { compile, decompile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { times } from "../../src/support/lists.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { ps4Gles, ps4Sb, ps4Shdr } from "../../tools/corpus/ps4-files.js";
import { compareResolvers } from "../../tools/kit/parity.js";
import { FETCH, image, PIXEL, rawBuffer, region, typedBuffer, VERTEX } from "../support/gcn.js";
import { compileFor } from "../support/kit.js";
import { bytesOf, validateSpirv, wordsOf } from "../support/toolchain.js";

const [PLACES, UVS, BUFFERS, SCALE, CODE, EXTENDED, TABLES, TEXTURE] = times(8, (index) => (index + 1) << 16);
const SIZE = 8;
const CLEAR = [0, 0, 255, 255];
const floats = (...values) => wordsOf(bytesOf(Float32Array.from(values)));
const texel = (x, y) => [60 * x + 8, 60 * y + 8, 200, (x + y) % 3 ? 240 : 40];

const places = region(PLACES, floats(-2, -4, 6, -4, -2, 12));
/** Two unsigned halves that are scaled to floats. */
const uvs = region(UVS, [0, 2, 2 << 16]);
const MEMORY = [
  places,
  uvs,
  region(BUFFERS, [...typedBuffer(PLACES, 8, 3, 11, 7), ...typedBuffer(UVS, 4, 3, 5, 2)]),
  region(SCALE, floats(0.5, 0.25, 0.5, 1)),
  region(EXTENDED, [...image(TEXTURE, 9, [4, 4]), 0, 0, 0, 0]),
  region(TABLES, [0, 0, TABLES + 16, 0, 0, 0, 0, 0, ...rawBuffer(TABLES + 48, 16), ...floats(0, 0, 0, 0.5)]),
  { address: TEXTURE, bytes: Uint8Array.from(times(16, (at) => texel(at % 4, at >> 2)).flat()) },
];

const WANTED = times(SIZE * SIZE, (at) => {
  const [red, green, blue, alpha] = texel((at % SIZE) >> 1, at >> 4);
  return alpha < 128 ? CLEAR : [red / 2, green, blue / 4, alpha];
}).flat();

const VERTEX_DATA = [CODE, 0, BUFFERS, 0, ...rawBuffer(SCALE, 16)];
const PIXEL_DATA = [TABLES, 0, EXTENDED, 0];

const attributes = [
  { location: 0, format: "R32G32_SFLOAT", bytes: places.bytes },
  { location: 1, format: "R16G16_USCALED", bytes: uvs.bytes },
];

test.each([
  ["in guest memory", ps4Sb, { memory: [{ address: CODE, bytes: FETCH }] }, []],
  ["in the state", ps4Shdr, { state: { fetchShader: [...wordsOf(FETCH)] } }, []],
  ["nowhere, so that the header gives the inputs", ps4Gles, { draw: { attributes } }, [0, 1]],
])("a pair draws its picture with the fetch shader %s", (_, write, { memory = [], state, draw }, locations) => {
  const target = { dimension: "2d", format: "R8G8B8A8_UNORM", size: [SIZE, SIZE, 1], clear: [0, 0, 1, 1] };
  const shaders = [
    { code: write(VERTEX), state: { userData: VERTEX_DATA, ...state } },
    { code: write(PIXEL), state: { userData: PIXEL_DATA } },
  ];
  const job = { shaders, memory: [...MEMORY, ...memory], draw: { count: 3, targets: [target], ...draw } };
  const run = runJob(job, lavapipe(), { verifyEach: true });
  const picture = [...run.contents.get(target)];
  expect(picture.map((value, at) => (Math.abs(value - WANTED[at]) <= 1 ? WANTED[at] : value))).toEqual(WANTED);
  for (const { spirv, reflection } of run.shaders) {
    validateSpirv(spirv);
    expect(reflection.waveMode).toBe("lane");
  }
  expect(run.shaders[0].reflection.inputs.map(({ location }) => location)).toEqual(locations);
});

test.each([
  ["vertex", VERTEX, VERTEX_DATA],
  ["pixel", PIXEL, [...PIXEL_DATA, ...rawBuffer(SCALE, 16)]],
])("the kit's resolver binds the %s shader as the library does", (_, shader, userData) => {
  const draw = { userData, regions: [...MEMORY, { address: CODE, bytes: FETCH }] };
  const verdicts = compareResolvers(compileFor(ps4Sb(shader), draw, { state: {} }).reflection, draw, 120);
  expect(verdicts[0]).toBe("fits");
  expect(new Set(verdicts).size).toBeGreaterThan(1);
});

test("a discard that jumps to the usual end leaves helper lanes running", () => {
  expect(decompile(ps4Sb(PIXEL))).not.toMatch(/HelperInvocation/);
});

test("the server takes a fetch shader in the state", () => {
  const options = { state: { isa: "gcn", fetchShader: [...wordsOf(FETCH)] } };
  const reply = handleRequest({ fields: [Buffer.from(JSON.stringify(options)), ps4Sb(VERTEX)] }, () => undefined);
  expect(reply.fields[0]).toEqual(bytesOf(compile(ps4Sb(VERTEX), options).spirv));
});
