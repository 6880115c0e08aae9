import type { AsyncSuite, Suite } from "./suite.js";

export async function loadSuite(name: string): Promise<Suite | AsyncSuite> {
  const module: { suite: Suite | AsyncSuite } = await import(`../suites/${name}.js`);
  return module.suite;
}
