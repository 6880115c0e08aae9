/** The methods of the GPU's engines that nouveau uses, by byte offset. From Mesa's nvc0_3d.xml.h and its kin. */
export const Engine = { Graphics: 0, Compute: 1, Upload: 2, Blit: 3, Copy: 4 } as const;

/** Graphics, compute and upload engines all take data inline. */
export const Upload = { Length: 0x180, Address: 0x188, Start: 0x1b0, Data: 0x1b4 } as const;

export const Copy = {
  Start: 0x300,
  Source: 0x400,
  Destination: 0x408,
  SourcePitch: 0x410,
  DestinationPitch: 0x414,
  Width: 0x418,
  Height: 0x41c,
  Components: 0x708,
  /** Each is six words: block size, width, height, depth, slice, origin. */
  DestinationSurface: 0x70c,
  SourceSurface: 0x728,
} as const;

export const Blit = {
  /** Each is ten words: format, linear, tiling, depth, layer, pitch, width, height, address. */
  Destination: 0x200,
  Source: 0x230,
  /** x, y, width and height in the destination. */
  Rectangle: 0x8b0,
  /** Four numbers, each a fraction and a whole part: the steps in x and y, then the first position in the source. */
  Steps: 0x8c0,
  Start: 0x8dc,
} as const;

export const Compute = { Launch: 0x2b4, Start: 0x2bc, TextureBank: 0x2608 } as const;

export const Graphics = {
  EarlyFragmentTests: 0x210,
  TessellationMode: 0x320,
  TessellationLevels: 0x324,
  Rasterizes: 0x37c,
  /** Eight words for each: enable, address, size, offset. */
  FeedbackBuffers: 0x380,
  /** Four words for each: stream, count of words, stride. */
  FeedbackLayouts: 0x700,
  StreamOutput: 0x744,
  /** Sixteen words for each: address, width, height, format, tiling, layers, layer stride. */
  Targets: 0x800,
  /** Eight words for each: scale, then translation, in x, y and z; the swizzle. */
  Viewport: 0xa00,
  FirstVertex: 0xd74,
  DepthFromZero: 0xd7c,
  ClearColor: 0xd80,
  ClearDepth: 0xd90,
  PatchVertices: 0xdcc,
  /** Four words for each: enable, the ends in x, those in y. */
  Scissors: 0xe00,
  SharesColorMask: 0xf90,
  DepthTarget: 0xfe0,
  DepthFormat: 0xfe8,
  /** The attribute's number and type, then its four words. */
  ConstantAttribute: 0x114c,
  AttributeFormats: 0x1160,
  LayerFromViewport: 0x11f0,
  TargetCount: 0x121c,
  DepthSize: 0x1228,
  DepthTest: 0x12cc,
  BlendsApart: 0x12e4,
  AlphaTest: 0x12ec,
  DepthCompare: 0x130c,
  AlphaReference: 0x1310,
  AlphaCompare: 0x1314,
  BlendConstants: 0x131c,
  /** The colour's operation and factors, then the alpha's, whose last lies a word further. */
  Blend: 0x1340,
  IndexBias: 0x1434,
  FirstInstance: 0x1438,
  ClipDistances: 0x1510,
  PointSize: 0x1518,
  PointSprites: 0x1520,
  HasDepthTarget: 0x1538,
  SamplerPool: 0x155c,
  TexturePool: 0x1574,
  Multisample: 0x15d0,
  PointCoordinates: 0x1604,
  CodeSegment: 0x1608,
  PrimitiveRestart: 0x1644,
  RestartIndex: 0x1648,
  End: 0x1614,
  Begin: 0x1618,
  ShadeModel: 0x12d4,
  ProvokingLast: 0x1684,
  TwoSidedColors: 0x1688,
  IndexBytes: 0x1304,
  Indices: 0x15e8,
  IndexPairs: 0x15f0,
  IndexBuffer: 0x17c8,
  IndexFormat: 0x17d8,
  FirstIndex: 0x17dc,
  ShaderPointSize: 0x1910,
  Culling: 0x1918,
  FrontFace: 0x191c,
  CulledFace: 0x1920,
  TransformsViewport: 0x192c,
  DistanceModes: 0x1940,
  Clear: 0x19d0,
  ColorMasks: 0x1a00,
  /** Address, value, then the trigger. */
  Query: 0x1b00,
  QueryStart: 0x1b0c,
  /** Four words for each: stride and enable, address, divisor. */
  VertexBuffers: 0x1c00,
  /** Eight words for each target, of which the six from the second are as `Blend`. */
  Blends: 0x1e00,
  VertexLimits: 0x1f00,
  /** Sixteen words for each stage: enable, offset in the code segment. */
  Programs: 0x2040,
  /** Size, address, position, then sixteen words of data. */
  Bank: 0x2380,
  BankPosition: 0x238c,
  BankData: 0x2390,
  /** Eight words for each stage. */
  BindBank: 0x2410,
  ClampColors: 0x2600,
  TextureBank: 0x2608,
  /** A byte for each word, and 128 for each buffer. */
  FeedbackAttributes: 0x2800,
} as const;

/** The driver's own macros. Their first argument goes to the method, and the rest to the word after it. */
export const Macro = {
  PerInstance: 0x3800,
  VertexBuffer: 0x3808,
  BlendEnables: 0x3810,
  GeometryProgram: 0x3828,
  EvaluationProgram: 0x3830,
  FirstIndirectDraw: 0x3838,
  LastIndirectDraw: 0x3860,
} as const;

/** The last value that each method of an engine was given. */
export class Registers {
  readonly words = new Uint32Array(0x2000);
  private readonly floats = new Float32Array(this.words.buffer);

  word(method: number): number {
    return this.words[method / 4]!;
  }

  float(method: number): number {
    return this.floats[method / 4]!;
  }

  /** The method's value, and those of the three after it. */
  four(method: number, kind: "word" | "float"): [number, number, number, number] {
    return [this[kind](method), this[kind](method + 4), this[kind](method + 8), this[kind](method + 12)];
  }

  /** The upper half comes first. */
  address(method: number): number {
    return this.word(method) * 2 ** 32 + this.word(method + 4);
  }
}

/** The driver asked for something that this GPU does not model. It says nothing of wavelift. */
export class NotModelled extends Error {}
