//! How a client ends when it cannot go on.

use tideline_base::{Millis, Overrun};

use crate::{ClientEffects, ClientEvent, ToolEvent};

/// Kafka's `default.api.timeout.ms`.
pub const PATIENCE: Millis = Millis::seconds(60);

pub fn fail(message: String, fx: &mut ClientEffects) {
    fx.emit(ClientEvent::Failed(message));
    fx.exit(1);
}

/// Ends a client that runs on by itself.
pub fn give_up(overrun: Overrun, fx: &mut ClientEffects) {
    fx.emit(ClientEvent::Tool(ToolEvent::Overran(overrun)));
    fx.exit(1);
}
