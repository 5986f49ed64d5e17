// What the opening scene does not need is a second download, made once the cluster is drawn.
import { expect } from "@playwright/test";
import { card, click, reload, replica, run, state, test } from "./playground";

const SECOND = "**/*.deferred.wasm";
const list = "kafka-topics.sh --zookeeper zk0:2181 --list";

test("the opening scene is drawn without it, at any width", async ({ page }) => {
  await page.route(SECOND, () => {});
  await reload(page);
  for (const width of [390, 1920]) {
    await page.setViewportSize({ width, height: 844 });
    await expect(card(page, "Broker b0")).toContainText("controller");
    await expect(replica(page, "b0").locator(".cell").first()).toBeVisible();
  }
  await page.getByLabel("Command").pressSequentially("kill b");
  await page.keyboard.press("Tab");
  expect((await state(page)).audit.acknowledged).toBeGreaterThan(5);
  expect(await page.evaluate(() => window.tideline.link())).toContain("#script=cluster");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("it is fetched once, unasked, and actions wait for it in order", async ({ page }) => {
  let [fetches, arrive] = [0, () => {}];
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  await page.route(SECOND, async (route) => {
    fetches += 1;
    await arrived;
    await route.continue();
  });
  await reload(page);
  await expect.poll(() => fetches).toBe(1);
  const scripts = Promise.all([run(page, list), run(page, "wait 1s")]);
  await click(page, "Files");
  arrive();
  await scripts;
  const [tool, wait] = (await state(page)).commands.slice(-2);
  expect([tool.output, wait.line]).toEqual(["__consumer_offsets\norders\n", "wait 1s"]);
  await expect(page.getByRole("region", { name: "Files panel" })).toContainText("orders-0");
  expect(fetches).toBe(1);
});

test("a failed download is named, and can be tried again", async ({ page }) => {
  await page.route(SECOND, (route) => route.fulfill({ body: "" }));
  await reload(page);
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await expect(run(page, list)).rejects.toThrow("could not be downloaded");
  await page.unroute(SECOND);
  await click(page, "Files");
  await expect(page.getByRole("region", { name: "Files panel" })).toContainText("orders-0");
});
