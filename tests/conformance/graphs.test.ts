import { test } from "vitest";
import { suite } from "../../tools/conformance/suites/graphs.js";
import { expectCasePasses } from "../support/conformance.js";

test("a batch of random graphs keeps its traces, validates and runs", () => expectCasePasses(suite, "00"));
