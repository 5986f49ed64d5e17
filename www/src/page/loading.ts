/** Says so in the page's frame if the wasm or its script never arrives. */
export function watchLoading(): void {
  const showFailure = (): void => document.querySelector(".waiting [role=alert]")?.removeAttribute("hidden");
  // A script that fails to load tells only its own element, so the event is caught on its way there.
  addEventListener("error", (event) => event.target instanceof HTMLLinkElement || showFailure(), true);
  addEventListener("unhandledrejection", showFailure);
}
