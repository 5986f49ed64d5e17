//! The centrepiece: one partition's replicas on a shared offset axis, each with its own HW.

use std::ops::RangeInclusive;
use std::rc::Rc;

use tideline_playground::view::{Cell, Column, Content, LogRow, LogView, Status};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::widgets::{
    icon, icons, options, role_name, status_name, status_tag, term, text, toggle,
};

/// The narrowest that a cell may be, in pixels.
const CELL_WIDTH: i32 = 56;
pub(crate) const COLUMNS: RangeInclusive<usize> = 5..=16;
const MOST_TABS: usize = 5;
const AXIS: &str = "axis";
const LOG: &str = "log";

/// On a small screen the forms are far below it.
pub(crate) fn bring_into_sight() {
    let log = gloo::utils::document().get_element_by_id(LOG);
    if let Some(log) = log.filter(|log| log.get_bounding_client_rect().top() < 0.0) {
        log.scroll_into_view();
    }
}

pub(crate) fn columns_that_fit() -> usize {
    let width =
        gloo::utils::document().get_element_by_id(AXIS).map_or(0, |axis| axis.client_width());
    ((width / CELL_WIDTH) as usize).clamp(*COLUMNS.start(), *COLUMNS.end())
}

#[derive(Properties, PartialEq)]
pub(crate) struct Props {
    pub(crate) log: Option<Rc<LogView>>,
    pub(crate) columns: usize,
    pub(crate) dispatch: Dispatch,
}

#[component]
pub(crate) fn Log(Props { log, columns, dispatch }: &Props) -> Html {
    let offsets =
        log.iter().flat_map(|log| &log.columns).map(|column| text("", offset_label(column)));
    let width = log.as_ref().map_or(0, |log| log.columns.len()).max(*columns);
    html! {
        <section class="log" id={LOG} aria-label="Log view" style={format!("--columns: {width}")}>
            { log.as_ref().map(|log| heading(log, dispatch)) }
            <div class="log-row axis">
                { text("row-name", "offset") }
                <div class="cells" id={AXIS}>{ offsets.collect::<Html>() }</div>
                <span class="row-numbers">{ term("LEO") }{ term("HW") }</span>
            </div>
            if let Some(log) = log {
                <div class="log-rows" tabindex="0">{ log.rows.iter().map(|replica| row(replica, log)).collect::<Html>() }</div>
                { log.readers.iter().map(|reader| crate::readers::row(reader, width)).collect::<Html>() }
                { footer(log) }
            } else {
                <p class="empty">{ "There is no topic. Create one, and its replicas appear here." }</p>
            }
        </section>
    }
}

fn offset_label(column: &Column) -> String {
    match column.end - column.start {
        1 => column.start.to_string(),
        _ => format!("{}–{}", column.start, column.end - 1),
    }
}

fn heading(log: &LogView, dispatch: &Dispatch) -> Html {
    let tab = |(name, was_truncated): &(String, bool)| {
        let content =
            html! { <>{ text("", name) }{ was_truncated.then(|| icon(icons::SCISSORS)) }</> };
        toggle(content, *name == log.partition, Action::Focus(name.clone()), dispatch)
    };
    let choose = dispatch.reform(|event: Event| {
        Action::Focus(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    let fact = |name: Html, value: &str| html! { <span class="fact">{ name }{ " " }<b>{ if value.is_empty() { "none" } else { value } }</b></span> };
    html! {
        <div class="log-head">
            if log.partitions.len() <= MOST_TABS {
                <div class="segments" role="group" aria-label="Partition">{ log.partitions.iter().map(tab).collect::<Html>() }</div>
            } else {
                <select key={log.partition.clone()} aria-label="Partition" onchange={choose}>
                    { options(log.partitions.iter().map(|(name, _)| name.as_str()), &log.partition) }
                </select>
            }
            <div class="facts">
                { log.pending.iter().map(|pending| text("tag pending", pending)).collect::<Html>() }
                { fact("leader".into(), log.leader.as_deref().unwrap_or_default()) }
                { fact(term("leader epoch"), &log.leader_epoch.to_string()) }
                { fact(term("AR"), &log.ar) }
                { fact(term("ISR"), &log.isr) }
                { fact(term("OSR"), &log.osr) }
            </div>
        </div>
    }
}

fn is_down(row: &LogRow) -> bool {
    matches!(row.node.status, Status::Down | Status::PoweredOff)
}

fn row(row: &LogRow, log: &LogView) -> Html {
    let (name, role) = (&*row.node.name, role_name(row.role));
    html! {
        <div key={format!("{} {name}", log.partition)} class="log-row" role="group" aria-label={format!("Replica on {name}")} data-status={status_name(row.node.status)}>
            <span class="row-name">
                <b>{ name }</b>
                <span class="tag role" data-role={role}>{ role }</span>
                { status_tag(row.node.status) }
            </span>
            <div class="cells">
                { row.cells.iter().map(|stored| cell(stored, &log.columns, false)).collect::<Html>() }
                { row.ghosts.iter().map(|ghost| cell(ghost, &log.columns, true)).collect::<Html>() }
                if let (Some(to), Some(first)) = (row.truncated_to, row.ghosts.first()) {
                    { truncation_note(to, first.column, row.ghosts.len()) }
                }
                <span class="watermark" style={format!("--at: {}", row.hw_column)} title={format!("HW {}", row.hw)} />
            </div>
            <span class="row-numbers">{ text("leo", row.leo) }{ text(if is_down(row) { "hw checkpointed" } else { "hw" }, row.hw) }</span>
        </div>
    }
}

/// To the left of the ghosts, unless they begin at the edge.
fn truncation_note(to: i64, first_column: usize, ghosts: usize) -> Html {
    let style = match first_column {
        0 | 1 => format!("grid-column: {} / -1", first_column + ghosts + 1),
        _ => format!("grid-column: 1 / {}; justify-self: end", first_column + 1),
    };
    html! { <span class="truncation" {style}>{ icon(icons::SCISSORS) }{ format!("truncated to {to}") }</span> }
}

fn cell(cell: &Cell, columns: &[Column], is_ghost: bool) -> Html {
    let state = match (is_ghost, cell.is_committed) {
        (true, _) => ("truncated", "truncated"),
        (false, true) => ("committed", "below this replica's HW"),
        (false, false) => ("uncommitted", "at or above this replica's HW"),
    };
    let (kind, shown, meaning) = match (cell.content, cell.value.as_deref()) {
        (_, Some(value)) => (None, value, value),
        (Content::Tombstone, _) => (Some("tombstone"), "null", "a tombstone"),
        (Content::Expired, _) => (Some("gone"), "deleted", "deleted by retention"),
        (Content::Compacted, _) => (Some("gone"), "gap", "removed by compaction"),
        _ => (Some("folded"), "⋯", "folded"),
    };
    let state = Some(state).filter(|_| kind != Some("gone"));
    let mut title = format!("Offset {}: {meaning}", offset_label(&columns[cell.column]));
    title.extend(state.map(|(_, state)| format!(", {state}")));
    title.extend(cell.key.as_ref().map(|key| format!(", key {key}")));
    title.extend(cell.epoch.map(|epoch| format!(", leader epoch {epoch}")));
    title.extend(cell.differs.then_some(", not what the leader holds"));
    let class =
        classes!("cell", state.map(|(class, _)| class), cell.differs.then_some("differs"), kind);
    html! {
        <span key={cell.offset} {class} {title} style={format!("grid-column: {}", cell.column + 1)}>
            { text("value", shown) }
            { cell.epoch.filter(|_| !is_ghost).map(|epoch| text("epoch", format!("e{epoch}"))) }
        </span>
    }
}

fn footer(log: &LogView) -> Html {
    let key =
        |class: &'static str, name: &'static str| html! { <span><i {class} />{ name }</span> };
    html! {
        <div class="log-foot">
            <div class="legend">
                { key("swatch committed", "below its HW") }
                { key("swatch uncommitted", "not below it yet") }
                { key("swatch line", "high watermark") }
                { key("swatch truncated", "truncated") }
                { key("swatch differs", "differs from leader") }
                { log.rows.iter().any(is_down).then(|| text("", "* checkpointed")) }
            </div>
            <div class="ledger">
                <span title="Records that a leader confirmed to a producer, in the whole cluster">{ format!("{} acknowledged", log.acknowledged) }</span>
                <span class={(log.lost_count > 0).then_some("tag alarm")} title={log.lost.join("\n")}>{ format!("{} lost", log.lost_count) }</span>
            </div>
        </div>
    }
}
