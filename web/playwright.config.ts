import { defineConfig } from "@playwright/test";
import { onPath } from "./scripts/programs.js";
import { binary } from "./scripts/server.js";

// Built once here; the workers inherit the variable.
process.env.TOOLCRIB_TEST_BINARY = binary();

const chromium = onPath("chromium", "chromium-browser");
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
