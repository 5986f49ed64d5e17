//! Both ends of the worker that replays hand-ins. `www/src/page/marking.ts` lies between them.

use js_sys::Reflect;
use tideline_course::{Marker, Replay, Submission, TIME_LIMIT_SECONDS};
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::JsFuture;

use crate::host;

/// What this wasm does in a worker, in place of drawing a page.
pub(crate) fn serve() {
    let mut marker = Marker::default();
    let answer = move |question: String| marker.answer(&question).ok();
    let answer = Closure::<dyn FnMut(String) -> Option<String>>::new(answer);
    _ = Reflect::set(&js_sys::global(), &"tidelineMark".into(), &answer.into_js_value());
}

/// Gives nothing if no worker could be started.
pub(super) async fn replay(exercise: &str, submission: &Submission) -> Option<Replay> {
    let (briefing, question) = (Marker::briefing(exercise), Marker::question(submission));
    let promise = host::mark(&briefing, &question, TIME_LIMIT_SECONDS as u32 * 1000)?;
    let replay = JsFuture::from(promise).await.ok()?;
    Some(match replay.as_string().as_deref() {
        Some("out of time") => Replay::OutOfTime,
        Some(_) => Replay::Crashed,
        None => Replay::Answered(Reflect::get(&replay, &"answer".into()).ok()?.as_string()?),
    })
}
