import { test as base, expect, type Frame, type Locator, type Page } from "@playwright/test";
import type { TidelinePlayground } from "../src/embed-api";
import { serve } from "./servers";

/** `publish` opens an article with this body on a second origin, with the loader unless told not to. */
export const test = base.extend<{ publish: (body: string, hasLoader?: boolean) => Promise<void> }>({
  publish: async ({ page, baseURL }, use) => {
    let html = "";
    const server = await serve((_, response) =>
      response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(html),
    );
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await use(async (body, hasLoader = true) => {
      const loader = hasLoader ? `<script defer src="${baseURL}embed.js"></script>` : "";
      html = `<!doctype html><html lang="en">${loader}<body style="width: 702px; margin: 0 auto">${body}`;
      await page.goto(server.url);
    });
    server.close();
    expect(errors).toEqual([]);
  },
});

export const embed = (page: Page, index = 0) => page.locator("tideline-playground").nth(index);
export const inside = (element: Locator) => element.frameLocator("iframe");
export const stateOf = (element: Locator) =>
  element.evaluate((element: TidelinePlayground) => element.state());

/** Once its cluster is drawn. */
export async function frameOf(iframe: Locator) {
  const frame = (await (await iframe.elementHandle())?.contentFrame()) as Frame;
  await frame.waitForFunction(() => window.tideline, null, { polling: 100 });
  return frame;
}
