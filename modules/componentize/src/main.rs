//! Wraps a guest built with wit-bindgen into a component.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result, bail};
use wit_component::ComponentEncoder;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output] = arguments.as_slice() else {
        bail!("usage: componentize CORE_MODULE COMPONENT");
    };
    let module = fs::read(input).with_context(|| format!("cannot read {}", input.display()))?;
    let component = ComponentEncoder::default()
        .validate(true)
        .module(&module)?
        .encode()?;
    fs::write(output, component).with_context(|| format!("cannot write {}", output.display()))
}
