// Recognises finished English text by the format strings that made it. See docs/languages.md.
import { type Format, parseFormat } from "./format";

interface Template {
  pattern: RegExp;
  /** Its longest literal, which rules most texts out cheaply. */
  clue: string;
  /** It has too few words to prove that a text is Tideline's. */
  isWeak: boolean;
  english: Format;
  chinese: Format;
}

/** One way to translate a text. The one that leaves the fewest letters of English wins. */
interface Reading {
  text: string;
  left: number;
  /** It is a phrase that the catalogue does not have, such as one of Kafka's errors. */
  isForeign?: boolean;
}

/** Placeholders that hold a name of the user's choosing. */
const NAMES = /^(name|topic|partition|group|member|node|client|key|value|path|file|typed|text)$/;
/** What a placeholder with this mode must hold. */
const MODES: Record<string, RegExp> = {
  name: /^/,
  word: /^\S+$/,
  number: /^-?[\d.,:–]+$/,
  plural: /^s?$/,
  condition: /^[a-z]+( \S+){0,2}$/,
};
/** Where one format string's text may end and another's begin, and the same in Chinese. */
const JOINTS: Record<string, string> = {
  " · ": " · ",
  "; ": "；",
  ", and ": "，",
  ", ": "，",
  " and ": "和",
  " or ": "或",
  ": ": "：",
};
const QUOTED = /`[^`]*`|“[^”]*”/g;
const JOINT = new RegExp(`${QUOTED.source}|(${Object.keys(JOINTS).join("|")}|\n|(?<=[.?!]) )`, "g");
const PHRASE = /(?:^|\s)[a-z]{2,} [a-z]{2,}(?:$|[\s.,:;])|Exception/i;
const MOST_REMEMBERED = 5000;
/** Longer text is taken line by line, or left as it is. */
const LONGEST = 900;
/** In one clause. It bounds the search through a long list. */
const MOST_JOINTS = 6;

const letters = (text: string) => text.replace(QUOTED, "").replace(/[^a-z]/gi, "").length;
const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const wide = (marks: string) =>
  marks.replace(/\S/g, (mark) => "（）。，；："["().,;:".indexOf(mark)]);

/** Chinese has no spaces of its own, but sets Latin words and numbers off by one. */
function spaced(parts: string[]) {
  return parts.reduce((text, part) => {
    const seam = text.slice(-1) + part.charAt(0);
    return text + (/[一-鿿][\w`/-]|[\w`%][一-鿿]/.test(seam) ? " " : "") + part;
  }, "");
}

function template(key: string, value: string): Template {
  const [english, chinese] = [parseFormat(key), parseFormat(value)];
  const literals = english.literals.map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  // A placeholder takes a quotation whole, or none of it.
  const holes = english.literals.map((before) =>
    /[`“]$/.test(before) ? "([^]*?)" : `((?:${QUOTED.source}|[^\`“])*?)`,
  );
  const source = literals.map((text, index) => (index ? holes[index - 1] : "") + text).join("");
  return {
    pattern: new RegExp(`^${source}$`),
    clue: english.literals.reduce((a, b) => (b.length > a.length ? b : a)),
    isWeak: !/\w+\W+\w+\W+\w|\w[.?]|`/.test(english.literals.join("")),
    english,
    chinese,
  };
}

/** What is around the text. Spaces come off first, since a format string has its own full stop. */
function edges(text: string) {
  const pattern = text === text.trim() ? /^([(,;]?)([^]*?)([).,;:]?)$/ : /^(\s*)([^]*?)(\s*)$/;
  return pattern.exec(text)?.slice(1) ?? [];
}

export function translator(catalogue: Record<string, string>) {
  const exact = new Map<string, string>();
  const templates: Template[] = [];
  const remembered = new Map<string, Reading>();
  for (const [key, value] of Object.entries(catalogue)) {
    const { names, literals } = parseFormat(key);
    if (names.length) templates.push(template(key, value));
    else exact.set(literals[0], parseFormat(value).literals[0]);
    // It is appended to other text.
    if (/^,? /.test(key)) templates.push(template(`{_}${key}`, `{_}${value}`));
  }
  for (const [english, chinese] of [...exact]) {
    if (!exact.has(capitalised(english))) exact.set(capitalised(english), chinese);
  }
  templates.sort((a, b) => b.english.literals.join("").length - a.english.literals.join("").length);

  const isClause = (text: string) =>
    exact.has(text) || templates.some((each) => !each.isWeak && text.includes(each.clue) && each.pattern.test(text));

  function placed(before: string, name: string, mode: string, value: string): Reading | undefined {
    const isWord = /^\S*$/.test(value);
    if (mode === "whole") return isClause(value) ? read(value) : undefined;
    if (mode && !MODES[mode].test(value)) return undefined;
    if (mode === "plural") return { text: "", left: 0 };
    if (/[`“]$/.test(before)) return { text: value, left: 0 };
    if (mode || (NAMES.test(name) && isWord)) return { text: value, left: isWord ? 0 : letters(value) };
    return read(value);
  }

  function fill({ english, chinese, isWeak }: Template, values: string[]): Reading | undefined {
    const parts = [chinese.literals[0]];
    let left = 0;
    for (const [index, name] of chinese.names.entries()) {
      const place = english.names.indexOf(name);
      const reading = placed(english.literals[place], name, chinese.modes[index], values[place]);
      if (!reading || (isWeak && reading.isForeign)) return undefined;
      parts.push(reading.text, chinese.literals[index + 1]);
      left += reading.left;
    }
    return { text: spaced(parts), left };
  }

  /** A foreign sentence may stand beside one of Tideline's, but is never taken apart. */
  function join(first: Reading, joint: string, rest: Reading): Reading | undefined {
    if (joint in JOINTS && (first.isForeign || rest.isForeign)) return undefined;
    const isAfterChinese = joint === " " && /[。？！]$/.test(first.text);
    const between = isAfterChinese ? "" : (JOINTS[joint] ?? joint);
    return { text: spaced([first.text, between, rest.text]), left: first.left + rest.left };
  }

  function* readings(text: string): Generator<Reading | undefined> {
    for (const each of templates) {
      const match = text.includes(each.clue) && each.pattern.exec(text);
      if (match) yield fill(each, match.slice(1));
    }
    const [before, inner, after] = edges(text);
    if (inner !== text) {
      const reading = read(inner);
      yield { ...reading, text: wide(before) + reading.text + wide(after) };
    }
    const joints = [...text.matchAll(JOINT)].filter((match) => match[1]);
    const lineBreak = joints.find((match) => match[1] === "\n");
    for (const { 1: joint, index } of lineBreak ? [lineBreak] : joints.slice(0, MOST_JOINTS)) {
      yield join(read(text.slice(0, index)), joint, read(text.slice(index + joint.length)));
    }
  }

  function read(text: string): Reading {
    const known = exact.get(text);
    if (known !== undefined) return { text: known, left: 0 };
    let best = remembered.get(text);
    if (best) return best;
    best = { text, left: letters(text), isForeign: PHRASE.test(text.replace(QUOTED, "“”")) };
    remembered.set(text, best);
    for (const reading of /[a-z]{2}/.test(text) ? readings(text) : []) {
      if (reading && reading.left < best.left && /[一-鿿]/.test(reading.text)) best = reading;
    }
    remembered.set(text, best);
    return best;
  }

  return (english: string) => {
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    const parts = english.length > LONGEST ? english.split("\n") : [english];
    return parts.map((part) => (part.length > LONGEST ? part : read(part).text)).join("\n");
  };
}
