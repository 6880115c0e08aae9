import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeImage } from "../../src/guests/amd/descriptors/layouts.js";
import { RDNA2 } from "../../src/guests/amd/index.js";
import { decodeImage, decodeSampler } from "../../src/host/draw/known.js";
import { hostOptions } from "../../src/host/options.js";
import { PackedMemory } from "../../src/host/packed-memory.js";

test("an image descriptor gives back what it was made from", () => {
  const extent = fc.integer({ min: 1, max: 16384 });
  const count = fc.integer({ min: 1, max: 7 });
  const page = fc.integer({ min: 1, max: 2 ** 40 - 1 });
  const roundTrip = fc.property(page, extent, extent, count, count, (start, width, height, levels, layers) => {
    const view = { baseLevel: layers, levels, baseLayer: levels, layers, swizzle: "b1r0" };
    const image = {
      address: 256 * start,
      shape: "2d-array",
      format: "BC7_SRGB_BLOCK",
      size: [width, height, 1],
      ...view,
    };
    expect(decodeImage(RDNA2.descriptors, encodeImage(image), "s0")).toMatchObject(image);
  });
  fc.assert(roundTrip, { seed: 1 });
});

test.each([293, 511])("the format %i, past RDNA2's last, is unknown", (code) => {
  const words = encodeImage({ address: 256, shape: "2d", format: "R8_UNORM", size: [1, 1, 1] });
  words[1] = (words[1] & ~(511 << 20)) | (code << 20);
  expect(() => decodeImage(RDNA2.descriptors, words, "s0")).toThrow(`unknown format ${code}`);
});

test("a sampler without mipmaps keeps to the first level, and its bias is signed", () => {
  const sampler = decodeSampler(RDNA2.descriptors, [2 | (6 << 3), 0xfff << 12, 0x3f00 | (1 << 20), 2 << 30], false);
  expect(sampler).toMatchObject({ magFilter: "linear", minFilter: "nearest", lodBias: -1, maxLod: 0.25 });
  expect([...sampler.wrap, sampler.border]).toEqual(["clamp-to-edge", "clamp-to-border", "repeat", "opaque-white"]);
});

test("a page table leads every address into the buffer, and mapped ones to their bytes", () => {
  const regions = [0x1ffe, 0xffff_ffff_f000].map((address) => ({ address, bytes: Uint8Array.of(1, 2, 3, 4) }));
  const packed = new PackedMemory(regions);
  const bytes = packed.contents(0n);
  const entries = new BigUint64Array(bytes.buffer);
  const byteAt = (address) => {
    const step = (table, shift) => Number(entries[table / 8 + (Math.floor(address / 2 ** shift) % 4096)]);
    return bytes[[36, 24, 12].reduce(step, packed.rootOffset) + (address % 4096)];
  };
  expect([0x1ffe, 0x2001, 0xffff_ffff_f002, 0x5001, 0x1234_5678_9000].map(byteAt)).toEqual([1, 4, 3, 0, 0]);
});

test.each([
  [{ profile: { subgroupSize: 24 } }, "subgroupSize"],
  [{ pushConstants: { offset: 2, size: 8 } }, "multiples of 4"],
  [{ translation: { kind: "page-table", pageBits: 16, levels: [20, 20] } }, "page table"],
])("the host's options are checked: %j", (settings, message) => {
  expect(() => hostOptions(settings)).toThrow(message);
});
