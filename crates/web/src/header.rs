use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::widgets::{icon, icons};

pub(crate) fn view(current: &'static str, dispatch: &Dispatch) -> Html {
    let switch = dispatch.reform(|event: Event| {
        Action::Open(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    let start_over = dispatch.reform(move |_: MouseEvent| Action::Open(current.to_owned()));
    let option = |name: &'static str| html! { <option value={name} selected={name == current}>{ format!("Kafka {name}") }</option> };
    html! {
        <header>
            <h1>{ icon(icons::TIDE) }{ "Tideline" }</h1>
            // The key redraws it when a script changes the profile.
            <select key={current} aria-label="Profile" title="Switching starts a new cluster" onchange={switch}>
                { option("0.10") }{ option("3.9") }
            </select>
            <button type="button" class="quiet" onclick={start_over}>{ "Start over" }</button>
            <button type="button" class="primary scene" title="Starts a new cluster" onclick={dispatch.reform(|_| Action::PlayLeaderFailure)}>
                { icon(icons::PLAY) }{ "Watch a leader fail" }
            </button>
        </header>
    }
}
