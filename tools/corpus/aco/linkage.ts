/**
 * The registers that link a vertex shader to a fragment shader. RADV derives them for each pipeline from what its
 * cache records of the two shaders, and so do we.
 */
import type { AmdState } from "../../../src/guests/amd/state.js";

/** Offsets within a vertex shader's record. */
const VERTEX = { parameters: 0xd4, clipMask: 0x114, cullMask: 0x115, pointSize: 0x118, layer: 0x119, viewport: 0x11b };

/** Offsets within a fragment shader's record. */
const FRAGMENT = {
  writesDepth: 0x2c3,
  writesSampleMask: 0x2c5,
  readsPointCoord: 0x2c6,
  readsPrimitiveId: 0x2c7,
  readsLayer: 0x2c8,
  readsViewport: 0x2c9,
  distances: 0x2ca,
  inputMask: 0x2cc,
  flatMask: 0x2d4,
  discards: 0x2e8,
};

/** Mesa's numbers for varyings, which index `VERTEX.parameters`. */
const VARYING = { distances: 17, primitiveId: 21, layer: 22, viewport: 23, generic: 32 };

/** Of SPI_PS_INPUT_CNTL. */
const INPUT = { noParameter: 0x20, flat: 1 << 10, pointSprite: 1 << 17 };

/** Export formats. */
const FORMAT = { r32: 1, uint16: 7, abgr32: 9 };

export function vertexLinkage(vertex: DataView): AmdState {
  const byte = (name: keyof typeof VERTEX): number => vertex.getUint8(VERTEX[name]);
  const distances = byte("clipMask") | byte("cullMask");
  const miscellany = (byte("pointSize") << 16) | (byte("layer") << 18) | (byte("viewport") << 19);
  const vectors = Number(miscellany !== 0) | (Number((distances & 0x0f) !== 0) << 1) | (Number(distances > 0x0f) << 2);
  return { vsOutCntl: byte("clipMask") | (distances << 8) | miscellany | (vectors << 21) };
}

export function fragmentLinkage(vertex: DataView, fragment: DataView): AmdState {
  const byte = (name: keyof typeof FRAGMENT): number => fragment.getUint8(FRAGMENT[name]);
  const inputs: number[] = [];
  const read = (varying: number): void => {
    const parameter = vertex.getUint8(VERTEX.parameters + varying);
    const flat = (fragment.getUint32(FRAGMENT.flatMask, true) >>> inputs.length) & 1;
    inputs.push(parameter < 32 ? parameter | (flat * INPUT.flat) : INPUT.noParameter);
  };
  if (byte("readsPrimitiveId")) read(VARYING.primitiveId);
  if (byte("readsLayer")) read(VARYING.layer);
  if (byte("readsViewport")) read(VARYING.viewport);
  if (byte("readsPointCoord")) inputs.push(INPUT.pointSprite | INPUT.noParameter);
  for (let vector = 0; 4 * vector < byte("distances"); vector++) read(VARYING.distances + vector);
  for (let index = 0; index < 32; index++) {
    if ((fragment.getUint32(FRAGMENT.inputMask, true) >>> index) & 1) read(VARYING.generic + index);
  }
  const [depth, sampleMask] = [byte("writesDepth"), byte("writesSampleMask")];
  const withDepth = sampleMask ? FORMAT.abgr32 : FORMAT.r32;
  return {
    psInputCntl: inputs,
    dbShaderControl: depth | (byte("discards") << 6) | (sampleMask << 8),
    depthExportFormat: depth ? withDepth : sampleMask * FORMAT.uint16,
  };
}
