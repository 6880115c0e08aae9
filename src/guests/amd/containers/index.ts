/** The files that hold AMD code. */

import { badInput, NoShader } from "../../../support/errors.js";
import type { Container, ContainerReader, InputFile } from "../../guest.js";
import type { AmdState } from "../state.js";
import { readCodeObject } from "./code-object.js";
import { ElfFile, isAmdgpuElf } from "./elf.js";
import { isPs5Header, readPs5Shader } from "./ps5.js";
import { openSharpEmuListing } from "./sharpemu.js";

export const CONTAINERS: readonly ContainerReader<AmdState>[] = [openElf, openPair, openSharpEmuListing];

function openElf({ bytes, state, entry }: InputFile): Container<AmdState> | undefined {
  if (!isAmdgpuElf(bytes)) return undefined;
  const elf = new ElfFile(bytes);
  const header = elf.sectionNamed(".shader_header");
  if (!header) return readCodeObject(elf, state.codeAddress, entry);
  const text = elf.sectionNamed(".shader_text");
  if (!text) throw badInput("the PS5 package has a .shader_header section and no .shader_text");
  return readPs5Shader(elf.contents(header), elf.contents(text));
}

function openPair({ bytes, header }: InputFile): Container<AmdState> | undefined {
  if (header) return readPs5Shader(header, bytes);
  if (!isPs5Header(bytes)) return undefined;
  throw new NoShader("this is a PS5 shader header without its code", { advice: "Put its .code file beside it." });
}
