/** The ways that a shader gets into the page without a file: an example, or pasted text. */
import examples from "../../examples/compiled.json" with { type: "json" };
import type { Json } from "../json.js";
import type { Shader, Source } from "../protocol.js";

export const fromBase64 = (text: string): Blob =>
  new Blob([Uint8Array.from(atob(text), (character) => character.charCodeAt(0))]);

export function shaderOf(name: string, code: Blob, state: Json = {}): Shader {
  return { name, origin: Math.random(), code, state, files: [] };
}

export const EXAMPLES = examples.map(({ name, title, guests, code, state }): { title: string; source: Source } => ({
  title,
  source: { name, guests, shaders: [shaderOf(name, fromBase64(code), state)] },
}));
