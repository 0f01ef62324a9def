//! `rmcp` leaves a request unanswered when its handler panics.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use rmcp::ErrorData;

pub async fn answered<T>(work: impl Future<Output = Result<T, ErrorData>>) -> Result<T, ErrorData> {
    const PROBLEM: &str = "the hub failed on this call, and its standard error says where; a \
        script may have run, so see get_state before you repeat it";
    let caught = AssertUnwindSafe(work).catch_unwind().await;
    caught.unwrap_or_else(|_| Err(ErrorData::internal_error(PROBLEM, None)))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use rmcp::model::{CallToolRequestParams, CallToolResponse};
    use rmcp::service::{RequestContext, serve_directly};
    use rmcp::{RoleServer, ServerHandler};
    use serde_json::{Value, json};

    use super::super::{outbox::Outbox, transport::Streams};
    use super::*;

    struct Faulty;

    impl ServerHandler for Faulty {
        async fn call_tool(
            &self,
            _: CallToolRequestParams,
            _: RequestContext<RoleServer>,
        ) -> Result<CallToolResponse, ErrorData> {
            answered(crate::sync::blocking(|| panic!("on purpose"))).await
        }
    }

    #[tokio::test]
    async fn each_call_that_panics_gets_one_answer() {
        let (input, mut requests) = std::io::pipe().unwrap();
        let (answers, output) = std::io::pipe().unwrap();
        for id in ["a", "b"] {
            let params = json!({ "name": "any" });
            let call =
                json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params });
            writeln!(requests, "{call}").unwrap();
        }
        drop(requests);
        let outbox = Outbox::open(output, Default::default()).unwrap();
        let streams = Streams::open(input, 1000, outbox, Default::default()).unwrap();
        let service = serve_directly(Faulty, streams, None);
        service.waiting().await.unwrap();

        let lines = BufReader::new(answers).lines();
        let mut seen: Vec<_> = lines
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
            .map(|answer| format!("{} {}", answer["id"], answer["error"]["code"]))
            .collect();
        seen.sort();
        assert_eq!(seen, [r#""a" -32603"#, r#""b" -32603"#]);
    }
}
