// Which language the page speaks. English is built in, and Chinese is fetched when it is chosen.
import { translateDocument } from "../language/document";
import { translator } from "../language/translator";
import { announceChange } from "./changed";

/** Its file's name, from `build.js`. */
declare const CHINESE_CATALOGUE: string;
const KEY = "tideline.language";

let chinese: Promise<(english: string) => string> | undefined;
let current: ((english: string) => string) | undefined;
let wanted = "en";

export const translate = (english: string) => current?.(english);

async function speak(language: string) {
  wanted = language;
  let next: typeof current;
  try {
    if (/^zh\b/i.test(language)) {
      chinese ??= fetch(CHINESE_CATALOGUE).then(async (file) => translator(await file.json()));
      next = await chinese;
    }
  } catch {
    // The next choice tries again.
    chinese = undefined;
    return false;
  }
  if (wanted === language && next !== current) {
    current = next;
    document.documentElement.lang = next ? "zh-Hans" : "en";
    translateDocument(next);
    announceChange();
  }
  return true;
}

export async function chooseLanguage(language: string) {
  if (!(await speak(language))) return alert("无法下载中文界面。请检查网络连接后重试。");
  const url = new URL(location.href);
  url.searchParams.delete("lang");
  history.replaceState(history.state, "", url);
  try {
    localStorage.setItem(KEY, language);
  } catch {
    // Where storage is blocked, the choice lasts until a reload.
  }
}

function stored() {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/** The URL's choice comes first, then the visitor's last, then the browser's. */
export function recallLanguage(asked: string | null, hasMemory: boolean) {
  void speak(asked ?? (hasMemory ? stored() : null) ?? navigator.language);
}
