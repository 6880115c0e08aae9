/** Runs before every test file. */
import { useLavapipe } from "../../tools/corpus/lavapipe.js";

useLavapipe();
// Each job then gets a device with just what its reflections list, and any message of the validation layer throws.
process.env.WAVELIFT_VALIDATE ??= "1";
