/** The outside compilers and judges, in one import. Each caches what it makes, and throws where it is not installed. */
export { bindCompute } from "../../tools/corpus/aco/bind.js";
export { acoCompute, acoGraphics } from "../../tools/corpus/aco/compile.js";
export { bytesOf, floatsOf, wordsOf } from "../../tools/corpus/bytes.js";
export { compileOpenCl } from "../../tools/corpus/clang.js";
export { compileGlsl, linkGlsl } from "../../tools/corpus/glslang.js";
export { assemble } from "../../tools/corpus/llvm-mc.js";
export {
  assembleSpirv,
  disassembleSpirv,
  validateSpirv,
} from "../../tools/corpus/spirv-tools.js";
