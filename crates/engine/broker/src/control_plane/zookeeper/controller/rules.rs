//! Who leads next, and what becomes of the ISR. Candidates are taken in AR order, and nobody
//! looks at how long their logs are.

use tideline_protocol::{BrokerId, LeaderAndIsr};

use crate::Election;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transition {
    /// For a new partition, or one whose leader is gone.
    ElectOffline,
    ElectPreferred,
    /// Away from a broker that is shutting down.
    MoveLeader,
    /// As `ElectOffline`, whatever the topic's setting says.
    ElectUnclean,
    /// The AR has shrunk to a reassignment's target, and the leader may be outside it.
    ElectInTarget,
    RaiseEpoch,
    DropFromIsr(BrokerId),
}

pub(super) struct Facts<'a> {
    pub(super) replicas: &'a [BrokerId],
    /// Registered and not shutting down.
    pub(super) can_lead: &'a dyn Fn(BrokerId) -> bool,
    pub(super) unclean_election: bool,
    pub(super) never_empties_isr: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Decision {
    pub(super) leader: Option<BrokerId>,
    pub(super) isr: Vec<BrokerId>,
    pub(super) election: Option<Election>,
}

/// `None` leaves the partition as it is.
pub(super) fn decide(
    transition: Transition,
    state: Option<&LeaderAndIsr>,
    facts: &Facts,
) -> Option<Decision> {
    let live = |ids: &[BrokerId]| -> Vec<BrokerId> {
        ids.iter().copied().filter(|id| (facts.can_lead)(*id)).collect()
    };
    let elect = |leader, isr, election| {
        Some(Decision { leader: Some(leader), isr, election: Some(election) })
    };
    let live_replicas = live(facts.replicas);
    let Some(state) = state else {
        let first = *live_replicas.first().filter(|_| transition == Transition::ElectOffline)?;
        return elect(first, live_replicas, Election::NewPartition);
    };
    let first_in_sync = live_replicas.iter().copied().find(|id| state.isr.contains(id));
    match transition {
        Transition::ElectOffline | Transition::ElectUnclean => match first_in_sync {
            Some(leader) => elect(leader, live(&state.isr), Election::Clean),
            None if facts.unclean_election || transition == Transition::ElectUnclean => {
                let leader = *live_replicas.first()?;
                elect(leader, vec![leader], Election::Unclean)
            }
            None => None,
        },
        Transition::ElectPreferred => {
            let preferred = first_in_sync
                .filter(|id| facts.replicas.first() == Some(id) && state.leader != Some(*id))?;
            elect(preferred, state.isr.clone(), Election::Preferred)
        }
        Transition::ElectInTarget
            if state.leader.is_none_or(|leader| !live_replicas.contains(&leader)) =>
        {
            elect(first_in_sync?, state.isr.clone(), Election::Reassignment)
        }
        Transition::ElectInTarget | Transition::RaiseEpoch => {
            Some(Decision { leader: state.leader, isr: state.isr.clone(), election: None })
        }
        Transition::MoveLeader => {
            elect(first_in_sync?, live(&state.isr), Election::ControlledShutdown)
        }
        Transition::DropFromIsr(broker) => state.isr.contains(&broker).then(|| {
            // Keeping the last member records who has every committed record.
            let stays =
                state.isr.len() == 1 && (facts.never_empties_isr || !facts.unclean_election);
            let isr = state.isr.iter().copied().filter(|id| stays || *id != broker).collect();
            Decision {
                leader: state.leader.filter(|leader| *leader != broker),
                isr,
                election: None,
            }
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(ids: &[i32]) -> Vec<BrokerId> {
        ids.iter().copied().map(BrokerId).collect()
    }

    /// AR is 1,2,3, broker 1 leads, and `live` can be elected.
    fn outcome(
        transition: Transition,
        isr: &[i32],
        live: &[i32],
        unclean: bool,
    ) -> Option<(i32, Vec<BrokerId>)> {
        let state = LeaderAndIsr { leader: Some(BrokerId(1)), isr: ids(isr), ..Default::default() };
        let facts = Facts {
            replicas: &ids(&[1, 2, 3]),
            can_lead: &|id| live.contains(&id.0),
            unclean_election: unclean,
            never_empties_isr: false,
        };
        decide(transition, Some(&state), &facts)
            .map(|decision| (BrokerId::or_minus_one(decision.leader), decision.isr))
    }

    #[test]
    fn the_order_of_the_ar_decides_not_that_of_the_isr() {
        assert_eq!(
            outcome(Transition::ElectOffline, &[1, 3, 2], &[2, 3], false),
            Some((2, ids(&[3, 2])))
        );
    }

    #[test]
    fn a_replica_outside_the_isr_leads_only_uncleanly() {
        assert_eq!(outcome(Transition::ElectOffline, &[1], &[3], false), None);
        assert_eq!(outcome(Transition::ElectOffline, &[1], &[3], true), Some((3, ids(&[3]))));
        assert_eq!(outcome(Transition::MoveLeader, &[1], &[3], true), None);
    }

    #[test]
    fn the_last_isr_member_stays_only_if_it_is_needed_for_a_clean_election() {
        let drop = Transition::DropFromIsr(BrokerId(1));
        assert_eq!(outcome(drop, &[1], &[], false), Some((-1, ids(&[1]))));
        assert_eq!(outcome(drop, &[1], &[], true), Some((-1, vec![])));
    }
}
