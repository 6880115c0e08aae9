/**
 * Measures the built compiler: its speed against a ruler, the size of its output, and how both time and memory grow.
 *
 *   npm run bench compile [-- speed growth]
 */
import { growth } from "./growth.js";
import { speed } from "./speed.js";

const wanted = process.argv.slice(2);
for (const [name, part] of Object.entries({ speed, growth })) if (wanted.length === 0 || wanted.includes(name)) part();
