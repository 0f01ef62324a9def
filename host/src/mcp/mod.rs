//! The Model Context Protocol on standard input and output.

mod asking;
mod inbox;
mod ledger;
mod outbox;
mod parse;
mod quirks;
mod tools;
mod transport;
mod unwind;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, MetaObject, PaginatedRequestParams, ProgressNotificationParam,
    ProtocolVersion, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use asking::{Dialogue, Reached, Suspended};
use outbox::Outbox;
use quirks::Quirks;
use tools::ToolChanges;
use transport::Streams;

use crate::call::Caller;
use crate::hub::{Answer, Hub};
use crate::text::quoted;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);
/// Clients follow SIGTERM with SIGKILL two seconds later, so saving waits no longer than this.
const LEAVE_STEP: Duration = Duration::from_millis(800);
/// Leaving before a checkpoint is written loses work. A client that cannot wait kills the hub.
const LEAVE_PATIENCE: Duration = Duration::from_secs(30);
const NO_SUCH_QUESTION: &str = "this answers no open question of this very call, so nothing was \
    done for it; see get_state before you send the call anew, without `requestState`";

struct Server {
    hub: Arc<Hub>,
    stop: CancellationToken,
    /// Cancelled also at the end of the input.
    leaving: CancellationToken,
    suspended: Suspended,
}

/// Serves until the client closes standard input or `stop` is cancelled.
pub async fn serve(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    let outbox = Outbox::open(io::stdout(), stop.clone())?;
    let (max_line_bytes, leaving) = (hub.config().hub.max_line_bytes, stop.child_token());
    let stdio = Streams::open(io::stdin(), max_line_bytes, outbox.clone(), leaving.clone())?;
    tokio::spawn(save_on_leaving(hub.clone(), leaving.clone()));
    let server = Server {
        hub: hub.clone(),
        stop: stop.clone(),
        leaving,
        suspended: Suspended::default(),
    };
    match server.serve_with_ct(stdio, stop.clone()).await {
        Ok(service) => {
            let _watching = AbortOnDropHandle::new(tokio::spawn(hub.clone().watch_settings()));
            let (peer, tools) = (service.peer().clone(), ToolChanges::of(&hub));
            let _telling = AbortOnDropHandle::new(tokio::spawn(tell_older_client(peer, tools)));
            drop(service.waiting().await);
        }
        Err(error) => tracing::debug!("the client left before its first call: {error}"),
    }
    // Calls in progress stop their scripts and write their last audit line.
    stop.cancel();
    hub.stop_jobs();
    let _ = timeout(LEAVE_STEP, hub.idle()).await;
    let _ = tokio::join!(
        timeout(LEAVE_STEP, outbox.flushed()),
        timeout(LEAVE_PATIENCE, hub.idle()),
        timeout(LEAVE_PATIENCE, hub.close())
    );
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_tool_list_changed()
                .build(),
        )
        .with_server_info(identity())
        .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut listing = ListToolsResult::with_all_items(tools::list(&self.hub.refreshed()));
        listing.meta = signature(&context);
        Ok(listing)
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut tools = ToolChanges::of(&self.hub);
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                // Or the hub would wait for it as for a call in progress.
                () = self.leaving.cancelled() => return Ok(()),
                () = tools.next() => drop(context.sink().notify_tool_list_changed().await),
            }
        }
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let quirks = Quirks::of(&context);
        if let Some(arguments) = &mut request.arguments {
            arguments.retain(|name, _| !quirks.own_arguments.contains(&name.as_str()));
        }
        let mut caller = Caller {
            cancel: context.ct.clone(),
            capacity: quirks.capacity,
            ..Caller::default()
        };
        let dialogue = match &request.request_state {
            Some(name) => Some(
                self.suspended
                    .resume(name, &request)
                    .ok_or_else(|| ErrorData::invalid_params(NO_SUCH_QUESTION, None))?,
            ),
            None if request.name == tools::EXECUTE && asking::can_ask(&context) => {
                // It may outlast this request.
                caller.cancel = self.stop.child_token();
                Some(Dialogue::begin(
                    self.hub.clone(),
                    request.clone(),
                    caller.clone(),
                    &context,
                ))
            }
            None => None,
        };
        let caller = dialogue.as_ref().map_or(caller, |it| it.caller.clone());
        let call = async {
            let arguments = request.arguments.unwrap_or_default();
            match (dialogue, request.name.as_ref()) {
                (Some(dialogue), _) => Ok(dialogue
                    .carry_on(&context, is_stateless(&context).then_some(&self.suspended))
                    .await),
                (None, tools::EXECUTE) => {
                    Ok(Reached::Answer(self.hub.execute(arguments, &caller).await))
                }
                (None, tools::STATE) => {
                    Ok(Reached::Answer(self.hub.state(arguments, &caller).await))
                }
                (None, other) => {
                    let (other, known) =
                        (quoted(other), [tools::EXECUTE, tools::STATE].join(" and "));
                    Err(ErrorData::invalid_params(
                        format!("{other} is not a tool; there are {known}"),
                        None,
                    ))
                }
            }
        };
        let reached = tokio::select! {
            biased;
            reached = unwind::answered(call) => reached?,
            never = report_progress(&context, &caller) => match never {},
        };
        Ok(match reached {
            Reached::Answer(answer) => result(answer).with_meta(signature(&context)).into(),
            Reached::Question(mut question) => {
                question.meta = signature(&context);
                question.into()
            }
        })
    }
}

/// One client kills the hub half a second after it leaves, and calls in progress can take longer
/// than that to end. A checkpoint that has begun is finished without the hub.
async fn save_on_leaving(hub: Arc<Hub>, leaving: CancellationToken) {
    leaving.cancelled().await;
    hub.begin_saving();
}

/// A newer client hears of changes only if it listens for them.
async fn tell_older_client(peer: rmcp::Peer<RoleServer>, mut tools: ToolChanges) {
    while peer
        .peer_info()
        .is_some_and(|it| it.protocol_version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
    {
        tools.next().await;
        let _ = peer.notify_tool_list_changed().await;
    }
}

/// Whether the request is of a revision that has no `initialize`, and no requests from a server.
fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    let version = context.protocol_version();
    version.is_some_and(|it| it.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

fn identity() -> Implementation {
    Implementation::new("libremodular-mcp", crate::VERSION)
}

/// Without `initialize`, each result says who gave it. `rmcp` does that only for discovery.
fn signature(context: &RequestContext<RoleServer>) -> Option<MetaObject> {
    is_stateless(context).then(|| {
        let meta = json!({ "io.modelcontextprotocol/serverInfo": identity() });
        MetaObject(rmcp::model::object(meta))
    })
}

async fn report_progress(
    context: &RequestContext<RoleServer>,
    caller: &Caller,
) -> std::convert::Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for count in 1u32.. {
            tokio::time::sleep(PROGRESS_EVERY).await;
            let progress = ProgressNotificationParam::new(token.clone(), count.into())
                .with_message(caller.stage.lock().clone());
            if caller.cancel.is_cancelled() || context.peer.notify_progress(progress).await.is_err()
            {
                break;
            }
        }
    }
    std::future::pending().await
}

fn result(answer: Answer) -> CallToolResult {
    let mut content = vec![ContentBlock::text(answer.body.to_string())];
    if let Some(picture) = answer.picture {
        content.push(ContentBlock::image(picture.base64, picture.mime_type));
    }
    if answer.is_error {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    }
}
