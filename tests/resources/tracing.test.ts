import { describe, expect, test } from "vitest";
import { encodeImage } from "../../src/guests/amd/descriptors/layouts.js";
import { describeOrigin } from "../../src/host/origins.js";
import { resolveBindings } from "../../src/host/resolve.js";
import { compile } from "../../src/index.js";
import { bufferDescriptor, eachLane, INPUT, pointer, runAssembly, TABLE } from "../support/guest-memory.js";
import { assemble, bytesOf } from "../support/toolchain.js";

/** Four buffers, or four images, of which the nth holds 100 n, 100 n + 1, and so on. */
const WORDS = Uint32Array.from({ length: 256 }, (_, index) => 100 * (index >> 6) + (index & 63));
const buffer = (n) => bufferDescriptor(INPUT + 256 * n, 32);
const image = (n, format = "R32_UINT") =>
  encodeImage({ address: INPUT + 256 * n, shape: "2d", format, size: [8, 1, 1] });
const table = (describe) => [TABLE, Uint32Array.from([0, 1, 2, 3].flatMap((n) => describe(n)))];

const KINDS = {
  buffer: {
    describe: buffer,
    registers: "s[8:11]",
    load: "s_load_dwordx4",
    bytes: 16,
    use: "v_lshlrev_b32 v2, 2, v0\nbuffer_load_dword v1, v2, s[8:11], 0 offen",
  },
  image: {
    describe: image,
    registers: "s[8:15]",
    load: "s_load_dwordx8",
    bytes: 32,
    use: "v_mov_b32 v2, v0\nv_mov_b32 v3, 0\nimage_load v1, v[2:3], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm",
  },
};

describe.each(Object.entries(KINDS))(
  "a descriptor of a %s is found",
  (kind, { describe, registers, load, bytes, use }) => {
    const run = (source, userData, job) =>
      runAssembly(source, {
        userData: [...pointer(TABLE), ...userData],
        memory: [[INPUT, WORDS], table(describe)],
        ...job,
      });
    const bindings = ({ reflection }) =>
      kind === "image" ? reflection.separate_images : reflection.ssbos.slice(0, -1);

    test("through a nested table and a spill, and its loads vanish", () => {
      const source = `
      s_load_dwordx2 s[4:5], s[4:5], 8
      v_writelane_b32 v7, s4, 3
      s_mov_b32 s4, 0
      v_readlane_b32 s4, v7, 3
      ${load} ${registers}, s[4:5], ${2 * bytes}
      ${use}`;
      const root = [TABLE + 0x1000, Uint32Array.of(0, 0, ...pointer(TABLE))];
      const found = runAssembly(source, {
        userData: pointer(root[0]),
        memory: [[INPUT, WORDS], table(describe), root],
        on: "interpreter",
      });
      expect(found.lanes).toEqual(eachLane((lane) => 200 + lane));
      const { origins, ubos, push_constants, needs } = found.reflection;
      const [{ source: from }] = bindings(found);
      expect(describeOrigin(origins, (from.words ?? from.descriptor)[0])).toBe(
        `[[s4 + 0x8] + 0x${(2 * bytes).toString(16)}]`,
      );
      expect([ubos, push_constants, needs.pointers]).toEqual([[], [], undefined]);
    });

    test("at an index that the host can compute", () => {
      const found = run(`s_mul_i32 s6, s6, ${bytes}\n${load} ${registers}, s[4:5], s6\n${use}`, [3]);
      expect(found.lanes).toEqual(eachLane((lane) => 300 + lane));
      expect(bindings(found).map(({ array }) => array)).toEqual([undefined]);
    });

    test.each([1, 2, 3])("among those that a loop of %i turns picks from", (turns) => {
      const source = `
      ${load} ${registers}, s[4:5], 0
      v_mov_b32 v4, 0
      top:
      ${use}
      v_add_nc_u32 v4, v4, v1
      s_add_u32 s16, s4, ${bytes}
      s_add_u32 s17, s4, ${3 * bytes}
      s_bitcmp1_b32 s6, 0
      s_cselect_b32 s16, s16, s17
      s_mov_b32 s17, s5
      ${load} ${registers}, s[16:17], 0
      s_sub_u32 s6, s6, 1
      s_cmp_lg_u32 s6, 0
      s_cbranch_scc1 top
      v_mov_b32 v1, v4`;
      const found = run(source, [turns]);
      expect(found.lanes).toEqual(eachLane((lane) => [0, 300, 400][turns - 1] + turns * lane));
      expect(bindings(found)).toHaveLength(3);
      expect(found.reflection.needs.pointers).toBeUndefined();
    });

    const waterfall = (select) => `
    v_and_b32 v5, 3, v0
    s_mov_b32 s20, exec_lo
    top:
    v_readfirstlane_b32 s6, v5
    v_cmp_eq_u32 vcc_lo, s6, v5
    s_and_saveexec_b32 s21, vcc_lo
    ${select}
    ${use}
    s_xor_b32 exec_lo, exec_lo, s21
    s_cbranch_execnz top
    s_mov_b32 exec_lo, s20`;

    test("for each lane, in a waterfall loop", () => {
      const found = run(waterfall(`s_mul_i32 s6, s6, ${bytes}\n${load} ${registers}, s[4:5], s6`), []);
      expect(found.lanes).toEqual(eachLane((lane) => 100 * (lane & 3) + lane));
      expect(bindings(found).map(({ array }) => array)).toEqual(kind === "image" ? [[4]] : [undefined]);
    });

    test("when the code computes its words", () => {
      const step = kind === "image" ? 1 : 256;
      const select = `${load} ${registers}, s[4:5], 0\ns_mul_i32 s6, s6, ${step}\ns_add_u32 s8, s8, s6`;
      const found = run(waterfall(select), [], { resident: { images: [3, 1, 0].map((n) => image(n)) } });
      const isNull = (lane) => kind === "image" && (lane & 3) === 2;
      expect(found.lanes).toEqual(eachLane((lane) => (isNull(lane) ? 0 : 100 * (lane & 3) + lane)));
    });
  },
);

describe("errors name the chain", () => {
  const run = (kind, descriptor, at = TABLE) => {
    const { load, registers, use } = KINDS[kind];
    const memory = [
      [INPUT, WORDS],
      [TABLE, Uint32Array.of(...Array(8).fill(0), ...descriptor, 0, 0, 0, 0)],
    ];
    return () => runAssembly(`${load} ${registers}, s[4:5], 0x20\n${use}`, { userData: pointer(at), memory });
  };

  test("of a descriptor of the wrong kind", () => {
    expect(run("buffer", image(0))).toThrow(
      "the descriptor at [s4 + 0x20] is used as a buffer, but describes an image",
    );
    expect(run("image", buffer(0))).toThrow(
      "the descriptor at [s4 + 0x20] is used as an image, but describes a buffer",
    );
  });

  test("of a table outside the given memory", () => {
    expect(run("buffer", buffer(0), TABLE + 0x5000)).toThrow(
      /\[s4 \+ 0x20\] lies at 0x800000035020, outside the given memory/,
    );
  });

  test("but not of a descriptor that the draw branches round", () => {
    const { load, registers, use } = KINDS.image;
    const source = `v_mov_b32 v1, 7\ns_cmp_eq_u32 s6, 0\ns_cbranch_scc1 done\n${load} ${registers}, s[4:5], 0\n${use}\ndone:`;
    const withFlag = (flag) => runAssembly(source, { userData: [...pointer(TABLE), flag], memory: [table(buffer)] });
    const { lanes, reflection } = withFlag(0);
    expect(lanes).toEqual(eachLane(() => 7));
    expect(reflection.specialized.map(({ field }) => field)).toContain("branch");
    expect(() => withFlag(1)).toThrow("[s4] is used as an image");
  });

  test("of an unknown format", () => {
    const words = image(0).map((word, index) => (index === 1 ? (word & 0xe00f_ffff) | (100 << 20) : word));
    expect(run("image", words)).toThrow("the descriptor at [s4 + 0x20] has the unknown format 100");
  });
});

describe("a shader compiled with no descriptors", () => {
  const source = `
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_load_dwordx8 s[8:15], s[0:1], 0x20
    s_load_dwordx4 s[16:19], s[0:1], 0x10
    v_lshlrev_b32 v2, 2, v0
    buffer_load_dword v1, v2, s[16:19], 0 offen
    image_load v1, v[0:1], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm
    v_cvt_f32_u32 v1, v1
    buffer_store_dword v1, v2, s[4:7], 0 offen
    s_endpgm`;
  const { reflection } = compile(assemble(source), { state: { isa: "rdna2" } });
  const staleWith = (written, read, texture) => {
    const bytes = bytesOf(Uint32Array.of(...written, ...read, ...texture));
    const readMemory = (address, length) => bytes.subarray(address - TABLE, address - TABLE + length);
    return resolveBindings(JSON.parse(JSON.stringify(reflection)), { userData: pointer(TABLE), readMemory }).stale;
  };

  test("says what it assumed", () => {
    expect(reflection.assumptions).toContainEqual(expect.objectContaining({ value: "uint texels" }));
  });

  test("fits the usual ones", () => expect(staleWith(buffer(0), buffer(1), image(2))).toEqual([]));

  test.each([
    ["alignment of [s0]", bufferDescriptor(INPUT + 4, 32), buffer(1), image(2)],
    ["size of [s0 + 0x8]", bufferDescriptor(INPUT, 30), buffer(1), image(2)],
    ["rangeCheck of [s0 + 0x1c]", buffer(0), bufferDescriptor(INPUT + 256, 32, { rangeCheck: 1 }), image(2)],
    ["overlaps", buffer(0), buffer(0), image(2)],
    ["format of texture0 is R32_SFLOAT", buffer(0), buffer(1), image(2, "R32_SFLOAT")],
  ])("is stale by the %s", (reason, ...descriptors) => {
    expect(staleWith(...descriptors)).toEqual([expect.stringContaining(reason)]);
  });
});

test("user registers beyond the push constants go into a uniform buffer", () => {
  const source = "v_mov_b32 v1, s4\nv_mov_b32 v2, s5\nv_mov_b32 v3, s6";
  const { lanes, reflection } = runAssembly(source, {
    userData: [7, 8, 9],
    results: 3,
    pushConstants: new Uint8Array(120),
  });
  expect(lanes[0]).toEqual([7, 8, 9]);
  expect(reflection.push_constants.map(({ name, offset }) => [name, offset])).toEqual([
    ["s4", 120],
    ["s5", 124],
  ]);
  expect(reflection.ubos.map(({ source }) => source.kind)).toEqual(["parameters"]);
});
