import { expect, test } from "vitest";
import { GLSLANG, NAK } from "../../tools/conformance/compilers.js";
import { RANDOM_SCENES } from "../../tools/conformance/corpora/draws.js";
import { mixedPrograms } from "../../tools/conformance/corpora/programs.js";
import { matrix } from "../../tools/conformance/matrix.js";
import { onDawn, onInterpreter, onLavapipe } from "../../tools/conformance/targets/executed.js";
import { Refusal } from "../../tools/corpus/programs.js";
import { randomScene } from "../../tools/corpus/scenes/random-scene.js";

const outcomes = async (axes) =>
  (await matrix({ corpus: mixedPrograms(1), ...axes }).run("0")).map(({ outcome, cause }) => cause ?? outcome);

test("every target fails a build that leaves other words", async () => {
  const idle = { dispatch: (program, spirv) => NAK.dispatch({ ...program, groups: [1, 1, 1] }, spirv) };
  const targets = [onLavapipe(), onInterpreter(), onDawn()];
  const [right, wrong] = ["passed", "wrong result"].map((each) => targets.map(() => each));
  expect(await outcomes({ compilers: { NAK, idle }, targets })).toEqual([...right, ...wrong]);
});

test("a build that draws another picture fails", async () => {
  const compilers = { GLSLANG, other: { draw: () => GLSLANG.draw(randomScene(1)) } };
  const found = await outcomes({ corpus: RANDOM_SCENES, compilers, targets: [onLavapipe()] });
  expect(found).toEqual(["passed", "the picture differs"]);
});

test("a compiler's refusal is a failure unless the row allows it", async () => {
  const dispatch = () => {
    throw new Refusal("no");
  };
  const axes = { compilers: { refusing: { dispatch } }, targets: [onInterpreter()] };
  expect(await outcomes(axes)).toEqual(["exit 70: Refusal: no"]);
  expect(await outcomes({ ...axes, mayRefuse: true })).toEqual(["glslang, clang or Mesa cannot build it"]);
});

test("a known bug takes out its own compiler's runs, and is listed once", async () => {
  const bugs = [{ compilers: /NAK/, cause: "a bug", hits: (name) => name === "0" }];
  const targets = [onLavapipe(), onInterpreter()];
  expect(await outcomes({ compilers: { NAK, other: NAK }, targets, bugs })).toEqual(["a bug", "passed", "passed"]);
});
