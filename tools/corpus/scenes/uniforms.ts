/** The contents of a program's uniform and storage blocks, set by name as in OpenGL. */
import { viewOf } from "../bytes.js";
import { type Member, type Resource, readInterface, type ShaderInterface } from "../spirv-interface.js";

/** A number, or a bigint: the bit pattern of a float, the value of an integer. */
export type Component = number | bigint;

interface Block {
  resource: Resource;
  types: ShaderInterface["types"];
  bytes: Uint8Array;
}

export class Uniforms {
  private readonly blocks = new Map<string, Block>();

  constructor(modules: readonly Uint32Array[]) {
    for (const { resources, types } of modules.map(readInterface)) {
      for (const resource of resources) {
        if (resource.block_size === undefined || this.blocks.has(resource.name)) continue;
        this.blocks.set(resource.name, { resource, types, bytes: new Uint8Array(Math.max(resource.block_size, 16)) });
      }
    }
  }

  bytes(resource: Resource): Uint8Array {
    return this.blocks.get(resource.name)!.bytes;
  }

  /** The top-level members of every block. */
  members(): Member[] {
    return [...this.blocks.values()].flatMap(({ resource, types }) => types[resource.type]!.members);
  }

  /** Sets the scalar, vector or matrix at a path such as `lights[2].color`. False where there is none. */
  set(path: string, components: readonly Component[]): boolean {
    for (const block of this.blocks.values()) {
      const inside = path.startsWith(`${block.resource.name}.`) ? path.slice(block.resource.name.length + 1) : path;
      const place = findPlace(block, inside);
      if (!place) continue;
      write(viewOf(block.bytes), place, components);
      return true;
    }
    return false;
  }
}

/** The member that a path leads to, with its offset in the block. */
function findPlace({ resource, types }: Block, path: string): Member | undefined {
  let place: Member = { name: "", type: resource.type, offset: 0 };
  for (const step of path.match(/\w+|\[\d+\]/g) ?? []) {
    if (step.startsWith("[")) {
      const index = Number(step.slice(1, -1));
      const inner = place.array?.slice(0, -1);
      if (!inner || index >= place.array!.at(-1)!) return undefined;
      const stride = place.array_stride!;
      place = {
        ...place,
        offset: place.offset + index * stride,
        array: inner,
        array_stride: stride / (inner.at(-1) ?? 1),
      };
    } else {
      const member = types[place.type]?.members.find(({ name }) => name === step);
      if (!member) return undefined;
      place = { ...member, offset: place.offset + member.offset };
    }
  }
  return place;
}

/** Components come column by column. */
function write(view: DataView, place: Member, components: readonly Component[]): void {
  const wide = /^d|64/.test(place.type);
  const size = wide ? 8 : 4;
  const isFloat = /^(float|double|d?vec|d?mat)/.test(place.type);
  const rows = Number(/mat.*(\d)$/.exec(place.type)?.[1] ?? components.length);
  const stride = place.matrix_stride ?? 0;
  for (const [index, value] of components.entries()) {
    const [column, row] = [Math.floor(index / rows), index % rows];
    const offset = place.offset + (place.row_major ? row * stride + column * size : column * stride + row * size);
    if (isFloat && typeof value === "number") view[wide ? "setFloat64" : "setFloat32"](offset, value, true);
    else if (wide) view.setBigUint64(offset, BigInt.asUintN(64, BigInt(value)), true);
    else view.setUint32(offset, Number(typeof value === "bigint" ? BigInt.asUintN(32, value) : value), true);
  }
}
