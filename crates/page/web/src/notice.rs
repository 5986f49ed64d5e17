//! A notice across the top of the page.

use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::export::Export;
use crate::keeper::Notice;
use crate::widgets::{button, icon, icons};

pub(crate) fn view(notice: &Notice, dispatch: &Dispatch) -> Html {
    let report = |script: &String| {
        html! {
            <>
                <textarea readonly=true aria-label="Script for a bug report" rows="3" value={script.clone()} />
                { button("small", "Download the script".into(), "Download the script", Action::Export(Export::Report(script.clone())), dispatch) }
            </>
        }
    };
    html! {
        <section class="notice" aria-label="Notice">
            <p role="alert">{ &notice.text }</p>
            { notice.report.as_ref().map(report) }
            { button("small bare", icon(icons::CROSS), "Dismiss", Action::Dismiss, dispatch) }
        </section>
    }
}
