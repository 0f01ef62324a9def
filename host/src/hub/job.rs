//! A background script: an ordinary call that goes on after its answer.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures::FutureExt;
use serde_json::{Value, json};

use super::{Answer, Arguments, Hub, Target, fit};
use crate::call::{Call, Caller, Capacity, ScriptProgress};
use crate::outcome::Failure;
use crate::sync::{Flag, Shared, spawned};

/// Of a running script's output.
const TAIL_BYTES: usize = 2 << 10;
/// Its answer must fit into a later one, beside a state and a picture.
const MAX_ANSWER_BYTES: usize = 400_000;
/// How soon a waiting call learns that a background script has begun.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub struct Job {
    call: Arc<Call>,
    ended: Flag,
    /// What `execute_script` would have answered.
    answer: Shared<Option<Value>>,
    /// Locked while it runs, which tells every hub.
    marker: Shared<Option<File>>,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.answer.lock().is_none()
    }

    pub fn is_on(&self, target: &str) -> bool {
        self.call.record().entry.target_app == target
    }

    pub async fn ended(&self) {
        self.ended.until(true).await;
    }

    /// Resolves once it is stopped and rolled back. Fails if it would not stop.
    pub async fn stop(&self, cause: &'static str) -> Result<(), Failure> {
        self.call.clock.cancel(cause);
        self.ended().await;
        match self.call.record().progress {
            ScriptProgress::StillRunning => Err(Failure::Busy(
                "the background script could not be interrupted, and runs on in the user's application".into(),
            )),
            _ => Ok(()),
        }
    }

    fn end(&self, mut answer: Value) {
        answer["elapsed_s"] = self.elapsed_s().into();
        *self.answer.lock() = Some(answer);
        *self.marker.lock() = None;
        self.ended.raise_for_good();
    }

    fn elapsed_s(&self) -> f64 {
        let sent_at = self.call.record().sent_at;
        sent_at.map_or(0.0, |sent| {
            (sent.elapsed().as_secs_f64() * 10.0).round() / 10.0
        })
    }
}

impl Target {
    /// Says whether it had a background script, which now stops and rolls back.
    pub(super) fn cancel_job(&self, cause: &'static str) -> bool {
        let job = self
            .job()
            .filter(|job| job.is_running() && job.is_on(self.name()));
        job.inspect(|job| job.call.clock.cancel(cause)).is_some()
    }
}

impl Hub {
    /// Answers when the script has started, or when it is clear that it will not.
    pub(super) async fn start_job(
        self: &Arc<Self>,
        arguments: Arguments,
        caller: &Caller,
    ) -> Answer {
        let own = Caller {
            stage: caller.stage.clone(),
            person: caller.person.clone(),
            capacity: Capacity {
                text_bytes: MAX_ANSWER_BYTES.min(caller.capacity.text_bytes / 2),
                ..caller.capacity
            },
            ..Caller::default()
        };
        let call = self.begin("execute_script", &arguments, &own);
        let job = Arc::new(Job {
            call: call.clone(),
            ended: Flag::default(),
            answer: Shared::default(),
            marker: Shared::default(),
        });
        let (hub, running) = (self.clone(), job.clone());
        let mut work = Box::pin(async move {
            let answer = hub.serve_script(arguments, &running.call, &own).await;
            running.end(answer.body.clone());
            answer
        });
        // It takes its place in the queue now, before any call that came later.
        if let Some(answer) = (&mut work).now_or_never() {
            return answer;
        }
        let mut whole = Box::pin(spawned(work));
        tokio::select! {
            biased;
            () = caller.cancel.cancelled() => {
                call.clock.cancel("the call was cancelled");
                return whole.await;
            }
            () = call.started.until(true) => {}
            answer = &mut whole => return answer,
        }
        let name = call.record().entry.target_app.clone();
        let mut notices = Vec::new();
        let is_serving = |it: &Arc<Target>| std::ptr::eq(it.serving.lock().as_ptr(), &*call);
        if let Some(target) = self.all_targets().into_iter().find(is_serving) {
            *target.job.lock() = Some(job.clone());
            // Without the marker, other calls wait for their turn as behind any script.
            let marker =
                tokio::time::timeout(LOOK_EVERY, super::target::lock(&self.job_marker(&target)))
                    .await;
            *job.marker.lock() = marker
                .ok()
                .and_then(Result::ok)
                .filter(|_| job.is_running());
            notices = target.take_notices();
        }
        fit::running_answer(&name, notices, &self.frame(caller))
    }

    /// The field `job`.
    pub(super) fn describe_job(&self, job: &Job) -> Value {
        if let Some(answer) = job.answer.lock().clone() {
            return answer;
        }
        // Redacted whole, since a cut could leave half of the token.
        let mut stdout = job.call.record().outcome.stdout.clone();
        if let Some(token) = self.token() {
            token.redact(&mut stdout);
            token.redact_end(&mut stdout);
        }
        let tail = &stdout[stdout.ceil_char_boundary(stdout.len().saturating_sub(TAIL_BYTES))..];
        json!({ "status": "running", "elapsed_s": job.elapsed_s(), "stdout": tail })
    }

    /// The target's newest background script, with no call.
    pub fn job(&self, target: &str) -> Option<Value> {
        let target = self
            .all_targets()
            .into_iter()
            .find(|it| it.name() == target)?;
        Some(self.describe_job(&*target.job()?))
    }

    /// Resolves when no background script runs.
    pub async fn jobs_ended(&self) {
        for job in self.all_targets().iter().filter_map(|it| it.job()) {
            job.ended().await;
        }
    }

    /// For a hub that ends. Each is rolled back, and the target's next answer says so.
    pub fn stop_jobs(&self) {
        self.common.is_closing.store(true, Relaxed);
        for target in self.all_targets() {
            if target.cancel_job("its hub ended") {
                target.leave_notices([
                    "A background script was stopped, because its hub ended.".into()
                ]);
            }
        }
    }

    pub(super) fn is_closing(&self) -> bool {
        self.common.is_closing.load(Relaxed)
    }

    /// Resolves as soon as a background script, of any hub, has the application.
    pub(super) async fn taken_by_job(&self, target: &Target) -> Failure {
        let marker = self.job_marker(target);
        while !File::open(&marker).is_ok_and(|file| file.try_lock_shared().is_err()) {
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Failure::Busy(match target.job().filter(|job| job.is_running()) {
            Some(_) => "a background script is running; get_state with `wait_s` waits for it, and execute_script with `stop` ends it",
            None => "another hub's background script has the application; try again when it has ended",
        }.into())
    }

    fn job_marker(&self, target: &Target) -> PathBuf {
        let port = target.policy.app.socket_port().map(|port| port.to_string());
        self.paths
            .locks()
            .join(format!("{}.job", port.as_deref().unwrap_or(target.name())))
    }
}
