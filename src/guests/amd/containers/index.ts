/** The files that hold AMD code. */

import { badInput, NoShader } from "../../../support/errors.js";
import type { Container, ContainerReader, InputFile } from "../../guest.js";
import { GCN, RDNA2 } from "../generation.js";
import type { AmdState } from "../state.js";
import { isBuiltFor, readCodeObject } from "./code-object.js";
import { ElfFile, isAmdgpuElf } from "./elf.js";
import { isFetchShader, openPs4Shader } from "./ps4.js";
import { isPs5Header, readPs5Shader } from "./ps5.js";
import { openSharpEmuListing } from "./sharpemu.js";

export const RDNA2_CONTAINERS: readonly ContainerReader<AmdState>[] = [openElf, openPair, openSharpEmuListing];
export const GCN_CONTAINERS: readonly ContainerReader<AmdState>[] = [openGcnElf, openPs4Shader];

function openElf(file: InputFile): Container<AmdState> | undefined {
  const { bytes } = file;
  if (!isAmdgpuElf(bytes)) return undefined;
  const elf = new ElfFile(bytes);
  const header = elf.sectionNamed(".shader_header");
  if (!header) return isBuiltFor(elf, GCN) ? undefined : readCodeObject(elf, RDNA2, file);
  const text = elf.sectionNamed(".shader_text");
  if (!text) throw badInput("the PS5 package has a .shader_header section and no .shader_text");
  return readPs5Shader(elf.contents(header), elf.contents(text));
}

function openGcnElf(file: InputFile): Container<AmdState> | undefined {
  return isAmdgpuElf(file.bytes) ? readCodeObject(new ElfFile(file.bytes), GCN, file) : undefined;
}

function openPair({ bytes, header }: InputFile): Container<AmdState> | undefined {
  if (header) return !isPs5Header(header) && isFetchShader(header) ? undefined : readPs5Shader(header, bytes);
  if (!isPs5Header(bytes)) return undefined;
  throw new NoShader("this is a PS5 shader header without its code", { advice: "Put its .code file beside it." });
}
