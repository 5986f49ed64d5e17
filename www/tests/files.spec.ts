// The Files panel: a broker's disk.
import { execFileSync } from "node:child_process";
import { expect, type Page } from "@playwright/test";
import { click, run, test } from "./playground";

const panel = (page: Page) => page.getByRole("region", { name: "Files panel" });
const open = (page: Page, name: string | RegExp) =>
  panel(page).getByRole("button", { name }).first().click();
const group = (page: Page, name: string) => panel(page).getByRole("group", { name, exact: true });
const field = (page: Page, name: string) =>
  panel(page)
    .getByRole("row")
    .filter({ has: page.getByRole("cell", { name, exact: true }) });
const steps = (page: Page) => panel(page).getByRole("listitem");
const values = (count: number) => Array.from({ length: count }, (_, n) => `m${n}`).join(" ");

async function browse(page: Page, script: string, broker = "b1") {
  await run(page, script);
  await click(page, "Files");
  await page
    .getByRole("group", { name: "Broker", exact: true })
    .getByRole("button", { name: broker })
    .click();
}

async function find(page: Page, what: "offset" | "time", target: string) {
  await panel(page)
    .getByRole("textbox", { name: `Find ${what}` })
    .fill(target);
  await page.keyboard.press("Enter");
}

test("it lists a disk with the offsets topic folded, and shows text as text", async ({ page }) => {
  await browse(
    page,
    `cluster --set note=<b>bold</b>
     topic t --assignment 1
     consumer c1 --topic t
     wait 10s`,
  );
  await expect(panel(page).getByRole("button", { name: /^t-0/ })).toBeVisible();
  const internal = panel(page).getByRole("button", { name: /^__consumer_offsets-/ });
  await expect(internal).toHaveCount(0);
  await open(page, "__consumer_offsets: 50 partitions");
  await expect(internal).toHaveCount(50);

  await open(page, "meta.properties");
  await expect(panel(page)).toContainText("broker.id=1");
  await open(page, "Disk of b1");
  await open(page, "server.properties");
  await expect(panel(page)).toContainText("note=<b>bold</b>");
});

test("segments grow, flush, roll, shrink and vanish", async ({ page }) => {
  await browse(
    page,
    `cluster --set log.retention.check.interval.ms=1000
     topic t --assignment 1:2 --config segment.bytes=110 --config retention.ms=120000
     produce t m0 --acks all`,
  );
  await open(page, /^t-0/);
  const first = group(page, "Segment 0");
  const bar = first.locator(".files-bar");
  await expect(first).toContainText("active · 36 B, all unflushed");
  await expect(bar).toHaveAttribute("style", "--width:35;--flushed:0");

  await run(page, "wait 31s\ncut b1 b2\nproduce t x1 --acks 1");
  await expect(bar).toHaveAttribute("style", "--width:70;--flushed:500");
  await expect(bar).toHaveCSS("background-image", /repeating-linear-gradient/);

  await run(page, "produce t x2 x3 --acks 1");
  await expect(first).toContainText("108 B, all flushed");
  await expect(group(page, "Segment 3")).toContainText("active");

  await run(page, "kill b1\nuntil leader t-0 = 2\nheal\nstart b1\nuntil isr t-0 = 1,2");
  await expect(group(page, "Segment 3")).toHaveCount(0);
  await expect(bar).toHaveAttribute("style", /--width:35;/);

  await run(page, "until log t-0 b1 = none --within 3m");
  await expect(first).toHaveCount(0);
  await expect(panel(page)).toContainText("Log start offset 1, log end offset 1");
  await expect(group(page, "Other files")).toContainText("00000000000000000000.log.deleted");
});

test("records are decoded beside their bytes, a page at a time", async ({ page }) => {
  await browse(page, `cluster --profile 3.9\ntopic t --assignment 1\nproduce t ${values(30)} --key k`);
  await open(page, /^t-0/);
  await open(page, ".log");
  await expect(field(page, "value").getByRole("cell")).toHaveText(["6d 30", "value", "m0"]);
  await open(page, "Batch of 1 record");
  await expect(field(page, "magic").getByRole("cell")).toHaveText(["02", "magic", "2"]);

  await expect(group(page, "Records")).not.toContainText("m29");
  await open(page, "Last");
  await open(page, "k → m29");
  await expect(field(page, "value")).toContainText("6d 32 39");
});

test("a broker that is down shows its torn tail and its bad checksum", async ({ page }) => {
  await browse(
    page,
    `cluster
     topic t --assignment 1:2
     produce t tea --acks all
     sync b2
     produce t a-record-that-is-only-half-written --acks all
     poweroff b2 --torn`,
    "b2",
  );
  await open(page, /^t-0/);
  await open(page, ".log");
  await open(page, "Torn tail at byte 37");
  await expect(group(page, "Records").getByRole("button", { pressed: true })).toContainText(
    "incomplete",
  );

  await run(page, "until not registered b2\nstart b2\nuntil isr t-0 = 1,2");
  await expect(panel(page)).not.toContainText("Torn tail");
  await run(page, "stop b2\ncorrupt b2 t-0");
  await open(page, "Bad checksum at byte 37");
  await expect(field(page, "crc")).toContainText("does not match");
  await expect(group(page, "Records").getByRole("button", { pressed: true })).toContainText(
    "bad checksum",
  );
});

test("a lookup by offset or time is walked through the indexes", async ({ page }) => {
  await browse(
    page,
    `cluster
     topic t --assignment 1 --config index.interval.bytes=100 --config segment.bytes=360
     produce t ${values(10)}
     wait 1m
     produce t n0 n1 n2 n3
     wait 1m
     produce t n4 n5 n6`,
  );
  await open(page, /^t-0/);
  await find(page, "offset", "15");
  await expect(steps(page)).toHaveText([
    /the last is 10/,
    /is 13, at byte 108/,
    /skips 2 headers and stops at byte 180/,
    /Offset 15, .*: n5/,
  ]);
  await open(page, "Show the entry");
  await expect(panel(page).locator("tr[aria-current] td")).toHaveText([
    "00 00 00 03 00 00 00 6c",
    "13",
    "108",
  ]);
  await open(page, /^108$/);
  await expect(field(page, "value")).toContainText("n3");

  await open(page, /^t-0/);
  await find(page, "time", "01:30");
  await expect(steps(page)).toHaveText([/segment 10/, /at offset 13/, /byte 108/, /skips 1/, /: n4/]);
  await find(page, "time", "teatime");
  await expect(panel(page).getByRole("alert")).toContainText("“teatime” is not a time");
});

test("the download is a small archive that tar can read", async ({ page }) => {
  const topic = "t".repeat(120);
  await browse(page, `cluster\ntopic ${topic} --assignment 1\nproduce ${topic} tea`);
  const [download] = await Promise.all([page.waitForEvent("download"), open(page, "Download")]);
  expect(download.suggestedFilename()).toBe("b1.tar");
  const archive = await download.path();
  const extract = (name: string) =>
    execFileSync("tar", ["-xOf", archive, `b1/tmp/kafka-logs/${name}`]).toString("latin1");
  expect(extract("meta.properties")).toContain("broker.id=1");
  expect(extract(`${topic}-0/00000000000000000000.log`)).toMatch(/^[^]{34}tea$/);
  expect(extract(`${topic}-0/00000000000000000000.index`)).toBe("");
});
