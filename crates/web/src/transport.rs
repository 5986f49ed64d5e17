//! The caption, and the controls of time.

use tideline_playground::view::{Caption, Transport};
use tideline_playground::{Pace, Speed};
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::widgets::{button, icon, icons, prose, text, toggle};

const SPEEDS: [(&str, Speed); 5] = [
    ("Auto", Speed::Auto),
    ("0.1×", Speed::Percent(10)),
    ("1×", Speed::Percent(100)),
    ("10×", Speed::Percent(1000)),
    ("100×", Speed::Percent(10_000)),
];

pub(crate) fn caption(caption: &Option<Caption>) -> Html {
    let is_key = caption.as_ref().is_some_and(|caption| caption.is_key);
    html! {
        <p class={classes!("caption", is_key.then_some("key"))} role="status" aria-live={if is_key { "polite" } else { "off" }}>
            { caption.as_ref().map(|caption| prose(&caption.text)) }
        </p>
    }
}

pub(crate) fn bar(transport: &Transport, dispatch: &Dispatch) -> Html {
    let (symbol, name) =
        if transport.is_playing { (icons::PAUSE, "Pause") } else { (icons::PLAY, "Play") };
    let pace = match transport.pace {
        _ if !transport.is_playing => "paused",
        Pace::SlowMotion => "slow motion",
        Pace::Dwelling => "holding still",
        Pace::Skipping => "fast-forwarding",
        _ => "",
    };
    let labelled = |symbol, name: &'static str| html! { <>{ icon(symbol) }{ name }</> };
    let speeds = SPEEDS.map(|(name, speed)| {
        toggle(name.into(), speed == transport.speed, Action::SetSpeed(speed), dispatch)
    });
    html! {
        <div class="transport">
            { button("play", labelled(symbol, name), name, Action::SetPlaying(!transport.is_playing), dispatch) }
            { button("", labelled(icons::STEP, "Step"), "Step", Action::Step, dispatch) }
            <div class="segments" role="group" aria-label="Speed">{ speeds.into_iter().collect::<Html>() }</div>
            { text("running", transport.running.as_deref().unwrap_or_default()) }
            { (transport.waiting > 0).then(|| text("tag pending", format!("{} waiting", transport.waiting))) }
            { text("pace", pace) }
            { text("clock", &transport.clock) }
        </div>
    }
}
