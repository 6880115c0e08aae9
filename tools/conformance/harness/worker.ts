/** Runs the cases that the pool sends, one at a time. */
import { ROWS } from "../rows.js";

// Dawn polls through `setImmediate` while the driver compiles, which would take a second core.
Object.assign(globalThis, { setImmediate: (poll: () => void) => setTimeout(poll, 3) });

const { suite } = ROWS[process.argv[2]!]!;
process.on("message", async (name: string) => process.send!(await suite.run(name)));
process.on("disconnect", () => process.exit());
process.send!([]);
