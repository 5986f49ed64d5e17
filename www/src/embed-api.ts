import type { CommandResult, State } from "./api";

export interface ExerciseResult {
  id: string;
  title: string;
  passed: boolean;
  goals: { text: string; met: boolean }[];
}

/** The `detail` of each event. Its name on the element has `tideline-` in front. */
export interface Details {
  /** The script has run, and the cluster is drawn. */
  ready: null;
  /** One has ended: the visitor's, the API's, or the script's while it plays. */
  command: CommandResult;
  /** The caption's new sentence, in English. */
  narration: string;
  /** The virtual time in milliseconds. */
  play: number;
  pause: number;
  exercise: ExerciseResult;
  /** Why the script stopped, or why the embed could not be opened. */
  problem: string;
}

/** `window.tideline`, from outside. A call loads an embed that has not loaded yet. */
export interface Remote {
  run(script: string): Promise<void>;
  state(): Promise<State>;
  seek(ms: number): Promise<void>;
  play(): Promise<void>;
  pause(): Promise<void>;
  link(): Promise<string>;
}

export interface TidelinePlayground extends HTMLElement, Remote {}

/** What the embedding window posts to the frame. `tideline` is the protocol's version. */
export interface Call {
  tideline: 1;
  id: number;
  method: keyof Remote;
  argument?: string | number;
}

/** What the frame posts to the embedding window. It says `hello` as soon as it starts to load. */
export type Report = { tideline: 1 } & (
  | { id: number; result?: unknown; error?: string }
  | { event: keyof Details | "hello"; detail: unknown }
  | { height: number }
);

export type Events = { [Name in keyof Details as `tideline-${Name}`]: CustomEvent<Details[Name]> };

declare global {
  interface HTMLElementTagNameMap {
    "tideline-playground": TidelinePlayground;
  }
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type -- It merges with the DOM's.
  interface GlobalEventHandlersEventMap extends Events {}
}
