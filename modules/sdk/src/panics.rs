//! Without WASI a panic has nowhere to print, and the hub would see only a trap.

use std::marker::PhantomData;

use crate::{
    Grants, Module, Outcome, Page, Picture, Result, RunOptions, Script, Snapshot, Versions, log,
};

/// `M`, with a panic's place and message in its log.
pub struct Logged<M>(PhantomData<M>);

fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
}

impl<M: Module> Module for Logged<M> {
    fn probe(grants: Grants) -> Result<Versions> {
        log_panics();
        M::probe(grants)
    }

    fn execute(grants: Grants, script: Script, options: RunOptions) -> Result<Outcome> {
        log_panics();
        M::execute(grants, script, options)
    }

    fn state(grants: Grants, page: Page) -> Result<Snapshot> {
        log_panics();
        M::state(grants, page)
    }

    fn capture(grants: Grants, max_size: u32) -> Result<Picture> {
        log_panics();
        M::capture(grants, max_size)
    }
}
