import { assumptionRows } from "../../host/assumptions.js";

export const MAXWELL_ASSUMED = assumptionRows({
  header: ["state", "header", "Whether the code starts with a program header."],
  passInterpolation: ["state", "header", "Without a header, how the inputs of IPA.PASS are interpolated."],
  fragmentOutputs: ["state", "header", "Without a header, which registers are a fragment shader's outputs."],
  jumpTable: ["state", "constantBuffers", "Where a jump table may lead, from the code that follows it."],
  textureBank: ["state", "textureBank", "The bank that holds the handles of textures."],
  queriedShape: ["state", "texturePool", "The shape of a texture that the code only asks about."],
  codeAddress: ["state", "codeAddress", "Code that depends on its own address lies at 0."],
  windows: ["state", "sharedWindow", "No generic address lies in the window of shared memory, or of local memory."],
  negateY: ["state", "negateY", "SR_Y_DIRECTION is 1."],
  inputPrimitive: ["state", "inputPrimitive", "A geometry shader is given triangles."],
  outputPrimitive: ["state", "outputPrimitive", "Without a header, it emits triangle strips."],
  outputVertices: ["state", "outputVertices", "Without a header, a patch's vertices, or the most emitted."],
  tessellation: ["state", "tessellation", "Patches are divided equally into triangles."],
  multiprocessor: [
    "host",
    "multiprocessor",
    "No host says where a thread runs, so all are on the first multiprocessor.",
  ],
  noBreakpoints: ["behaviour", "trap", "No thread reaches a BPT.TRAP. One that does ends."],
  controlStack: ["behaviour", "controlStack", "The depth of a control stack that is kept at run time."],
});
