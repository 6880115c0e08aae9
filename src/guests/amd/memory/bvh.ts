/**
 * `image_bvh_intersect_ray` and its 64-bit form in software: one ray against one node. A box node gives its four
 * children, those that the ray misses as -1; a triangle node gives the distance and barycentrics as fractions.
 */

import { guestLoad } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import { unpackHalf } from "../alu/halves.js";
import { imageAddress, imageFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import type { Arithmetic } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";

/** The low three bits of a node pointer. The types below these are the triangles of a triangle node. */
const NodeType = { box16: 4, box32: 5 } as const;

/** Which of a node's five vertices each of its triangles has. */
const TRIANGLES = [
  [0, 1, 2],
  [1, 3, 2],
  [2, 3, 4],
  [2, 4, 0],
] as const;

const AXES = [0, 1, 2];
const CHILDREN = [0, 1, 2, 3];
const TRIANGLE_ID_WORD = 15;
const NO_CHILD = -1;

type Vector = Inst[];

interface Ray {
  extent: Inst;
  origin: Vector;
  direction: Vector;
  inverseDirection: Vector;
}

interface Descriptor {
  base: Inst;
  /** The index of the last 64 bytes that hold nodes. */
  lastNode: Inst;
  /** Units of 2^-24 by which boxes are grown. */
  boxGrowth: Inst;
  sortsBoxes: Inst;
  returnsBarycentrics: Inst;
}

function readDescriptor(cx: Lifter, inst: Instruction): Descriptor {
  const { b } = cx;
  const [first, second, third, fourth] = cx.readWords(imageFields(inst).descriptor, 4) as [Inst, Inst, Inst, Inst];
  return {
    base: b.shl(b.pack64(first, b.field(second, 0, 8)), 8),
    lastNode: b.pack64(third, b.field(fourth, 0, 10)),
    boxGrowth: b.field(second, 23, 8),
    sortsBoxes: b.testBit(second, 31),
    returnsBarycentrics: b.testBit(fourth, 24),
  };
}

/** With `a16`, the direction and its inverse are six halves. */
function readRay(cx: Lifter, inst: Instruction, first: number): Ray {
  const word = (index: number): Inst => cx.read(imageAddress(inst, first + index));
  const float = (index: number): Inst => cx.b.bitcast(F32, word(index));
  const component = (index: number): Inst =>
    imageFields(inst).a16 ? unpackHalf(cx.b, word(4 + (index >> 1)), index & 1, false) : float(4 + index);
  return {
    extent: float(0),
    origin: AXES.map((axis) => float(1 + axis)),
    direction: AXES.map(component),
    inverseDirection: AXES.map((axis) => component(3 + axis)),
  };
}

/** The slab test. Gives where the ray enters the box, and whether it does. A box that starts at NaN is unused. */
function enterBox(b: Arithmetic, ray: Ray, bounds: Inst[], growth: Inst): { distance: Inst; hits: Inst } {
  let [enter, leave] = [b.f32(0), ray.extent];
  for (const axis of AXES) {
    const inverse = ray.inverseDirection[axis]!;
    const [low, high] = [axis, 3 + axis].map((index) => b.fmul(b.fsub(bounds[index]!, ray.origin[axis]!), inverse));
    const runsForward = b.on(op.foge, inverse, 0);
    enter = b.on(op.nmax, enter, b.select(runsForward, low!, high!));
    leave = b.on(op.nmin, leave, b.select(runsForward, high!, low!));
  }
  return { distance: enter, hits: b.and(b.not(b.isNan(bounds[0]!)), b.on(op.fole, enter, b.fmul(leave, growth))) };
}

/** A box node is four child pointers, then the least and greatest corner of each child. */
function intersectBoxes(b: Arithmetic, ray: Ray, node: Inst[], isNarrow: Inst, descriptor: Descriptor): Inst[] {
  const bound = (index: number): Inst =>
    b.select(isNarrow, unpackHalf(b, node[4 + (index >> 1)]!, index & 1, false), b.bitcast(F32, node[4 + index]!));
  const growth = b.fadd(b.fmul(b.convert(op.utof, F32, descriptor.boxGrowth), 2 ** -24), 1);
  const children = CHILDREN.map((child) => {
    const bounds = [...AXES, 3, 4, 5].map((index) => bound(child * 6 + index));
    const { distance, hits } = enterBox(b, ray, bounds, growth);
    return {
      pointer: b.pick(hits, node[child]!, NO_CHILD),
      distance: b.pick(hits, distance, Number.POSITIVE_INFINITY),
    };
  });
  for (const [first, second] of [
    [0, 2],
    [1, 3],
    [0, 1],
    [2, 3],
    [1, 2],
  ] as const) {
    const [near, far] = [children[first]!, children[second]!];
    const swaps = b.and(descriptor.sortsBoxes, b.on(op.folt, far.distance, near.distance));
    const chosen = (ifSwapped: typeof near, otherwise: typeof near): typeof near => ({
      pointer: b.select(swaps, ifSwapped.pointer, otherwise.pointer),
      distance: b.select(swaps, ifSwapped.distance, otherwise.distance),
    });
    [children[first], children[second]] = [chosen(far, near), chosen(near, far)];
  }
  return children.map(({ pointer }) => pointer);
}

function choose(b: Arithmetic, index: Inst, choices: readonly Inst[]): Inst {
  return choices.reduce((rest, choice, position) => b.select(b.eq(index, position), choice, rest));
}

/** Moves vertices into a space where the ray runs along Z from the origin, with their winding kept. */
function intoRaySpace(b: Arithmetic, { origin, direction }: Ray, vertices: Vector[]): Vector[] {
  const [x, y, z] = direction.map((component) => b.fabs(component)) as [Inst, Inst, Inst];
  const longest = b.pick(b.on(op.foge, z, b.on(op.nmax, x, y)), 2, b.pick(b.on(op.foge, y, x), 1, 0));
  const rotated = (vector: Vector): Vector =>
    [1, 2, 0].map((step) =>
      choose(
        b,
        longest,
        AXES.map((axis) => vector[(axis + step) % 3]!),
      ),
    );
  const [across, up, along] = rotated(direction) as [Inst, Inst, Inst];
  const scale = b.on(op.fdiv, b.f32(1), along);
  const [shearX, shearY, runsBackward] = [b.fmul(across, scale), b.fmul(up, scale), b.on(op.folt, along, 0)];
  return vertices.map((vertex) => {
    const [px, py, pz] = rotated(AXES.map((axis) => b.fsub(vertex[axis]!, origin[axis]!))) as [Inst, Inst, Inst];
    const shearedX = b.fsub(px, b.fmul(shearX, pz));
    return [b.select(runsBackward, b.fneg(shearedX), shearedX), b.fsub(py, b.fmul(shearY, pz)), b.fmul(pz, scale)];
  });
}

/** The watertight test of Woop, Benthin and Wald (2013): no ray slips between two triangles that share an edge. */
function intersectTriangle(b: Arithmetic, ray: Ray, node: Inst[], type: Inst, descriptor: Descriptor): Inst[] {
  const corners = AXES.map((corner) =>
    AXES.map((axis) =>
      b.bitcast(
        F32,
        choose(
          b,
          type,
          TRIANGLES.map((triangle) => node[triangle[corner]! * 3 + axis]!),
        ),
      ),
    ),
  );
  const vertices = intoRaySpace(b, ray, corners);
  const weights = AXES.map((corner) => {
    const [from, to] = [vertices[(corner + 1) % 3]!, vertices[(corner + 2) % 3]!];
    return b.fsub(b.fmul(to[0]!, from[1]!), b.fmul(to[1]!, from[0]!));
  });
  const total = (terms: Inst[]): Inst => terms.reduce((sum, term) => b.fadd(sum, term));
  const denominator = total(weights);
  const distance = total(weights.map((weight, corner) => b.fmul(weight, vertices[corner]![2]!)));
  const sign = b.pick(b.on(op.folt, denominator, 0), b.f32(-1), 1);
  const hits = [...weights, distance]
    .map((value) => b.on(op.foge, b.fmul(value, sign), 0))
    .reduce((all, holds) => b.and(all, holds), b.on(op.fone, denominator, 0));

  // A byte of the id for each triangle says which weights are I and J, since builders rotate the vertices.
  const id = node[TRIANGLE_ID_WORD]!;
  const [i, j] = [0, 2].map((low) => choose(b, b.field(b.lshr(id, b.shl(type, 3)), low, 2), weights));
  return [
    b.bitcast(U32, b.pick(hits, distance, Number.POSITIVE_INFINITY)),
    b.bitcast(U32, b.pick(hits, denominator, 1)),
    b.select(descriptor.returnsBarycentrics, b.bitcast(U32, i!), id),
    b.select(descriptor.returnsBarycentrics, b.bitcast(U32, j!), b.pick(hits, 1, 0)),
  ];
}

const intersectRay: Lift = (cx, inst) => {
  const { b } = cx;
  const pointerWords = inst.name.includes("bvh64") ? 2 : 1;
  const low = cx.read(imageAddress(inst, 0));
  const index = b.lshr(b.pack64(low, pointerWords === 2 ? cx.read(imageAddress(inst, 1)) : b.u32(0)), 3);
  const [descriptor, ray, type] = [readDescriptor(cx, inst), readRay(cx, inst, pointerWords), b.bitAnd(low, 7)];
  const isKnown = b.and(b.on(op.ule, type, NodeType.box32), b.on(op.ule, index, descriptor.lastNode));
  const address = b.add(descriptor.base, b.shl(index, 6));
  // Only a node of 32-bit boxes is longer than 64 bytes.
  const node = [0, 16, 32, 48, 64, 80, 96].flatMap((offset) => {
    const isInNode = offset < 64 ? isKnown : b.and(isKnown, b.eq(type, NodeType.box32));
    return guestLoad(
      b,
      { space: "global", predicate: b.and(cx.active, isInNode), address: [b.add(address, offset)] },
      { bytes: 16 },
    );
  });
  const boxes = intersectBoxes(b, ray, node, b.eq(type, NodeType.box16), descriptor);
  const triangle = intersectTriangle(b, ray, node, type, descriptor);
  const isTriangle = b.ult(type, NodeType.box16);
  const results = CHILDREN.map((word) =>
    b.pick(isKnown, b.select(isTriangle, triangle[word]!, boxes[word]!), NO_CHILD),
  );
  cx.writeWords(imageFields(inst).data, results);
};

export function bvhLift({ name }: Opcode): Lift | undefined {
  return name.endsWith("_intersect_ray") ? intersectRay : undefined;
}
