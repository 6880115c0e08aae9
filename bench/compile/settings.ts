import { resolve } from "node:path";

/** The options of main.ts. */
export interface Settings {
  beside?: string;
  match: RegExp;
  warm: number;
  rounds: number;
  size: number;
}

/** This build's dist folder, and then the other's. */
export const buildsOf = ({ beside }: Settings): string[] => [resolve("dist"), ...(beside ? [beside] : [])];
