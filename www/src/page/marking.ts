// Hand-ins are replayed in a worker, which can be ended when its time is up, and whose crash costs
// only the row that it was working on.
import type { Question } from "../marker";

/** `build.js` gives it. */
declare const MARKER_SCRIPT: string;

type Replay = { answer: string } | "out of time" | "crashed";

let current: { worker: Worker; briefing: string; isIdle: boolean } | undefined;

const address = (selector: string) => document.querySelector<HTMLLinkElement>(selector)?.href ?? "";

function ask(worker: Worker, question: Question, limitMs?: number) {
  let timer: number | undefined;
  return new Promise<Replay>((resolve) => {
    if (limitMs) timer = setTimeout(resolve, limitMs, "out of time");
    worker.onmessage = ({ data }: MessageEvent<string | undefined>) => resolve(data ? { answer: data } : "crashed");
    worker.onerror = () => resolve("crashed");
    worker.postMessage(question);
  }).finally(() => clearTimeout(timer));
}

export function stopMarking() {
  current?.worker.terminate();
  current = undefined;
}

/** A new call gives the last one up. It fails if no worker can be started. */
export async function mark([briefing, question]: [string, string], limitMs: number): Promise<Replay> {
  const isReady = current?.isIdle && current.briefing === briefing;
  if (!isReady) stopMarking();
  const own = (current ??= { worker: new Worker(MARKER_SCRIPT), briefing, isIdle: false });
  own.isIdle = false;
  if (!isReady) {
    const load = { bindings: address("link[rel=modulepreload]"), wasm: address("link[type='application/wasm']") };
    if ((await ask(own.worker, { question: briefing, load })) === "crashed") throw new Error();
  }
  const replay = await ask(own.worker, { question }, limitMs);
  own.isIdle = typeof replay === "object";
  if (!own.isIdle) own.worker.terminate();
  return replay;
}
