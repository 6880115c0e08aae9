/** Callable-heavy pipelines. They use integers only, so the outputs must be equal bit for bit. */
import type { RayPipeline } from "../../src/index.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";

export interface BenchPipeline {
  name: string;
  pipeline: RayPipeline;
  /** The most calls that are open at once. */
  depth: number;
}

const COMMON = `
struct Data { uvec4 state; uint depth; };
layout(location = 0) callableDataEXT Data data;
uint scramble(uint x) { x = x * 747796405u + 2891336453u; return x ^ (x >> 15); }
uvec4 churn(uvec4 v, uint key) { return (v.yzwx * key + (v >> 7)) ^ v.wxyz; }
`;

const MATERIALS = 8;
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** The body has `lane` and `total`. */
function raygen(body: string): RayPipeline["raygen"] {
  return rayShader(
    "rgen",
    `${COMMON} layout(binding = 0) buffer Results { uint results[]; };
    void main() {
      uint lane = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
      uvec4 total = uvec4(scramble(lane), lane, 3, 4);
      ${body}
      results[lane] = total.x ^ total.y ^ total.z ^ total.w;
    }`,
  );
}

function callable(body: string): RayPipeline["raygen"] {
  return rayShader("rcall", `${COMMON} layout(location = 1) callableDataInEXT Data given; void main() { ${body} }`);
}

/** Leaves of different lengths. */
function materials(rounds: number): RayPipeline["raygen"][] {
  const round = (key: number): string => `given.state = churn(given.state, ${1001 + 2 * key}u);`;
  return range(MATERIALS).map((index) =>
    callable(
      range(rounds + index)
        .map((step) => round(index * 100 + step))
        .join("\n"),
    ),
  );
}

function callsInLoop(turns: number, index: string): string {
  return `for (uint turn = 0; turn < ${turns}; turn++) {
    data = Data(total, 0);
    executeCallableEXT(${index}, 0);
    total += data.state;
  }`;
}

/** Blends two materials, which it picks by constant indexes behind a switch. */
function layered(): RayPipeline["raygen"] {
  const call = (source: string): string => {
    const cases = range(4).map((index) => `case ${index}: executeCallableEXT(${index}, 0); break;`);
    return `data = Data(${source}, 0); switch (scramble(${source}.x) & 3u) { ${cases.join(" ")} }`;
  };
  return callable(`${call("given.state")} uvec4 base = data.state; ${call("base")} given.state ^= base + data.state;`);
}

/** Each level calls once, and about half the time twice. */
const TREE = `uvec4 own = churn(churn(given.state, 77u), 79u);
  for (uint child = 0; given.depth < 5 && child <= (own.x >> 9 & 1u); child++) {
    data = Data(own + child, given.depth + 1);
    executeCallableEXT(0, 0);
    given.state += data.state;
  }
  given.state ^= own;`;

function chain(calls: number): string {
  const steps = range(calls).map(
    (step) => `data = Data(total, 0); executeCallableEXT(${step % MATERIALS}, 0);
    uint kept${step} = data.state.x; total ^= data.state;`,
  );
  return `${steps.join("\n")} total.y += ${range(calls)
    .map((step) => `kept${step} * ${2 * step + 1}u`)
    .join(" + ")};`;
}

export function benchPipelines(): BenchPipeline[] {
  const anyMaterial = `scramble(total.x) % ${MATERIALS}`;
  const flat = (name: string, body: string, rounds: number): BenchPipeline => {
    return { name, pipeline: { raygen: raygen(body), callables: materials(rounds) }, depth: 1 };
  };
  return [
    flat("one material a turn", callsInLoop(32, `turn % ${MATERIALS}`), 4),
    flat("divergent materials", callsInLoop(32, anyMaterial), 4),
    flat("heavy divergent materials", callsInLoop(8, anyMaterial), 48),
    flat("chain of 32 calls", chain(32), 4),
    {
      name: "layered materials",
      pipeline: { raygen: raygen(callsInLoop(12, `${MATERIALS}`)), callables: [...materials(4), layered()] },
      depth: 2,
    },
    {
      name: "recursive tree",
      pipeline: { raygen: raygen(callsInLoop(2, "0")), callables: [callable(TREE)] },
      depth: 6,
    },
  ];
}
