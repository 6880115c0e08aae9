import { expect, test } from "vitest";
import { parseState } from "../../src/driver/state-file.js";
import { parseJson } from "../../src/formats/json.js";
import { expectFailure } from "../support/failures.js";
import { TEXT_FORMS } from "../support/text-forms.js";

const read = (text) => parseState(parseJson(Buffer.from(text)));

const WRITTEN = `{
  // From a capture.
  "isa": "rdna2", "workgroupSize": [8, "0x8"], /* z is 1 */
  "rsrc1": "0X602C0041", "userData": [4294967295, "0x10",],
  "codeAddress": "0xffff800000001000",
}`;

test.each(Object.entries(TEXT_FORMS))("a state with comments and trailing commas, saved as %s", (_, save) => {
  expect(parseState(parseJson(save(WRITTEN)))).toEqual({
    isa: "rdna2",
    workgroupSize: [8, 8, 1],
    rsrc1: 0x602c0041,
    userData: [0xffffffff, 16],
    codeAddress: 0x8000_0000_1000,
  });
});

test("memory and banks become callbacks that give all of a read or nothing", () => {
  const json = {
    memory: [
      { address: "0x1004", file: "b.bin" },
      { address: "0x1000", words: ["0x04030201"] },
    ],
    constantBuffers: { 1: { floats: [1] }, 2: "b.bin" },
  };
  const { readMemory, readConstantBank } = parseState(json, () => Uint8Array.of(5, 6));
  expect([...readMemory(0x1002, 4)]).toEqual([3, 4, 5, 6]);
  expect(readMemory(0x1003, 4)).toBeUndefined();
  expect([...readConstantBank(1, 2, 2)]).toEqual([0x80, 0x3f]);
  expect([readConstantBank(2, 0, 4), readConstantBank(3, 0, 1)]).toEqual([undefined, undefined]);
});

test.each([
  ['{"wavesize": 64}', /the state has no field "wavesize"; the nearest is "waveSize"/],
  ['{"memory": [{"adress": "0x0", "hex": ""}]}', /"memory\[0\]" .* no field "adress"; the nearest is "address"/],
  ['{"waveSize": 48}', /"waveSize" in the state must be one of 32, 64, not 48/],
  ['{"rsrc1": "602c0041"}', /"rsrc1" in the state must be a whole number .* not "602c0041"/],
  ['{"rsrc1": 4294967296}', /from 0 to 4294967295/],
  ['{"memory": [{"address": 4096, "hex": "00"}]}', /must be an address, as a string/],
  ['{"memory": [{"address": "0x0"}]}', /needs exactly one of "file", "hex"/],
  ['{"memory": [{"address": "0x0", "zeros": 8}, {"address": "0x4", "zeros": 8}]}', /run into the memory at 0x4/],
  ['{"version": 2}', /"version" in the state must be one of 1, not 2/],
  ['{"isa": "rdna2",\n"isa": "maxwell"}', /line 2 gives "isa" a second time/],
  ['{"__proto__": {"isa": "rdna2"}}', /__proto__/],
  ['{\n"rsrc1": 0x10}', /line 2 is not JSON/],
  ['{"isa": "rdna2"', /line 1 is not JSON: close brace expected at the end/],
  ["", /line 1 is not JSON/],
  ["[]", /the state must be an object/],
])("%s is refused with its cause", (text, message) => {
  expectFailure(() => read(text), 1, message);
});

test("a state cannot ask for unbounded memory or nesting", () => {
  expectFailure(() => read('{"memory": [{"address": "0x0", "zeros": 1e12}]}'), 4, /the limit is 512/);
  expectFailure(() => read("[".repeat(100_000)), 4, /nests more than 64 deep/);
});
