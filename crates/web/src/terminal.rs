//! The command line, under a feed of every command and what came of it.

use std::rc::Rc;

use tideline_playground::view::FeedItem;
use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::widgets::{prose, text};

#[derive(Properties, PartialEq)]
pub(crate) struct Props {
    pub(crate) feed: Rc<Vec<FeedItem>>,
    pub(crate) is_zk_cli_open: bool,
    pub(crate) dispatch: Dispatch,
}

#[derive(Default)]
pub(crate) struct Terminal {
    list: NodeRef,
    history: Vec<String>,
    /// How far back in the history the line comes from.
    recalled: usize,
}

impl Component for Terminal {
    type Message = KeyboardEvent;
    type Properties = Props;

    fn create(_: &Context<Terminal>) -> Terminal {
        Terminal::default()
    }

    fn update(&mut self, context: &Context<Terminal>, event: KeyboardEvent) -> bool {
        let input: HtmlTextAreaElement = event.target_unchecked_into();
        let typed = input.value();
        let is_untouched = typed.is_empty()
            || self.history.iter().rev().nth(self.recalled.wrapping_sub(1)) == Some(&typed);
        // An input method uses these keys to choose characters.
        match event.key().as_str() {
            _ if event.is_composing() || event.shift_key() => return false,
            "Enter" => {
                self.recalled = 0;
                self.history.extend(Some(typed.clone()).filter(|line| !line.trim().is_empty()));
                // The feed scrolls from the bottom, so this is its end.
                self.list.cast::<Element>().inspect(|list| list.set_scroll_top(0));
                context.props().dispatch.emit(Action::Run(typed));
            }
            "ArrowUp" if is_untouched => {
                self.recalled = (self.recalled + 1).min(self.history.len())
            }
            "ArrowDown" if is_untouched => self.recalled = self.recalled.saturating_sub(1),
            _ => return false,
        }
        event.prevent_default();
        input.set_value(
            self.history.get(self.history.len() - self.recalled).map_or("", String::as_str),
        );
        false
    }

    fn view(&self, context: &Context<Terminal>) -> Html {
        let (prompt, placeholder) = match context.props().is_zk_cli_open {
            true => ("[zk]", "ls /, get /controller, help or quit"),
            false => ("$", "Type a command, or help"),
        };
        html! {
            <section class="terminal" aria-label="Terminal">
                <div class="feed" ref={&self.list} tabindex="0">
                    <ol>{ context.props().feed.iter().map(item).collect::<Html>() }</ol>
                </div>
                <label class="prompt">
                    <span aria-hidden="true">{ prompt }</span>
                    <textarea
                        rows="1" aria-label="Command" {placeholder}
                        spellcheck="false" autocapitalize="off" autocomplete="off" enterkeyhint="go"
                        onkeydown={context.link().callback(|event| event)}
                    />
                </label>
            </section>
        }
    }
}

fn item(item: &FeedItem) -> Html {
    match item {
        FeedItem::Command { id, line, ok, output, hints } => html! {
            <li key={*id} class={if *ok { "command" } else { "command failed" }}>
                <span class="line">{ line.split_inclusive(' ').map(|word| text("word", word)).collect::<Html>() }</span>
                { (!output.is_empty()).then(|| html! { <span class="output">{ if *ok { output.into() } else { prose(output) } }</span> }) }
                { hints.iter().map(|hint| html! { <span class="hint">{ prose(hint) }</span> }).collect::<Html>() }
            </li>
        },
        FeedItem::Sentence { id, sentence } => html! {
            <li key={*id} class={if sentence.is_key { "sentence key" } else { "sentence" }}>
                { text("clock", &sentence.clock) }{ prose(&sentence.text) }
            </li>
        },
        _ => Html::default(),
    }
}
