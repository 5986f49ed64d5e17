// Typed input, good and bad.
import { expect } from "@playwright/test";
import { click, form, replica, run, state, terminal, test, type } from "./playground";

test("a bad value in a form is named, kept, and changes nothing", async ({ page }) => {
  await run(page, "wait 1s");
  const before = await state(page);
  await click(page, "Topic");
  const partitions = form(page, "Create topic").getByLabel("Partitions");
  await partitions.fill("2.5");
  await click(page, "Create topic");

  await expect(page.getByRole("alert")).toHaveText("--partitions needs a whole number, not 2.5.");
  await expect(partitions).toHaveValue("2.5");
  expect(await state(page)).toEqual(before);
});

test("a bad command is named and changes nothing", async ({ page }) => {
  await run(page, "wait 1s");
  const before = await state(page);
  for (const [command, cause] of [
    ["kill b9", "There is no node b9."],
    ["prodcue orders tea", "Did you mean produce?"],
    ["cluster --set min.insync.replicas=two", "Not a number"],
  ]) {
    await type(page, command);
    await expect(page.getByRole("alert")).toContainText(cause);
    await expect(terminal(page)).toContainText(cause);
  }
  expect(await state(page)).toEqual(before);

  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("ArrowUp");
  await expect(page.getByLabel("Command")).toHaveValue("prodcue orders tea");
});

test("Kafka's own refusal is shown with its advice", async ({ page }) => {
  await run(page, "kill b1");
  await click(page, "Start b1");
  await expect(page.getByRole("alert")).toContainText("already registered on the path /brokers/ids/1");
  await expect(page.getByRole("alert")).toContainText("An earlier ZooKeeper session still holds");
});

for (const value of ['<img src=x onerror="alert(1)">', "--acks", `it's "订单" #1 \\`]) {
  test(`the value ${value} stays text`, async ({ page }) => {
    await run(page, "cluster\ntopic t --assignment 0");
    await form(page, "Send record").getByLabel("Value").fill(value);
    await click(page, "Send record");
    await expect(replica(page, "b0").locator(".cell .value")).toHaveText(value);
    await expect(page.locator("img")).toHaveCount(0);
  });
}

test("what is typed survives the cluster changing around it", async ({ page }) => {
  const value = form(page, "Send record").getByLabel("Value");
  await value.fill("half a thought");
  await run(page, "topic other\nkill b2\nwait 10s");
  await expect(value).toHaveValue("half a thought");
});
