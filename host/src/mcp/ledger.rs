//! The requests that await their one answer.
//!
//! `rmcp` serves no batches, loses an answer when two requests share an id, and would give a
//! cancelled request's answer to the next one with that id. So it sees only numbers made here.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ErrorCode, GetMeta, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerNotification, ServerResult,
};

use super::outbox::{Batch, Outbox};
use super::parse::{Incoming, Line, refusal};
use crate::text::quoted;

/// What the unanswered requests may hold: as many scripts of the default size as may wait.
const MAX_OPEN_BYTES: usize = 64 << 20;

pub struct Ledger {
    outbox: Outbox,
    last_number: i64,
    /// The hub's number for each of the client's ids.
    numbers: HashMap<RequestId, RequestId>,
    open: HashMap<RequestId, Open>,
    open_bytes: usize,
    /// The ids of the hub's own requests that the client may still answer.
    asked: HashSet<RequestId>,
}

struct Open {
    id: RequestId,
    bytes: usize,
    batch: Option<Arc<Batch>>,
}

impl Ledger {
    pub fn new(outbox: Outbox) -> Self {
        Self {
            outbox,
            last_number: 0,
            numbers: HashMap::new(),
            open: HashMap::new(),
            open_bytes: 0,
            asked: HashSet::new(),
        }
    }

    /// Answers what cannot be served, and returns the rest.
    pub fn enter(&mut self, line: Line) -> Vec<ClientJsonRpcMessage> {
        let batch = line.is_batch.then(|| self.outbox.batch());
        let mut served = Vec::new();
        for incoming in line.entries {
            match self.admit(incoming, &batch) {
                Ok(message) => served.extend(message),
                Err(answer) => self.write(answer, &batch),
            }
        }
        served
    }

    pub fn send(&mut self, mut message: ServerJsonRpcMessage) -> io::Result<()> {
        let number = match &mut message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::SubscriptionsListenResult(end) = &mut response.result
                    && let Some(open) = self.open.get(&response.id)
                {
                    end.meta.set_subscription_id(open.id.clone());
                }
                Some(&mut response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_mut(),
            JsonRpcMessage::Request(request) => {
                self.asked.insert(request.id.clone());
                None
            }
            JsonRpcMessage::Notification(notice) => {
                // A subscription goes by the id of the request that opened it.
                if let Some(number) = notice.notification.get_meta().subscription_id() {
                    let Some(open) = self.open.get(&number) else {
                        return Ok(());
                    };
                    let meta = notice.notification.get_meta_mut();
                    meta.set_subscription_id(open.id.clone());
                }
                match &notice.notification {
                    ServerNotification::CancelledNotification(it) => self
                        .asked
                        .retain(|id| Some(id) != it.params.request_id.as_ref()),
                    // It is of no use to a client that is not reading.
                    ServerNotification::ProgressNotification(_) if self.outbox.is_full() => {
                        return Ok(());
                    }
                    _ => {}
                }
                None
            }
        };
        let mut batch = None;
        if let Some(number) = number {
            let Some(open) = self.close(number) else {
                return Ok(());
            };
            (*number, batch) = (open.id, open.batch);
        }
        self.write(serde_json::to_vec(&message)?, &batch);
        Ok(())
    }

    fn admit(
        &mut self,
        incoming: Incoming,
        batch: &Option<Arc<Batch>>,
    ) -> Result<Option<ClientJsonRpcMessage>, Vec<u8>> {
        let (mut message, bytes) = incoming?;
        match &mut *message {
            JsonRpcMessage::Request(request) => {
                let (id, batch) = (request.id.clone(), batch.clone());
                request.id = self.number(Open { id, bytes, batch })?;
            }
            JsonRpcMessage::Notification(notice) => {
                // Cancellation is the only notification that the hub acts on.
                let ClientNotification::CancelledNotification(cancel) = &mut notice.notification
                else {
                    return Ok(None);
                };
                let id = cancel.params.request_id.take();
                let Some(number) = id.and_then(|id| self.numbers.get(&id).cloned()) else {
                    return Ok(None);
                };
                self.close(&number);
                cancel.params.request_id = Some(number);
            }
            JsonRpcMessage::Response(it) if self.asked.remove(&it.id) => {}
            JsonRpcMessage::Error(it) if it.id.as_ref().is_some_and(|id| self.asked.remove(id)) => {
            }
            _ => return Ok(None),
        }
        Ok(Some(*message))
    }

    fn number(&mut self, open: Open) -> Result<RequestId, Vec<u8>> {
        if self.numbers.contains_key(&open.id) {
            // With the id, this would pass for the answer to the first request.
            let id = quoted(&open.id.to_string());
            let problem = format!("the id {id} belongs to a request in progress; use a new one");
            return Err(refusal(None, ErrorCode::INVALID_REQUEST, &problem));
        }
        if self.open_bytes > MAX_OPEN_BYTES {
            let problem = format!(
                "requests of over {} MiB are in progress; wait for their answers",
                MAX_OPEN_BYTES >> 20
            );
            let id = open.id.into_json_value();
            return Err(refusal(Some(id), ErrorCode::INTERNAL_ERROR, &problem));
        }
        self.last_number += 1;
        let number = RequestId::Number(self.last_number);
        self.open_bytes += open.bytes;
        self.numbers.insert(open.id.clone(), number.clone());
        self.open.insert(number.clone(), open);
        Ok(number)
    }

    fn close(&mut self, number: &RequestId) -> Option<Open> {
        let open = self.open.remove(number)?;
        self.numbers.remove(&open.id);
        self.open_bytes -= open.bytes;
        Some(open)
    }

    fn write(&self, message: Vec<u8>, batch: &Option<Arc<Batch>>) {
        match batch {
            Some(batch) => batch.push(message),
            None => self.outbox.push(message),
        }
    }
}
