// @ts-check
// Turns docs/ and the changelog into the site's docs/ folder.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Marked } from "marked";
import { gfmHeadingId } from "marked-gfm-heading-id";

const here = import.meta.dirname;
const docs = join(here, "../docs");

/** The files outside docs/ that it links to, and their names in the site. */
const OUTSIDE = new Map([
  ["../CHANGELOG.md", "changelog.html"],
  // Hosts serve `.ts` as video.
  ["../www/src/api.ts", "api.txt"],
  ["../www/src/state.ts", "state.txt"],
]);

/**
 * Where a link from a page of docs/ leads in the site.
 * @param {string} href
 */
function published(href) {
  return href.replace(/^[\w./-]+(?=#|$)/, (path) =>
    OUTSIDE.get(path) ?? path.replace(/^docs\//, "").replace(/^README\.md$/, "index.html").replace(/\.md$/, ".html"));
}

const markdown = new Marked(gfmHeadingId(), {
  walkTokens(token) {
    if (token.type === "link") token.href = published(token.href);
  },
});

/** @param {string} text Markdown that begins with its title. */
function page(text) {
  const title = markdown.parseInline(text.slice(2, text.indexOf("\n")));
  // Wide tables and listings scroll, which a keyboard can do only once it has reached them.
  const body = markdown.parse(text, { async: false }).replace(/<(table|pre)>/g, '<$1 tabindex="0">');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Tideline</title>
<link rel="icon" href="icon.svg">
<link rel="stylesheet" href="docs.css">
<script>try { document.documentElement.dataset.theme = localStorage["tideline.theme"].toLowerCase() } catch {}</script>
<nav aria-label="Site">
<a class="brand" href="../"><img src="icon.svg" alt="">Tideline</a>
<a href="getting-started.html">Getting started</a>
<a href="index.html">All docs</a>
</nav>
<main>
${body}</main>
</html>
`;
}

/** @param {string} site */
export function buildDocs(site) {
  const folder = join(site, "docs");
  mkdirSync(folder, { recursive: true });
  for (const path of [...readdirSync(docs).filter((name) => name.endsWith(".md")), ...OUTSIDE.keys()]) {
    const text = readFileSync(join(docs, path), "utf8");
    writeFileSync(join(folder, published(path)), path.endsWith(".md") ? page(text) : text);
  }
  const styles = ["tokens.css", "docs.css"].map((name) => readFileSync(join(here, "styles", name), "utf8"));
  writeFileSync(join(folder, "docs.css"), styles.join("\n"));
  for (const path of [join(docs, "pictures"), join(here, "icon.svg")]) {
    cpSync(path, join(folder, basename(path)), { recursive: true });
  }
}
