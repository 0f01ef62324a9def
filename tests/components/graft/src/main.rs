//! `graft COMPONENT MODULE.wat OUTPUT`: makes a component also instantiate a core module.

use std::{env, error::Error, fs};

const PREAMBLE_BYTES: usize = 8;
const CORE_MODULE: u8 = 1;
const CORE_INSTANCES: u8 = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, component, text, output] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: graft COMPONENT MODULE.wat OUTPUT".into());
    };
    let mut bytes = fs::read(component)?;
    let index = count_core_modules(&bytes);
    // One instance, made by instantiating that module, with no arguments.
    let instances = [vec![1, 0], leb128(index), vec![0]].concat();
    for (id, body) in [
        (CORE_MODULE, wat::parse_file(text)?),
        (CORE_INSTANCES, instances),
    ] {
        bytes.extend([vec![id], leb128(body.len()), body].concat());
    }
    Ok(fs::write(output, bytes)?)
}

fn count_core_modules(component: &[u8]) -> usize {
    let (mut rest, mut count) = (&component[PREAMBLE_BYTES..], 0);
    while let [id, tail @ ..] = rest {
        let digits = 1 + tail.iter().take_while(|&&byte| byte >= 0x80).count();
        let highest_first = tail[..digits].iter().rev();
        let size = highest_first.fold(0, |size, byte| size << 7 | usize::from(byte & 0x7f));
        count += usize::from(*id == CORE_MODULE);
        rest = &tail[digits + size..];
    }
    count
}

fn leb128(number: usize) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], leb128(number >> 7)].concat(),
    }
}
