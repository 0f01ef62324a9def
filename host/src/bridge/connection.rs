//! Requests and their answers on one connection, one at a time.

use std::path::Path;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use libremodular_guard::Approved;
use serde_json::{Map, Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, timeout};
use tokio_util::codec::Framed;

use super::frame::{Codec, Frame};
use super::message::{Ending, Greeting, Message};
use crate::call::{Call, Choice, ScriptProgress, epoch_millis};
use crate::outcome::{Failure, Reply};
use crate::policy::Policy;

/// How long an interrupted script has to stop.
const INTERRUPT_GRACE: Duration = Duration::from_secs(2);
/// Ending the application in a slow rollback would lose the work of finished scripts.
const ROLLBACK_GRACE: Duration = Duration::from_secs(120);

pub trait Link: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Link for T {}

pub struct Connection {
    pub(super) frames: Framed<Box<dyn Link>, Codec>,
    last_id: u64,
}

/// Why a connection cannot be used again.
pub enum Break {
    /// It was closed or is garbled; a clause that says how.
    Closed(String),
    /// No answer came in time.
    Silent,
}

/// Whom a request is for.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub target: &'a str,
    pub work_dir: &'a Path,
}

/// A script on its way out. Sending it uses it up.
pub struct Job {
    pub script: Approved,
    pub options: Map<String, Value>,
    pub undo: bool,
}

/// One of the manifest's operations, with checked arguments.
#[derive(Default)]
pub struct Operation {
    pub name: String,
    pub arguments: Map<String, Value>,
    pub choice: Choice,
}

impl Connection {
    /// For a bridge that the hub launched, which needs no proof.
    pub fn inherited(link: impl Link + 'static) -> Self {
        Self::new(link, Codec::BRIDGE)
    }

    pub(super) fn new(link: impl Link + 'static, codec: Codec) -> Self {
        Self {
            frames: Framed::new(Box::new(link), codec),
            last_id: 0,
        }
    }

    /// Waits for a launched bridge's first word.
    pub async fn ready(&mut self) -> Result<(), Break> {
        match self.receive().await?.message {
            Message::Ready => Ok(()),
            Message::Rejected { message } => Err(Break::Closed(message)),
            _ => Err(out_of_turn()),
        }
    }

    /// With `is_first`, the greeting carries the warnings from the bridge's start.
    pub async fn greet(&mut self, is_first: bool) -> Result<Greeting, Break> {
        self.request(json!({ "type": "greet", "warnings": is_first }), &[])
            .await?;
        match self.answer().await?.message {
            Message::Greeting(greeting) => Ok(greeting),
            _ => Err(out_of_turn()),
        }
    }

    pub async fn stop(&mut self) -> Result<(), Break> {
        self.request(json!({ "type": "stop" }), &[]).await?;
        match self.answer().await?.message {
            Message::Stopping => Ok(()),
            _ => Err(out_of_turn()),
        }
    }

    /// Runs an operation. The caller limits the wait.
    pub async fn call(
        &mut self,
        place: Place<'_>,
        operation: Operation,
        deadline: Instant,
    ) -> Result<Result<Reply, Failure>, Break> {
        let mut header = place.header("call", deadline);
        header["operation"] = operation.name.into();
        header["arguments"] = operation.arguments.into();
        header["choice"] = json!(operation.choice);
        self.exchange(header).await
    }

    /// Asks for a checkpoint, or for the rest of one. The caller limits the wait.
    pub async fn checkpoint(
        &mut self,
        place: Place<'_>,
        operation: &str,
        order: Value,
        deadline: Instant,
    ) -> Result<Result<Reply, Failure>, Break> {
        let mut header = place.header("call", deadline);
        header["operation"] = operation.into();
        header["arguments"] = json!({});
        header["checkpoint"] = order;
        self.exchange(header).await
    }

    async fn exchange(&mut self, header: Value) -> Result<Result<Reply, Failure>, Break> {
        self.request(header, &[]).await?;
        let Frame {
            message, payload, ..
        } = self.answer().await?;
        Ok(match message {
            Message::Reply {
                body,
                warnings,
                pages,
                label,
            } => {
                let picture = (!payload.is_empty()).then(|| payload.into());
                Ok(Reply {
                    body: body.to_string(),
                    picture,
                    page_count: pages,
                    label,
                    warnings,
                })
            }
            Message::Failed { message } => Err(Failure::Failed(message)),
            Message::Declined { why, message } => Err(declined(&why, message)),
            _ => return Err(out_of_turn()),
        })
    }

    /// Runs a script, interrupts it when the call expires, and puts all that it sees on record.
    pub async fn run(&mut self, call: &Call, place: Place<'_>, job: Job) -> Result<(), Break> {
        let mut header = place.header("run", call.clock.deadline());
        header["undo"] = job.undo.into();
        header["may_save"] = job.script.may_save().into();
        header["report_end"] = true.into();
        header["options"] = job.options.into();
        header["choice"] = json!(call.record().choice);
        header["description"] = json!(call.record().entry.description);
        header["max_output_bytes"] = call.max_output_bytes.into();
        self.frames.codec_mut().expect_result(call.max_output_bytes);
        let exchange = async {
            self.request(header, job.script.text().as_bytes()).await?;
            self.follow(call).await
        };
        if let Ok(ended) = call.clock.within(exchange).await {
            let mut record = call.record();
            // No interrupt was sent, so it was not for want of time.
            if matches!(record.progress, ScriptProgress::Stopped) {
                record.progress = ScriptProgress::Lost("the application was told to end".into());
            }
            return ended;
        }
        call.report("stopping the script");
        let wind_down = async {
            self.send(&json!({ "type": "interrupt", "id": self.last_id }), &[])
                .await?;
            self.follow(call).await
        };
        if let Ok(ended) = timeout(INTERRUPT_GRACE, wind_down).await {
            return ended;
        }
        if !call.record().has_ended {
            return Err(Break::Silent);
        }
        timeout(ROLLBACK_GRACE, self.follow(call))
            .await
            .unwrap_or(Err(Break::Silent))
    }

    async fn follow(&mut self, call: &Call) -> Result<(), Break> {
        loop {
            let Frame {
                message, payload, ..
            } = self.answer().await?;
            match message {
                Message::Started => {
                    call.started.raise_for_good();
                    continue;
                }
                Message::Output { stream } => {
                    call.record()
                        .add_output(stream, &payload, call.max_output_bytes);
                    continue;
                }
                Message::Ended {
                    error,
                    hint,
                    duration_ms,
                } => {
                    call.report("finishing the script's undo step");
                    let mut record = call.record();
                    record.has_ended = true;
                    // No bridge can make a script take longer than the hub has waited.
                    let waited = record.sent_at.map(|sent| sent.elapsed());
                    record.ran_for = duration_ms.map(Duration::from_millis).min(waited);
                    record.outcome.error = error;
                    record.outcome.hint = hint;
                    continue;
                }
                Message::Outcome(ending) => settle(call, *ending),
                Message::Declined { why, message } => {
                    let failure = match declined(&why, message) {
                        Failure::NotFound(message) => Failure::Denied(message),
                        other => other,
                    };
                    call.record().settle(ScriptProgress::Declined(failure));
                }
                _ => return Err(out_of_turn()),
            }
            return Ok(());
        }
    }

    pub(super) async fn request(&mut self, mut header: Value, payload: &[u8]) -> Result<(), Break> {
        self.last_id += 1;
        header["id"] = self.last_id.into();
        self.send(&header, payload).await
    }

    /// The next frame about the latest request. No other can be taken for its answer.
    pub(super) async fn answer(&mut self) -> Result<Frame, Break> {
        loop {
            let frame = self.receive().await?;
            if frame.id == Some(self.last_id) && !matches!(frame.message, Message::Other) {
                return Ok(frame);
            }
        }
    }

    pub(super) async fn send(&mut self, header: &Value, payload: &[u8]) -> Result<(), Break> {
        Ok(self.frames.send((header, payload)).await?)
    }

    pub(super) async fn receive(&mut self) -> Result<Frame, Break> {
        let closed = || Break::Closed("it closed the connection".into());
        Ok(self.frames.next().await.ok_or_else(closed)??)
    }
}

impl<'a> Place<'a> {
    pub fn of(policy: &'a Policy) -> Self {
        Self {
            target: &policy.app.name,
            work_dir: &policy.work_dir,
        }
    }

    fn header(self, kind: &str, deadline: Instant) -> Value {
        json!({
            "type": kind,
            "target": self.target,
            "work_dir": self.work_dir.to_string_lossy(),
            "expires_at": epoch_millis(deadline),
        })
    }
}

impl From<std::io::Error> for Break {
    fn from(error: std::io::Error) -> Self {
        Self::Closed(error.to_string())
    }
}

fn settle(call: &Call, ending: Ending) {
    let mut record = call.record();
    record.outcome.rollback = ending.rollback;
    record.outcome.value = ending.result.to_string();
    record.outcome.error = ending.error;
    record.outcome.hint = ending.hint;
    record.outcome.warnings = ending.warnings;
    record.truncated = ending.truncated;
    record.only_read = ending.changed == Some(false);
    record.has_switched = ending.switched;
    record.cut.extend(ending.cut.into_iter().take(2));
    record.settle(match ending.status.as_str() {
        "ok" => ScriptProgress::Succeeded,
        "stopped" => ScriptProgress::Stopped,
        _ => ScriptProgress::Failed,
    });
}

fn declined(why: &str, message: String) -> Failure {
    match why {
        "busy" | "expired" => Failure::Busy(message),
        "not-there" => Failure::NotFound(message),
        _ => Failure::Unavailable(message),
    }
}

pub(super) fn out_of_turn() -> Break {
    Break::Closed("it answered out of turn".into())
}
