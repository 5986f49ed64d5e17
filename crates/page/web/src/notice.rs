//! A notice across the top of the page.

use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::export::Export;
use crate::widgets::{button, icon, icons};
use crate::work;

/// Something to tell the viewer until it is dismissed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notice {
    pub(crate) text: String,
    /// A script for a bug report.
    pub(crate) report: Option<String>,
}

impl From<&str> for Notice {
    fn from(text: &str) -> Notice {
        Notice { text: text.to_owned(), report: None }
    }
}

pub(crate) fn unsaved(dispatch: &Dispatch) -> Html {
    html! {
        <section class="notice unsaved" aria-label="Not stored">
            <p role="alert">{ "This browser's storage is full or blocked, so your latest work is not stored. Download it, or delete older work to make room." }</p>
            { button("small strong", "Download it".into(), "Download it", Action::Download(None), dispatch) }
            { work::opener("small") }
            { button("small bare", icon(icons::CROSS), "Dismiss", Action::DismissUnsaved, dispatch) }
        </section>
    }
}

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
