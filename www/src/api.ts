/** The cluster at one instant, as `tideline run --json` prints it. */
export interface State {
  time_ms: number;
  /** The same for the same script, natively and in any browser. */
  digest: string;
}

export interface Tideline {
  /** Runs a script at full speed, then leaves the page paused. */
  run(script: string): Promise<void>;
  state(): State;
}

declare global {
  interface Window {
    /** Present once the first cluster is drawn. */
    tideline: Tideline;
  }
}
