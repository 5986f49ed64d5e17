/** Has the page redraw: `CHANGED` in `crates/page/web/src/host.rs`. */
export function announceChange() {
  dispatchEvent(new Event("tideline-host"));
}
