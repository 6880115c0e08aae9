/**
 * GCN's image instructions do not say how many coordinates they take. The descriptor's type does, and so where the
 * gradients end and the level lies.
 *
 *   textureSample(image, imageAddresses(a, b, c, d))   →   textureSample(image, coordinates (a, b), lod c)
 *
 * Where the shader may meet images of several shapes, it makes an access for each, and the type picks one.
 */
import { Uses } from "../../../analysis/uses.js";
import type { Compilation } from "../../../driver/compilation.js";
import { assume } from "../../../host/assumptions.js";
import type { Builder } from "../../../ir/builder.js";
import { componentsOf, guestImage, IMAGE_OPS, imageOperandsOf, vectorOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { type Op, OpSet } from "../../../ir/op.js";
import type { ImageAccess } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { F32, VOID } from "../../../ir/types.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import { withLiteral } from "../../../resources/context.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { FIRST_IMAGE_TYPE, IMAGE_SHAPES } from "../descriptors/layouts.js";
import { COORDINATES, GRADIENTS } from "../memory/images.js";
import { type AddressForm, amdOp, CubePart } from "../ops.js";
import type { AmdState } from "../state.js";
import { ImageTypes } from "./image-types.js";

type Shape = (typeof IMAGE_SHAPES)[number];

const addressesOf = (access: Inst): Inst => imageOperandsOf(access).coordinates!;
const formOf = (access: Inst): AddressForm => amdOp.imageAddresses.of(addressesOf(access));
/** The word of the descriptor that holds its type. */
const typeWordOf = (access: Inst): Inst => access.args[1]!.args[3]!;

/** The instruction says whether there is a layer, whatever the type is. */
function withLayer(shape: Shape, { layer }: AddressForm): Shape {
  return shape === "3d" || shape === "cube" ? shape : (shape.replace(/(-array)?$/, layer ? "-array" : "") as Shape);
}

function addressCount(shape: Shape, { gradients, last }: AddressForm): number {
  const dim = IMAGE_SHAPES.indexOf(shape);
  return (gradients ? 2 * GRADIENTS[dim]! : 0) + COORDINATES[dim]! + Number(last !== undefined || shape.includes("ms"));
}

export function shapeImages(c: Compilation<AmdState>): void {
  const { fn } = c;
  const types = new ImageTypes(c);
  const guesses = new Guesses(c);
  rewriteOps(fn, IMAGE_OPS, (access, b) => {
    const found = types.of(b, typeWordOf(access)).filter((shape) => !(shape.includes("ms") && isFiltered(access)));
    const shapes = new Set(
      (found.length > 0 ? found : [guesses.of(access)]).map((each) => withLayer(each, formOf(access))),
    );
    if (shapes.size === 1) return orNothing(shaped(b, access, [...shapes][0]!, access.args[0]!));
    const type = withLiteral(b, op.lshr, typeWordOf(access), 28);
    const results = [...shapes].map((shape) => {
      const tests = IMAGE_SHAPES.flatMap((each, index) =>
        withLayer(each, formOf(access)) === shape ? withLiteral(b, op.ieq, type, FIRST_IMAGE_TYPE + index) : [],
      );
      const holds = tests.reduce((x, y) => b.or(x, y));
      return { holds, value: shaped(b, access, shape, b.and(access.args[0]!, holds)) };
    });
    if (access.type === VOID) return null;
    const parts = componentsOf(b, fn.zero(access.type)).map((zero, index) =>
      results.reduce((other, { holds, value }) => b.select(holds, componentsOf(b, value)[index]!, other), zero),
    );
    return vectorOf(b, parts);
  });
  removeDeadCode(fn);
}

const orNothing = (value: Inst): Inst | null => (value.type === VOID ? null : value);
const isFiltered = (access: Inst): boolean => imageOperandsOf(access).sampler !== undefined;

function shaped(b: Builder, access: Inst, shape: Shape, predicate: Inst): Inst {
  const { coordinates, ...operands } = imageOperandsOf(access);
  const { gradients, last } = formOf(access);
  const words = [...coordinates!.args];
  const filters = isFiltered(access);
  const take = (count: number): Inst =>
    vectorOf(
      b,
      words.splice(0, count).map((word) => (filters ? b.bitcast(F32, word) : word)),
    );
  const dim = IMAGE_SHAPES.indexOf(shape);
  if (gradients) [operands.gradientX, operands.gradientY] = [take(GRADIENTS[dim]!), take(GRADIENTS[dim]!)];
  const place = words.length > 0 ? take(COORDINATES[dim]!) : undefined;
  const final = shape.includes("ms") ? "sample" : last;
  if (place && final) operands[final] = take(1);
  // To all but a sampler, a cube is its faces.
  const traits = {
    ...op.texelLoad.of(access),
    shape: shape === "cube" && !filters ? "2d-array" : shape,
    ...(filters && { faceCoordinates: shape === "cube" }),
  } as const;
  return guestImage(b, access.op as Op<ImageAccess>, { ...operands, predicate, coordinates: place }, traits);
}

/** With no descriptor, an image is 2D unless the code prepares an address more or one fewer than that takes. */
class Guesses {
  private readonly byImage = new Map<Inst, Shape>();

  /** A guess reads the code around the accesses, so all are made before any is changed. */
  constructor(private readonly c: Compilation) {
    let uses: Uses | undefined;
    for (const access of c.fn.withOp(IMAGE_OPS)) {
      uses ??= new Uses(c.fn);
      const shape = suggestedBy(access, uses);
      // An address that is missing proves more than one that is spare.
      if (shape === "2d" || (shape && !this.byImage.has(typeWordOf(access))))
        this.byImage.set(typeWordOf(access), shape);
    }
  }

  of(access: Inst): Shape {
    const shape = this.byImage.get(typeWordOf(access)) ?? "2d";
    return assume(
      this.c.assumptions,
      AMD_ASSUMED.imageShape,
      shape,
      `the code uses an image as ${shape}, and its descriptor was not given`,
    );
  }
}

/** They are often left unused in a register: a channel of a texel, or what a join merges. */
const NEVER_COORDINATES = new OpSet([op.constant, op.extract, op.phi]);

/** A vector write keeps what the lanes that are off held. */
function written(word: Inst): Inst {
  const value = word.op === op.masked ? word.args[1]! : word;
  return value.op === op.bitcast ? value.args[0]! : value;
}

function suggestedBy(access: Inst, uses: Uses): Shape | undefined {
  const addresses = addressesOf(access);
  const form = formOf(access);
  const flat = withLayer("2d", form);
  const usual = addressCount(flat, form);
  const words = addresses.args;
  if (words.length === 0) return undefined;
  const third = written(words[form.gradients ? 6 : 2]!);
  const isFace = (value: Inst): boolean => value.op === amdOp.cubeProject && value.data === CubePart.Face;
  if (isFace(third) || (form.layer && third.args.some(isFace))) return "cube";
  if (words[usual - 1]!.op === op.undef) return "1d";
  // Made for this access alone: no other use has it among the addresses that a 2D image takes.
  const extra = words[usual]!;
  if (extra?.op === op.undef) return "2d";
  if (!extra || NEVER_COORDINATES.has(written(extra).op)) return undefined;
  const copies = new Set([written(extra)]);
  for (const copy of copies) {
    for (const user of uses.of(copy)) {
      if (user.op === op.bitcast || (user.op === op.masked && user.args[1] === copy)) copies.add(user);
      else if (user.op !== op.masked && !isSpareIn(user, copy)) return undefined;
    }
  }
  return !form.layer ? "3d" : isFiltered(access) ? undefined : "2d-ms";
}

function isSpareIn(user: Inst, word: Inst): boolean {
  if (user.op !== amdOp.imageAddresses) return false;
  const form = amdOp.imageAddresses.of(user);
  return user.args.indexOf(word) >= addressCount(withLayer("2d", form), form);
}
