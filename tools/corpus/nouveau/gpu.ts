/**
 * As much of a Maxwell GPU as piglit's shader tests need. It decodes the driver's command stream, moves data itself,
 * and makes a wavelift job of each draw and launch, with the code and the constant banks that the driver set up.
 */

import type { MachineState } from "../../../src/guests/index.js";
import { HEADER_BYTES, readHeader } from "../../../src/guests/maxwell/header.js";
import type { ReadConstantBank, Size3, Stage } from "../../../src/guests/state.js";
import type { Job, JobData, JobShader } from "../../../src/jobs/job.js";
import { bytesOf, wordsOf } from "../bytes.js";
import { attributeAt, type Batch, drawState, pipelineState, rasterState, spriteState } from "./draw.js";
import { Feedback } from "./feedback.js";
import type { GpuMemory } from "./memory.js";
import { Blit, Compute, Copy, Engine, Graphics, Macro, NotModelled, Registers, Upload } from "./methods.js";
import { blendState } from "./output.js";
import {
  COMPUTE_UNIFORM_BUFFERS,
  JobResources,
  listedBuffers,
  POOL_ALIAS,
  type Range,
  STORAGE_BUFFERS,
} from "./resources.js";
import { copy } from "./surfaces.js";
import { blit, clear, colorTargets, depthTarget } from "./targets.js";

const STAGES: readonly Stage[] = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment"];
const NEXT_INSTANCE = 1 << 26;
/** An upload goes on in the next packet when it fills this one. */
const FULL_PACKET_BYTES = 2046 * 4;

/** The methods that carry indices, four, two or one to a word. */
const INLINE_INDICES: Readonly<Record<number, new (bytes: ArrayBuffer) => Iterable<number>>> = {
  [Graphics.IndexBytes]: Uint8Array,
  [Graphics.IndexPairs]: Uint16Array,
  [Graphics.Indices]: Uint32Array,
};

/** A bank that is not bound reads as zeros. */
const unboundBank: ReadConstantBank = (_bank, _offset, length) => new Uint8Array(length);

/** Runs a job, and gives the final contents of its data. */
export type Executor = (job: Job) => ReadonlyMap<JobData, Uint8Array>;

export class Gpu {
  private readonly engines = Array.from({ length: 8 }, () => new Registers());
  private readonly graphics = this.engines[Engine.Graphics]!;
  private readonly banks = STAGES.map(() => new Map<number, Range>());
  private readonly constantAttributes = new Map<number, Uint32Array>();
  /** The length of each run of uploads by its address, which for code is the program's. */
  private readonly uploads = new Map<number, number>();
  private openUpload: number | undefined;
  private readonly feedback: Feedback;
  private batch: Batch | undefined;
  /** A packet whose data goes on in the next command buffer. */
  private unfinished = new Uint32Array();

  constructor(
    private readonly memory: GpuMemory,
    private readonly execute: Executor,
  ) {
    this.feedback = new Feedback(memory, this.graphics);
  }

  submit(commands: Uint32Array): void {
    const words = wordsOf(Buffer.concat([bytesOf(this.unfinished), bytesOf(commands)]));
    let at = 0;
    while (at < words.length) {
      const header = words[at]!;
      const [mode, count] = [header >>> 29, (header >>> 16) & 0x1fff];
      const immediate = mode === 4;
      if (!immediate && at + count >= words.length) break;
      const data = immediate ? Uint32Array.of(count) : words.subarray(at + 1, at + 1 + count);
      this.packet((header >> 13) & 7, 4 * (header & 0x1fff), mode, data);
      at += immediate ? 1 : 1 + count;
    }
    this.unfinished = words.slice(at);
    this.finishBatch();
  }

  /** The method advances with each word in mode 1, and once in mode 5. */
  private packet(engine: number, method: number, mode: number, data: Uint32Array): void {
    const registers = this.engines[engine]!;
    const graphics = engine === Engine.Graphics;
    if (graphics && this.extendBatch(method, data)) return;
    this.finishBatch();
    if (engine <= Engine.Upload && method === Upload.Start) this.upload(registers, data.subarray(1));
    else if (engine <= Engine.Upload && method === Upload.Data) this.upload(registers, data);
    else if (graphics && method === Graphics.BankPosition) this.fillBank(data[0]!, data.subarray(1));
    else if (graphics && method === Graphics.BankData) this.fillBank(registers.word(Graphics.BankPosition), data);
    else if (graphics && method === Graphics.ConstantAttribute)
      this.constantAttributes.set(data[0]! & 255, data.slice());
    else if (graphics && method === Macro.VertexBuffer) {
      registers.words.set(data.subarray(1, 3), Graphics.VertexLimits / 4 + 2 * data[0]!);
      registers.words.set(data.subarray(3, 5), Graphics.VertexBuffers / 4 + 4 * data[0]! + 1);
    } else {
      for (const [index, value] of data.entries()) {
        this.method(engine, method + 4 * (mode === 1 ? index : mode === 5 ? Math.min(index, 1) : 0), value);
      }
    }
  }

  private method(engine: number, method: number, value: number): void {
    const { memory, graphics } = this;
    this.engines[engine]!.words[method / 4] = value;
    if (engine === Engine.Copy && method === Copy.Start) copy(memory, this.engines[engine]!);
    if (engine === Engine.Compute && method === Compute.Start) this.launch();
    if (engine === Engine.Blit && method === Blit.Start) blit(memory, this.engines[engine]!);
    if (method >= Macro.FirstIndirectDraw && method <= Macro.LastIndirectDraw)
      throw new NotModelled("indirect commands");
    if (engine !== Engine.Graphics) return;
    const stage = (method - Graphics.BindBank) / 0x20;
    if (method === Graphics.Clear) clear(memory, graphics);
    else if (method === Graphics.QueryStart) this.feedback.report();
    else if (method === Macro.EvaluationProgram || method === Macro.GeometryProgram) {
      graphics.words[Graphics.Programs / 4 + 16 * ((value >> 4) - 1)] = value;
    } else if (this.banks[stage]) {
      const size = value & 1 ? graphics.word(Graphics.Bank) : 0;
      this.banks[stage].set(value >> 4, { address: graphics.address(Graphics.Bank + 4), size });
    }
  }

  private upload(registers: Registers, data: Uint32Array): void {
    if (data.length === 0) return;
    const address = registers.address(Upload.Address);
    const length = registers.word(Upload.Length);
    this.memory.write(address, bytesOf(data).subarray(0, length));
    const open = this.openUpload;
    const start = open !== undefined && open + this.uploads.get(open)! === address ? open : address;
    this.uploads.set(start, address + length - start);
    this.openUpload = length === HEADER_BYTES || length >= FULL_PACKET_BYTES ? start : undefined;
  }

  private fillBank(position: number, data: Uint32Array): void {
    this.memory.write(this.graphics.address(Graphics.Bank + 4) + position, bytesOf(data));
    this.graphics.words[Graphics.BankPosition / 4] = position + 4 * data.length;
  }

  /** The driver draws each instance by itself. They are gathered, since only Vulkan can number them. */
  private extendBatch(method: number, data: Uint32Array): boolean {
    if (method === Graphics.FirstVertex || method === Graphics.FirstIndex) {
      Object.assign(this.batch!, { first: data[0], count: data[1], indexed: method === Graphics.FirstIndex });
      return true;
    }
    const Indices = INLINE_INDICES[method];
    if (Indices) {
      const indices = new Indices(data.slice().buffer);
      this.batch!.inline = [...(this.batch!.inline ?? []), ...indices];
      Object.assign(this.batch!, { count: this.batch!.inline.length, indexed: true });
      return true;
    }
    if (method !== Graphics.Begin && method !== Graphics.End) return false;
    const begin = data[method === Graphics.Begin ? 0 : 1];
    if (begin === undefined) return true;
    if (begin & NEXT_INSTANCE && this.batch) {
      this.batch.instances++;
      this.batch.inline = undefined;
    } else {
      this.finishBatch();
      this.batch = { primitive: begin & 0xffff, first: 0, count: -1, indexed: false, instances: 1 };
    }
    return true;
  }

  private finishBatch(): void {
    const { batch } = this;
    this.batch = undefined;
    if (batch?.count === -1) throw new NotModelled("vertices in the command stream");
    if (batch) this.draw(batch);
  }

  /** Absolute calls go to the driver's library, which lies elsewhere in the code segment. */
  private shader(offset: number, banks: ReadonlyMap<number, Range>, state: MachineState): JobShader {
    const { memory, graphics } = this;
    const segment = graphics.address(Graphics.CodeSegment);
    const pool = graphics.address(Graphics.TexturePool);
    const readMemory = (address: number, length: number): Uint8Array | undefined => {
      const bytes = memory.read(address < POOL_ALIAS ? segment + address : pool + address - POOL_ALIAS, length);
      return bytes.length === length ? bytes : undefined;
    };
    const bound = [...banks].filter(([, { size }]) => size > 0);
    return {
      code: memory.read(segment + offset, this.uploads.get(segment + offset)!),
      state: {
        ...state,
        isa: "maxwell",
        codeAddress: offset,
        texturePool: POOL_ALIAS,
        readMemory,
        readConstantBank: unboundBank,
      },
      constantBuffers: new Map(bound.map(([bank, { address, size }]) => [bank, memory.read(address, size)])),
    };
  }

  private draw(batch: Batch): void {
    const { memory, graphics } = this;
    const textureBank = graphics.word(Graphics.TextureBank);
    const programAt = (index: number): number => Graphics.Programs + 0x40 * index;
    const enabled = STAGES.filter((_, index) => graphics.word(programAt(index)) & 1);
    const common = { ...pipelineState(graphics), textureBank };
    const shaders = enabled.map((stage) => {
      const index = STAGES.indexOf(stage);
      const mayBePoints = batch.primitive === 0 || enabled.length > 2;
      const own = stage === "fragment" && mayBePoints ? spriteState(graphics) : {};
      const raster = stage === enabled.at(-2) ? rasterState(graphics) : own;
      return this.shader(graphics.word(programAt(index) + 4), this.banks[index]!, { ...common, ...raster, stage });
    });
    const buffers = shaders.flatMap(({ constantBuffers }) =>
      listedBuffers(constantBuffers!.get(textureBank)!, STORAGE_BUFFERS),
    );
    const resources = new JobResources(memory, graphics, buffers);
    const { inputs } = readHeader(shaders[0]!.code)!;
    const locations = [...Array(32).keys()].filter((location) =>
      inputs.subarray(32 + 4 * location, 36 + 4 * location).some(Boolean),
    );
    const attributes = locations.map((location) => attributeAt(memory, graphics, this.constantAttributes, location));
    const targets = colorTargets(graphics).map(({ image, rows }, index) =>
      resources.load({ ...image, ...blendState(graphics, index) }, rows),
    );
    const depth = graphics.word(Graphics.DepthTest) ? depthTarget(graphics) : undefined;
    const draw = {
      ...drawState(memory, graphics, batch),
      ...this.feedback.bind(resources),
      attributes,
      targets,
      depth: depth && resources.load(depth.image, depth.rows),
    };
    this.feedback.count(draw, this.run({ shaders, draw }, resources));
  }

  /** A launch is described by 64 words in memory: QMD version 0.6, in Mesa's cla0c0qmd.h. */
  private launch(): void {
    const compute = this.engines[Engine.Compute]!;
    const words = wordsOf(this.memory.read(compute.word(Compute.Launch) * 256, 256));
    const word = (index: number): number => words[index]!;
    const banks = [...Array(8).keys()].map((bank): [number, Range] => {
      const [low, high] = [word(29 + 2 * bank), word(30 + 2 * bank)];
      return [bank, { address: (high & 0xff) * 2 ** 32 + low, size: (word(20) >> bank) & 1 ? high >>> 15 : 0 }];
    });
    const textureBank = compute.word(Compute.TextureBank);
    const workgroupSize: Size3 = [word(18) >>> 16, word(19) & 0xffff, word(19) >>> 16];
    const sizes = { workgroupSize, sharedBytes: word(17) & 0x3ffff, localBytes: word(45) & 0xffffff };
    const shader = this.shader(word(8), new Map(banks), { stage: "compute", textureBank, ...sizes });
    const driverBank = shader.constantBuffers!.get(textureBank)!;
    const buffers = [STORAGE_BUFFERS, COMPUTE_UNIFORM_BUFFERS].flatMap((list) => listedBuffers(driverBank, list));
    const groups: Size3 = [word(12), word(13) & 0xffff, word(13) >>> 16];
    this.run({ shaders: [shader], groups }, new JobResources(this.memory, this.graphics, buffers));
  }

  private run(job: Job, resources: JobResources): ReturnType<Executor> {
    const { memory, images, samplers } = resources;
    const contents = this.execute({ ...job, memory, images, samplers });
    resources.storeBack(contents);
    return contents;
  }
}
