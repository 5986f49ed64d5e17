import { expect } from "@playwright/test";
import { replica, run, test } from "./playground";

const truncation = "topic t --assignment 1:2:0\nproduce t a b --acks all\nkill b1\nuntil truncated b0 t-0";

test("the cluster, a truncation and the controls are on a laptop's screen together", async ({
  page,
}) => {
  await run(page, truncation);
  const parts = page.locator(".card, .cell, .caption, .transport, .forms, .prompt");
  for (const part of await parts.all()) await expect(part).toBeInViewport({ ratio: 0.99 });
  await expect(replica(page, "b0").locator(".cell.truncated")).toBeVisible();
});

test("nothing scrolls sideways on a phone", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await run(page, truncation);
  for (const selector of ["html", ".cluster", ".log"]) {
    const overflow = await page.locator(selector).evaluate((box) => box.scrollWidth - box.clientWidth);
    expect(overflow, selector).toBe(0);
  }
});
