import { test } from "vitest";
import { expectCasePasses } from "../support/conformance.js";

test("a batch of random graphs keeps its traces, validates and runs", () => expectCasePasses("graphs", "00"));
