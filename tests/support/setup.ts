/** Runs before every test file. */
import { useLavapipe } from "../../tools/corpus/lavapipe.js";

useLavapipe();
