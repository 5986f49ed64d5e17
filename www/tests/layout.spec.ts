import { expect } from "@playwright/test";
import { click, replica, run, test } from "./playground";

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
  for (const tab of ["Act", "Why", "Requests", "ZooKeeper", "Server log", "Compare"]) {
    await click(page, tab);
    for (const box of await page.locator("html, .cluster, .log, .panel, .sheet").all()) {
      expect(await box.evaluate((box) => box.scrollWidth - box.clientWidth), tab).toBe(0);
    }
  }
});

test("the stage and the command line stay in sight beside an inspector", async ({ page }) => {
  await click(page, "Server log");
  const parts = page.locator(".card, .pool-head, .log, .caption, .transport, .prompt");
  for (const part of await parts.all()) await expect(part).toBeInViewport({ ratio: 0.99 });
});

test("a group's heading is in sight on a short laptop, and when it has many members", async ({
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 650 });
  const add = page.getByRole("button", { name: "Add a consumer to g1" });
  await expect(add).toBeInViewport({ ratio: 0.99 });
  await run(page, [3, 4, 5, 6, 7].map((n) => `consumer c${n} --topic orders --group g1`).join("\n"));
  await expect(add).toBeInViewport({ ratio: 0.99 });
});

test("a small window opens on the log, and returns to it on sending", async ({ page }) => {
  await page.setViewportSize({ width: 700, height: 400 });
  await expect(page.locator(".log")).toBeInViewport({ ratio: 0.99 });
  await click(page, "Send record");
  await expect(page.locator(".log")).toBeInViewport({ ratio: 0.99 });
});

test("a long name leaves its card's buttons and a replica's number in sight", async ({ page }) => {
  const long = "a-long-name-for-payment-events";
  await run(page, `topic ${long} --partitions 9 --replicas 3\nconsumer ${long} --topic ${long}`);
  await run(page, "kill c1\npoweroff c2");
  for (const box of await page.locator(".client .card-head, .replica .partition").all()) {
    expect(await box.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  }
});
