//! Opening a connection on a port: each side proves that it holds the token, the bridge first.

use hmac::Mac;
use serde_json::json;
use tokio::net::TcpStream;

use super::PROTOCOL;
use super::connection::{Break, Connection, out_of_turn};
use super::frame::Codec;
use super::message::Message;
use crate::text::{cut, one_line, random_hex};
use crate::user::Token;

pub async fn authenticate(
    stream: TcpStream,
    module: &str,
    port: u16,
    token: &Token,
) -> Result<Connection, Break> {
    let mut connection = Connection::new(stream, Codec::STRANGER);
    let ours = random_hex::<32>();
    let hello = json!({ "type": "hello", "protocol": PROTOCOL, "module": module, "nonce": ours });
    connection.send(&hello, &[]).await?;

    let (theirs, proof) = match connection.receive().await?.message {
        Message::Challenge {
            protocol: PROTOCOL,
            nonce,
            proof,
        } => (nonce, proof),
        Message::Challenge { protocol, .. } => {
            return Err(Break::Closed(format!(
                "it speaks protocol {protocol}, and this hub {PROTOCOL}"
            )));
        }
        Message::Rejected { message } => return Err(rejected(&message)),
        _ => return Err(out_of_turn()),
    };
    let sign = |role| {
        token.sign(&format!(
            "libremodular/{PROTOCOL} {role} {module} {port} {ours} {theirs}"
        ))
    };
    if sign("bridge")
        .verify_slice(&hex::decode(proof).unwrap_or_default())
        .is_err()
    {
        return Err(Break::Closed("it does not hold this hub's token".into()));
    }

    let proof = hex::encode(sign("hub").finalize().into_bytes());
    connection
        .send(&json!({ "type": "proof", "proof": proof }), &[])
        .await?;
    *connection.frames.codec_mut() = Codec::BRIDGE;
    connection.ready().await?;
    Ok(connection)
}

/// Anyone can say this, so it is quoted as a stranger's words.
fn rejected(message: &str) -> Break {
    let words = one_line(&cut(message, 300));
    Break::Closed(format!("it turned the hub away, saying {words:?}"))
}
