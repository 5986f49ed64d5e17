// Nothing is lost to a reload, to the browser's storage or to a panic.
import { test as unguarded, expect } from "@playwright/test";
import { TRUNCATION, caption, card, click, digest, reload, run, state, test } from "./playground";

test("the run and the place in it survive a reload, until Start over", async ({ page }) => {
  await run(page, TRUNCATION);
  const end = await digest(page);
  await page.getByRole("slider", { name: "Timeline" }).fill("3000");
  const before = await state(page);
  await reload(page);
  await expect(caption(page)).toContainText("Your run is back");
  expect(await state(page)).toEqual(before);
  await click(page, "Back to the present");
  expect(await digest(page)).toBe(end);

  await click(page, "Start over");
  await reload(page);
  await click(page, "Pause");
  await expect(card(page, "Producer p1")).toBeVisible();
});

test("a saved run of a later format is named and left alone", async ({ page }) => {
  const later = "# Tideline run, format 2\n";
  await page.evaluate((later) => localStorage.setItem("tideline.run", later), later);
  await reload(page);
  await expect(page.getByRole("alert")).toContainText("from a later Tideline");
  await reload(page);
  expect(await page.evaluate(() => localStorage.getItem("tideline.run"))).toBe(later);
});

const troubles = {
  full: () => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  },
  blocked: () => {
    const get = () => {
      throw new DOMException("blocked", "SecurityError");
    };
    Object.defineProperties(window, { localStorage: { get }, sessionStorage: { get } });
  },
};

for (const [trouble, script] of Object.entries(troubles)) {
  test(`${trouble} storage costs only a notice`, async ({ page }) => {
    await page.addInitScript(script);
    await reload(page);
    await run(page, TRUNCATION);
    await expect(page.getByRole("alert")).toContainText("will not survive a reload");
    await click(page, "Dismiss");
    await run(page, "start b1");
    await expect(page.getByRole("alert")).toHaveCount(0);

    // Each of these would store something.
    await page.goto("./#script=topic%20linked");
    await expect.poll(async () => Object.keys((await state(page)).partitions)).toEqual(["linked-0"]);
    await page.goto("./#lesson=leo-and-hw");
    await expect(page.getByRole("heading", { name: /LEO/ }).first()).toBeVisible();
    await click(page, "中文");
    await expect(page.locator("html")).toHaveAttribute("lang", /zh/);
  });
}

unguarded("a panic brings the run back up to the command before", async ({ page }) => {
  await page.addInitScript(troubles.blocked);
  await page.goto("./");
  await page.waitForFunction(() => window.tideline);
  await run(page, TRUNCATION);
  const before = await digest(page);
  // Yew panics when the browser refuses to make an element.
  await page.evaluate(() => {
    document.createElement = document.createElementNS = () => {
      throw new Error("refused");
    };
    Node.prototype.cloneNode = document.createElement as never;
  });
  await click(page, "Kill b2");
  await expect(page.getByRole("alert")).toContainText("hit a bug of its own");
  await expect(page.getByLabel("Script for a bug report")).toHaveValue(
    /# fault: panicked at .*\ncluster --brokers 4\n[^]*\nkill b2\nwait /,
  );
  await expect.poll(() => digest(page)).toBe(before);
  await run(page, "start b1");
});
