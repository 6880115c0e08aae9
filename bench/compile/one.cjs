// Compiles a file with the built library, in a process of its own so that its peak memory can be read.
// A smaller file of the same kind comes first, to warm the compiler.
const { readFileSync } = require("node:fs");
const { compile } = require("../../dist/index.cjs");

const WARM_UP_RUNS = 30;

const [sample, code] = process.argv.slice(2).map((path) => readFileSync(path));
const state = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x08 };
const peak = () => process.resourceUsage().maxRSS / 1024;
const idle = peak();
for (let run = 0; run < WARM_UP_RUNS; run++) compile(sample, { state });
const start = process.cpuUsage();
compile(code, { state });
const { user, system } = process.cpuUsage(start);
console.log(JSON.stringify({ seconds: (user + system) / 1e6, mebibytes: peak(), added: peak() - idle }));
