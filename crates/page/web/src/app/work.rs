//! What takes longer than a frame: the second download, and scripts and seeks at full speed.

use gloo::timers::callback::Timeout;
use tideline_playground::Stop;
use yew::Context;

use super::{App, Message, budget, routing};
use crate::api::Job;
use crate::deferred;
use crate::keeper::Keeper;

const RUSH_BUDGET_MS: u64 = 40;

#[derive(Default)]
pub(super) struct Work {
    jobs: Vec<Job>,
    /// The first of them.
    is_job_running: bool,
    next_slice: Option<Timeout>,
    is_downloading: bool,
    has_download_failed: bool,
    /// What waits for the rest of the code, in order.
    held: Vec<Message>,
}

impl Work {
    pub(super) fn failure(&self) -> Option<&'static str> {
        self.has_download_failed.then_some(deferred::FAILURE)
    }
}

impl App {
    pub(super) fn download(&mut self, context: &Context<App>) {
        if !std::mem::replace(&mut self.work.is_downloading, true) {
            context.link().send_future(async {
                Message::DeferredLoaded {
                    ok: deferred::is_loaded() || deferred::load().await.is_ok(),
                }
            });
        }
    }

    /// Gives the message back if it can be handled now. Commands keep their order.
    pub(super) fn hold_for_deferred(
        &mut self,
        message: Message,
        context: &Context<App>,
    ) -> Option<Message> {
        if self.keeper.is_some() || !matches!(message, Message::Act(_) | Message::Script(_)) {
            return Some(message);
        }
        self.download(context);
        self.work.held.push(message);
        None
    }

    /// Whether what the URL asks for is not there yet.
    pub(super) fn is_arriving(&self) -> bool {
        let is_pending = match self.keeper {
            Some(_) if self.routing.is_fetching => true,
            Some(_) => self.routing.opening > 0 || self.playground.borrow().is_rushing(),
            None => self.work.failure().is_none(),
        };
        !self.has_api && is_pending && routing::has_a_route()
    }

    /// After a failure, the next action tries again.
    pub(super) fn release_held(&mut self, has_loaded: bool, context: &Context<App>) {
        (self.work.is_downloading, self.work.has_download_failed) = (false, !has_loaded);
        if has_loaded {
            let (keeper, notice) = Keeper::start(
                &self.playground,
                !routing::leads_to_a_run(),
                context.link().callback(|()| Message::Save),
            );
            (self.keeper, self.notice) = (Some(keeper), notice);
            self.rush(context);
            self.begin_routing(context);
        }
        for message in std::mem::take(&mut self.work.held) {
            match message {
                _ if has_loaded => context.link().send_message(message),
                Message::Script(job) => job.finish(Err(Stop::refusal(deferred::FAILURE.into()))),
                _ => {}
            }
        }
    }

    pub(super) fn take_job(&mut self, job: Job, context: &Context<App>) {
        self.contrast = None;
        self.inspector.wake();
        self.work.jobs.push(job);
        self.rush(context);
    }

    /// In slices, so that the tab stays alive and Pause can cancel.
    pub(super) fn rush(&mut self, context: &Context<App>) {
        let (mut playground, work) = (self.playground.borrow_mut(), &mut self.work);
        if !work.is_job_running && !playground.is_rushing() {
            let Some(job) = work.jobs.first() else { return };
            job.begin(&mut playground);
            work.is_job_running = true;
        }
        // Set first, so that the browser's shortest delay passes during the slice.
        let link = context.link().clone();
        let next_slice = Timeout::new(0, move || link.send_message(Message::Rush));
        if let Some(outcome) = playground.rush(&budget(RUSH_BUDGET_MS)) {
            self.inspector.wake();
            if std::mem::take(&mut work.is_job_running) {
                work.jobs.remove(0).finish(outcome);
            }
            if work.jobs.is_empty() {
                return;
            }
        }
        work.next_slice = Some(next_slice);
    }
}
