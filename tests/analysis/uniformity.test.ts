import { expect, test } from "vitest";
import { Uniformity } from "../../src/analysis/uniformity.js";
import { orderBlocks } from "../../src/ir/cfg.js";
import { parseModule } from "../../src/ir/parse.js";

/** Whether the value that the function returns is uniform, where `%test` is the condition given. */
function returnsUniform(condition, body) {
  const [fn] = parseModule(`func &f() -> u32 {
entry:
  %lane: u32 = laneId
  %scalar: u32 = userData<0>
  %test: bool = ult ${condition}, 7
${body}
}`).functions;
  orderBlocks(fn);
  return new Uniformity(fn).isUniform(fn.blocks.find((block) => block.successors.length === 0).terminator);
}

const SHAPES = {
  "a phi after an if": `
  branch %test -> then, join
then:
  jump -> join
join:
  %x: u32 = phi entry 1, then 2
  returnValue %x`,
  "a counter read after its loop": `
  jump -> loop
loop:
  %i: u32 = phi entry 0, loop %next
  %next: u32 = iadd %i, 1
  branch %test -> loop, done
done:
  returnValue %next`,
  "a counter that two latches advance differently": `
  jump -> loop
loop:
  %i: u32 = phi entry 0, one %a, two %b
  %more: bool = ult %i, 9
  branch %more -> body, done
body:
  branch %test -> one, two
one:
  %a: u32 = iadd %i, 1
  jump -> loop
two:
  %b: u32 = iadd %i, 2
  jump -> loop
done:
  returnValue %i`,
};

test.each(Object.entries(SHAPES))("%s varies only with its branch", (_, body) => {
  expect(returnsUniform("%scalar", body)).toBe(true);
  expect(returnsUniform("%lane", body)).toBe(false);
});

test("a varying if inside a loop leaves its counter uniform", () => {
  const body = `
  jump -> loop
loop:
  %i: u32 = phi entry 0, latch %next
  branch %test -> then, latch
then:
  jump -> latch
latch:
  %next: u32 = iadd %i, 1
  %more: bool = ult %next, %scalar
  branch %more -> loop, done
done:
  returnValue %next`;
  expect(returnsUniform("%lane", body)).toBe(true);
});
