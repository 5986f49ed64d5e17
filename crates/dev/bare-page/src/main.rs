use yew::prelude::*;

#[component]
fn Page() -> Html {
    html! { <p data-node="b0">{ "Drawn" }</p> }
}

fn main() {
    yew::Renderer::<Page>::new().render();
}
