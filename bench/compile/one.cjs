// Compiles a small and a large file with the built library, in a process of its own so that its peak memory can be read.
//
//   node --expose-gc one.cjs '{ "files": […, …], "state": … }'
const { readFileSync } = require("node:fs");
const { Session } = require("node:inspector");

const LIBRARY = require.resolve("../../dist/library.cjs");
const WARM_UP_RUNS = 20;

const { files, state } = JSON.parse(process.argv[2]);
const [small, large] = files.map((path) => readFileSync(path));
const { compile } = require(LIBRARY).index;

function secondsOf(code, runs) {
  const start = process.cpuUsage();
  for (let run = 0; run < runs; run++) compile(code, { state });
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6 / runs;
}

function liveBytes() {
  // Dead array buffers stay in the count until the collection after the one that found them.
  gc();
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** The most that is live after a pass that may hold much. */
function bytesOf(code) {
  const before = liveBytes();
  let most = 0;
  const afterPass = (pass) => {
    if (["lift", "waves", "resources", "structure"].includes(pass)) most = Math.max(most, liveBytes() - before);
  };
  compile(code, { state, afterPass });
  return most;
}

/** The functions and blocks of JavaScript that run, in a copy of the library that counts them. */
function stepsOf(codes) {
  const session = new Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const counting = { exports: {} };
  new Function("module", "require", "__filename", readFileSync(LIBRARY, "utf8"))(counting, require, LIBRARY);
  return codes.map((code) => {
    counting.exports.index.compile(code, { state });
    let steps = 0;
    session.post("Profiler.takePreciseCoverage", (_, { result }) => {
      for (const { ranges } of result.flatMap(({ functions }) => functions)) {
        for (const { count } of ranges) steps += count;
      }
    });
    return steps;
  });
}

secondsOf(small, WARM_UP_RUNS);
const bytes = [small, large].map(bytesOf);
// Ten small shaders leave as much garbage as the large one, and so pay for their share of full collections.
const seconds = [secondsOf(small, 10), secondsOf(large, 1)];
const mebibytes = process.resourceUsage().maxRSS / 1024;
console.log(JSON.stringify({ seconds, bytes, mebibytes, steps: stepsOf([small, small, large]).slice(1) }));
