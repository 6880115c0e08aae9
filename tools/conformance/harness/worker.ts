/** Runs the cases that the pool sends, one at a time. */
import { loadSuite } from "./suite.js";

const suite = await loadSuite(process.argv[2]!);
process.on("message", (name: string) => process.send!(suite.run(name)));
process.on("disconnect", () => process.exit());
process.send!([]);
