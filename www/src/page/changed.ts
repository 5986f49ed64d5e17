/** Has the page redraw: `CHANGED` in `crates/web/src/host.rs`. */
export function announceChange() {
  dispatchEvent(new Event("tideline-host"));
}
