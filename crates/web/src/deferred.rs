//! The built site keeps the inspectors and Kafka's tools in a second wasm module, which
//! `xtask/src/split.rs` cuts out. Calling any of them before it has loaded would trap.

use js_sys::{Object, Reflect, Uint8Array, WebAssembly};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

pub(crate) const FAILURE: &str =
    "The inspectors and Kafka's tools could not be downloaded. Check the connection and try again.";

/// Absent under `trunk serve`, where there is only one module.
pub(crate) fn url() -> Option<String> {
    let tag = gloo::utils::document().query_selector("meta[name=tideline-deferred]").ok()??;
    tag.get_attribute("content")
}

pub(crate) async fn load(url: String) -> Result<(), JsValue> {
    let response: Response =
        JsFuture::from(gloo::utils::window().fetch_with_str(&url)).await?.unchecked_into();
    let bytes = Uint8Array::new(&JsFuture::from(response.array_buffer()?).await?).to_vec();
    let imports = Object::new();
    Reflect::set(&imports, &"tideline".into(), &wasm_bindgen::exports())?;
    JsFuture::from(WebAssembly::instantiate_buffer(&bytes, &imports)).await.map(drop)
}
