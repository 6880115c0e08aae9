/** Compute shaders in GLSL that use what some targets lack. Each lane writes a row of results. */
import { compileGlsl, wordsOf } from "./toolchain.js";

export const LANES = 32;
const EXTENSIONS = [
  ...["EXT_shader_explicit_arithmetic_types", "EXT_scalar_block_layout", "EXT_shader_subgroup_extended_types_int64"],
  ...["ARB_shader_ballot", "ARB_shader_group_vote", "AMD_shader_trinary_minmax"],
  ...["vote", "ballot", "shuffle", "shuffle_relative", "arithmetic", "clustered", "quad"].map(
    (n) => `KHR_shader_subgroup_${n}`,
  ),
];

const EDGES = [0, 1, 2, 31, 32, 63, 0x7f, 0x80, 0xffff, 0x8000, 0x7fffffff, 0x80000000, 0xffffffff, 0xfffffffe];
export const INPUTS = Uint32Array.from({ length: 256 }, (_, i) => {
  const mixed = Math.imul(Math.imul(i + 1, 0x9e3779b1) >>> 7, 0x85ebca6b) >>> 0;
  return mixed % 5 < 2 ? EDGES[(mixed >>> 8) % EDGES.length] : mixed;
});

/** `a` to `d` are each lane's inputs, and `put` appends a result. */
export function shader(body, declarations = "") {
  return compileGlsl(
    `#version 460
    ${EXTENSIONS.map((name) => `#extension GL_${name} : require`).join("\n")}
    layout(local_size_x = ${LANES}) in;
    layout(binding = 0) buffer Inputs { uint inputs[]; };
    layout(binding = 1) buffer Results { uint results[]; };
    uint id = gl_LocalInvocationIndex, count = 0;
    void put(uint x) { results[count++ * ${LANES} + id] = x; }
    void put(int x) { put(uint(x)); }
    void put(bool x) { put(uint(x)); }
    void put(float x) { put(floatBitsToUint(x)); }
    void put(uint64_t x) { put(uint(x)); put(uint(x >> 32)); }
    void put(int64_t x) { put(uint64_t(x)); }
    void put(vec4 v) { put(v.x); put(v.y); put(v.z); put(v.w); }
    void put(uvec4 v) { put(v.x); put(v.y); put(v.z); put(v.w); }
    ${declarations}
    void main() {
      uint a = inputs[id], b = inputs[id + 32], c = inputs[id + 64], d = inputs[id + 96];
      float x = float(int(a % 64) - 30) / 8.0, y = float(b % 61 + 1) / 4.0;
      ${body}
    }`,
    "comp",
    { target: "vulkan1.2" },
  );
}

/** Results by the number of their `put`, so that a difference names the expression. */
export const rows = (bytes) =>
  Array.from({ length: 64 }, (_, row) =>
    wordsOf(bytes)
      .slice(row * LANES, (row + 1) * LANES)
      .join(" "),
  );

export const puts = (expressions) =>
  expressions
    .split(";")
    .map((each) => `put(${each});`)
    .join("\n");

const LONGS =
  "uint64_t p = pack64(uvec2(a, b)), q = pack64(uvec2(c, id % 2 * d)); int64_t s = int64_t(p), t = int64_t(q);";

export const CASES = {
  "signed and unsigned words": [
    `int i = int(a), j = int(b) | 2; uint high, low; int signedHigh, signedLow;
    umulExtended(a, b, high, low); imulExtended(i, j, signedHigh, signedLow); ${puts("high; low; signedHigh; signedLow")}
    put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
    ${puts(`i / j; (i & 0xffff) % (j & 0xff); a % uint(j); i >> (c & 31); a >> (j & 31); -a; abs(i); sign(i); min(i, j); max(a, b); clamp(i, -5, 9);
    i < j; findMSB(i); findMSB(a); findLSB(a); bitCount(i); bitfieldReverse(a); bitfieldExtract(i, int(c & 15), 9);
    bitfieldInsert(a, b, 4, int(c & 15)); float(i); uint(y); int(x); i + int(0x80000000)`)}`,
  ],
  "64-bit arithmetic": [
    `${LONGS} ${puts(`p + q; p - q; p * q; -s; ~p ^ q; p << (c & 63); p >> (c & 63); s >> (c & 63); p >> 32; abs(s); sign(s);
    min(p, q); max(s, t); clamp(s, -7l, 1l << 40); p < q; s <= t; s > t; p >= q; p == q; uint64_t(a); int64_t(int(a));
    float(p); float(s); uint64_t(y * 1e12); int64_t(x * 1e15)`)}`,
  ],
  "64-bit division, vectors and loops": [
    `${LONGS} ${puts("p / (q | 1); p % (q | 1); s / (t | 2); int64_t(p >> 1) % int64_t(q >> 1 | 1)")}
    u64vec2 v = u64vec2(p, q); uint64_t kept[3] = {p, 5, q};
    for (uint i = 0; i < a % 4; i++) v = v.yx * 3ul + kept[(i + b) % 3];
    put(v[c & 1]); put(mix(v, v.yx, lessThan(v, v.yx)).x);`,
  ],
  "8-bit and 16-bit integers, in memory too": [
    `int16_t i = int16_t(a), j = int16_t(b) | 2s; uint8_t k = uint8_t(c);
    ${puts(`int(i * j); int(i / j); int(i >> 3s); uint(k + k); uint(~k); i < j; int(abs(i)); float(i); int(int8_t(k));
    pack32(u8vec4(k, a, b, 7).wzyx); uint(unpack16(d).y); int(int16_t(x)); int(shorts[id].y)`)}
    bytes[id * 3 % 32] = k; shorts[id].x = i;`,
    "layout(binding = 2) buffer Narrow { uint8_t bytes[32]; i16vec2 shorts[]; };",
  ],
  "NaNs, infinities and constants that WGSL would refuse": [
    `float n = id % 3 == 0 ? uintBitsToFloat(0x7fc00000u | a) : id % 3 == 1 ? 1.0 / 0.0 : x;
    ${puts("isnan(n); isinf(n); n != n; n < y; 3.4028235e38; -0.0; uintBitsToFloat(a > 9 ? 1u : 2u)")}
    uint zero = 0, wide = 40, table[3] = {a, b, c}; float big = 1e38;
    if (inputs[200] == 12345) { ${puts("a / zero; a << wide; table[wide]; big * big; sqrt(-big); clamp(a, wide, zero); ldexp(x, int(wide * 9)); bitfieldExtract(a, int(wide), 1)")} }`,
  ],
  "a part of a part, read before a store and used after it": [
    `float far = (grid[id] * 2.0)[0][1];
    if (a != 12345) { grid[id][0][1] = x; put(far > 1.0); }
    float near = (grid[id] * 2.0)[1][0];
    put(near > 1.0); grid[id][1][0] = x; put(near > 2.0);`,
    "layout(binding = 2) buffer Grid { mat2 grid[]; };",
  ],
  "matrices of every layout": [
    `${puts("floats[id % 5]; packed[id % 3].z; pairs[id % 2].second; rest.length(); rest[id]; pushed[id % 4]")}
    put(floatBitsToUint(byRow[id % 3][id % 2])); put(floatBitsToUint(small[id % 2]).y);
    barrier();
    if (id == 0) { byRow = mat3x2(x, y, 1, 2, 3, 4); byRow[1] = vec2(y, x); pairs[1] = pairs[0]; }`,
    `struct Pair { uint first, second; };
    layout(binding = 2, std140) buffer Padded { uint floats[5]; layout(row_major) mat3x2 byRow; mat2 small; Pair pairs[2]; uint rest[]; };
    layout(push_constant, scalar) uniform Pushed { uvec3 packed[3]; uint pushed[4]; };`,
  ],
  "gaps in a buffer that keeps its type": [
    `${puts("late; inner.v.y; inner.w; tail[id].z; tail.length()")}`,
    `struct Inner { uvec3 v; uint w; };
    layout(binding = 2) buffer Gaps { uint early; layout(offset = 40) uint late; layout(offset = 96) Inner inner; uvec3 tail[]; };`,
  ],
  "two views of one binding": [
    "put(asPairs[id].y); put(asLongs[id + 40]); asLongs[id + 80] = 0x123456789ul * a;",
    "layout(binding = 2) buffer A { uvec2 asPairs[]; }; layout(binding = 2) buffer B { uint64_t asLongs[]; };",
  ],
  atomics: [
    `if (id == 0) { tally.lowest = 0; tally.total = 0; } barrier();
    atomicMin(tally.lowest, int(a)); atomicAdd(tally.total, b); atomicMax(most[id % 3], int(c)); atomicXor(bits, d);
    put(atomicCompSwap(own[id], id % 2 == 0 ? own[id] : 5u, a));
    memoryBarrierBuffer(); barrier(); ${puts("tally.lowest; tally.total; most[1]")}`,
    `struct Tally { int lowest; uint total; }; shared Tally tally;
    layout(binding = 2) buffer Counters { int most[3]; uint bits; uint own[]; };`,
  ],
  "a switch that falls through": [
    `for (uint i = 0; i < 5; i++) {
      switch ((a + i) % 7) { case 0: b += 1; case 3: b *= 3; if (b % 2 == 0) continue; default: b ^= c; break; case 5: put(b); return; case 6: b--; }
      uint kept = c; c = d; d = kept;
    } ${puts("b; c; d")}`,
  ],
  "a barrier in a loop bounded by a load": [
    `for (uint i = 0; i < inputs[201] % 3 + 2; i++) { cells[id] = a; barrier(); a += cells[(id + i + 1) % 32]; barrier(); } put(a);`,
    "shared uint cells[32];",
  ],
  "barriers in nested loops, branches and calls": [
    `if (id == 0) turns = 3; barrier();
    for (uint i = 0; ; i++) {
      if (i == turns) break;
      if (i == 1) continue;
      for (uint j = 0; j <= i; j++) { if (b % 2 == 0) b += j; a = j % 2 == inputs[7] % 2 ? pass(a + b) : pass(a) * 3; }
      if (turns + i > 4) { put(a); return; }
    }`,
    `shared uint cells[32], turns;
    uint pass(uint value) { cells[id] = value; barrier(); value = cells[(id + 5) % 32]; barrier(); return value; }`,
  ],
  "subgroup operations": [
    `if (id % 5 != 1) { uvec4 m = subgroupBallot(a % 3 == 0); ${LONGS}
    ${puts(`m; subgroupInverseBallot(m); subgroupBallotBitCount(m); subgroupBallotExclusiveBitCount(m); subgroupBallotFindMSB(m | 1u);
    subgroupBallotFindLSB(m | 128u); subgroupAllEqual(id / 16); subgroupAny(a == 0); subgroupElect(); subgroupAdd(a);
    subgroupInclusiveAdd(a); subgroupMin(int(a)); subgroupExclusiveMax(a); subgroupInclusiveXor(a); subgroupClusteredAdd(a, 4);
    subgroupOr(a == 1); subgroupAdd(p); subgroupBroadcastFirst(q); gl_SubgroupLtMask; gl_SubgroupGeMask.x; gl_SubgroupID`)} }
    ${puts("subgroupShuffleXor(a, 3); subgroupShuffle(b > c, c % 4); subgroupQuadSwapVertical(x); subgroupQuadBroadcast(a, 2)")}`,
  ],
  "the extensions that came before subgroups": [
    puts(`ballotARB(a % 3 == 0); readInvocationARB(a, 2); readFirstInvocationARB(b); anyInvocationARB(a == 0);
    allInvocationsARB(a > 1); allInvocationsEqualARB(id < 12); gl_SubGroupLtMaskARB`),
  ],
  "specialisation constants and tables": [
    `uint sized[n]; for (int i = 0; i < n; i++) sized[i] = a * i; ${puts("sized[b % n]; both.y; on ? x : scale; table[c % 4].y")}`,
    `layout(constant_id = 0) const int n = 3; layout(constant_id = 1) const uint k = 9; layout(constant_id = 2) const bool on = false;
    layout(constant_id = 3) const float scale = 1.5; const uvec2 both = uvec2(k, k * 2 - 20);
    const vec2 table[4] = {vec2(1, 2), vec2(3, 4), vec2(5, 6), vec2(7, 8)};`,
  ],
};
