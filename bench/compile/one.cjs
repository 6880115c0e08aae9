// Compiles a file with the built library, in a process of its own so that its peak memory can be read.
//
//   node one.cjs SAMPLE WARM-UPS FILE RUNS
const { readFileSync } = require("node:fs");
const { compile } = require("../../dist/index.cjs");

const [samplePath, warmUps, path, runs] = process.argv.slice(2);
const [sample, code] = [samplePath, path].map((each) => readFileSync(each));
const state = { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x08 };
const peak = () => process.resourceUsage().maxRSS / 1024;
const idle = peak();
for (let run = 0; run < Number(warmUps); run++) compile(sample, { state });
const start = process.cpuUsage();
for (let run = 0; run < Number(runs); run++) compile(code, { state });
const { user, system } = process.cpuUsage(start);
console.log(JSON.stringify({ seconds: (user + system) / 1e6 / Number(runs), mebibytes: peak(), added: peak() - idle }));
