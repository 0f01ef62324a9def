//! The steps that nearly every module takes.

use crate::{
    Failure, Grants, Launcher, Page, Picture, Reply, Result, Snapshot, Socket, Value, Versions,
    WorkDir, json,
};

impl Grants {
    /// The bridge in the user's own application or, in a launcher mode, the one that `recipe` runs.
    ///
    /// Ask once and keep the socket: the user's own is moved out of the grants, so a second ask
    /// is [`Failure::Denied`].
    pub fn bridge(&mut self, recipe: &str) -> Result<Socket> {
        match self.socket.take() {
            Some(socket) => Ok(socket),
            None => self.launcher()?.bridge(recipe),
        }
    }

    /// The launcher, or [`Failure::Denied`] in a mode that uses the user's own application.
    pub fn launcher(&self) -> Result<&Launcher> {
        let missing = || Failure::Denied(format!("mode {} has no launcher", self.mode));
        self.launcher.as_ref().ok_or_else(missing)
    }

    /// A whole `probe`: greets the bridge or, in a launcher mode, asks `program` for its version.
    ///
    /// A program's version is the first word that it prints which starts with a digit and has a
    /// dot, or `None`. No bridge is started.
    pub fn versions(&self, program: &str) -> Result<Versions> {
        if let Some(socket) = &self.socket {
            return socket.greet();
        }
        let printed = self.launcher()?.version(program)?;
        let number = printed
            .split_whitespace()
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'));
        Ok(Versions {
            application: number.map(str::to_owned),
            bridge: None,
        })
    }
}

impl Socket {
    /// A whole `state`, for a bridge whose `state` operation takes `offset` and `limit`.
    ///
    /// The reply's body and warnings are passed on unchanged.
    pub fn snapshot(&self, page: Page) -> Result<Snapshot> {
        let arguments = json!({ "offset": page.offset, "limit": page.limit });
        let reply = self.call("state", &arguments.to_string())?;
        Ok(Snapshot {
            versions: self.greet()?,
            state: reply.body,
            warnings: reply.warnings,
        })
    }

    /// A whole `capture`, for a bridge whose `capture` operation takes `max_size`.
    ///
    /// A reply without a picture is no failure: it gives a [`Picture`] with no `png`.
    pub fn picture(&self, max_size: u32) -> Result<Picture> {
        let arguments = json!({ "max_size": max_size });
        self.call("capture", &arguments.to_string()).map(Into::into)
    }
}

impl WorkDir {
    /// The PNG that a program left here. If there is no such file, a [`Picture`] with no `png`.
    pub fn picture(&self, name: &str) -> Result<Picture> {
        let png = match self.read(name) {
            Err(Failure::NotFound(_)) => None,
            read => Some(read?),
        };
        Ok(Picture {
            png,
            warnings: Vec::new(),
        })
    }
}

impl Reply {
    /// The body, parsed, or [`Failure::Failed`] if it is not JSON.
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.body)
            .map_err(|error| Failure::Failed(format!("the bridge's reply is not JSON: {error}")))
    }
}

/// Keeps the reply's picture and warnings, and drops its body.
impl From<Reply> for Picture {
    fn from(reply: Reply) -> Self {
        Self {
            png: reply.picture,
            warnings: reply.warnings,
        }
    }
}

impl Picture {
    /// No picture, with `reason` as its only warning.
    pub fn absent(reason: &str) -> Self {
        Self {
            png: None,
            warnings: vec![reason.to_owned()],
        }
    }
}

impl Failure {
    /// The sentence that names the cause and the way out, whatever the kind of failure.
    pub fn message(&self) -> &str {
        let (Self::Denied(text)
        | Self::Unavailable(text)
        | Self::Busy(text)
        | Self::TimedOut(text)
        | Self::TooLarge(text)
        | Self::NotFound(text)
        | Self::Failed(text)) = self;
        text
    }
}
