// Compiles a file with the built library, in a process of its own so that its peak memory can be read.
//
//   node one.cjs '{ "file": …, "state": …, "runs": 1, "sample": …, "warmUps": 0, "countsSteps": false }'
const { readFileSync } = require("node:fs");
const { Session } = require("node:inspector");

const { file, state, runs, sample, warmUps, countsSteps } = JSON.parse(process.argv[2]);

/** Gives a function that says how many functions and blocks of JavaScript have run since its last call. */
function stepCounter() {
  const session = new Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  return () => {
    let steps = 0;
    session.post("Profiler.takePreciseCoverage", (_, { result }) => {
      for (const { ranges } of result.flatMap(({ functions }) => functions)) {
        for (const { count } of ranges) steps += count;
      }
    });
    return steps;
  };
}

const stepsSince = countsSteps ? stepCounter() : () => 0;
const { compile } = require("../../dist/index.cjs");

const [sampleCode, code] = [sample, file].map((path) => readFileSync(path));
const peak = () => process.resourceUsage().maxRSS / 1024;
const idle = peak();
for (let run = 0; run < warmUps; run++) compile(sampleCode, { state });
stepsSince();
const start = process.cpuUsage();
for (let run = 0; run < runs; run++) compile(code, { state });
const { user, system } = process.cpuUsage(start);
const seconds = (user + system) / 1e6 / runs;
console.log(JSON.stringify({ seconds, mebibytes: peak(), added: peak() - idle, steps: stepsSince() }));
