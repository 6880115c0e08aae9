/** GCN's code and descriptors, and a pair of shaders in the manner of the PS4's compiler. */
import { assemble, bytesOf } from "./toolchain.js";

export const gcn = (source) => assemble(source, { cpu: "gfx700" });
export const region = (address, words) => ({ address, bytes: bytesOf(Uint32Array.from(words)) });
export const rawBuffer = (address, bytes) => [address, 0, bytes, 0x27fac];

/** By the numbers of AMD's manual. */
export const typedBuffer = (address, stride, records, data, number, selects = 0xfac) => [
  address,
  stride << 16,
  records,
  selects | (number << 12) | (data << 15),
];

/** A linear image. By default its texels are four normalized bytes. */
export function image(address, type, [width, height = 1, depth = 1], { data = 10, number = 0, layers = 1 } = {}) {
  return [
    address >> 8,
    (data << 20) | (number << 26),
    (width - 1) | ((height - 1) << 14),
    (0xfac | (8 << 20) | (type << 28)) >>> 0,
    (depth - 1) | ((width - 1) << 13),
    (layers - 1) << 13,
    0,
    0,
  ];
}

/** It scales its place by constant buffer 0, and hands on its second attribute and that buffer's last two words. */
export const VERTEX = {
  stage: "vertex",
  code: gcn(`
    s_swappc_b64 s[0:1], s[0:1]
    s_buffer_load_dwordx4 s[0:3], s[4:7], 0
    s_waitcnt lgkmcnt(0)
    v_mul_f32 v0, s0, v4
    v_mul_f32 v1, s1, v5
    v_mov_b32 v2, 0
    v_mov_b32 v3, 1.0
    exp pos0 v0, v1, v2, v3 done
    v_mov_b32 v6, s2
    v_mov_b32 v7, s3
    exp param0 v6, v7, v2, v3
    exp param1 v8, v9, v2, v2
    s_endpgm`),
  slots: [
    [0x12, 0, 0, 0],
    [0x17, 0, 2, 0],
    [0x02, 0, 4, 0],
  ],
  registers: [0xc0042, 8 << 1, 2, 4, 0],
  inputs: [
    [0, 4, 2],
    [1, 8, 2],
  ],
  exports: [
    [0x10, 0],
    [0x0f, 1],
  ],
};

export const FETCH = gcn(`
  s_load_dwordx4 s[8:11], s[2:3], 0
  s_load_dwordx4 s[12:15], s[2:3], 4
  s_waitcnt lgkmcnt(0)
  buffer_load_format_xy v[4:5], v0, s[8:11], 0 idxen
  buffer_load_format_xy v[8:9], v0, s[12:15], 0 idxen
  s_waitcnt 0
  s_setpc_b64 s[0:1]`);

/**
 * Its texture lies in the extended user data, and the least alpha that it keeps is three tables deep. It tints red and
 * green by its flat input, and blue by its embedded constant.
 */
export const PIXEL = {
  stage: "fragment",
  code: gcn(`
    s_mov_b64 s[34:35], exec
    s_wqm_b64 exec, exec
    s_mov_b32 m0, s8
    s_load_dwordx8 s[16:23], s[2:3], 0
    s_load_dwordx4 s[12:15], s[2:3], 8
    s_load_dwordx2 s[0:1], s[0:1], 2
    s_buffer_load_dword s9, s[4:7], 1
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p1_f32 v3, v0, attr0.y
    v_interp_p2_f32 v2, v1, attr0.x
    v_interp_p2_f32 v3, v1, attr0.y
    s_waitcnt lgkmcnt(0)
    s_load_dwordx4 s[24:27], s[0:1], 4
    image_sample v[4:7], v[2:5], s[16:23], s[12:15] dmask:15
    s_waitcnt lgkmcnt(0)
    s_buffer_load_dword s0, s[24:27], 3
    s_waitcnt 0
    v_cmp_gt_f32 vcc, s0, v7
    s_andn2_b64 s[34:35], s[34:35], vcc
    s_cbranch_scc0 end
    s_and_b64 exec, exec, s[34:35]
    s_wqm_b64 exec, exec
    v_interp_mov_f32 v0, p0, attr1.x
    v_interp_mov_f32 v1, p0, attr1.y
    v_mul_f32 v4, v4, v0
    v_mul_legacy_f32 v5, v5, v1
    v_mul_f32 v6, s9, v6
    end: s_mov_b64 exec, s[34:35]
    v_cvt_pkrtz_f16_f32 v0, v4, v5
    v_cvt_pkrtz_f16_f32 v1, v6, v7
    exp mrt0 v0, v0, v1, v1 done compr vm
    s_endpgm`),
  slots: [
    [0x0a, 0, 0, 1],
    [0x1b, 0, 2, 0],
    [0x02, 15, 4, 0],
    [0x00, 0, 16, 3],
    [0x01, 0, 24, 0],
  ],
  registers: [0xc0101, 8 << 1, 0, 4, 2, 2, 2, 0, 0x50, 15],
  inputs: [[0x0f], [0x10 | (1 << 10)]],
  embedded: bytesOf(Float32Array.of(0, 0.25, 0, 0)),
};
