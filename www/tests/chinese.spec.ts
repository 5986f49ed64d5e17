import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test as plain, expect, type Page } from "@playwright/test";
import { parseFormat } from "../src/language/format";
import { translator } from "../src/language/translator";
import { caption, click, reload, run, state, test, TRUNCATION } from "./playground";
import { sourceStrings, stringsIn } from "./source-strings";

type Catalogue = Record<string, string | null>;

const FOLDER = join(import.meta.dirname, "../languages/zh");
const BINARY = process.env.TIDELINE_BIN ?? join(import.meta.dirname, "../../target/debug/tideline");
const read = (name: string): Catalogue => JSON.parse(readFileSync(join(FOLDER, name), "utf8"));
const composed = read("composed.json");
const extracted = readdirSync(FOLDER).filter((name) => name !== "composed.json").flatMap((name) => Object.entries(read(name)));
const translated = [...extracted, ...Object.entries(composed)].filter((entry): entry is [string, string] => entry[1] !== null);
const translate = translator(Object.fromEntries(translated));

/** A word that no name, value or Kafka term is likely to be. */
const hasEnglish = (text: string) =>
  /(^|\s)(the|an|is|are|of|to|its?|and|has|with|for|from|in|no|not)\s/i.test(text.replace(/`[^`]*`|“[^”]*”|Exception: .*/g, ""));

plain("every string of the source is in the catalogue, and nothing else is", () => {
  const [source, listed] = [sourceStrings(), new Set(extracted.map(([english]) => english))];
  const missing = [...source].filter(([text]) => !listed.has(text)).map(([text, file]) => `${file}: ${JSON.stringify(text)}`);
  expect.soft(missing, "missing from www/languages/zh; see docs/languages.md").toEqual([]);
  expect([...listed].filter((text) => !source.has(text)), "no longer in the source").toEqual([]);
});

plain("each translation has the placeholders of its English", () => {
  const names = (text: string) => [...new Set(parseFormat(text).names)].sort().join();
  expect(translated.filter(([english, chinese]) => names(english) !== names(chinese))).toEqual([]);
});

plain("strings are found in Rust, and class names, patterns and tests are not", () => {
  const source = String.raw`// "A comment"
    match (c, word) { ('"', "one" | "two") => text("tag alarm", format!("{n} are \"gone\", \
        for good")), _ => html! { <p class="big note" title="Why?">{ "orders-0" }</p> } }
    #[cfg(test)] mod tests { const A: &str = "Only a test"; }`;
  expect(stringsIn(source)).toEqual(['{n} are "gone", for good', "Why?"]);
});

plain("clauses are translated inside sentences, and users' words are not", () => {
  expect(translate("Controller b0 elects b2 leader of orders-0: it is the first live ISR member in AR order.")).toBe(
    "控制器 b0 选举 b2 为 orders-0 的 leader：它是按 AR 顺序第一个存活的 ISR 成员。",
  );
  expect(translate("down sends “it is lost, because” with key “Stop” to lost-0.")).toBe(
    "down 把“it is lost, because”（键为“Stop”）发往 lost-0。",
  );
  expect(translate("Some text that is not from Tideline, to be left as it is.")).toBe(
    "Some text that is not from Tideline, to be left as it is.",
  );
});

plain("no error that real Kafka was recorded printing is taken for Tideline's words", () => {
  const folder = join(import.meta.dirname, "../../crates/dev/conformance/recordings");
  const lines = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".txt"))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").split("\n"))
    .map((line) => line.replace(/^\W+/, ""));
  const errors = [...new Set(lines)].filter((line) => /Error|Exception|[Ff]ailed|[Ii]nvalid|not /.test(line));
  expect(errors.map(translate).filter((line) => /[一-鿿]/.test(line))).toEqual([]);
  expect(errors.length).toBeGreaterThan(50);
});

plain("a long list or a long text is no trouble", () => {
  const list = Array(200).fill("it").join(", ");
  expect(translate(`c1 claims ${list}, with an ephemeral znode for each under owners.`)).toMatch(/^c1 认领了 it/);
  expect(translate("Not saved.\n".repeat(20_000))).toBe("未保存。\n".repeat(20_000));
});

plain("the narration of the engine's own test scripts leaves no English", () => {
  const scripts = join(import.meta.dirname, "../../crates/run/session/tests/scripts");
  const sentences = new Map<string, string>();
  for (const folder of ["traces", "groups"]) {
    for (const name of readdirSync(join(scripts, folder))) {
      const input = readFileSync(join(scripts, folder, name), "utf8").replace(/^#\[0\.10\]/gm, "");
      if (input.includes("#[only 3.9]")) continue;
      const transcript = execFileSync(BINARY, ["run", "-", "--events"], { input, encoding: "utf8" });
      for (const [, sentence] of transcript.matchAll(/^\W*\d\d:\d\d\.\d+\W+(.+)/gm)) {
        sentences.set(sentence.replace(/\d+/g, ""), sentence);
      }
    }
  }
  expect([...sentences.values()].map(translate).filter(hasEnglish)).toEqual([]);
  expect(sentences.size).toBeGreaterThan(100);
});

async function switchTo(page: Page, name: string, tag: string) {
  await click(page, name);
  await expect(page.locator("html")).toHaveAttribute("lang", tag);
}

test("Chinese is fetched when chosen, is remembered, and gives way to English again", async ({ page }) => {
  const fetched = () => page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => name.includes("/zh-")));
  await run(page, TRUNCATION);
  await page.getByLabel("Command").fill("half typed");
  const [english, before] = [await page.locator("main").innerText(), await state(page)];
  expect(await fetched()).toBe(false);
  await switchTo(page, "中文", "zh-Hans");
  expect(await fetched()).toBe(true);
  await expect(caption(page)).toContainText("b3 把 t-0 截断到自己的 HW 1");
  await expect(page.getByLabel("命令", { exact: true })).toHaveValue("half typed");
  expect(await state(page)).toEqual(before);
  await switchTo(page, "English", "en");
  await expect.poll(() => page.locator("main").innerText()).toBe(english);
  await switchTo(page, "中文", "zh-Hans");
  await reload(page);
  await click(page, "杀掉 b2");
  await expect(page.getByRole("button", { name: "启动 b2" })).toBeVisible();
});

test("values, names and what Kafka prints stay as they are", async ({ page }) => {
  await switchTo(page, "中文", "zh-Hans");
  await run(page, "cluster\ntopic lost\nconsumer down --topic lost\nproduce lost Stop\nwait 2s\nkafka-topics.sh --zookeeper zk0:2181 --list");
  await expect(page.locator(".cell")).toHaveText("Stop");
  await expect(page.locator(".cell")).toHaveAttribute("title", /^偏移量 0：Stop，/);
  await expect(page.locator(".replica .topic")).toHaveText("lost");
  await expect(page.getByRole("article", { name: "消费者 down" }).locator(".node-name")).toHaveText("down");
  await expect(page.locator(".output").last()).toContainText("lost");
  await click(page, "发送记录");
  await expect.poll(async () => (await state(page)).partitions["lost-0"].replicas).toMatchObject(
    Object.fromEntries(Object.keys((await state(page)).partitions["lost-0"].replicas).map((id) => [id, { leo: 2 }])),
  );
});

test("no panel or menu is left in English", async ({ page }) => {
  await run(page, "kill b1\nwait 15s");
  await switchTo(page, "中文", "zh-Hans");
  const openers = page.locator(".log button.ask, .tabs button, .tools > [popovertarget]");
  for (const opener of await openers.all()) await opener.click();
  const texts = await page.evaluate(() => {
    const own = [...document.body.querySelectorAll("*")].filter((each) => !each.closest("textarea, pre, .code, .line, .output, .server-lines"));
    const attributes = ["title", "aria-label", "placeholder", "data-meaning"];
    return own.flatMap((each) => [
      ...[...each.childNodes].map((node) => (node instanceof Text ? node.data : "")),
      ...attributes.map((name) => each.getAttribute(name) ?? ""),
    ]);
  });
  expect([...new Set(texts)].filter(hasEnglish)).toEqual([]);
  expect(texts.filter((text) => /[一-鿿]/.test(text)).length).toBeGreaterThan(300);
});
