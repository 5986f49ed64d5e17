import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig(
  globalIgnores(["test-results"]),
  js.configs.recommended,
  tseslint.configs.strict,
);
