//! What particular clients do to a call or its answer, by the name that they give themselves.

use rmcp::RoleServer;
use rmcp::service::RequestContext;

use crate::call::Capacity;

#[derive(Clone, Copy, Default)]
pub struct Quirks {
    pub capacity: Capacity,
    /// Arguments that it offers the model for its own use, and then passes on.
    pub own_arguments: &'static [&'static str],
}

const KNOWN: [(&str, Quirks); 3] = [
    (
        "claude-code",
        Quirks {
            capacity: Capacity {
                // It takes 25,000 tokens, and numbers in JSON come to two bytes a token.
                text_bytes: 48_000,
                // It keeps 10,000 characters.
                failure_bytes: 9_800,
                shows_failure_picture: true,
            },
            own_arguments: &[],
        },
    ),
    (
        "gemini-cli-mcp-client",
        Quirks {
            capacity: Capacity {
                // It keeps 40,000 characters, with words of its own.
                text_bytes: 39_000,
                // It repeats the call's script first, and of too long a text keeps the last 32,000.
                failure_bytes: 31_000,
                shows_failure_picture: false,
            },
            own_arguments: &["wait_for_previous"],
        },
    ),
    (
        "codex-mcp-client",
        Quirks {
            capacity: Capacity {
                // It keeps about 48,000 characters.
                text_bytes: 44_000,
                // For a model that it does not know, it keeps 12,000.
                failure_bytes: 11_500,
                shows_failure_picture: true,
            },
            own_arguments: &[],
        },
    ),
];

impl Quirks {
    pub fn of(context: &RequestContext<RoleServer>) -> Self {
        let name = context.client_info().map(|it| it.name).unwrap_or_default();
        let known = KNOWN.iter().find(|(known, _)| *known == name);
        known.map(|(_, quirks)| *quirks).unwrap_or_default()
    }
}
