import { expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { bitsOf } from "../../tools/conformance/rdna2/probes/numbers.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { Random } from "../../tools/corpus/random.js";
import { bytesOf, compileOpenCl, floatsOf } from "../support/toolchain.js";

const TRIANGLES = 1000;
const RAYS = 256;
const NONE = 0xffffffff;

/** Walks the tree with a stack, and gives the nearest hit's distance, barycentrics and node pointer. */
const WALK = `
  kernel void walk(global const uint *nodes, global const float4 *rays, global float4 *hits, uint root, uint count) {
    uint id = get_global_id(0), stack[40], top = 0;
    ulong base = (ulong)nodes >> 8;
    uint4 tree = (uint4)((uint)base, (uint)(base >> 32) | 6u << 23 | 1u << 31, count - 1, 1u << 24 | 8u << 28);
    float4 origin = rays[2 * id], direction = rays[2 * id + 1], best = (float4)(INFINITY, 0, 0, -1);
    stack[top++] = root;
    while (top > 0) {
      uint node = stack[--top];
      uint4 r = INTERSECT(node, best.x, origin, CONVERT(direction), CONVERT(1 / direction), tree);
      if ((node & 7) < 4) {
        float4 f = as_float4(r) / as_float(r.y);
        if (f.x < best.x) best = (float4)(f.x, f.z, f.w, node);
      } else {
        if (r.w != ~0u) stack[top++] = r.w;
        if (r.z != ~0u) stack[top++] = r.z;
        if (r.y != ~0u) stack[top++] = r.y;
        if (r.x != ~0u) stack[top++] = r.x;
      }
    }
    hits[id] = best;
  }`;

const random = new Random(7);
const point = (scale) => [0, 1, 2].map(() => Math.fround((random.fraction() - 0.5) * scale));
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);

/** Nodes of 64 bytes, or 128 for 32-bit boxes. Every kind of node and each of the four triangles of one is used. */
class Tree {
  words: number[] = [];
  triangles = [];

  add(words, type) {
    const pointer = this.words.length / 2 + type;
    this.words.push(...words, ...new Array(-words.length & 15).fill(0));
    return pointer;
  }

  /** A fan of four triangles on five vertices. */
  fan(vertices) {
    const first = this.add([...vertices.flat().map((value) => Number(bitsOf(value, 32))), 0x09090909], 0);
    return [
      [0, 1, 2],
      [1, 3, 2],
      [2, 3, 4],
      [2, 4, 0],
    ].map((corners, type) => {
      const triangle = { pointer: first + type, points: corners.map((corner) => vertices[corner]) };
      this.triangles.push(triangle);
      return triangle;
    });
  }

  box(children, narrow) {
    const bounds = [0, 1, 2, 3].flatMap((index) => {
      const along = (axis) => children[index]?.points.map((p) => p[axis]) ?? [Number.NaN];
      return [
        ...[0, 1, 2].map((axis) => [Math.min(...along(axis)), 2]),
        ...[0, 1, 2].map((axis) => [Math.max(...along(axis)), 1]),
      ];
    });
    const bits = bounds.map(([value, outward]) => Number(bitsOf(value, narrow ? 16 : 32, outward)));
    const packed = narrow ? Array.from({ length: 12 }, (_, i) => bits[2 * i] + bits[2 * i + 1] * 65536) : bits;
    const pointer = this.add(
      [...[0, 1, 2, 3].map((index) => children[index]?.pointer ?? NONE), ...packed],
      narrow ? 4 : 5,
    );
    return { pointer, points: children.flatMap(({ points }) => points) };
  }

  build(fans, depth) {
    if (fans.length === 1) return this.box(this.fan(fans[0]), depth % 2 === 0);
    const sorted = fans.toSorted((a, b) => a[0][depth % 3] - b[0][depth % 3]);
    const size = Math.ceil(fans.length / 4);
    const parts = [0, 1, 2, 3]
      .map((index) => sorted.slice(index * size, (index + 1) * size))
      .filter((part) => part.length > 0);
    return this.box(
      parts.map((part) => this.build(part, depth + 1)),
      depth % 2 === 0,
    );
  }
}

/** Möller and Trumbore's test on every triangle, in doubles. */
function bruteForce(triangles, origin, direction) {
  let best = [Number.POSITIVE_INFINITY, 0, 0, -1];
  for (const { pointer, points } of triangles) {
    const [first, second, from] = [minus(points[1], points[0]), minus(points[2], points[0]), minus(origin, points[0])];
    const [p, q] = [cross(direction, second), cross(from, first)];
    const [t, u, v] = [dot(second, q), dot(from, p), dot(direction, q)].map((value) => value / dot(first, p));
    if (u >= 0 && v >= 0 && u + v <= 1 && t >= 0 && t < best[0]) best = [t, u, v, pointer];
  }
  return best;
}

const tree = new Tree();
const fans = Array.from({ length: TRIANGLES / 4 }, () => {
  const centre = point(10);
  return Array.from({ length: 5 }, () => minus(centre, point(2)).map(Math.fround));
});
const root = tree.build(fans, 0).pointer;
// Directions that are powers of two have exact inverses, as halves too.
const rays = Array.from({ length: RAYS }, () => [
  point(9),
  [0, 1, 2].map(() => random.pick([-1, 1]) * 2 ** random.between(-3, 0)),
]);
const expected = rays.map(([origin, direction]) => bruteForce(tree.triangles, origin, direction));

test.each([
  { form: "", host: "lavapipe", waveSize: 64 },
  { form: "_l", host: "interpreter", waveSize: 32 },
  { form: "_h", host: "interpreter", waveSize: 64 },
])("a walk with intersect_ray$form finds what brute force finds: $host", ({ form, host, waveSize }) => {
  const definitions = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define INTERSECT __builtin_amdgcn_image_bvh_intersect_ray${form}
    #define CONVERT ${form === "_h" ? "convert_half4" : "convert_float4"}\n`;
  const hits = { bytes: new Uint8Array(RAYS * 16) };
  const word = (value) => ({ kind: "value", bytes: bytesOf(Uint32Array.of(value)) });
  const args = [
    { bytes: bytesOf(Uint32Array.from(tree.words)) },
    { bytes: bytesOf(Float32Array.from(rays.flatMap(([origin, direction]) => [...origin, 0, ...direction, 1]))) },
    hits,
    word(root),
    word(tree.words.length / 16),
  ];
  const shaders = [{ code: compileOpenCl(definitions + WALK, { waveSize }).bytes }];
  const job = { shaders, groups: [RAYS / 64, 1, 1], workgroupSize: [64, 1, 1], args };
  const found = floatsOf(runJob(job, host === "lavapipe" ? lavapipe() : interpreter(waveSize)).contents.get(hits));

  expect(tree.triangles).toHaveLength(TRIANGLES);
  expect(expected.filter(([, , , pointer]) => pointer >= 0).length).toBeGreaterThan(RAYS / 4);
  expect(expected.map((_, ray) => found[ray * 4 + 3])).toEqual(expected.map(([, , , pointer]) => pointer));
  for (const [index, value] of expected.flat().entries()) expect(found[index]).toBeCloseTo(value, 3);
});
