import { expect, test } from "vitest";
import { CORPUS, corpusFiles } from "../../tools/generate/quick-corpus.js";
import { readTree } from "../support/command.js";

test("the committed corpus is what `npm run generate quick-corpus` makes of its sources", () => {
  const fresh = corpusFiles().map(([path, bytes]) => [path, Buffer.from(bytes).toString("hex")]);
  expect(readTree(CORPUS)).toEqual(Object.fromEntries(fresh));
});
