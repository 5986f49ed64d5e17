//! The built site keeps what the opening scene does not need in a second wasm module, which
//! `xtask/src/split` cuts out. Calling any of it before it has loaded would trap.

use std::cell::Cell;
use std::hint::black_box;

use js_sys::{Object, Reflect, Uint8Array, WebAssembly};
use tideline_playground::{Playground, quote};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

pub(crate) const FAILURE: &str =
    "The rest of Tideline could not be downloaded. Check the connection and try again.";

thread_local!(static IS_LOADED: Cell<bool> = Cell::new(url().is_none()));

/// All that the page asks of the other crates before the second module has loaded. The split runs
/// this with no page, and defers every function of theirs that it does not enter.
#[wasm_bindgen]
#[expect(unreachable_pub, reason = "wasm-bindgen exports only public functions")]
pub fn rehearse() {
    let playground = black_box(Playground::default());
    for columns in crate::log_view::COLUMNS {
        black_box(playground.view(columns).clone() == playground.view(columns));
    }

    black_box((playground.session().state(), quote(black_box("g1"))));
}

/// Absent under `trunk serve`, where there is only one module.
fn url() -> Option<String> {
    let tag = gloo::utils::document().query_selector("meta[name=tideline-deferred]").ok()??;
    tag.get_attribute("content")
}

/// Actions wait for it by themselves. A handler that calls deferred code directly must ask.
pub(crate) fn is_loaded() -> bool {
    IS_LOADED.get()
}

pub(crate) async fn load() -> Result<(), JsValue> {
    let request = gloo::utils::window().fetch_with_str(&url().unwrap_or_default());
    let response: Response = JsFuture::from(request).await?.unchecked_into();
    let bytes = Uint8Array::new(&JsFuture::from(response.array_buffer()?).await?).to_vec();
    let imports = Object::new();
    Reflect::set(&imports, &"tideline".into(), &wasm_bindgen::exports())?;
    JsFuture::from(WebAssembly::instantiate_buffer(&bytes, &imports)).await?;
    IS_LOADED.set(true);
    Ok(())
}
