/** The real inputs that fuzzing starts from. All are built from sources of ours, so a mutant may be kept as a test. */
import { compileGlsl } from "../corpus/glslang.js";
import { featuresOfSeed, randomProgram } from "../corpus/random-glsl/program.js";

const VERTEX = `#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int kind;
layout(binding = 0) uniform Camera { mat4 view; };
void main() {
  gl_Position = position.w > 0.5 ? view * position : position;
  uv = position.xy * 0.5;
  kind = gl_InstanceIndex;
}`;

const FRAGMENT = `#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int kind;
layout(location = 0) out vec4 color;
layout(binding = 1) uniform sampler2D picture;
layout(binding = 2) uniform samplerCube sky;
void main() {
  color = texture(picture, uv) + dFdx(uv.x);
  if (color.a < 0.25) discard;
  for (int i = 0; i < kind; i++) color += textureLod(sky, color.xyz, 1.0) * texelFetch(picture, ivec2(i), 0);
}`;

export const KERNEL = `
__attribute__((noinline)) int twice(int x) { return x > 9 ? x / 3 : 2 * x; }
constant short table[] = {3, 1, 4, 1, 5, 9, 2, 6};
kernel void k(global int *out, local int *seen, int n) {
  int own[8], id = get_local_id(0);
  for (int i = 0; i < n; i++) own[i & 7] = twice(table[(i + id) & 7]);
  seen[id] = atomic_add(out, own[id & 7]);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = seen[id ^ 1];
}`;

export const graphicsSpirv = (): Record<"vertex" | "fragment", Uint32Array> => ({
  vertex: compileGlsl(VERTEX, "vert"),
  fragment: compileGlsl(FRAGMENT, "frag"),
});

export function computeSpirv(): Uint32Array[] {
  return [0, 3, 5, 7].map((seed) => compileGlsl(randomProgram(seed, { ...featuresOfSeed(seed), size: 5 }).source));
}

export const STATE = `{ // A comment.
  "isa": "rdna2", "stage": "compute", "waveSize": 64, "workgroupSize": [64, 1, 1], "rsrc1": "0x602c0041",
  "rsrc2": "0x00000090", "scratchBytes": 0, "userData": [65536, "0x8000", 16, "0x31016fac", 0, 0, 0, 0],
  "memory": [{ "address": "0x800000010000", "hex": "01000000020000000300000004000000" }],
}`;

export const IR = `wave 64
$Block = struct {u32 "count" [Offset 0], $Words [Offset 16]} [Block]
$Words = array<u32> [ArrayStride 4]
@buffer: ptr<StorageBuffer, $Block> = variable [DescriptorSet 0, Binding 2]
entry GLCompute "main" &main [LocalSize 64 1 1]
func &main() -> void {
  var ^v0: f32
entry:
  %p: ptr<StorageBuffer, u32> = accessChain @buffer, 0
  %n: u32 = load %p at 0x10
  setVar<^v0> -1.5:f32
  jump -> loop
loop: merge done continue latch
  %i: u32 = phi entry %n, latch %next
  switch<{values: [1, 2], targets: [1, 1]}> %i -> latch, done
latch:
  %next: u32 = iadd %i, 0xffffffff
  jump -> loop
done:
  return
}`;

export const MAXWELL_STATE = `{ "isa": "maxwell", "stage": "compute", "workgroupSize": [32, 2, 1], "sharedBytes": 256,
  "localBytes": 64, "textureBank": 2, "header": false, "constantBuffers": { "0": { "words": [0, 1, 2, 3] } } }`;

export const HOST = `{ "profile": { "subgroupSize": 32, "storageBufferAlignment": 16, "sharedBytes": 32768 },
  "bindings": { "buffers": { "set": 1, "binding": 2 } }, "pushConstants": { "offset": 0, "size": 128 },
  "translation": { "kind": "page-table", "pageBits": 16, "levels": [16, 16] }, "bindlessCount": 64, "threadLimit": false }`;

/** They run `code.bin`, which stores through the descriptor in `STATE`, and `kernel.hsaco`. */
export const JOBS = [
  `{ "shader": "code.bin", "state": ${STATE}, "groups": [1, 1, 1], "constantBuffers": { "0": "code.bin" },
    "memory": [{ "address": "0x800000020000", "file": "code.bin", "save": "out.bin" }],
    "images": [{ "address": "0x1000", "size": [2, 1], "format": "R8_UNORM", "hex": "0102", "save": ["a.png", "a.f32"] }] }`,
  `{ "shader": "kernel.hsaco", "entry": "k", "threads": [3], "workgroupSize": [2, 1, 1], "globalOffset": [0, 0, 0],
    "args": [{ "zeros": 64, "save": "out.bin" }, { "localBytes": 256 }, { "hex": "07000000" }] }`,
];

export const SMALL_KERNEL = "kernel void k(global int *out, local int *seen, int n) { out[get_global_id(0)] = n; }";

/** No value crosses a block but through a variable, so the module stays sound wherever its branches lead. */
export const BRANCHES = `#version 450
layout(binding = 0) buffer Data { uint a, b; };
void count() {
  for (; a < 9u; a++) if (b == a) return;
  b++;
}
void main() {
  while (a < 100u) {
    switch (a & 3u) {
      case 0u: a += b;
      case 1u: if (b > 7u) continue; break;
      default: do { b--; if (a == b) break; count(); } while (b > 3u);
    }
    if (a == 5u) return; else a++;
  }
}`;
