//! The frames that the hub reads do not depend on how the bytes were split.
#![no_main]

use bytes::{Bytes, BytesMut};
use libremodular_fuzz::bridge::{frame::Codec, message::Message};
use libremodular_fuzz::call::Record;
use tokio_util::codec::Decoder;

const MAX_OUTPUT_BYTES: usize = 20;

/// Each frame's id and payload, and whether the stream then broke.
fn read(mut codec: Codec, stream: &[u8], piece_bytes: usize) -> (Vec<(Option<u64>, Bytes)>, bool) {
    let (mut buffer, mut frames, mut record) = (BytesMut::new(), Vec::new(), Record::default());
    for piece in stream.chunks(piece_bytes) {
        buffer.extend_from_slice(piece);
        while let Some(decoded) = codec.decode(&mut buffer).transpose() {
            let Ok(frame) = decoded else {
                return (frames, true);
            };
            if let Message::Output { stream } = frame.message {
                record.add_output(stream, &frame.payload, MAX_OUTPUT_BYTES);
                assert!(stream.of(&mut record.outcome).len() <= MAX_OUTPUT_BYTES);
            }
            frames.push((frame.id, frame.payload));
        }
    }
    (frames, false)
}

/// A frame for each line, `HEADER<tab>PAYLOAD`: mutation alone rarely keeps two lengths right.
fn framed(lines: &[u8]) -> Vec<u8> {
    let mut stream = Vec::new();
    for line in lines.split(|byte| *byte == b'\n') {
        let mut parts = line.splitn(2, |byte| *byte == b'\t');
        let parts = [parts.next(), parts.next()].map(Option::unwrap_or_default);
        stream.extend(parts.iter().flat_map(|p| (p.len() as u32).to_be_bytes()));
        stream.extend(parts.concat());
    }
    stream
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for stream in [bytes, &framed(bytes)] {
        for codec in [Codec::STRANGER, Codec::BRIDGE] {
            let whole = read(codec, stream, usize::MAX);
            assert_eq!(whole, read(codec, stream, 1 + bytes.len() % 31));
        }
    }
});
