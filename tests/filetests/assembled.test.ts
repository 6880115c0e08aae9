/** Each RDNA2 file test ends with its machine code, so that running it takes no assembler. `UPDATE=1` rewrites that. */
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { guestFiles, readGuestFile } from "./guest-file.js";

test.each(guestFiles(/\.s$/))("%s holds what llvm-mc makes of it", (name) => {
  const { path, text, source, waveSize, digest, assembled } = readGuestFile(name);
  const fresh = `${digest} ${Buffer.from(assemble(source, { waveSize })).toString("hex")}`;
  if (!process.env.UPDATE) expect(assembled).toBe(fresh);
  else writeFileSync(path, `${text.replace(/^; assembled: .*/m, "").trimEnd()}\n\n; assembled: ${fresh}\n`);
});
