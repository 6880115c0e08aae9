import { assumptionRows } from "../../host/assumptions.js";

export const AMD_ASSUMED = assumptionRows({
  chip: ["state", "target", "Which chip's meaning the three legacy multiply-adds have."],
  waveSize: ["state", "waveSize", "The lanes of a wave, from the width of the code's masks."],
  userRegisters: ["state", "rsrc2", "The number of user SGPRs, and the size of LDS."],
  sharedVgprs: ["state", "rsrc3", "There are shared VGPRs."],
  primitiveShader: ["state", "ngg", "Whether a vertex shader runs as a primitive shader."],
  positionExports: ["state", "vsOutCntl", "What the exports after the position hold."],
  pixelInputs: ["state", "psInputAddr", "Which registers a pixel shader starts with."],
  attributeSlots: ["state", "psInputCntl", "Attribute n reads parameter n."],
  frontFace: ["state", "barycCntl", "Whether the front face is a float or an integer."],
  colorPacking: ["state", "colorExportFormat", "The format of a packed colour."],
  floatTargets: ["state", "targetTypes", "A render target that is given 32 bits holds floats."],
  vertexInputs: ["state", "fetchShader", "With no fetch shader, the host gives the vertex inputs."],
  floatAttributes: ["state", "attributeTypes", "Such an input holds floats."],
  stepRates: ["state", "instanceStepRates", "Per-instance data moves on with every instance."],
  imageShape: ["state", "memory", "An image's shape on GCN, from the addresses that the code prepares."],
  bufferDescriptor: ["state", "memory", "A buffer's addressing or format, from how the code uses it."],
  borderColors: [
    "state",
    "borderColors",
    "The colour of a border that a bindless sampler takes from the guest's table.",
  ],
  unusedBarycentrics: [
    "host",
    "host.profile.features.fragmentShaderBarycentric",
    "A barycentric that a lane may find left in its register stands for an undefined value.",
  ],
  noThreadIds: [
    "behaviour",
    "memory",
    "In a graphics stage, a descriptor that is only known at run time has no ADD_TID.",
  ],
  hardwareRegister: ["behaviour", "stage", "A register that tells of the guest's GPU, such as HW_ID, reads 0."],
  orderedCount: [
    "behaviour",
    "gdsAddress",
    "The waves of a graphics stage take their turns at an ordered counter in any order.",
  ],
  culling: ["behaviour", "ngg", "A branch in a primitive shader only turns culling on."],
});
