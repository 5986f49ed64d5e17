//! `window.tideline`. Its types are in `www/src/api.ts`.

use js_sys::{Error, Function, Object, Promise, Reflect, TypeError};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use tideline_playground::Stop;
use wasm_bindgen::prelude::*;
use yew::Callback;

use crate::inspector::Shared;

/// A call of `run`, and its promise.
pub(crate) struct Job {
    pub(crate) script: String,
    resolve: Function,
    reject: Function,
}

impl Job {
    pub(crate) fn finish(self, outcome: Result<(), Stop>) {
        // A promise's own functions do not throw.
        let _ = match outcome {
            Ok(()) => self.resolve.call0(&JsValue::NULL),
            Err(stop) => self.reject.call1(&JsValue::NULL, &Error::new(&stop.to_string())),
        };
    }
}

pub(crate) fn install(playground: Shared, start: Callback<Job>) {
    let run = Closure::<dyn Fn(JsValue) -> Promise>::new(move |script: JsValue| {
        match script.as_string() {
            Some(script) => Promise::new(&mut |resolve, reject| {
                start.emit(Job { script: script.clone(), resolve, reject })
            }),
            None => Promise::reject(&TypeError::new("tideline.run needs a script as a string")),
        }
    });
    let state = Closure::<dyn Fn() -> JsValue>::new(move || {
        let state = playground.borrow().session().state();
        state.serialize(&Serializer::json_compatible()).expect_throw("JSON converts to JavaScript")
    });
    let api = Object::new();
    for (target, name, value) in [
        (api.as_ref(), "run", run.into_js_value()),
        (api.as_ref(), "state", state.into_js_value()),
        (gloo::utils::window().as_ref(), "tideline", api.clone().into()),
    ] {
        Reflect::set(target, &name.into(), &value).expect_throw("plain objects take properties");
    }
}
