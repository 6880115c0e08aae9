/** Runs the cases that the pool sends, one at a time. */
import { loadSuite } from "./load.js";

const suite = await loadSuite(process.argv[2]!);
process.on("message", async (name: string) => process.send!(await suite.run(name)));
process.on("disconnect", () => process.exit());
process.send!([]);
