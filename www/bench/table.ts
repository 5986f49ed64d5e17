import { cpus, totalmem } from "node:os";
import type { Reporter, TestCase, TestResult } from "@playwright/test/reporter";

/** Prints each measurement as a row of the table in docs/performance.md. */
export default class Table implements Reporter {
  onBegin(): void {
    const memory = Math.round(totalmem() / 2 ** 30);
    console.log(`${cpus().length} cores of ${cpus()[0]?.model}, ${memory} GiB\n`);
    console.log("| What | Target | Measured | Met |\n|---|---|---|---|");
  }

  onTestEnd(test: TestCase, result: TestResult): void {
    for (const { type, description } of result.annotations) {
      if (type === "row") console.log(description);
    }
    if (result.error) console.log(`Could not measure “${test.title}”: ${result.error.message}`);
  }
}
