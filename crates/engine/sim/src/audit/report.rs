//! The findings as plain lists, with the violations among them.

use super::{Cause, Divergence, Finding, Findings};
use crate::World;

/// See [`Findings`] for what each list means.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub lost: Vec<Finding>,
    pub duplicated: Vec<Finding>,
    pub reordered: Vec<Finding>,
    pub skipped: Vec<Finding>,
    pub redelivered: Vec<Finding>,
    pub diverged: Vec<Divergence>,
    pub violations: Vec<String>,
}

impl World {
    pub fn findings(&self) -> &Findings {
        &self.auditor.findings
    }

    /// Copies every finding, and looks at every replica.
    pub fn audit(&self) -> Report {
        let Findings { lost, duplicated, reordered, skipped, redelivered, diverged } =
            self.findings();
        let [lost, duplicated, reordered, skipped, redelivered] =
            [lost, duplicated, reordered, skipped, redelivered]
                .map(|listing| listing.iter().cloned().collect());
        let diverged = diverged.iter().cloned().collect();
        let mut violations = self.auditor.violations.clone();
        violations.extend(self.watermarks_above_their_logs().chain(self.unexplained()));
        Report { lost, duplicated, reordered, skipped, redelivered, diverged, violations }
    }

    fn watermarks_above_their_logs(&self) -> impl Iterator<Item = String> {
        self.partitions().iter().flat_map(move |(partition, info)| {
            info.ar.iter().filter_map(move |id| {
                let replica = self.replica(partition, *id)?;
                let (hw, leo) = (replica.hw(), replica.leo());
                (hw > leo)
                    .then(|| format!("broker {id} has HW {hw} above LEO {leo} in {partition}"))
            })
        })
    }

    fn unexplained(&self) -> impl Iterator<Item = String> {
        let Findings { lost, skipped, diverged, .. } = self.findings();
        let gone = [("lost", lost), ("skipped", skipped)].into_iter().flat_map(|(what, all)| {
            all.iter().map(move |it| (what, &it.partition, it.record.offset, it.cause))
        });
        gone.chain(diverged.iter().map(|it| ("diverged", &it.partition, it.offset, it.cause)))
            .filter(|(.., cause)| *cause == Cause::Unexplained)
            .map(|(what, partition, offset, _)| {
                format!("offset {offset} of {partition} is {what} for no reason that Kafka permits")
            })
    }
}
