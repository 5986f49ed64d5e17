// Recognises finished English text by the format strings that made it. See docs/languages.md.
import { type Format, parseFormat } from "./format";

interface Template {
  pattern: RegExp;
  /** Its longest literal, which rules most texts out cheaply. */
  clue: string;
  english: Format;
  chinese: Format;
}

/** A translation, and how many letters of English it leaves. */
interface Reading {
  text: string;
  left: number;
}

/** Placeholders that hold a name of the user's choosing. */
const NAMES = /^(name|topic|partition|group|member|node|client|key|value|path|file|typed|text)$/;
/** Where one format string's text may end and another's begin, and the same in Chinese. */
const JOINTS: Record<string, string> = {
  "\n": "\n",
  " · ": " · ",
  "; ": "；",
  ", and ": "，",
  ", ": "，",
  " and ": "和",
  " or ": "或",
  ": ": "：",
};
const JOINT = new RegExp(`\`[^\`]*\`|“[^”]*”|(${Object.keys(JOINTS).join("|")}|(?<=[.?!]) )`, "g");
const QUOTED = /`[^`]*`|“[^”]*”/g;
const CHINESE = /[一-鿿]/;
const MOST_REMEMBERED = 5000;
/** Longer text is taken line by line, or left as it is. */
const LONGEST = 900;

const letters = (text: string) => text.replace(QUOTED, "").replace(/[^a-z]/gi, "").length;
const isProse = (text: string) => /[a-z]{2} [a-z]+ [a-z]{2}/.test(text.replace(QUOTED, ""));
const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function template(english: Format, chinese: Format): Template {
  const literals = english.literals.map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  // A placeholder takes a quotation whole, or none of it.
  const holes = english.literals.map((before) =>
    /[`“]$/.test(before) ? "([^]*?)" : "((?:`[^`]*`|“[^”]*”|[^`“])*?)",
  );
  const source = literals.map((text, index) => (index ? holes[index - 1] : "") + text).join("");
  const clue = english.literals.reduce((a, b) => (b.length > a.length ? b : a));
  return { pattern: new RegExp(`^${source}$`), clue, english, chinese };
}

/** Chinese has no spaces of its own, but sets Latin words and numbers off by one. */
function spaced(parts: string[]) {
  return parts.reduce((text, part) => {
    const seam = text.slice(-1) + part.charAt(0);
    return text + (/[一-鿿][\w`/-]|[\w`%][一-鿿]/.test(seam) ? " " : "") + part;
  }, "");
}

export function translator(catalogue: Record<string, string>) {
  const exact = new Map<string, string>();
  const templates: Template[] = [];
  for (const [key, value] of Object.entries(catalogue)) {
    const [english, chinese] = [parseFormat(key), parseFormat(value)];
    if (english.names.length) templates.push(template(english, chinese));
    else exact.set(english.literals[0], chinese.literals[0]);
    // It is appended to other text.
    if (/^,? /.test(key)) templates.push(template(parseFormat(`{_}${key}`), parseFormat(`{_}${value}`)));
  }
  for (const [english, chinese] of [...exact]) {
    if (!exact.has(capitalised(english))) exact.set(capitalised(english), chinese);
  }
  templates.sort((a, b) => b.english.literals.join("").length - a.english.literals.join("").length);
  const remembered = new Map<string, Reading>();

  function placed(english: Format, name: string, mode: string, values: string[]): Reading | undefined {
    const place = english.names.indexOf(name);
    const value = values[place];
    const isWord = /^\S*$/.test(value);
    if (mode === "plural") return /^s?$/.test(value) ? { text: "", left: 0 } : undefined;
    if (mode === "number") return /^-?[\d.,:–]+$/.test(value) ? { text: value, left: 0 } : undefined;
    if (/[`“]$/.test(english.literals[place])) return { text: value, left: 0 };
    if (mode === "name" || (NAMES.test(name) && isWord)) {
      return { text: value, left: isWord ? 0 : letters(value) };
    }
    return read(value);
  }

  function fill({ english, chinese }: Template, values: string[]): Reading | undefined {
    const parts = [chinese.literals[0]];
    let left = 0;
    for (const [index, name] of chinese.names.entries()) {
      const reading = placed(english, name, chinese.modes[index], values);
      if (!reading) return undefined;
      parts.push(reading.text, chinese.literals[index + 1]);
      left += reading.left;
    }
    const text = spaced(parts);
    // A word or two in common with some other sentence is chance.
    const isWeak = !/\S+ \S+ \S|[.?:]/.test(english.literals.join("").trim());
    return isWeak && isProse(text) ? undefined : { text, left };
  }

  function* readings(text: string): Generator<Reading | undefined> {
    for (const each of text.length > LONGEST ? [] : templates) {
      const match = text.includes(each.clue) && each.pattern.exec(text);
      if (match) yield fill(each, match.slice(1));
    }
    const [, before, inner, after] = /^([\s(,;]*)([^]*?)([\s).,;:]*)$/.exec(text) ?? [];
    if (inner !== text) {
      // A sentence keeps its full stop, which its format string has too.
      const trimmed = text.trim();
      const [start, core, end] = trimmed === text ? [before, inner, after] : split(text, trimmed);
      const reading = read(core);
      const marks = (edge: string) => (core === trimmed ? edge : wide(edge));
      yield { ...reading, text: marks(start) + reading.text + marks(end) };
    }
    for (const { 1: joint, index } of text.matchAll(JOINT)) {
      if (!joint || (text.includes("\n") ? joint !== "\n" : text.length > LONGEST)) continue;
      const [first, rest] = [read(text.slice(0, index)), read(text.slice(index + joint.length))];
      const isForeign = isProse(rest.text) && !CHINESE.test(rest.text);
      const between = joint === " " && /[。？！]$/.test(first.text) ? "" : isForeign ? joint : (JOINTS[joint] ?? joint);
      const joined = spaced([first.text, between, rest.text]);
      // "b1 and b2" is a list, but between clauses that stay English the word stays too.
      if (!/[a-z]/.test(joint) || !isProse(joined)) yield { text: joined, left: first.left + rest.left };
      if (joint === "\n") return;
    }
  }

  function read(text: string): Reading {
    const known = exact.get(text);
    if (known !== undefined) return { text: known, left: 0 };
    let best = remembered.get(text);
    if (best) return best;
    best = { text, left: letters(text) };
    remembered.set(text, best);
    for (const reading of /[a-z]{2}/.test(text) ? readings(text) : []) {
      if (reading && reading.left < best.left && CHINESE.test(reading.text)) best = reading;
    }
    remembered.set(text, best);
    return best;
  }

  return (english: string) => {
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    return read(english).text;
  };
}

function split(text: string, middle: string) {
  const start = text.indexOf(middle);
  return [text.slice(0, start), middle, text.slice(start + middle.length)];
}

function wide(marks: string) {
  return marks.replace(/\s/g, "").replace(/./g, (mark) => "（）。，；："["().,;:".indexOf(mark)]);
}
