//! The page. It draws the playground's views and turns clicks into commands; it knows none of
//! Kafka's rules.

mod api;
mod app;
mod clients;
mod cluster;
mod config;
mod deferred;
mod files;
mod forms;
mod header;
mod inspector;
mod log_view;
mod overlay;
mod readers;
mod server_log;
mod terminal;
mod transport;
mod widgets;
mod zookeeper;

fn main() {
    let body = gloo::utils::body();
    // Takes away the notice that stands in for the page while it loads.
    body.set_text_content(None);
    yew::Renderer::<app::App>::with_root(body.into()).render();
}
