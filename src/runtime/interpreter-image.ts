/** Images and texel buffers for the interpreter: tightly packed texels, converted on each access. */

import type { Size3 } from "../guests/state.js";
import type { Color, TexelAddress, Texture } from "../interpreter/images/texture.js";
import type { ImageDescription, ImageView } from "../jobs/descriptions.js";
import { type Level, layerCount, levelsOf } from "../jobs/image-layout.js";
import { unsupported } from "../support/errors.js";
import { TexelCodec } from "./texels.js";

export class PackedTexture implements Texture {
  readonly levels: number;
  readonly layers: number;
  private readonly codec: TexelCodec;
  private readonly visibleLevels: readonly Level[];
  private readonly baseLayer: number;
  private readonly swizzle: readonly number[];

  constructor(
    image: ImageDescription,
    private readonly texels: Uint8Array,
    view: ImageView = {},
  ) {
    if ((image.samples ?? 1) > 1) {
      throw unsupported("the interpreter has no multisampled images", { advice: "Run the job on Vulkan." });
    }
    this.codec = new TexelCodec(image.format.replace(/^R64_.INT$/, "R32G32_UINT"));
    this.visibleLevels = levelsOf(image).slice(view.baseLevel).slice(0, view.levels);
    this.levels = this.visibleLevels.length;
    this.baseLayer = view.baseLayer ?? 0;
    this.layers = view.layers ?? layerCount(image) - this.baseLayer;
    this.swizzle = [...(view.swizzle ?? image.swizzle ?? "rgba")].map((letter) => "rgba01".indexOf(letter));
  }

  size(level: number): Size3 {
    return this.visibleLevels[level]?.size ?? [0, 0, 0];
  }

  read(address: TexelAddress): Color {
    const stored = this.codec.decode(this.texelAt(address));
    return this.swizzle.map((source) => stored[source] ?? source - 4);
  }

  write(address: TexelAddress, color: Color): void {
    this.texelAt(address).set(this.codec.encode(color));
  }

  private texelAt({ position: [x = 0, y = 0, z = 0], layer, level }: TexelAddress): Uint8Array {
    const { size, offset } = this.visibleLevels[level]!;
    const index = (((this.baseLayer + layer) * size[2] + z) * size[1] + y) * size[0] + x;
    const start = offset + index * this.codec.texelBytes;
    return this.texels.subarray(start, start + this.codec.texelBytes);
  }
}
