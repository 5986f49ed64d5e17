import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

// One at a time, so that no measurement disturbs another.
export default defineConfig({
  use: tests.use,
  globalSetup: "../serve-dist.ts",
  reporter: "./table.ts",
  outputDir: "../test-results",
  timeout: 300_000,
  workers: 1,
});
