import { afterAll, expect, test } from "vitest";
import { ShaderBuilder } from "../../src/index.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { seededPicker } from "../../tools/corpus/graphs/random.js";
import { validateSpirv } from "../support/toolchain.js";
import { runOnWords } from "../support/words.js";

const device = openVulkan();
const interpreter = openInterpreter({ subgroupSize: 16 });
afterAll(() => device.destroy());

const LANES = 16;
const INPUTS = Array.from({ length: LANES }, (_, lane) => Math.imul(lane + 1, 0x9e3779b9) >>> 0);

/** Runs `body` on each lane's word. */
function run(body, inputs, options, on = device) {
  const b = new ShaderBuilder([inputs.length, 1, 1]);
  const words = b.buffer("u32", 0);
  const lane = b.globalId();
  const word = { get: () => words.load(lane), set: (value) => words.store(lane, value) };
  body(b, word);
  const spirv = b.build(options);
  validateSpirv(spirv);
  return runOnWords(on, spirv, inputs);
}

/** Builds a random program, and writes the same one as source text. Its state is the word `x`. */
class RandomProgram {
  source = "";
  names = 0;

  constructor(seed, b, x) {
    Object.assign(this, { pick: seededPicker(seed), b, x });
  }

  write(text) {
    this.source += `${text}\n`;
  }

  /** One bit of the state. */
  test() {
    const bit = 8 + this.pick(20);
    return { text: `((x >>> ${bit}) & 1) === 1`, build: () => this.x.get().shr(bit).and(1).eq(1) };
  }

  block(depth, jumps) {
    this.write("{");
    const addend = this.pick(1 << 30);
    this.x.set(this.x.get().mul(1664525).add(addend));
    this.write(`x = (Math.imul(x, 1664525) + ${addend}) >>> 0;`);
    for (let count = depth > 0 ? 1 + this.pick(2) : 0; count > 0; count--) {
      const form = ["if", "if", "switch", "while", "for", "doWhile", "labelled"][this.pick(7)];
      this[form](depth - 1, jumps);
    }
    if (jumps.length > 0 && this.pick(2) === 0) {
      const [test, jump] = [this.test(), jumps[this.pick(jumps.length)]];
      this.b.if(test.build(), jump.build);
      this.write(`if (${test.text}) ${jump.text};`);
    }
    this.write("}");
  }

  if(depth, jumps) {
    const test = this.test();
    this.write(`if (${test.text})`);
    const otherwise = () => {
      this.write("else");
      this.block(depth, jumps);
    };
    this.b.if(test.build(), () => this.block(depth, jumps), this.pick(2) === 0 ? otherwise : undefined);
  }

  switch(depth, jumps) {
    const inner = [...jumps, { text: "break", build: () => this.b.break() }];
    const cases = [{ values: [0, 5] }, { isDefault: true }, { values: [2] }].slice(this.pick(3)).map((each) => {
      const fallsThrough = this.pick(2) === 0;
      const body = () => {
        this.write(each.isDefault ? "default:" : each.values.map((value) => `case ${value}:`).join(""));
        this.block(Math.max(depth - 1, 0), inner);
        if (!fallsThrough) this.write("break;");
      };
      return { ...each, fallsThrough, body };
    });
    this.write("switch (x >>> 29) {");
    this.b.switch(this.x.get().shr(29), cases);
    this.write("}");
  }

  /** `counts` advances the loop's counter and tests it, so that a `continue` that skipped it would show. */
  loopParts(depth, jumps) {
    const [name, turns, counter] = [`i${this.names++}`, this.pick(4), this.b.variable("u32", 0)];
    this.write(`let ${name} = 0;`);
    const own = [
      { text: "break", build: () => this.b.break() },
      { text: "continue", build: () => this.b.continue() },
    ];
    const step = () => counter.set(counter.get().add(1));
    const counts = () => {
      step();
      return counter.get().le(turns);
    };
    const body = () => this.block(depth, [...jumps, ...own, ...own]);
    return { name, turns, step, counts, test: () => counter.get().lt(turns), body };
  }

  while(depth, jumps) {
    const { name, turns, counts, body } = this.loopParts(depth, jumps);
    this.write(`while (++${name} <= ${turns})`);
    this.b.while(counts, body);
  }

  for(depth, jumps) {
    const { name, turns, test, step, body } = this.loopParts(depth, jumps);
    this.write(`for (; ${name} < ${turns}; ${name}++)`);
    this.b.for(test, step, body);
  }

  doWhile(depth, jumps) {
    const { name, turns, counts, body } = this.loopParts(depth, jumps);
    this.write("do");
    this.b.doWhile(body, counts);
    this.write(`while (++${name} <= ${turns});`);
  }

  labelled(depth, jumps) {
    const label = this.b.label();
    this.write(`${label.name}:`);
    this.block(depth, [...jumps, { text: `break ${label.name}`, build: () => this.b.goto(label) }]);
    this.b.place(label);
  }
}

test.each([
  ["auto", 60],
  ["goto", 15],
  ["dispatch", 15],
])("random programs built under %s compute what their source does", (structurizer, count) => {
  let all = "";
  for (let seed = 0; seed < count; seed++) {
    let source = "";
    const build = (b, x) => {
      const program = new RandomProgram(seed, b, x);
      program.block(4, [{ text: "return x", build: () => b.return() }]);
      source = program.source;
    };
    // lavapipe takes about a second to compile each, so the interpreter runs most of them.
    const results = run(build, INPUTS, { structurizer }, seed < count / 15 ? device : interpreter);
    expect(results, source).toEqual(INPUTS.map(new Function("x", `${source} return x;`)));
    all += source;
  }
  for (const form of ["while (++", "for (", "do\n", "switch", "continue", "break label"]) expect(all).toContain(form);
});

test("a goto may enter a loop, and a value that it passes over is 0", () => {
  const build = (b, x) => {
    const inside = b.label();
    const total = b.variable("u32", 0);
    b.if(x.get().and(1).eq(1), () => b.goto(inside));
    const bonus = x.get().add(100);
    b.while(
      () => total.get().lt(20),
      () => {
        total.set(total.get().add(10));
        b.place(inside);
        total.set(total.get().add(1));
      },
    );
    x.set(total.get().add(bonus));
  };
  expect(run(build, [0, 1, 2, 3])).toEqual([122, 23, 124, 23]);
});

test("operations follow the type of their operands", () => {
  const build = (b, x, words) => {
    const signed = x.get().to("i32");
    const float = signed.to("f32");
    const results = [
      signed.shr(1).div(2).max(-3).to("u32"),
      x.get().shr(28).rem(4).shl(1).or(1).xor(8),
      float.div(8).sub(0.25).min(5).mul(-4).to("u32"),
      signed.lt(0).and(x.get().gt(9)).xor(float.ge(0)).to("u32"),
      float.ne(-20).not().select(words.length(), 99),
      words.atomicAdd(7, 5).add(b.localId()).add(b.workgroupId(1)),
      b.constant("u32", 1).not(),
    ];
    for (const [index, value] of results.entries()) words.store(index, value);
  };
  const b = new ShaderBuilder([1, 1, 1]);
  const words = b.buffer("u32", 0);
  const first = words.load(0);
  build(b, { get: () => first }, words);
  const spirv = b.build();
  validateSpirv(spirv);
  expect(runOnWords(device, spirv, [-20, 0, 0, 0, 0, 0, 0, 6])).toEqual([-3 >>> 0, 15, 11, 1, 8, 6, -2 >>> 0, 11]);
});

test.each([
  ["break is outside", (b) => b.break()],
  ["continue is outside", (b) => b.switch(b.globalId(), [{ isDefault: true, body: () => b.continue() }])],
  ['"far" is never placed', (b) => b.goto(b.label("far"))],
  ["placed twice", (b, label = b.label()) => [b.place(label), b.place(label)]],
  ["belongs to another shader", (b) => b.goto(new ShaderBuilder().label())],
  ["used in another", (b) => b.globalId().add(new ShaderBuilder().globalId())],
  ["a u32 is used where a bool is wanted", (b) => b.if(b.globalId(), () => {})],
  ["0.5 is not a u32", (b) => b.globalId().add(0.5)],
  ['no operation "shl"', (b) => b.constant("f32", 1).shl(1)],
  ["one value twice", (b) => b.switch(b.globalId(), [{ values: [-1, 0xffffffff], body: () => {} }])],
  ["already built", (b) => b.build()],
])("misuse is reported: %s", (message, misuse) => {
  const build = (b = new ShaderBuilder()) => [misuse(b), b.build()];
  expect(build).toThrow(expect.objectContaining({ kind: "usage", message: expect.stringContaining(message) }));
});
