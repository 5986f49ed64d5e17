import type { State } from "./state";

export type * from "./state";

export interface Tideline {
  /**
   * Runs a script at full speed, then leaves the page paused. It continues the current run unless
   * it begins with `cluster`. It rejects with the line and the cause if a line is refused or an
   * `expect` or `until` fails; the run so far is kept.
   */
  run(script: string): Promise<void>;
  state(): State;
  /**
   * Goes to this virtual time and pauses: to the end of that millisecond, or to the instant in it
   * at which a `run` ended. Past the end of the run, time passes until then.
   */
  seek(ms: number): Promise<void>;
  play(): void;
  /** Also cancels a `run` or `seek` that is under way. */
  pause(): void;
  /** The URL of this run, which opens paused at this moment. It throws past 1 MiB of script. */
  link(): string;
}

declare global {
  interface Window {
    /** Present once the first cluster is drawn. */
    tideline: Tideline;
  }
}
