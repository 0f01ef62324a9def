//! Putting the hub's questions to the client, as elicitations.
//!
//! An older client gets a request in mid-call. A newer one gets the question as the call's result
//! and sends the call again with the answer, so the call waits here under a secret name.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, ElicitResult, ElicitationAction,
    InputRequest, InputRequiredResult, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use serde_json::json;
use tokio::sync::mpsc;

use crate::call::{Caller, Decision, Person, Question};
use crate::hub::{Answer, Hub};
use crate::sync::{Shared, spawned};
use crate::text::{cut, random_hex, sha256};

/// The name of the one property, and of the one request.
const DECISION: &str = "decision";
/// Of the calls that a client has not sent again. The hub asks fewer questions at once.
const MAX_SUSPENDED: usize = 32;

/// A script's call that can be asked about. From its first question on, it runs by itself.
pub struct Dialogue {
    pub caller: Caller,
    answer: BoxFuture<'static, Answer>,
    questions: mpsc::Receiver<Question>,
    /// Of the tool's arguments.
    digest: String,
}

pub enum Reached {
    Answer(Answer),
    Question(InputRequiredResult),
}

#[derive(Default)]
pub struct Suspended(Shared<VecDeque<(String, Dialogue, Question)>>);

pub fn can_ask(context: &RequestContext<RoleServer>) -> bool {
    let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
    // A client that names no mode has forms.
    elicitation.is_some_and(|it| it.form.is_some() || it.url.is_none())
}

impl Dialogue {
    pub fn begin(
        hub: Arc<Hub>,
        request: CallToolRequestParams,
        mut caller: Caller,
        context: &RequestContext<RoleServer>,
    ) -> Self {
        let ((sender, questions), digest) = (mpsc::channel(1), digest(&request));
        let client = cut(
            &context.client_info().map(|it| it.name).unwrap_or_default(),
            80,
        );
        caller.person = Some(Person {
            client,
            questions: sender,
        });
        let own = caller.clone();
        let call = async move {
            hub.execute(request.arguments.unwrap_or_default(), &own)
                .await
        };
        Self {
            caller,
            answer: Box::pin(call),
            questions,
            digest,
        }
    }

    /// Serves the call for one request. Without `suspended`, questions are requests of their own.
    pub async fn carry_on(
        mut self,
        context: &RequestContext<RoleServer>,
        suspended: Option<&Suspended>,
    ) -> Reached {
        loop {
            let question = tokio::select! {
                biased;
                answer = &mut self.answer => return Reached::Answer(answer),
                () = context.ct.cancelled() => {
                    self.caller.cancel.cancel();
                    return Reached::Answer(self.answer.await);
                }
                Some(question) = self.questions.recv() => question,
            };
            // Not sooner, or later calls could get in the queue before it.
            self.answer = Box::pin(spawned(self.answer));
            match suspended {
                Some(suspended) => return Reached::Question(suspended.add(self, question)),
                None => {
                    _ = context
                        .ct
                        .run_until_cancelled(ask(question, context.peer.clone()))
                        .await
                }
            }
        }
    }
}

impl Suspended {
    fn add(&self, dialogue: Dialogue, question: Question) -> InputRequiredResult {
        let requests =
            form(&question).map(|form| [(DECISION.into(), InputRequest::Elicitation(form))].into());
        let (name, mut all) = (random_hex::<16>(), self.0.lock());
        all.push_back((name.clone(), dialogue, question));
        if all.len() > MAX_SUSPENDED {
            all.pop_front();
        }
        InputRequiredResult::new(requests, Some(name))
    }

    /// The call that `request` answers. A name serves once, and only with the same arguments.
    pub fn resume(&self, name: &str, request: &CallToolRequestParams) -> Option<Dialogue> {
        let mut all = self.0.lock();
        let place = all.iter().position(|(known, ..)| known == name)?;
        let (_, dialogue, question) = all
            .remove(place)
            .filter(|it| it.1.digest == digest(request))?;
        let given = request
            .input_responses
            .as_ref()
            .and_then(|it| it.get(DECISION));
        pass_on(
            given.and_then(|it| serde_json::from_value(it.clone()).ok()),
            question,
        );
        Some(dialogue)
    }
}

/// A task of its own, so that a question that is no longer wanted is always withdrawn.
async fn ask(mut question: Question, peer: rmcp::Peer<RoleServer>) -> Option<()> {
    spawned(async move {
        let request = ServerRequest::ElicitRequest(form(&question)?);
        let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        let mut handle = sent.await.ok()?;
        tokio::select! {
            result = &mut handle.rx => match result.ok()?.ok()? {
                ClientResult::ElicitResult(result) => pass_on(Some(result), question),
                _ => return None,
            },
            () = question.reply.closed() => handle.cancel(Some("the hub no longer waits".into())).await.ok()?,
        }
        Some(())
    })
    .await
}

fn form(question: &Question) -> Option<ElicitRequest> {
    let options: Vec<_> = question.offered.iter().map(|it| it.name()).collect();
    let properties =
        json!({ DECISION: { "type": "string", "title": "Decision", "enum": options } });
    let schema = json!({ "type": "object", "properties": properties, "required": [DECISION] });
    let params = json!({ "mode": "form", "message": question.message, "requestedSchema": schema });
    serde_json::from_value(params).ok().map(ElicitRequest::new)
}

/// Anything but a plain choice or a decline is no answer.
fn pass_on(result: Option<ElicitResult>, question: Question) {
    let decision = result.and_then(|result| match result.action {
        ElicitationAction::Accept => {
            let chosen = result.content?[DECISION].take();
            question
                .offered
                .iter()
                .copied()
                .find(|it| chosen == it.name())
        }
        ElicitationAction::Decline => Some(Decision::Deny),
        _ => None,
    });
    decision.map(|decision| question.reply.send(decision));
}

/// A client may write the keys in another order the second time.
fn digest(request: &CallToolRequestParams) -> String {
    let mut call = json!([request.name, request.arguments]);
    call.sort_all_objects();
    sha256(call.to_string())
}
