import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig({
  use: { ...tests.use, colorScheme: "light", locale: "en", reducedMotion: "reduce" },
  globalSetup: "../serve-dist.ts",
  reporter: "list",
  outputDir: "../test-results",
  timeout: tests.timeout,
  expect: tests.expect,
  workers: 1,
});
