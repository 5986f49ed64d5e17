//! The page.

use yew::prelude::*;

#[component]
fn App() -> Html {
    html! { <h1>{ "Tideline" }</h1> }
}

fn main() {
    yew::Renderer::<App>::with_root(gloo::utils::body().into()).render();
}
