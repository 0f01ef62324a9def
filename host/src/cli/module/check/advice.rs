//! What to change when a step fails, in the terms of the module's kind.

use crate::package::Manifest;
use crate::package::manifest::{Capability, Mode};

pub struct Advice {
    pub probe: &'static str,
    /// For a first script that did not run to its end.
    pub start: &'static str,
    pub success: &'static str,
    pub state: &'static str,
    pub picture: &'static str,
}

const BRIDGE: Advice = Advice {
    probe: "Check `names` and `version` under [programs]. In a component of your own, `probe` must \
            return the versions, and may call only socket.greet and launcher.version.",
    start: "The adapter must load, and a recipe with bridge = true must make its program run \
            {bridge}. In a component of your own, `execute` must return the outcome of socket.run.",
    success: "The `success` script must return 42, or print it on stdout or stderr. It is set in \
              check.toml.",
    state: "The adapter's operation `state` must return an object for any `offset` and `limit`, \
            and [operations.state] must declare both.",
    picture: "`capture` must return a whole PNG, or no PNG when there is nothing to show.",
};

const COMMAND: Advice = Advice {
    start: "The recipe `script` must start the program with the script. In a component of your \
            own, `execute` must return the outcome of launcher.run or process.feed.",
    state: "The state must be a JSON object for any `offset` and `limit`. Check the recipe `state`.",
    picture: "The picture must be a whole PNG, or absent. It is asked for after the scripts `error` \
              and `large_output` too, so neither may leave an empty one.",
    ..BRIDGE
};

const ENDPOINT: Advice = Advice {
    probe: "The application must listen, and accept the messages `open` and `version` under \
            [protocol.messages]. Some applications take no other command before an `open`.",
    start: "The application must answer the `success` script of check.toml, with the key `id` under \
            [protocol] repeated in its reply.",
    success: "The `success` script of check.toml must be accepted, and return a value. If it is \
              right, check `result`, `error` and `no_error` under [protocol].",
    state: "The application must answer the messages `open`, `version` and `state-KEY`.",
    picture: "The message `picture` must have the application write a whole {work}/picture.png.",
};

impl Advice {
    pub fn of(manifest: &Manifest, mode: &Mode) -> &'static Self {
        match (mode.capability, &manifest.bridge) {
            (Capability::Endpoint, _) => &ENDPOINT,
            (_, Some(_)) => &BRIDGE,
            (_, None) => &COMMAND,
        }
    }
}
