/** Plays NVK's part before a dispatch or draw: lays out descriptor sets, and fills the constant banks. */
import type { GuestImage, GuestSampler, Job, JobAttribute } from "../../../src/jobs/job.js";
import { addressWords, type ComputeInputs, type GuestDispatch, GuestMemory } from "../aco/bind.js";
import { formatsByLocation, pipelineLayout } from "../aco/compile.js";
import { alignUp, bytesOf } from "../bytes.js";
import { type Scene, type Texture, targetImage } from "../scenes/scene.js";
import { type Resource, readInterface } from "../spirv-interface.js";
import { type NakShader, nakCompile } from "./compile.js";

/** Word offsets in `nvk_root_descriptor_table`, and its length. */
const ROOT = { groups: 3, sets: 10, pushConstants: 0x700 / 4, words: 0x800 / 4 };
const SAMPLER_SLOT_AT = 20;

/** The descriptor sets of a pipeline, in guest memory. */
class Sets {
  /** Of the buffers, by binding. */
  readonly addresses: Record<number, number> = {};
  readonly images: GuestImage[] = [];
  readonly samplers: GuestSampler[] = [];
  private readonly sets: number[][] = [];
  private readonly blocks = new Map<string, Uint8Array>();
  private readonly setAddresses: number[];

  constructor(memory: GuestMemory, layout: readonly Resource[], given: Pick<Scene, "buffer" | "texture">) {
    for (const resource of layout) {
      this.sets[resource.set] ??= [];
      const words = this.sets[resource.set]!;
      for (let element = 0; element < resource.count; element++) {
        if (!resource.kind.endsWith("buffer")) {
          words.push(this.handleOf(given.texture(resource, element)));
          continue;
        }
        const contents = given.buffer(resource, element);
        words.push(...new Array(alignUp(words.length, 4) - words.length).fill(0));
        this.blocks.set(`${resource.set}:${4 * words.length}`, contents);
        this.addresses[resource.binding] = memory.place(contents);
        words.push(...addressWords(this.addresses[resource.binding]!), contents.length, 0);
      }
    }
    this.setAddresses = Array.from(this.sets, (words) => (words ? memory.place(Uint32Array.from(words)) : 0));
  }

  private handleOf({ description, texels, sampler }: Texture): number {
    const slot = this.images.length + 1;
    this.images.push({ ...description, bytes: texels, slot });
    this.samplers.push({ ...sampler, slot });
    return slot | (slot << SAMPLER_SLOT_AT);
  }

  banksOf(
    { banks, data }: NakShader,
    { groups = [], pushConstants }: { groups?: readonly number[]; pushConstants?: ArrayBufferView } = {},
  ): Map<number, Uint8Array> {
    const root = new Uint32Array(ROOT.words);
    root.set(groups, ROOT.groups);
    for (const [set, address] of this.setAddresses.entries()) {
      root.set([...addressWords(address), 4 * (this.sets[set]?.length ?? 0)], ROOT.sets + 4 * set);
    }
    if (pushConstants) bytesOf(root).set(bytesOf(pushConstants), 4 * ROOT.pushConstants);
    return new Map(
      banks.map(({ holds, set, offset }, index) => {
        if (holds === "root") return [index, bytesOf(root)];
        if (holds === "set") return [index, bytesOf(Uint32Array.from(this.sets[set]!))];
        return [index, holds === "data" ? data : this.blocks.get(`${set}:${offset}`)!];
      }),
    );
  }
}

export function nakDispatch(spirv: Uint32Array, inputs: ComputeInputs): GuestDispatch {
  const shader = nakCompile(spirv, "compute", pipelineLayout([spirv]));
  const memory = new GuestMemory();
  const buffer = ({ binding }: Resource): Uint8Array => bytesOf(inputs.buffers[binding]!);
  const sets = new Sets(memory, shader.layout, { buffer, texture: inputs.texture! });
  const { addresses, images, samplers } = sets;
  const { code, state } = shader;
  return {
    code,
    state,
    groups: inputs.groups,
    memory: memory.regions,
    addresses,
    ...(inputs.texture && { images, samplers }),
    constantBuffers: sets.banksOf(shader, inputs),
  };
}

export function nakStages({ vertex, fragment }: Scene["program"]): NakShader[] {
  const layout = pipelineLayout([vertex, fragment]);
  return [nakCompile(vertex, "vertex", layout), nakCompile(fragment, "fragment", layout)];
}

/** For a host that fetches them, as Maxwell and Vulkan do. */
export function fetchedAttributes({ program, attributes }: Scene): JobAttribute[] {
  const formats = [...formatsByLocation(readInterface(program.vertex).inputs)];
  return formats.map(([location, format]) => ({ location, format, bytes: attributes.get(location)! }));
}

export function nakDrawJob(scene: Scene): Job {
  const stages = nakStages(scene.program);
  const memory = new GuestMemory();
  const sets = new Sets(memory, stages[0]!.layout, scene);
  return {
    shaders: stages.map((shader) => ({
      code: shader.code,
      state: shader.state,
      constantBuffers: sets.banksOf(shader),
    })),
    draw: { ...scene.draw, attributes: fetchedAttributes(scene), targets: [targetImage(scene.target)] },
    memory: memory.regions,
    images: sets.images,
    samplers: sets.samplers,
  };
}
