import { expect, test } from "vitest";
import { texelFormat } from "../../src/guests/amd/descriptors/formats.js";
import { execute } from "../../tools/corpus/programs.js";

test("formats are numbered as LLVM numbers them", () => {
  // LLVM prints no name for format 1, which is its default.
  const codes = Array.from({ length: 76 }, (_, index) => index + 2);
  const input = codes.map((code) => `tbuffer_load_format_x v0, off, s[0:3], 0 format:${code}`).join("\n");
  const listing = execute("llvm-mc-19", ["-triple=amdgcn", "-mcpu=gfx1030"], { input }).toString();
  const ours = codes.map(texelFormat).map(({ channels, number }) => {
    return `BUF_FMT_${channels.toReversed().join("_")}_${number.replace(/[SU]FLOAT/, "FLOAT")}`;
  });
  expect(ours).toEqual(listing.match(/BUF_FMT_\w+/g));
});
