/** A fragment shader on the square: what it reads, with the user's constants and pictures over the stand-ins. */

import { Uses } from "../../../../src/analysis/uses.js";
import { compileLoadedToWgsl, type WgslResult } from "../../../../src/api/compile-wgsl.js";
import { runPasses } from "../../../../src/driver/index.js";
import { type BufferSource, type DescriptorSource, placeOfSource } from "../../../../src/host/reflection.js";
import { MemoryPointer } from "../../../../src/interpreter/layout.js";
import type { Inst } from "../../../../src/ir/inst.js";
import { annotationValue, type Global } from "../../../../src/ir/module.js";
import { Effect } from "../../../../src/ir/op.js";
import { op } from "../../../../src/ir/ops/index.js";
import { pathOf, storageOf } from "../../../../src/ir/pointers.js";
import type { Device, Resources } from "../../../../src/runtime/device.js";
import { openInterpreter, resourceOf } from "../../../../src/runtime/interpreter-device.js";
import { Decoration, StorageClass } from "../../../../src/spirv-binary/enums.js";
import { bytesOf, hex } from "../../../../src/support/bytes.js";
import { WaveliftError } from "../../../../src/support/errors.js";
import { getOrMake } from "../../../../src/support/maps.js";
import type { WgslBinding } from "../../../../src/targets/wgsl/emit.js";
import type { Constant, Tuning } from "../../protocol.js";
import { profileOf } from "../../webgpu/device.js";
import type { Input } from "../input.js";
import { CONSTANT_BYTES, halves, type Picture, standInResources } from "../stand-ins.js";
import { becomesFloat } from "./floats.js";
import { decodePicture } from "./pictures.js";
import { Quad } from "./quad.js";

const BUFFERS: readonly number[] = [StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant];
const PUSHED = "push constants";

/** A word that the shader reads. `slot` is "set binding". */
type Word = Constant & { slot: string; at: number };

function slotOf(global: Global): string {
  if (storageOf(global) === StorageClass.PushConstant) return PUSHED;
  return [Decoration.DescriptorSet, Decoration.Binding]
    .map((kind) => annotationValue(global.decorations, kind) ?? 0)
    .join(" ");
}

function slotOfBinding({ replaces, ...own }: WgslBinding): string {
  return replaces === "push-constants" ? PUSHED : `${(replaces ?? own).group} ${(replaces ?? own).binding}`;
}

export class Scene {
  readonly compiled: WgslResult;
  words: Word[] = [];
  private readonly pictures = new Map<string, Picture>();
  private readonly tuning: Tuning;

  private constructor(
    private readonly gpu: GPUDevice,
    private readonly input: Input,
    compiled?: WgslResult,
  ) {
    this.compiled =
      compiled ?? compileLoadedToWgsl(input.shader, { ...input.options, host: { profile: profileOf(gpu) } });
    this.tuning = input.session.shaders[input.session.shown]!.tuning ?? { constants: {}, pictures: [] };
  }

  static async of(gpu: GPUDevice, input: Input, compiled?: WgslResult): Promise<Scene> {
    const scene = new Scene(gpu, input, compiled);
    for (const [name, file] of scene.tuning.pictures) scene.pictures.set(name, await decodePicture(gpu, file));
    try {
      if (scene.compiled.bindings.length > 0) scene.words = scene.findWords();
    } catch (error) {
      // What the interpreter cannot follow is still drawn.
      if (!(error instanceof WaveliftError) || error.kind !== "unsupported") throw error;
    }
    return scene;
  }

  /** The places of the textures that a picture can stand for. */
  get textures(): string[] {
    const flat = this.compiled.bindings.filter(({ type }) => /^texture_2d(_array)?<f32>$/.test(type));
    return [...new Set(flat.map((binding) => this.placeOf(slotOfBinding(binding))))];
  }

  resources(device: Device): Resources {
    const bytes = (slot: string): Uint8Array => {
      const all = halves();
      for (const { slot: own, name, at } of this.words) {
        const bits = this.tuning.constants[name];
        if (own === slot && bits !== undefined) all.set(bytesOf(Uint32Array.of(bits)), at);
      }
      return all;
    };
    const contents = {
      bytes: (binding: WgslBinding) => bytes(slotOfBinding(binding)),
      picture: (binding: WgslBinding) => this.pictures.get(this.placeOf(slotOfBinding(binding))),
    };
    return { ...standInResources(device, this.compiled.bindings, contents), pushConstants: bytes(PUSHED) };
  }

  quadAt(x: number, y: number): Quad {
    const { shader, options } = this.input;
    const host = { base: "webgpu", profile: profileOf(this.gpu) } as const;
    const { module } = runPasses(shader, { ...options, host }, "cleanup");
    const { bindings, pushConstants } = this.resources(openInterpreter());
    const bound = bindings.map((each) => ({ ...each, resources: each.descriptors.map(resourceOf) }));
    return new Quad(module, { bindings: bound, pushConstants }, x, y);
  }

  private sourceOf(slot: string): BufferSource | DescriptorSource | undefined {
    const { ssbos, ubos, separate_images } = this.compiled.reflection;
    return [...ssbos, ...ubos, ...separate_images].find(({ set, binding }) => `${set} ${binding}` === slot)?.source;
  }

  /** Where the guest has it, as the GLSL's comments say. */
  private placeOf(slot: string): string {
    const source = this.sourceOf(slot);
    return (
      (source && placeOfSource(source, this.compiled.reflection.origins)) ?? slot.replace(/(\d+) /, "set $1, binding ")
    );
  }

  /** Runs, in any branch, whatever depends on constants alone, and notes the words that it loads. */
  private findWords(): Word[] {
    const quad = this.quadAt(0, 0);
    const uses = new Uses(quad.fn);
    const lanes = quad.lanes.slice(0, 1);
    const [known, words] = [new Set<Inst>(), new Map<string, Word>()];
    const isKnown = (arg: Inst): boolean =>
      known.has(arg) ||
      arg.op === op.constant ||
      (arg.op === op.global && (storageOf(arg) < 0 || BUFFERS.includes(storageOf(arg))));
    for (const inst of quad.fn.blocks.flatMap(({ insts }) => insts)) {
      const isPlain = inst.op === op.load || (inst.op.effects & (Effect.Writes | Effect.Varies)) === 0;
      const step = isPlain && inst.args.length > 0 && inst.args.every(isKnown) ? quad.step(inst) : undefined;
      if (typeof step !== "function") continue;
      step(lanes);
      known.add(inst);
      const global = inst.op === op.load ? pathOf(inst.args[0]!).global : undefined;
      if (!global) continue;
      const slot = slotOf(global);
      // Beside the guest's registers, these hold sizes and offsets that are the host's.
      const isParameter =
        this.input.shader.entries.length > 0 && (slot === PUSHED || this.sourceOf(slot)?.kind === "parameters");
      if (isParameter && !becomesFloat(inst, uses)) continue;
      const read = (start: number, bytes: number): number | bigint => {
        for (let at = start & ~3; at < Math.min(start + bytes, CONSTANT_BYTES); at += 4) {
          const pushed = slot === PUSHED && this.compiled.reflection.push_constants.find(({ offset }) => offset === at);
          const name = pushed ? pushed.name : `${this.placeOf(slot)}[${hex(at)}]`;
          getOrMake(words, `${slot} ${at}`, () => ({ name, slot, at, offsets: [] })).offsets.push(inst.offset);
        }
        return bytes > 4 ? 0n : 0;
      };
      const { offset, layout } = lanes[0]!.registers[quad.slot(inst.args[0]!)] as MemoryPointer;
      new MemoryPointer({ read, write() {} }, offset, layout).load();
    }
    return [...words.values()].sort((a, b) => a.slot.localeCompare(b.slot) || a.at - b.at);
  }
}
