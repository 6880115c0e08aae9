import { test } from "vitest";
import { expectCasePasses } from "../support/conformance.js";

test("libclc comes through whole, valid and structured", () => expectCasePasses("libclc", "spirv64-mesa3d-.spv"));

test.each(["gl-transitions/GridFlip", "gl-transitions/InvertedPageCurl"])("%s survives losing its merges", (name) =>
  expectCasePasses("erased-merges", name),
);
