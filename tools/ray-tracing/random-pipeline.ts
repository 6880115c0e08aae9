/**
 * Seeded pipelines of a ray-generation shader and callables. Calls lie in nested ifs, switches, loops and functions,
 * and just before jumps. All arithmetic is exact, so that any two right runs agree bit for bit.
 */
import type { RayPipeline } from "../../src/index.js";
import { seededPicker } from "../corpus/graphs/random.js";
import { rayShader } from "./glsl.js";

/** The most calls that are open at once. */
export const RANDOM_DEPTH = 3;
const CALLABLES = 3;

const DECLARATIONS = `
struct Data { uint hash; uint depth; vec2 sum; bool odd; };
layout(location = 0) callableDataEXT Data data;
layout(binding = 0) buffer Results { uint results[]; };
layout(push_constant) uniform Constants { uint salt; uvec2 keys[2]; };
#define LANE (gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x)
uint hash, depth;
void stir(uint value) { hash = (hash ^ value) * 747796405u + 2891336453u; hash ^= hash >> 15; }
`;

/** The kinds of variable: how one is declared, changed and read. `$` is its name and `#` a small number. */
const VARIABLES: readonly { declare: string; change?: string; read: string }[] = [
  { declare: "uint $ = hash >> #;", change: "$ += hash;", read: "$" },
  { declare: "uint $ = hash * 3u + #u;", read: "$" },
  { declare: "float $ = float(hash & 63u);", change: "$ = mod($ + #.0, 64.0);", read: "uint($)" },
  { declare: "bool $ = (hash & (16u << #)) != 0u;", change: "$ = !$;", read: "uint($)" },
  { declare: "bool $ = hash % 3u == 0u;", read: "($ ? 5u : #u)" },
  { declare: "uint $ = LANE * 4u + #u;", read: "$" },
  { declare: "uint $ = keys[# % 2].y ^ salt;", read: "$" },
  { declare: "uvec4 $ = uvec4(hash) >> uvec4(1, 5, 9, #);", change: "$ = $ * 3u + 1u;", read: "($.x ^ $.w)" },
  {
    declare: "vec3 $ = vec3(uvec3(hash) >> uvec3(28, 27, 26));",
    change: "$ = $.yzx;",
    read: "uint(dot($, vec3(1, 2, #)))",
  },
  { declare: "uint $[3] = uint[](hash, #u, hash >> 7);", change: "$[hash % 3u] ^= hash;", read: "$[(hash >> 4) % 3u]" },
];

interface Context {
  variables: { name: string; kind: (typeof VARIABLES)[number] }[];
  jumps: string[];
  mayUseHelper: boolean;
}

class Writer {
  private names = 0;
  /** What is left of the calls that the function being written may make. */
  private calls = 0;

  /** Its calls go to the callables from `firstCallee` on. */
  constructor(
    private readonly pick: (bound: number) => number,
    private readonly firstCallee: number,
  ) {}

  shader(head: string, start: string, end: string): string {
    this.calls = 1;
    const helper = this.block({ variables: [], jumps: ["return hash >> 3;"], mayUseHelper: false }, 1);
    this.calls = 3;
    const body = this.block({ variables: [], jumps: [`{ ${end} return; }`], mayUseHelper: true }, 3);
    return `${DECLARATIONS}${head}\nuint helper() {\n${helper}\nreturn hash;\n}\nvoid main() {\n${start}\n${body}\n${end}\n}\n`;
  }

  private choose<Item>(items: readonly Item[]): Item {
    return items[this.pick(items.length)]!;
  }

  private fill(template: string, name: string): string {
    return template.replaceAll("$", name).replaceAll("#", () => String(1 + this.pick(8)));
  }

  private test(): string {
    return `(hash >> ${this.pick(24)} & 3u) ${this.choose(["== 0u", "!= 0u", "< 2u"])}`;
  }

  private block(outer: Context, depth: number): string {
    const own = Array.from({ length: 1 + this.pick(3) }, () => ({
      name: `v${this.names++}`,
      kind: this.choose(VARIABLES),
    }));
    const context = { ...outer, variables: [...outer.variables, ...own] };
    const lines = own.map(({ name, kind }) => this.fill(kind.declare, name));
    for (let count = 1 + this.pick(3); count > 0; count--) lines.push(this.statement(context, depth));
    for (const { name, kind } of own) lines.push(`stir(${this.fill(kind.read, name)});`);
    return `{\n${lines.join("\n")}\n}`;
  }

  private statement(context: Context, depth: number): string {
    const form = this.pick(depth > 0 ? 10 : 4);
    if (form === 0) {
      const { name, kind } = this.choose(context.variables);
      return this.fill(`${kind.change ?? ""} stir(${kind.read});`, name);
    }
    if (form < 3) return this.call(context);
    if (form === 3) return `if (${this.test()}) { ${this.call(context)} ${this.choose(context.jumps)} }`;
    const inner = (...jumps: string[]): string =>
      this.block({ ...context, jumps: [...context.jumps, ...jumps, ...jumps] }, depth - 1);
    if (form === 4) return `if (${this.test()}) ${inner()}`;
    if (form === 5) return `if (${this.test()}) ${inner()} else ${inner()}`;
    if (form === 6)
      return `switch (hash >> 30) { case 0u: ${inner("break;")} case 2u: ${inner("break;")} break; default: stir(1u); }`;
    const i = `i${this.names++}`;
    const body = inner("break;", "continue;");
    if (form === 7) return `uint ${i} = 0u; do ${body} while (++${i} < 2u);`;
    return `for (uint ${i} = hash >> 31; ${i} < 2u; ${i}++) ${body}`;
  }

  private call({ mayUseHelper }: Context): string {
    const callees = CALLABLES - this.firstCallee;
    if (callees === 0 || this.calls-- <= 0) return `stir(${this.pick(100)}u);`;
    // The left operand is a temporary that has to survive the call.
    if (mayUseHelper && this.pick(4) === 0) return "stir((hash >> 9) + helper());";
    const index =
      this.pick(2) === 0
        ? `${this.firstCallee + this.pick(callees)}`
        : `${this.firstCallee}u + (hash >> 8) % ${callees}u`;
    return `if (depth < ${RANDOM_DEPTH}u) {
      data = Data(hash, depth + 1u, vec2(hash & 7u, 1), (hash & 32u) != 0u);
      executeCallableEXT(${index}, 0);
      stir(data.hash + uint(data.odd ? data.sum.x : data.sum.y));
    }`;
  }
}

/** With an odd seed callables may call themselves and each other. The result of each invocation goes to binding 0. */
export function randomPipeline(seed: number): RayPipeline {
  const pick = seededPicker(seed);
  const raygen = new Writer(pick, 0).shader("", "hash = salt; depth = 0u; stir(LANE);", "results[LANE] = hash;");
  const callables = Array.from({ length: CALLABLES }, (_, index) =>
    new Writer(pick, seed % 2 === 1 ? 0 : index + 1).shader(
      "layout(location = 1) callableDataInEXT Data given;",
      `hash = given.hash + ${index}u; depth = given.depth;`,
      "given.hash = hash; given.sum += vec2(1, depth); given.odd = given.odd != (hash % 2u == 1u);",
    ),
  );
  return {
    raygen: rayShader("rgen", raygen),
    callables: callables.map((source, index) => rayShader("rcall", source, `${index}.rcall`)),
  };
}
