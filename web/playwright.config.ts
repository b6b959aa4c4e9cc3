import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";
import { binary } from "./scripts/server.js";

// Built once here; the workers inherit the variable.
process.env.TOOLCRIB_TEST_BINARY = binary();

const chromium = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")])
  .find(existsSync);
if (!chromium) throw new Error("Chromium is not on the PATH");

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  forbidOnly: true,
  use: {
    launchOptions: { executablePath: chromium },
    viewport: { width: 1360, height: 860 },
    locale: "en-GB",
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 10_000,
    screenshot: "only-on-failure",
  },
});
