//! Opening a `.tide` file.

use js_sys::{Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, HtmlElement, HtmlInputElement};
use yew::prelude::*;

use crate::app::{Action, Dispatch};

/// `www/src/page/drop.ts` hands it a dropped file.
const INPUT: &str = "script-file";
/// Past the limit for a script in any encoding.
const MOST_BYTES: usize = 4_000_000;

pub(crate) fn input(dispatch: &Dispatch) -> Html {
    let dispatch = dispatch.clone();
    let onchange = move |event: Event| open_chosen(event.target_unchecked_into(), dispatch.clone());
    html! { <input type="file" id={INPUT} accept=".tide,.txt,.sh" hidden=true {onchange} /> }
}

pub(super) fn open_button() -> Html {
    let onclick = |_| {
        let input = gloo::utils::document().get_element_by_id(INPUT);
        input.inspect(|input| input.unchecked_ref::<HtmlElement>().click());
    };
    html! { <button type="button" {onclick}>{ "Open a file" }</button> }
}

fn open_chosen(input: HtmlInputElement, dispatch: Dispatch) {
    let file = Reflect::get(&input, &"files".into()).and_then(|files| Reflect::get_u32(&files, 0));
    let Ok(file) = file.and_then(JsValue::dyn_into::<Blob>) else { return };
    // The same file may be chosen again.
    input.set_value("");
    spawn_local(async move { dispatch.emit(Action::OpenFile(read(&file).await)) });
}

async fn read(file: &Blob) -> Result<String, &'static str> {
    text_of(&read_bytes(file, MOST_BYTES + 1).await?)
}

/// No more than `most` of them.
pub(crate) async fn read_bytes(file: &Blob, most: usize) -> Result<Vec<u8>, &'static str> {
    let unreadable = |_| "The browser could not read this file.";
    let start = file.slice_with_i32_and_i32(0, most as i32).map_err(unreadable)?;
    Ok(Uint8Array::new(&JsFuture::from(start.array_buffer()).await.map_err(unreadable)?).to_vec())
}

pub(crate) fn text_of(bytes: &[u8]) -> Result<String, &'static str> {
    if bytes.len() > MOST_BYTES {
        return Err("This file is too large: the limit for a script is 1 MiB.");
    }
    tideline_base::decode_text(bytes)
        .map_err(|_| "This file is not a script: it is not text in UTF-8 or UTF-16.")
}
