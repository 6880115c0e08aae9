/** Writes the kit's Vulkan tables, and the example emulator's games. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EXAMPLE, games } from "../kit/games.js";
import { TABLES_FILE, vulkanTables } from "../kit/vulkan-tables.js";

writeFileSync(TABLES_FILE, vulkanTables());
for (const [name, bytes] of Object.entries(games())) writeFileSync(join(EXAMPLE, name), bytes);
