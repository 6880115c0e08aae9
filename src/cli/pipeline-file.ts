/** Reads a pipeline file, with the shaders and states that it names. */
import { dirname } from "node:path";
import type { Pipeline } from "../api/compile-pipeline.js";
import { pipelineSchema } from "../driver/pipeline-schema.js";
import { contentReader, readBanks, stateFromFile } from "../driver/state-file.js";
import { conform, parseJson } from "../formats/json.js";
import { bankReader } from "../formats/memory.js";
import { decodeText } from "../formats/text.js";
import { ConfinedFolder } from "../runtime/confined-folder.js";
import { findShaderFiles, folderAround, readStateFile, shaderSizeLimit } from "../runtime/shader-files.js";
import { type InputFlags, withFlags } from "./flags.js";

const HEAD_BYTES = 1 << 16;

/** By what it holds, whatever its name. One that has no stages is still better told so than called no shader. */
export function isPipelineFile(path: string, bytes: Uint8Array): boolean {
  const head = decodeText(bytes.subarray(0, HEAD_BYTES));
  return /^\s*[{/]/.test(head) && (/["'“]stages["'”]\s*:/.test(head) || /\.jsonc?$/i.test(path));
}

export function readPipeline(path: string, bytes: Uint8Array, { allow = [], isa }: InputFlags): Pipeline {
  const file = conform(pipelineSchema, parseJson(bytes), "the pipeline");
  const home = dirname(path);
  const folder = new ConfinedFolder(home, allow);
  const read = contentReader((name, limit) => folder.read(name, limit));
  const stages = file.stages.map(({ shader, entry, state: given, constantBuffers }) => {
    const paths = findShaderFiles(folder.locate(shader));
    const beside = () => paths.state && readStateFile(folder.locate(paths.state), [home, ...allow]);
    const state = withFlags((given ? stateFromFile(given, read) : beside()) || undefined, { isa });
    if (constantBuffers) {
      const [own, others] = [bankReader(readBanks(constantBuffers, read)), state.readConstantBank];
      state.readConstantBank = (...where) => own(...where) ?? others?.(...where);
    }
    const ps5Header = paths.ps5Header === undefined ? undefined : folder.read(paths.ps5Header);
    const around = folderAround(paths.code, (name, limit) => folder.read(name, limit));
    const code = folder.read(paths.code, shaderSizeLimit(paths.code));
    return { shader: code, name: paths.code, entry, state, ps5Header, folder: around };
  });
  return { stages, state: file.state };
}
