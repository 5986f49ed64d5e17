// The worker in which the page replays hand-ins, with an instance of its own of the page's wasm.

export interface Question {
  question: string;
  /** With the first question, the addresses of the wasm and of its bindings. */
  load?: { bindings: string; wasm: string };
}

/** `crates/page/web/src/course/marker.rs` defines it. */
declare const tidelineMark: (question: string) => string | undefined;

addEventListener("message", async ({ data: { question, load } }: MessageEvent<Question>) => {
  try {
    if (load) await (await import(load.bindings)).default({ module_or_path: load.wasm });
    postMessage(tidelineMark(question));
  } catch {
    // A panic, a full stack and a full memory all trap.
    postMessage(undefined);
  }
});
