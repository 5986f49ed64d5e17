// The timeline, undo, forks and pacing.
import { expect } from "@playwright/test";
import {
  TRUNCATION,
  caption,
  card,
  chooseFromMenu,
  click,
  digest,
  pausedAgain,
  replica,
  run,
  state,
  test,
} from "./playground";

test("seek gives the digest of running straight there, in either direction", async ({ page }) => {
  const seek = (ms: number) => page.evaluate((ms) => window.tideline.seek(ms), ms);
  await run(page, `${TRUNCATION}\nproducer p --topic t --rate 5\nwait 7s`);
  const middle = await state(page);
  await run(page, "kill b2\nwait 40s");
  const end = await state(page);
  for (const then of [middle, end, middle]) {
    await seek(then.time_ms);
    expect(await state(page)).toEqual(then);
  }
  await seek(end.time_ms + 500);
  expect((await state(page)).time_ms).toBe(end.time_ms + 500);
  await expect(seek(-1)).rejects.toThrow("needs a time in milliseconds");
  await expect(seek(1e15)).rejects.toThrow("limit is 31d");
  await page.evaluate(() => window.tideline.play());
  await expect.poll(async () => (await state(page)).time_ms).toBeGreaterThan(end.time_ms + 500);
  await page.evaluate(() => window.tideline.pause());
  await pausedAgain(page);
});

test("the timeline is scrubbed, stepped back and walked by its markers", async ({ page }) => {
  await run(page, `${TRUNCATION}\nconsumer c --topic t\nstart b1\nwait 9s`);
  for (const kind of ["Fault", "Election", "Truncation", "ISR change", "Rebalance"]) {
    await expect(page.getByRole("button", { name: `${kind} at` }).first()).toBeVisible();
  }
  const track = await page.getByRole("slider", { name: "Timeline" }).boundingBox();
  if (!track) throw new Error("no timeline");
  const y = track.y + track.height / 2;
  await page.mouse.move(track.x + track.width - 7, y);
  await page.mouse.down();
  await page.mouse.move(track.x + track.width / 5, y, { steps: 5 });
  await expect(card(page, "Broker b1")).toContainText("session expires in");
  await page.mouse.move(track.x + track.width * 0.9, y, { steps: 5 });
  await page.mouse.up();
  await expect(replica(page, "b1")).toContainText("in sync");

  await page.getByRole("button", { name: "Fault at" }).click();
  await expect(caption(page)).toContainText("b1 is killed");
  await click(page, "Next marker");
  await expect(caption(page)).toContainText("elects b2");
  await click(page, "Step back");
  await expect(caption(page)).toContainText("expires the session");
  await expect(replica(page, "b1")).toContainText("leader");
  await click(page, "Back to the present");
  await expect(card(page, "Consumer c")).toContainText("t-0");
});

test("acting in the past forks the run, and the old future comes back", async ({ page }) => {
  await run(page, TRUNCATION);
  const old = await digest(page);
  await page.getByRole("slider", { name: "Timeline" }).fill("1000");
  await click(page, "Kill b2");
  await expect(page.getByRole("button", { name: "Truncation at" })).toHaveCount(0);
  await click(page, "Restore old future");
  await expect.poll(() => digest(page)).toBe(old);
  await chooseFromMenu(page, /ending in kill b2/);
  await expect(card(page, "Broker b2")).toContainText("down");
});

test("a command and Start over are undone, and redone", async ({ page }) => {
  await expect(page.getByRole("button", { name: "Undo" })).toBeDisabled();
  await click(page, "Kill b1");
  await click(page, "Undo");
  await expect(card(page, "Broker b1")).toHaveAttribute("data-status", "up");
  await click(page, "Redo");
  await expect(card(page, "Broker b1")).toHaveAttribute("data-status", "down");
  await click(page, "Start over");
  await expect(card(page, "Broker b1")).toHaveAttribute("data-status", "up");
  await click(page, "Undo");
  await expect(card(page, "Broker b1")).toHaveAttribute("data-status", "down");
});
