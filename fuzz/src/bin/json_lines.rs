//! An endpoint's lines do not depend on how the bytes were split. A message that is admitted leaves
//! as one line, which holds the command that was checked.
#![no_main]

use std::sync::LazyLock;

use bytes::BytesMut;
use libremodular_fuzz::endpoint::lines::JsonLines;
use libremodular_fuzz::package::manifest::Manifest;
use libremodular_fuzz::package::protocol::Author;
use serde_json::Value;
use tokio_util::codec::Decoder;

static MPV: LazyLock<Manifest> = LazyLock::new(|| {
    Manifest::parse(include_bytes!("../../../modules/examples/mpv/module.toml")).unwrap()
});

/// The values, and whether the stream then broke.
fn read(stream: &[u8], piece_bytes: usize) -> (Vec<Value>, bool) {
    let (mut codec, mut buffer, mut values) = (JsonLines::default(), BytesMut::new(), Vec::new());
    for piece in stream.chunks(piece_bytes) {
        buffer.extend_from_slice(piece);
        while let Some(decoded) = codec.decode(&mut buffer).transpose() {
            let Ok((value, _)) = decoded else {
                return (values, true);
            };
            values.push(value);
        }
    }
    (values, codec.decode_eof(&mut buffer).is_err())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = read(bytes, usize::MAX);
    assert_eq!(whole, read(bytes, 1 + bytes.len() % 31));

    let protocol = MPV.protocol.as_ref().unwrap();
    for value in whole.0 {
        let _ = protocol.read(&value);
        let Ok(message) = protocol.admit(value, Author::Script) else {
            continue;
        };
        let line = message.into_line(&protocol.id, 1);
        assert_eq!(line.find(['\n', '\r', '\0']), Some(line.len() - 1));
        let sent: Value = serde_json::from_str(&line).unwrap();
        assert!(protocol.allowed.iter().any(|it| sent["command"][0] == *it));
        assert_eq!(sent["request_id"], 1);
    }
});
