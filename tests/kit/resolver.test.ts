/** The native resolver against `resolveBindings`, under the sanitizers. The row `native-resolver` has whole corpora. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { guestNamed } from "../../src/guests/index.js";
import { HEADERS } from "../../src/guests/maxwell/descriptors/decoding.js";
import {
  decodeSamplerHeader,
  decodeTextureHeader,
  readImageKind,
} from "../../src/guests/maxwell/descriptors/headers.js";
import { deriveProgram } from "../../src/host/draw/derive.js";
import { decodeImage, decodeSampler } from "../../src/host/draw/known.js";
import { HOST_VALUES, Op } from "../../src/host/draw/program.js";
import { DRAW_VALUES } from "../../src/host/draw-values.js";
import { compile, resolveBindings } from "../../src/index.js";
import { isVulkanFormat } from "../../src/jobs/image-layout.js";
import { NAK, radv } from "../../tools/conformance/compilers.js";
import { Random } from "../../tools/corpus/random.js";
import { sceneNamed } from "../../tools/corpus/scenes/catalogue.js";
import { buildDriver, drive, guestStep, inputsOf } from "../../tools/kit/driver.js";
import { compareResolvers, programOf, stagesOf } from "../../tools/kit/parity.js";
import { bufferDescriptor, INPUT, pointer, TABLE } from "../support/guest-memory.js";
import {
  codeOf,
  compileFor,
  image,
  pointersDraw,
  region,
  sampler,
  TWO_POINTERS,
  TYPED,
  typedDraw,
} from "../support/kit.js";

const STORE = "s_load_dwordx4 s[24:27], s[0:1], 0\nbuffer_store_dword v1, v0, s[24:27], 0 offen";
const SAMPLE = "image_sample v1, v[0:1], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D";
const INDEX =
  "s_load_dwordx4 s[20:23], s[0:1], 16\nbuffer_load_dword v2, v0, s[20:23], 0 offen\nv_readfirstlane_b32 s6, v2";
const slots = [image(), image("R32_SFLOAT"), image("R8_UNORM", { shape: "3d" }), image("BC7_SRGB_BLOCK")];
const head = [...bufferDescriptor(INPUT, 256), ...bufferDescriptor(INPUT + 0x1004, 250), 0, 0, 0, 0, 0, 0, 0, 0];
const withTable = (images = slots, more = {}) => ({
  userData: pointer(TABLE),
  regions: [
    region(TABLE, [
      ...head,
      ...images.flatMap((words, index) => [...words, ...sampler({ lodBias: -index }), 0, 0, 0, 0]),
    ]),
  ],
  ...more,
});
const fetch = (offset) => `s_load_dwordx8 s[8:15], s[0:1], ${offset}64\ns_load_dwordx4 s[16:19], s[0:1], ${offset}96`;
const FIXED = `${INDEX}\n${fetch("")}\n${SAMPLE}\nv_add_nc_u32 v1, v1, v2\n${STORE}`;
const indexed = (bound, patch = "") =>
  `${INDEX}\n${bound}\ns_lshl_b32 s6, s6, 6\n${fetch("s6 offset:")}\n${patch}\n${SAMPLE}\n${STORE}`;

/** Each with a part of the reflection that shows it to be what its name says. */
const CASES = {
  "a typed buffer": [TYPED, typedDraw(), {}, /"format"/],
  "buffers, an image and a sampler": [codeOf(FIXED), withTable(), {}, /"roundDownTo":64/],
  "a scaled image": [
    codeOf(FIXED.replace(SAMPLE, "image_load v1, v[0:1], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D")),
    withTable(slots, { scaledImages: 1, imageScale: 1.5 }),
    { resolutionScaling: true },
    /"imageScale"/,
  ],
  "parameters in a buffer": [codeOf(FIXED), withTable(), { pushConstants: { offset: 0, size: 0 } }, /"parameters"/],
  "an image that the shader converts": [codeOf(FIXED), withTable([image("R8G8B8G8_422_UNORM")]), {}, /"converted"/],
  "a table with a patch": [
    codeOf(indexed("s_and_b32 s6, s6, 3", "s_or_b32 s11, s11, 1")),
    withTable(),
    {},
    /"patches"/,
  ],
  "a table with no bound": [codeOf(indexed("")), withTable(), {}, /"open":true/],
  "resident descriptors": [
    codeOf(`${INDEX}\n${fetch("")}\ns_xor_b32 s8, s8, s6\ns_xor_b32 s16, s16, s6\n${SAMPLE}\n${STORE}`),
    withTable(slots, { resident: { images: [...slots, ...slots], samplers: [sampler(), sampler({ minLod: 1 })] } }),
    { bindlessCount: 16 },
    /"resident-index"/,
  ],
  "pointers that lie apart": [TWO_POINTERS, pointersDraw(), {}, /"apart"/],
  "called code": [
    codeOf(`s_load_dwordx2 s[2:3], s[0:1], 32\ns_swappc_b64 s[4:5], s[2:3]\n${STORE}`),
    {
      userData: pointer(TABLE),
      regions: [
        region(TABLE, [...head.slice(0, 8), ...pointer(INPUT)]),
        { address: INPUT, bytes: codeOf("v_mov_b32 v1, 7\ns_setpc_b64 s[4:5]") },
      ],
    },
    { threadLimit: true, groupOffset: true },
    /"code"/,
  ],
};

test.each(Object.entries(CASES))("the resolvers agree on %s", (_, [code, draw, host, mark]) => {
  const { reflection } = compileFor(code, draw, { host });
  expect(JSON.stringify(reflection)).toMatch(mark);
  const verdicts = compareResolvers(reflection, draw, /open/.test(mark.source) ? 24 : 120);
  expect(verdicts[0]).toBe("fits");
  expect(new Set(verdicts).size).toBeGreaterThan(1);
});

const scene = sceneNamed("gl-transitions/Swirl");

test.each([
  ["ACO", radv()],
  ["ACO for GCN", radv({ family: "bonaire" })],
  ["NAK", NAK],
])("the resolvers agree on a draw that %s built", (_, compiler) => {
  const verdicts = stagesOf(compiler.draw(scene)).flatMap(({ reflection, draw }) =>
    compareResolvers(reflection, draw, 60),
  );
  expect(verdicts).toEqual(expect.arrayContaining(["fits", "stale"]));
});

test("resolving a draw changes no program", () => {
  const [code, draw] = CASES["a table with no bound"];
  const { reflection } = compileFor(code, draw);
  const { callees } = deriveProgram(reflection, guestNamed("rdna2")).main;
  resolveBindings(reflection, inputsOf(draw));
  expect(callees.map(({ registers }) => registers[0])).toEqual([0, 0]);
});

test("the native resolver follows a handle to its headers", () => {
  const job = NAK.draw(scene);
  const { reflection, draw } = stagesOf(job)[1];
  const steps = [["program", programOf(reflection)], guestStep(draw), ["resolve"]];
  const { bindings } = drive([buildDriver()], steps)[2].module;
  const sizes = bindings.filter(([, , type]) => type === 2).map(([, , , , [{ decoded }]]) => decoded.slice(3, 6));
  expect(sizes).toEqual(job.images.map(({ size }) => size));
});

test("a shader that was built for an empty header is stale once that is filled", () => {
  const job = NAK.draw(scene);
  const { state, draw } = stagesOf(job)[1];
  const filled = inputsOf(draw);
  const isPool = (address) => address >= state.texturePool;
  const empty = {
    ...filled,
    readMemory: (address, length) => (isPool(address) ? new Uint8Array(length) : filled.readMemory(address, length)),
  };
  const { reflection } = compile(job.shaders[1].code, { state: { ...state, ...empty } });
  expect([empty, filled].map((inputs) => resolveBindings(reflection, inputs).stale.length > 0)).toEqual([false, true]);
});

test("the headers number the operations and the host's values as the programs do", () => {
  const listed = (file, name) =>
    readFileSync(file, "utf8")
      .split(name)[1]
      .match(/\{(.*?)\}/s)[1]
      .replace(/\/\*.*?\*\/|\s|_/gs, "");
  const spelled = (names) => names.join().replaceAll(".", "").toLowerCase();
  const ops = listed("include/wavelift/resolver.hpp", "enum class Op")
    .replaceAll("bit", "")
    .replace("least,greatest", "min,max");
  expect(ops).toBe(spelled([...Object.keys(Op).filter((key) => /^\D/.test(key)), "count"]));
  const values = listed("include/wavelift.h", "enum wavelift_value").replaceAll("WAVELIFT", "").toLowerCase();
  expect(values).toBe(spelled([...HOST_VALUES.slice(0, -DRAW_VALUES.length), "mostvalues"]));
});

test("Maxwell's rules say what its compiler reads in the headers", () => {
  const random = new Random(1);
  let compared = 0;
  for (let turn = 0; turn < 3000; turn++) {
    const words = [...random.words(8)];
    const { borderColor, ...filter } = decodeSamplerHeader(words);
    expect(decodeSampler(HEADERS, words, filter.compare !== undefined)).toMatchObject(filter);
    if (turn % 4 > 0) words[0] = ((words[0] & ~0x7ff80) | ((0o1111 * random.between(1, 7)) << 7)) >>> 0;
    if (!readImageKind(words).format) continue;
    const header = decodeTextureHeader(words);
    // Which aspect of a depth and stencil image is shown depends on its swizzle.
    if (!isVulkanFormat(header.format) || header.format.startsWith("X8_D24")) continue;
    const { address, shape, format, size, layers, samples, swizzle, view } = header;
    const levels = { baseLevel: view[0], levels: view[1] - view[0] + 1 };
    expect(decodeImage(HEADERS, words, "")).toMatchObject({
      address,
      shape,
      format,
      size,
      layers,
      samples,
      swizzle,
      ...levels,
    });
    compared++;
  }
  expect(compared).toBeGreaterThan(300);
});

test.each(["buffers, an image and a sampler", "resident descriptors"])(
  "a damaged program of %s does no harm",
  (name) => {
    const [code, draw, host] = CASES[name];
    const program = programOf(compileFor(code, draw, { host }).reflection);
    const [, counts] = drive([buildDriver()], [guestStep(draw), ["damage", program, 600]]);
    // Every verdict, and the refusal to load.
    expect(counts.map((count) => count > 0)).toEqual([true, true, true, true, true]);
  },
);
