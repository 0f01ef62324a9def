//! The Model Context Protocol on standard input and output.

mod inbox;
mod ledger;
mod outbox;
mod parse;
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
    ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use outbox::Outbox;
use transport::Streams;

use crate::call::Caller;
use crate::hub::{Answer, Hub};
use crate::text::quoted;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);
/// Clients follow SIGTERM with SIGKILL two seconds later, so saving waits no longer than this.
const LEAVE_STEP: Duration = Duration::from_millis(800);
/// Leaving before a checkpoint is written loses work. A client that cannot wait kills the hub.
const LEAVE_PATIENCE: Duration = Duration::from_secs(30);
/// Claude Code takes 25,000 tokens in a result, and numbers in JSON come to two bytes a token.
const CLAUDE_CODE_TEXT_BYTES: usize = 48_000;

struct Server {
    hub: Arc<Hub>,
}

/// Serves until the client closes standard input or `stop` is cancelled.
pub async fn serve(hub: Arc<Hub>, stop: CancellationToken) -> Result<()> {
    let outbox = Outbox::open(io::stdout(), stop.clone())?;
    let stdio = Streams::open(io::stdin(), hub.config().hub.max_line_bytes, outbox.clone())?;
    let server = Server { hub: hub.clone() };
    match server.serve_with_ct(stdio, stop.clone()).await {
        Ok(service) => drop(service.waiting().await),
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
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(identity())
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut listing = ListToolsResult::with_all_items(tools::list(&self.hub));
        listing.meta = signature(&context);
        Ok(listing)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = Caller {
            cancel: context.ct.clone(),
            max_text_bytes: max_text_bytes(&context),
            ..Caller::default()
        };
        let arguments = request.arguments.unwrap_or_default();
        let call = async {
            match request.name.as_ref() {
                tools::EXECUTE => Ok(self.hub.execute(arguments, &caller).await),
                tools::STATE => Ok(self.hub.state(arguments, &caller).await),
                other => {
                    let (other, execute, state) = (quoted(other), tools::EXECUTE, tools::STATE);
                    let problem = format!("{other} is not a tool; there are {execute} and {state}");
                    Err(ErrorData::invalid_params(problem, None))
                }
            }
        };
        tokio::select! {
            biased;
            answer = unwind::answered(call) => Ok(result(answer?).with_meta(signature(&context)).into()),
            never = report_progress(&context, &caller) => match never {},
        }
    }
}

fn identity() -> Implementation {
    Implementation::new("libremodular-mcp", crate::VERSION)
}

fn max_text_bytes(context: &RequestContext<RoleServer>) -> Option<usize> {
    (context.client_info()?.name == "claude-code").then_some(CLAUDE_CODE_TEXT_BYTES)
}

/// Without `initialize`, each result says who gave it. `rmcp` does that only for discovery.
fn signature(context: &RequestContext<RoleServer>) -> Option<MetaObject> {
    let version = context.protocol_version()?;
    (version.as_str() >= ProtocolVersion::V_2026_07_28.as_str()).then(|| {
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
