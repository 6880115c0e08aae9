import { test } from "vitest";
import { suite } from "../../tools/conformance/suites/rdna2-syntax.js";
import { expectCasePasses } from "../support/conformance.js";

test("every mnemonic of gfx1030 prints as llvm-mc prints it", () => expectCasePasses(suite, "gfx1030"));
