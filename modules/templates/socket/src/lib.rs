//! The component of an application with a protocol of its own. The manifest's messages do all that
//! is particular to it.

use libremodular_sdk::{
    Connection, Failure, Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script,
    Snapshot, Value, Versions, connect, export, serde_json,
};

const PICTURE_FILE: &str = "picture.png";

thread_local! {
    /// `capture` follows `state` or `execute` on the same instance, and so on the same connection.
    static IS_OPEN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

struct Application {
    connection: Connection,
    messages: Vec<String>,
}

export!(Application);

impl Module for Application {
    fn probe(_: Grants) -> Result<Versions> {
        Self::open()?.versions()
    }

    fn execute(_: Grants, script: Script, _: RunOptions) -> Result<Outcome> {
        Self::open()?.connection.run(script)
    }

    fn state(_: Grants, _: Page) -> Result<Snapshot> {
        let application = Self::open()?;
        let (mut state, mut unanswered) = (serde_json::Map::new(), Vec::new());
        for message in &application.messages {
            let Some(key) = message.strip_prefix("state-") else {
                continue;
            };
            let value = match application.send(message) {
                Err(Failure::Failed(why)) => {
                    unanswered.push(format!("{key} ({why})"));
                    None
                }
                other => other?,
            };
            state.insert(key.to_owned(), value.unwrap_or_default());
        }
        let warning = format!(
            "The application has no value for: {}",
            unanswered.join(", ")
        );
        Ok(Snapshot {
            versions: application.versions()?,
            state: Value::Object(state).to_string(),
            warnings: Vec::from_iter((!unanswered.is_empty()).then_some(warning)),
        })
    }

    fn capture(grants: Grants, _: u32) -> Result<Picture> {
        // An earlier picture must not pass for this one.
        let _ = grants.work_dir.remove(PICTURE_FILE);
        match Self::open()?.send("picture") {
            Err(Failure::Failed(why)) => Ok(Picture::absent(&format!(
                "The application drew no picture: {why}"
            ))),
            sent => sent.and_then(|_| grants.work_dir.picture(PICTURE_FILE)),
        }
    }
}

impl Application {
    fn open() -> Result<Self> {
        let connection = connect()?;
        let application = Self {
            messages: connection.messages(),
            connection,
        };
        if !IS_OPEN.replace(true) {
            application.send("open")?;
        }
        Ok(application)
    }

    /// The result of a message, or none if the manifest does not declare it.
    fn send(&self, message: &str) -> Result<Option<Value>> {
        if !self.messages.iter().any(|it| it == message) {
            return Ok(None);
        }
        let result = self.connection.send(message, "{}")?;
        Ok(serde_json::from_str(&result).ok())
    }

    fn versions(&self) -> Result<Versions> {
        let application = self.send("version")?.map(|version| match version {
            Value::String(text) => text,
            other => other.to_string(),
        });
        Ok(Versions {
            application,
            bridge: None,
        })
    }
}
