import { readFile } from "node:fs/promises";
import { crc32, deflateRawSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { caption, click, digest, panel, pausedAgain, reload, run, state, test, TRUNCATION } from "./playground";
import { reopen } from "./work";

const link = (page: Page) => page.evaluate(() => window.tideline.link());
const notice = (page: Page) => page.getByRole("region", { name: "Notice" });

/** As docs/links.md describes it. */
function fragment(payload: string) {
  const body = `v1.run.${deflateRawSync(payload).toString("base64url")}`;
  return `./#${body}.${crc32(body).toString(16).padStart(8, "0")}`;
}

async function visit(page: Page, url: string) {
  await page.goto("about:blank");
  await page.goto(url);
  await page.waitForFunction(() => window.tideline);
}

test("a link opens paused at its moment and view, with the rest of the run ahead", async ({ page, browser }) => {
  await run(page, `${TRUNCATION}\ntopic u\nwait 5s`);
  const end = await digest(page);
  await click(page, "t-0");
  await click(page, "Previous marker");
  await click(page, "Files");
  await panel(page, "Files").waitFor();
  await page.getByRole("group", { name: "Broker" }).getByRole("button", { name: "b3" }).click();
  const visitor = await browser.newPage();
  await visit(visitor, await link(page));
  expect(await digest(visitor)).toBe(await digest(page));
  await pausedAgain(visitor);
  await expect(caption(visitor)).toHaveText(await caption(page).innerText());
  await expect(visitor.getByRole("button", { name: "b3", exact: true, pressed: true })).toBeVisible();
  await expect(panel(visitor, "Files")).toBeVisible();
  await expect(notice(visitor)).toHaveCount(0);
  await click(visitor, "Back to the present");
  await expect.poll(() => digest(visitor)).toBe(end);
  await visitor.close();
});

test("the link of a run that is playing has the same outcome", async ({ page }) => {
  const clock = page.locator(".transport .clock");
  await expect(clock).not.toHaveText(await clock.innerText());
  const [url, time] = await page.evaluate(() => [window.tideline.link(), window.tideline.state().time_ms] as const);
  await visit(page, url);
  expect((await state(page)).time_ms).toBe(time);
  await expect(notice(page)).toHaveCount(0);
});

test("a link with another outcome opens, and says so", async ({ page }) => {
  await visit(page, fragment(`digest 0000\n\n${TRUNCATION}`));
  await expect(notice(page)).toContainText("ends differently");
  expect((await state(page)).truncations).toHaveLength(1);
});

test("a bad link is named, and the visitor's run stays", async ({ page }) => {
  await run(page, TRUNCATION);
  const [own, whole] = [await digest(page), fragment("\ncluster")];
  for (const [url, message] of [
    [whole.slice(0, -12), "cut off"],
    [whole.replace("run.", "run.A"), "damaged"],
    [fragment(`\n${"#".repeat(2 << 20)}`), "1 MiB"],
    ["./#v2.run.x.y", "later Tideline"],
  ]) {
    await page.goto(url);
    await expect(notice(page)).toContainText(message);
  }
  await reload(page);
  await expect(notice(page)).toContainText("later Tideline");
  expect(await digest(page)).toBe(own);
});

test("the visitor's own run outlives a link, work on it and a reload", async ({ page }) => {
  await run(page, TRUNCATION);
  const own = await digest(page);
  await visit(page, fragment("\ncluster\ntopic theirs"));
  await expect(notice(page)).toContainText("Your own run is kept");
  await run(page, "topic changed");
  await expect(page).not.toHaveURL(/#/);
  await reload(page);
  await expect.poll(async () => Object.keys((await state(page)).partitions)).toEqual(["changed-0", "theirs-0"]);
  await reopen(page, "until truncated b3");
  await expect.poll(() => digest(page)).toBe(own);
});

test("a long replay shows its progress, and can be cancelled", async ({ page }) => {
  await page.goto(fragment("view.end 7200000\n\ncluster\ntopic t --replicas 3\nproducer p --topic t --rate 50\nwait 2h"));
  await expect.poll(async () => Number(await page.getByRole("progressbar").getAttribute("value"))).toBeGreaterThan(0);
  await click(page, "Cancel");
  await expect(notice(page)).toContainText("cancelled");
  expect((await state(page)).time_ms).toBeLessThan(7_200_000);
});

test("a run is saved as a file and opened again, and so is any script", async ({ page }) => {
  const open = async (buffer: Buffer) => {
    if (!(await page.getByRole("dialog").isVisible())) await click(page, "Share");
    const chooser = page.waitForEvent("filechooser");
    await click(page, "Open a file");
    await (await chooser).setFiles({ name: "run.tide", mimeType: "text/plain", buffer });
  };
  await run(page, TRUNCATION);
  const saved = await digest(page);
  await click(page, "Share");
  const download = page.waitForEvent("download");
  await click(page, "Save as a file");
  const file = await readFile(await (await download).path());

  await open(Buffer.from("\ufefftopic t\r\nproduce t 茶\r\nfrobnicate\r\n", "utf16le"));
  await expect(notice(page)).toContainText("line 3");
  expect((await state(page)).commands.at(-1)?.line).toBe("produce t 茶");
  await open(Buffer.from("#".repeat((1 << 20) + 1)));
  await expect(notice(page)).toContainText("1 MiB");
  expect((await state(page)).commands.at(-1)?.line).toBe("produce t 茶");
  await open(Buffer.from([0x89, 0x50, 0x4e, 0x47]));
  await expect(notice(page)).toContainText("not a script");

  await page.keyboard.press("Escape");
  const dataTransfer = await page.evaluateHandle((text) => {
    const dropped = new DataTransfer();
    dropped.items.add(new File([text], "run.tide"));
    return dropped;
  }, file.toString());
  await page.locator(".cluster").dispatchEvent("drop", { dataTransfer });
  await expect.poll(() => digest(page)).toBe(saved);
});
