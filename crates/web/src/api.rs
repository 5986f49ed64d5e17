//! `window.tideline`. Its types are in `www/src/api.ts`.

use js_sys::{Error, Function, Object, Promise, Reflect, TypeError};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use tideline_playground::{Destination, Playground, Stop};
use wasm_bindgen::prelude::*;
use yew::Callback;

use crate::app::{Action, Dispatch};
use crate::inspector::Shared;

enum Work {
    Run(String),
    Seek(u64),
}

/// A call of `run` or `seek`, and its promise.
pub(crate) struct Job {
    work: Work,
    resolve: Function,
    reject: Function,
}

impl Job {
    pub(crate) fn begin(&self, playground: &mut Playground) {
        match &self.work {
            Work::Run(script) => playground.begin_rush(script),
            Work::Seek(ms) => playground.begin_seek(Destination::Millisecond(*ms)),
        }
    }

    pub(crate) fn finish(self, outcome: Result<(), Stop>) {
        // A promise's own functions do not throw.
        let _ = match outcome {
            Ok(()) => self.resolve.call0(&JsValue::NULL),
            Err(stop) => self.reject.call1(&JsValue::NULL, &Error::new(&stop.to_string())),
        };
    }
}

pub(crate) fn install(playground: Shared, start: Callback<Job>, dispatch: &Dispatch) {
    let promised = |read: fn(JsValue) -> Option<Work>, misuse: &'static str| {
        let start = start.clone();
        let call = Closure::<dyn Fn(JsValue) -> Promise>::new(move |argument: JsValue| {
            Promise::new(&mut |resolve, reject| match read(argument.clone()) {
                Some(work) => start.emit(Job { work, resolve, reject }),
                None => _ = reject.call1(&JsValue::NULL, &TypeError::new(misuse)),
            })
        });
        call.into_js_value()
    };
    let run = promised(
        |script| script.as_string().map(Work::Run),
        "tideline.run needs a script as a string",
    );
    let seek = promised(
        |ms| ms.as_f64().filter(|ms| *ms >= 0.0).map(|ms| Work::Seek(ms as u64)),
        "tideline.seek needs a time in milliseconds, 0 or more",
    );
    let [play, pause] = [true, false].map(|is_playing| {
        let dispatch = dispatch.clone();
        Closure::<dyn Fn()>::new(move || dispatch.emit(Action::SetPlaying(is_playing)))
            .into_js_value()
    });
    let state = Closure::<dyn Fn() -> JsValue>::new(move || {
        let state = playground.borrow().session().state();
        state.serialize(&Serializer::json_compatible()).expect_throw("JSON converts to JavaScript")
    });
    let api = Object::new();
    for (target, name, value) in [
        (api.as_ref(), "run", run),
        (api.as_ref(), "seek", seek),
        (api.as_ref(), "play", play),
        (api.as_ref(), "pause", pause),
        (api.as_ref(), "state", state.into_js_value()),
        (gloo::utils::window().as_ref(), "tideline", api.clone().into()),
    ] {
        Reflect::set(target, &name.into(), &value).expect_throw("plain objects take properties");
    }
}
