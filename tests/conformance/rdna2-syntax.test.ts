import { test } from "vitest";
import { expectCasePasses } from "../support/conformance.js";

test("every mnemonic of gfx1030 prints as llvm-mc prints it", () => expectCasePasses("rdna2-syntax", "gfx1030"));
