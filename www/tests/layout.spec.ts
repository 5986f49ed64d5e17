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

for (const brokers of [3, 9]) {
  test(`${brokers} brokers fit every screen in a truncation and a rebalance`, async ({ page }) => {
    const consumer = (name: string) => `consumer ${name} --topic t --group g1`;
    await run(
      page,
      `cluster --brokers ${brokers}
topic t --assignment 1:2:0,2:0:1,0:1:2
${consumer("c1")}
wait 9s
produce t a b --partition 0 --acks all
kill b1
until truncated b0 t-0
wait 9s
${consumer("c2")}
wait 100ms`,
    );
    await expect(page.getByRole("region", { name: "Group g1" })).toContainText("rebalancing");
    for (const [width, height] of [[1920, 1080], [1366, 768], [390, 844]]) {
      await page.setViewportSize({ width, height });
      const faults = () =>
        page.evaluate(() => {
          const all = (selector: string) => [...document.querySelectorAll(selector)];
          const clipped = all(".cluster, .log-rows, .caption, .transport, .card-head").filter(
            (box) => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1,
          );
          const parts = all(".card, .pool-head, .cell, .truncation").concat(all(".pin"));
          const overlap = (one: Element, other: Element) => {
            const [a, b] = [one, other].map((part) => part.getBoundingClientRect());
            const isApart = a.right <= b.left + 1 || b.right <= a.left + 1;
            const isSameLayer = one.matches(".pin") === other.matches(".pin");
            return isSameLayer && !isApart && a.bottom > b.top + 1 && b.bottom > a.top + 1;
          };
          const hidden = parts.filter((one, at) => parts.slice(at + 1).some((it) => overlap(one, it)));
          return [...clipped, ...hidden].map((part) => part.className);
        });
      await expect.poll(faults, { message: `at ${width}`, timeout: 5000 }).toEqual([]);
    }
  });
}

test("an idle consumer's reason is whole beside the Clients panel", async ({ page }) => {
  const consumers = [1, 2, 3, 4].map((number) => `consumer c${number} --topic t --group g1`);
  await run(page, `cluster\ntopic t --partitions 2\nproducer p1 --topic t\n${consumers.join("\n")}\nwait 20s`);
  await page.getByRole("button", { name: "Inspect group g1" }).click();
  await expect(page.locator(".client-page")).toBeVisible();
  const cutOff = () =>
    page.locator(".client .idle").evaluateAll((notes) => notes.map((it) => it.scrollWidth > it.clientWidth));
  await expect.poll(cutOff).toEqual([false, false]);
});

test("a crowded group's cards show every partition", async ({ page }) => {
  const consumers = [1, 2, 3, 4, 5].map((number) => `consumer c${number} --topic orders,payments --group g1`);
  const topics = "topic orders --partitions 12\ntopic payments --partitions 6";
  await run(page, `cluster\n${topics}\nproducer p1 --topic orders\n${consumers.join("\n")}\nwait 20s\nkill c2`);
  const notes = page.locator(".client button.note");
  await expect(notes.first()).toHaveText("orders-0, 1, 2 · payments-0, 1");
  const isCutOff = await notes.evaluateAll((all) =>
    all.map((it) => it.scrollWidth > it.clientWidth || it.scrollHeight > it.clientHeight),
  );
  expect(isCutOff).toEqual(consumers.map(() => false));
});

test("a phone shows an exercise's goals, its command line and a refusal together", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await page.evaluate(() => (location.hash = "#exercise=lose-a-record"));
  await expect(page.locator(".goals")).toBeVisible();
  await page.locator(".prompt textarea").fill("kil b1");
  await page.keyboard.press("Enter");
  for (const part of [".goals", ".problem", ".prompt"]) {
    await expect(page.locator(part)).toBeInViewport({ ratio: 0.99 });
  }
});
