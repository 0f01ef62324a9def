//! A bridge in the user's own application, reached on a loopback port.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, timeout};

use super::connection::{Break, Connection, Job, Operation, Place};
use super::handshake::authenticate;
use super::message::Greeting;
use crate::call::{Call, ScriptProgress};
use crate::outcome::{Failure, Reply, Versions};
use crate::package::Module;
use crate::sync::Shared;
use crate::user::Token;

/// A bridge greets without the main thread, so a longer silence is not ordinary work.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// With a script known to be stuck in there, silence needs no confirming.
const PATIENCE_WHEN_STUCK: Duration = Duration::from_secs(1);

pub struct Port {
    module: Arc<Module>,
    number: u16,
    token_path: PathBuf,
    /// Taken out while in use, so that an exchange that is dropped closes its connection.
    idle: Shared<Option<Connection>>,
    /// Whether a real bridge was the last to answer here.
    known: AtomicBool,
    stuck: AtomicBool,
}

impl Port {
    pub fn new(module: Arc<Module>, number: u16, token_path: PathBuf) -> Self {
        Self {
            module,
            number,
            token_path,
            idle: Shared::default(),
            known: false.into(),
            stuck: false.into(),
        }
    }

    /// Who is there, for a caller with no tool call.
    pub async fn versions(&self, patience: Duration) -> Result<Versions, Failure> {
        let (connection, greeting) = self.open(patience).await?;
        *self.idle.lock() = Some(connection);
        Ok(greeting.versions())
    }

    /// Whether anything listens here.
    pub async fn is_taken(&self) -> bool {
        let connecting = TcpStream::connect((Ipv4Addr::LOCALHOST, self.number));
        !matches!(timeout(PATIENCE, connecting).await, Ok(Err(_)))
    }

    /// Whether the application's main thread takes requests. It is asked for an operation that no
    /// bridge has, which it declines and which changes nothing.
    pub async fn is_free(&self) -> bool {
        let Ok((mut connection, _)) = self.open(PATIENCE).await else {
            return false;
        };
        let place = Place {
            target: "",
            work_dir: "/".as_ref(),
        };
        let asked = connection.call(place, Operation::default(), Instant::now() + PATIENCE);
        let answer = timeout(PATIENCE, asked).await;
        matches!(answer, Ok(Ok(reply)) if !matches!(reply, Err(Failure::Busy(_))))
    }

    /// Asks the bridge to stop, once it has proved that it is one, and waits for its port.
    pub async fn stop(&self) -> Result<(), Failure> {
        let (mut connection, _) = self.open(PATIENCE).await?;
        let stopping = async {
            connection.stop().await?;
            while self.is_taken().await {
                sleep(Duration::from_millis(50)).await;
            }
            Ok(())
        };
        match timeout(PATIENCE, stopping).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(Break::Closed(how))) => Err(Failure::Unavailable(self.lost(&how))),
            Ok(Err(Break::Silent)) | Err(_) => Err(self.silent()),
        }
    }

    pub async fn greet(&self, call: &Call) -> Result<Versions, Failure> {
        let (connection, versions) = self.open_for(call).await?;
        *self.idle.lock() = Some(connection);
        Ok(versions)
    }

    pub async fn run(&self, call: &Call, place: Place<'_>, job: Job) -> Result<(), Failure> {
        let (mut connection, _) = self.open_for(call).await?;
        call.before_send()?;
        match connection.run(call, place, job).await {
            Ok(()) => *self.idle.lock() = Some(connection),
            Err(Break::Silent) => {
                self.stuck.store(true, Relaxed);
                call.record().settle(ScriptProgress::StillRunning);
            }
            Err(Break::Closed(how)) => call.record().settle(ScriptProgress::Lost(format!(
                "{}. The script may have run in part or whole and was not sent again; see get_state before you repeat it",
                self.lost(&how)
            ))),
        }
        Ok(())
    }

    pub async fn call(
        &self,
        call: &Call,
        place: Place<'_>,
        operation: Operation,
    ) -> Result<Reply, Failure> {
        let (mut connection, _) = self.open_for(call).await?;
        let exchange = connection.call(place, operation, call.clock.deadline());
        match call.clock.within(exchange).await? {
            Ok(reply) => {
                *self.idle.lock() = Some(connection);
                reply
            }
            Err(Break::Closed(how)) => Err(Failure::Unavailable(self.lost(&how))),
            Err(Break::Silent) => Err(call.clock.timed_out()),
        }
    }

    async fn open_for(&self, call: &Call) -> Result<(Connection, Versions), Failure> {
        let patience = if self.stuck.load(Relaxed) {
            PATIENCE_WHEN_STUCK
        } else {
            PATIENCE
        };
        let opened = call.clock.within(self.open(patience)).await;
        let (connection, mut greeting) = opened.unwrap_or_else(|_| Err(self.silent()))?;
        call.record().last_script = greeting.last_script.take();
        let asked = call.record().must_honour.clone();
        if let Some(unknown) = asked
            .iter()
            .find(|it| !greeting.honours.iter().any(|known| known == *it))
        {
            let title = &self.module.manifest.title;
            return Err(Failure::Denied(format!(
                "the bridge in {title} is older than this hub, and would ignore `{unknown}`. Leave \
                 that out, or have the user run `libremodular-mcp setup` and restart {title}"
            )));
        }
        Ok((connection, greeting.versions()))
    }

    /// A connection that has just answered. Greeting first finds one that a restart or a new
    /// token has ended, before a script is at stake.
    async fn open(&self, patience: Duration) -> Result<(Connection, Greeting), Failure> {
        let opening = async {
            let idle = self.idle.lock().take();
            if let Some(mut connection) = idle
                && let Ok(greeting) = connection.greet(false).await
            {
                return Ok((connection, greeting));
            }
            self.connect().await
        };
        let opened = timeout(patience, opening)
            .await
            .map_err(|_| self.silent())?;
        self.known.store(opened.is_ok(), Relaxed);
        self.stuck.store(false, Relaxed);
        opened
    }

    async fn connect(&self) -> Result<(Connection, Greeting), Failure> {
        let (manifest, port) = (&self.module.manifest, self.number);
        let token = Token::load(&self.token_path)?;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(|_| {
                let title = &manifest.title;
                Failure::Unavailable(format!(
                    "no {title} bridge listens on 127.0.0.1:{port}. {}",
                    self.how_to_start()
                ))
            })?;
        let greeted = async {
            stream.set_nodelay(true)?;
            let mut connection = authenticate(stream, &manifest.name, port, &token).await?;
            let greeting = connection.greet(false).await?;
            Ok((connection, greeting))
        };
        greeted.await.map_err(|broken| match broken {
            Break::Closed(how) => Failure::Unavailable(format!(
                "the program on 127.0.0.1:{port} is not a {} bridge that this hub can use: {how}. \
                 It is another program, an older bridge, or a bridge with another token file. \
                 Stop it or change the port in config.toml. {}",
                manifest.title,
                self.how_to_start()
            )),
            Break::Silent => self.silent(),
        })
    }

    fn silent(&self) -> Failure {
        let (title, port) = (&self.module.manifest.title, self.number);
        if self.stuck.load(Relaxed) {
            Failure::Busy(format!(
                "{title} still runs a script that passed its deadline; try again when it has ended"
            ))
        } else if self.known.load(Relaxed) {
            Failure::Busy(format!(
                "{title} does not answer: it is in a long operation or a dialog; try again when it is free"
            ))
        } else {
            Failure::Unavailable(format!(
                "the program on 127.0.0.1:{port} accepts a connection and does not answer: {title} is \
                 frozen or in a long operation, or another program or an older bridge has the port"
            ))
        }
    }

    fn lost(&self, how: &str) -> String {
        format!(
            "the connection to {} was lost: {how}",
            self.module.manifest.title
        )
    }

    fn how_to_start(&self) -> String {
        let manifest = &self.module.manifest;
        let name = &manifest.name;
        match manifest.launch {
            Some(_) => format!("To start the bridge, run: libremodular-launch {name}"),
            None => format!(
                "Load the bridge that this writes into the application: libremodular-mcp module export {name} DIR"
            ),
        }
    }
}
