import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/**
 * The path of a program that is on the PATH under one of these names.
 * @param {string[]} names
 */
export const onPath = (...names) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);
