// The docs as the site publishes them.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "@playwright/test";

test("the index leads to every page, and no link or picture is broken", async ({ page, request, baseURL }) => {
  const folder = `${baseURL}docs/`;
  const pages = readdirSync(join(import.meta.dirname, "../../docs"))
    .filter((name) => name.endsWith(".md") && name !== "README.md")
    .map((name) => folder + name.replace(/md$/, "html"));
  const index = `${folder}index.html`;
  const places = new Set<string>();
  const links = new Map<string, string[]>();
  for (const url of [index, `${folder}changelog.html`, ...pages]) {
    expect((await page.goto(url))?.ok(), url).toBe(true);
    const ids = await page.locator("[id]").evaluateAll((all) => all.map((it) => it.id));
    for (const id of ids) places.add(`${url}#${id}`);
    const targets = await page.locator("[href], [src]").evaluateAll((all) =>
      all.map((it) => new URL(it.getAttribute("href") ?? it.getAttribute("src") ?? "", location.href).href));
    links.set(url, targets.filter((target) => new URL(target).origin === new URL(url).origin));
  }
  expect(links.get(index)).toEqual(expect.arrayContaining(pages));

  const broken = [];
  for (const target of new Set([...links.values()].flat())) {
    const exists = target.includes("#") ? places.has(decodeURI(target)) : (await request.get(target)).ok();
    if (!exists) broken.push({ target, from: [...links.keys()].filter((url) => links.get(url)?.includes(target)) });
  }
  expect(broken).toEqual([]);
});

test("a page fits a phone, and follows the theme that was chosen", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.addInitScript(() => localStorage.setItem("tideline.theme", "Dark"));
  for (const name of ["getting-started", "architecture"]) {
    await page.goto(`docs/${name}.html`);
    await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  }
});

test("the page's menu leads to the docs", async ({ page, context }) => {
  await page.goto("./");
  await page.getByRole("button", { name: "More", exact: true }).click();
  const opened = context.waitForEvent("page");
  await page.getByRole("link", { name: "Getting started" }).click();
  await expect((await opened).getByRole("heading", { level: 1 })).toHaveText("Getting started");
});
