/** Inputs for a shader that comes without any. */

import type { Parameter } from "../../../src/guests/launcher.js";
import type { ImageDimension } from "../../../src/jobs/descriptions.js";
import type { JobArgument } from "../../../src/jobs/job.js";
import type { Binding, Descriptor, Device, Resources } from "../../../src/runtime/device.js";
import { bytesOf } from "../../../src/support/bytes.js";
import { unsupported } from "../../../src/support/errors.js";
import type { WgslBinding } from "../../../src/targets/wgsl/emit.js";
import type { ReplacedSlot, WgslVarying } from "../../../src/targets/wgsl/module.js";
import type { Stage } from "../webgpu/passes.js";

export const PICTURE_SIZE = 384;
/** As much as a constant bank holds. */
export const CONSTANT_BYTES = 1 << 16;
const BUFFER_WORDS = 1024;
const TEXTURE_SIZE = 64;
const SQUARE_SIZE = 8;

/** What an integer argument of a kernel is given: often a length. */
const ARGUMENT_VALUE = 64;

export interface Picture {
  width: number;
  height: number;
  texels: Uint8Array;
}

/** What a binding holds. A texture with no picture is a checkerboard. */
interface Contents {
  bytes(binding: WgslBinding): Uint8Array;
  picture?(binding: WgslBinding): Picture | undefined;
}

export function counting(): Uint8Array {
  return bytesOf(Uint32Array.from({ length: BUFFER_WORDS }, (_, index) => index));
}

export function halves(): Uint8Array {
  return bytesOf(new Float32Array(CONSTANT_BYTES / 4).fill(0.5));
}

function checkerboard(layers: number): Uint8Array {
  const texels = new Uint8Array(4 * TEXTURE_SIZE * TEXTURE_SIZE * layers);
  for (let index = 0; 4 * index < texels.length; index++) {
    const [x, y] = [index % TEXTURE_SIZE, Math.floor(index / TEXTURE_SIZE) % TEXTURE_SIZE];
    const isLight = (Math.floor(x / SQUARE_SIZE) + Math.floor(y / SQUARE_SIZE)) % 2 === 0;
    texels.set(isLight ? [4 * x, 4 * y, 230, 255] : [30, 30, 60, 255], 4 * index);
  }
  return texels;
}

function descriptorFor(device: Device, binding: WgslBinding, contents: Contents): Descriptor {
  const { name, kind, type } = binding;
  if (kind === "uniform") return { kind: "uniform-buffer", buffer: device.createBuffer(contents.bytes(binding)) };
  if (kind.endsWith("storage")) return { kind: "storage-buffer", buffer: device.createBuffer(contents.bytes(binding)) };
  const sampler = { magFilter: "linear", minFilter: "linear", wrap: ["repeat", "repeat", "repeat"] } as const;
  if (kind === "sampler") return { kind: "sampler", sampler };
  const dimension = /^texture_(2d|3d|cube|2d_array|cube_array)<f32>$/.exec(type)?.[1]?.replace("_", "-");
  if (dimension === undefined) {
    throw unsupported(`the playground has no stand-in for ${name}, a ${type}`, {
      advice: "Write a job, and use wavelift run.",
    });
  }
  const picture = dimension.startsWith("2d") ? contents.picture?.(binding) : undefined;
  const description = {
    dimension: dimension as ImageDimension,
    format: "R8G8B8A8_UNORM",
    size: [picture?.width ?? TEXTURE_SIZE, picture?.height ?? TEXTURE_SIZE, 1],
  } as const;
  const image = device.createImage(description, picture?.texels ?? checkerboard(dimension.startsWith("cube") ? 6 : 1));
  return { kind: "combined-image-sampler", image, sampler };
}

/** A sampler that was split from its image comes after it, and finds its place filled. */
export function standInResources(device: Device, wanted: readonly WgslBinding[], contents: Contents): Resources {
  const bindings = new Map<string, Binding & { descriptors: Descriptor[] }>();
  for (const each of wanted) {
    if (each.replaces === "push-constants") continue;
    const { group, binding, element = 0 }: ReplacedSlot = each.replaces ?? each;
    const listed = bindings.get(`${group} ${binding}`) ?? { set: group, binding, descriptors: [] };
    bindings.set(`${group} ${binding}`, listed);
    listed.descriptors[element] ??= descriptorFor(device, each, contents);
  }
  return { bindings: [...bindings.values()], pushConstants: halves() };
}

export function standInArgument({ kind, size, typeName = "" }: Parameter): JobArgument {
  if (kind === "buffer") return { kind, bytes: counting() };
  if (kind === "local") return { localBytes: 4 * BUFFER_WORDS };
  if (kind !== "value") {
    throw unsupported(`the playground has no stand-in for an argument of kind ${kind ?? typeName}`, {
      advice: "Write a job, and use wavelift run.",
    });
  }
  const bytes = typeName.startsWith("float")
    ? halves().slice(0, size)
    : new Uint8Array(size).fill(ARGUMENT_VALUE, 0, 1);
  return { kind, bytes };
}

/** One triangle that covers the target. Every varying is (u, v, 0.5, 1), with u and v from 0 at the top left to 1. */
export function coveringTriangle(varyings: readonly WgslVarying[]): Stage {
  const typeOf = ({ type, components }: WgslVarying): string => (components === 1 ? type : `vec${components}<${type}>`);
  const members = varyings.map((varying) => {
    const interpolation = [varying.interpolation, ...(varying.sampling ? [varying.sampling] : [])].join(", ");
    return `@location(${varying.location}) @interpolate(${interpolation}) at${varying.location}: ${typeOf(varying)},`;
  });
  const values = varyings.map((varying) => `${typeOf(varying)}(place.${"xyzw".slice(0, varying.components)})`);
  const wgsl = `${varyings.some(({ type }) => type === "f16") ? "enable f16;" : ""}
    struct Output { @builtin(position) position: vec4f, ${members.join(" ")} }
    @vertex fn main(@builtin(vertex_index) index: u32) -> Output {
      let place = vec4f(f32(index & 1u) * 2.0, f32(index & 2u), 0.5, 1.0);
      return Output(vec4f(place.x * 2.0 - 1.0, 1.0 - place.y * 2.0, 0.0, 1.0), ${values.join(", ")});
    }`;
  return { wgsl, bindings: [] };
}
