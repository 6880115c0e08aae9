// Compiles standard input with the built library, in a process of its own so that its peak memory can be read.
const { readFileSync } = require("node:fs");
const { compile } = require("../../dist/index.cjs");

const code = readFileSync(0);
const state = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x08 };
const start = process.cpuUsage();
compile(code, { state });
const { user, system } = process.cpuUsage(start);
console.log(JSON.stringify({ seconds: (user + system) / 1e6, mebibytes: process.resourceUsage().maxRSS / 1024 }));
