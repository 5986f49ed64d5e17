// No attempt, pass or draft is lost, and what the first release stored still opens.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { click, reload, run, state, test } from "./playground";
import { anotherTab, asFile, downloaded, expectLastLine, fillStorage, listed, reopen } from "./work";

const fixture = (name: string) => readFileSync(join(import.meta.dirname, "../../crates/page/store/tests/fixtures", name), "utf8");
const EXERCISE = fixture("week-1.md");
const NAMESAKE = EXERCISE.replace("Hand over", "Keep it").replace("t-0 = 2 # b2 leads", "t-0 = 0 # b0 leads");
const SOLUTION = "cut b1 b2\ncut b1 b3\nproduce orders m1 --acks 1\nkill b1\nuntil leader orders-0 = 2";

const lessons = (page: Page) => page.getByRole("region", { name: "Lessons" });
const markdown = (page: Page) => page.getByLabel("Markdown");
const openFile = (page: Page, text: string) => page.getByLabel("Open a lesson or exercise").setInputFiles(asFile("a.md", text));

async function openExercise(page: Page) {
  await page.goto("./#exercise=lose-a-record");
  await expect(lessons(page)).toContainText("lost is empty");
}

async function openEditor(page: Page) {
  await click(page, "Lessons");
  await click(page, "Write");
}

test("a draft outlives both examples, a preview and a reload", async ({ page }) => {
  await openEditor(page);
  await markdown(page).fill("# My own words");
  await click(page, "Example lesson");
  await expect(markdown(page)).toHaveValue(/kind: lesson/);
  await click(page, "Example exercise");
  await expect(markdown(page)).toHaveValue(/kind: exercise/);
  await click(page, "Preview");
  await click(page, "Back to the editor");
  await expect(markdown(page)).toHaveValue(/kind: exercise/);
  await click(page, "My drafts");
  await expect(await listed(page)).toHaveCount(3);
  await reload(page);
  await reopen(page, "My own words");
  await expect(markdown(page)).toHaveValue("# My own words");
});

test("two tabs that edit one draft each keep their own", async ({ page }) => {
  await openEditor(page);
  await markdown(page).fill("# Common");
  const other = await anotherTab(page);
  await openEditor(other);
  await expect(markdown(other)).toHaveValue("# Common");
  const edits = [[other, "# Theirs"], [page, "# Ours"]] as const;
  for (const [tab, text] of edits) {
    await markdown(tab).fill(text);
    await expect(await listed(tab, text.slice(2))).toHaveCount(1);
  }
  for (const [tab, text] of edits) {
    await reload(tab);
    await openEditor(tab);
    await expect(markdown(tab)).toHaveValue(text);
  }
});

test("a draft that cannot be stored is offered as a file", async ({ page }) => {
  await openEditor(page);
  await fillStorage(page);
  await markdown(page).fill(EXERCISE);
  expect(await downloaded(page, page.getByRole("button", { name: "Download it" }))).toEqual({ name: "week-1.md", text: EXERCISE });
});

test("the editor shares nothing that tideline check refuses", async ({ page }) => {
  await openEditor(page);
  await markdown(page).fill(EXERCISE.replace("1:2\n", "1:2\nkill b9\n"));
  await click(page, "Copy the link");
  await expect(lessons(page).getByRole("alert").first()).toContainText(/line 13: .*b9/);
  await expect(page.getByLabel("Link for students")).toHaveCount(0);
});

test("a pass and its run outlive a hint, other work and Start again in a second tab", async ({ page }) => {
  await openExercise(page);
  const other = await anotherTab(page, "./#exercise=lose-a-record");
  await run(page, SOLUTION);
  await expect(lessons(page)).toContainText("Passed");
  await click(other, "Show a hint");
  await run(other, "kill b2");
  await click(other, "Start again");
  await page.close();

  await expect(await listed(other, "Lose an acknowledged record")).toHaveText([/Not begun/, /1 command/, /Passed5 commands/]);
  await reopen(other, "Passed");
  await expect(lessons(other)).toContainText("Passed: every goal is met.");
  await expect(lessons(other)).toContainText("who has the record");
  await click(other, "All lessons");
  await expect(lessons(other).getByRole("img", { name: "Done", exact: true })).toHaveCount(1);
});

test("an attempt keeps its Redo, lasts through a translation, and ends where its panel does", async ({ page }) => {
  await openExercise(page);
  await run(page, "cut b1 b2\ncut b1 b3");
  await click(page, "Undo");
  await expectLastLine(page, "cut b1 b2");
  await page.goto("./?lang=zh#exercise=lose-a-record");
  await expect(page.locator(".lesson h2")).toHaveText("弄丢一条已确认的记录");
  await click(page, "English");
  await click(page, "Redo");
  await expectLastLine(page, "cut b1 b3");
  await click(page, "Close the lessons");
  await run(page, "topic afterwards");
  await expect(await listed(page)).toHaveText([/topic afterwards/, /Lose an acknowledged record2 commands/]);
});

test("two shared exercises with one id are listed apart, each with its own work", async ({ page }) => {
  await click(page, "Lessons");
  await openFile(page, EXERCISE);
  await expect(lessons(page)).toContainText("leader t-0 is 1");
  await run(page, "stop b1");
  await expect(lessons(page)).toContainText("Passed");
  await click(page, "All lessons");
  await openFile(page, NAMESAKE);
  await expectLastLine(page, "topic t --assignment 1:2");
  await run(page, "stop b2");
  await reload(page);
  await expectLastLine(page, "stop b2");
  await click(page, "All lessons");
  await openFile(page, fixture("week-0.md"));
  await click(page, "All lessons");
  const given = page.getByRole("list", { name: "From your teacher" });
  await expect(given.getByRole("button")).toHaveText(["First look", "Keep it", "Hand over"]);
  await expect(given.getByRole("img", { name: "Done", exact: true })).toHaveCount(1);
  await click(page, "Hand over");
  await expectLastLine(page, "stop b1");
});

test("an imported attempt opens, beside the one that was here", async ({ page }) => {
  await page.goto("./#exercise=keep-order");
  await expectLastLine(page, "produce visits hello --key bob");
  await run(page, "produce visits mine");
  await click(page, "All lessons");
  await page.getByLabel("Import").setInputFiles(asFile("progress.json", fixture("first-form-progress.json")));
  await expect(lessons(page)).toContainText("has been added");
  await page.goto("./#exercise=keep-order");
  await expectLastLine(page, "produce visits in");
  await (await listed(page)).last().locator(".item").click();
  await expectLastLine(page, "produce visits mine");
});

test("what the first release left in the browser is all there", async ({ page }) => {
  await page.evaluate(({ local, session }) => {
    Object.assign(localStorage, local);
    Object.assign(sessionStorage, session);
  }, JSON.parse(fixture("first-form-storage.json")));
  await reload(page);
  await expect.poll(async () => (await state(page)).time_ms).toBe(3000);
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(await listed(page)).toHaveCount(8);
  await reopen(page, "produce first 茶");
  await expectLastLine(page, "produce first 茶");
  await reopen(page, "Half a draft");
  await expect(markdown(page)).toHaveValue(/Half a draft/);
  await reopen(page, "Lose an acknowledged record");
  await expect(lessons(page)).toContainText("Passed: every goal is met.");
  await click(page, "Hand in");
  await expect(page.getByLabel("Your name")).toHaveValue("学生 1");
  await click(page, "All lessons");
  await openFile(page, EXERCISE);
  await expectLastLine(page, "stop b1");
  await expect(await listed(page)).toHaveCount(8);
});
