//! What reaches the user's own application in its own protocol.

use serde_json::json;

use super::{Consent, Topic, typed};
use crate::package::manifest::SOCKET_KEY;
use crate::package::protocol::Protocol;

impl Consent {
    pub(super) fn protocol(&mut self, protocol: &Protocol) {
        let mut add = |text: String| self.add(Topic::Protocol, text);
        add(format!(
            "the hub connects to the `{SOCKET_KEY}` that you set, and to no other"
        ));
        add("the package chose the commands below; the hub cannot tell what they do".into());
        let (place, id) = (&protocol.command, &protocol.id);
        add(format!(
            "a message names its command at {place}, and is numbered in `{id}`"
        ));
        for command in &protocol.allowed {
            let mut text = format!("may send the command `{command}`");
            if let Some(rule) = protocol.rules.get(command) {
                text.extend(rule.not_in_scripts.then_some(", but not in a script"));
                text.extend(
                    rule.absent
                        .iter()
                        .map(|it| format!(", with nothing at {it}")),
                );
            }
            add(text);
        }
        for template in protocol.messages.values() {
            let (message, arguments) = (json!(template.json), typed(&template.arguments));
            add(format!("may itself send {message}{arguments}"));
        }
    }
}
