// Finds the English in the Rust source that may reach the page. See docs/languages.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseFormat } from "../src/language/format";

const CRATES = join(import.meta.dirname, "../../crates");

const TOKEN =
  /\/\/.*|'(?:\\.|[^\\'])'|b?r(#*)"([^]*?)"\1|b?"((?:\\[^]|[^"\\])*)"|#\[cfg\(test\)\]|\w+|\s+|[^]/g;
/** What stands before, or after, a literal that is compared, or is no text for a viewer. */
const UNSHOWN_BEFORE = new RegExp(
  "(?:" +
    [
      /\b(?:expect|expect_throw|panic!|unreachable!|classes!|text|span|button|key|count)\(/,
      /\b(?:starts_with|ends_with|contains|split|split_once|strip_prefix|strip_suffix)\(/,
      /\b(?:\w+_attribute\w*|query_selector\w*|create_element|closest|find|is_in)\(/,
      /\b(?:include_str!|env!|get|flag|has|viewed|report|option)\(/,
      /\b(?:class|id|type|role|style|reason|name|key|kind|data-\w+|auto\w+|spellcheck|popover)=\{?(?:format!\()?/,
      /==|!=|"\|/,
    ]
      .map((pattern) => pattern.source)
      .join("|") +
    ")$",
);
const UNSHOWN_AFTER = /^\s*(?:=>|\|[^|])/;

function unescaped(literal: string) {
  const plain: Record<string, string> = { n: "\n", t: "\t", r: "\r", 0: "\0" };
  return literal.replace(/\\(?:\n\s*|u\{(\w+)\}|(.))/g, (_, code?: string, letter = "") =>
    code ? String.fromCodePoint(Number.parseInt(code, 16)) : (plain[letter] ?? letter),
  );
}

/** Whether it has a word, as opposed to a name in code, a path, a flag or a command. */
function isEnglish(text: string) {
  const words = parseFormat(text).literals.join("0").replace(/`[^`]*`/g, "");
  const isCommand = /^\s*--|^[\w./-]+\.sh |^[\w{} -]+ --\w[^.]*$/.test(text);
  return !isCommand && /(?:^|[\s(])[A-Za-z][a-z]+(?:-[a-z]+)?0?(?:$|[\s)…]|[,.:;?!](?:\s|$))/.test(words);
}

export function stringsIn(source: string) {
  const found: string[] = [];
  let before = "";
  for (const { 0: token, 2: raw, 3: escaped, index } of source.matchAll(TOKEN)) {
    const after = source.slice(index + token.length, index + token.length + 40);
    if (token === "#[cfg(test)]" && /^\s*mod \w+ \{/.test(after)) break;
    const text = raw ?? (escaped === undefined ? undefined : unescaped(escaped));
    if (text && isEnglish(text) && !UNSHOWN_BEFORE.test(before) && !UNSHOWN_AFTER.test(after)) {
      found.push(text);
    }
    const isSpace = /^(\s|\/\/)/.test(token);
    if (!isSpace || (/\w$/.test(before) && /^\w/.test(after))) {
      before = (before + (isSpace ? " " : token)).slice(-60);
    }
  }
  return found;
}

const captures = (pattern: RegExp) => (text: string) => [...text.matchAll(pattern)].map((match) => match[1]);

/** The first that fits a file says how to read it. */
const READERS: [RegExp, (text: string) => string[]][] = [
  // Only what Kafka prints, or text for other programs.
  [/(properties\/src\/checks\/\w+|server_log\/(wording|loggers|fetcher)|stuck\/client_log|session\/src\/state\/\w+|export\/svg|\/(host|snippets|tests))\.rs$/, () => []],
  [/^\w+\/(link|script|properties|narration|session|playground|course|store|web)\/src\/.*\.rs$/, stringsIn],
  [/^\w+\/(client\/src\/consumer\/(membership|zookeeper\/\w+)|tools\/src\/other_version)\.rs$/, stringsIn],
  // Elsewhere in the engine, only hints are Tideline's own words.
  [/^\w+\/(client|tools)\/src\/.*\.rs$/, (text) => captures(/\bhint!\(([^]*?\))[;,]?\n/g)(text).flatMap(stringsIn)],
  [/^\w+\/broker\/src\/.*\.rs$/, (text) => captures(/\bhint(?::| =)\s*(?:format!\(\s*)?("[^"]*")/g)(text).flatMap(stringsIn)],
  [/^\w+\/properties\/src\/meanings\.txt$/, captures(/\|(.+)/g)],
  [/^\w+\/playground\/scenes\/compare-/, captures(/^# (.+)/g)],
];

/** Each string, and the first file that has it. */
export function sourceStrings() {
  const strings = new Map<string, string>();
  for (const file of readdirSync(CRATES, { recursive: true, encoding: "utf8" }).sort()) {
    const read = READERS.find(([files]) => files.test(file))?.[1];
    for (const text of read?.(readFileSync(join(CRATES, file), "utf8")) ?? []) {
      if (!strings.has(text)) strings.set(text, file);
    }
  }
  return strings;
}
