//! Which servers can serve: those in touch with a leader that a majority follows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerState {
    /// Down or frozen: it says nothing.
    Silent,
    /// Running without a quorum: it turns clients away.
    Looking,
    Following,
    Leading,
}

impl ServerState {
    pub(crate) fn serves(self) -> bool {
        matches!(self, ServerState::Following | ServerState::Leading)
    }
}

/// `reach[a][b]` says that `a` and `b` both run and can talk; `reach[a][a]`, that `a` runs.
/// A leader stays while it has a majority. Otherwise the highest id that has one is next.
pub(crate) fn leader(reach: &[Vec<bool>], current: Option<usize>) -> Option<usize> {
    let has_majority = |server: &usize| {
        2 * reach[*server].iter().filter(|reached| **reached).count() > reach.len()
    };
    current.filter(has_majority).or_else(|| (0..reach.len()).rfind(has_majority))
}

pub(crate) fn state(reach: &[Vec<bool>], leader: Option<usize>, server: usize) -> ServerState {
    match leader {
        _ if !reach[server][server] => ServerState::Silent,
        Some(leader) if leader == server => ServerState::Leading,
        Some(leader) if reach[leader][server] => ServerState::Following,
        _ => ServerState::Looking,
    }
}
