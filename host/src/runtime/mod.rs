//! Runs components: compiled once in a child process, instantiated afresh for every call.

mod cache;
pub mod compile;
mod guest;
pub mod store;
mod ticker;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Engine};

pub use guest::Guest;
use store::Data;
use ticker::Ticker;

use crate::capability::contract::{self, App, AppPre};
use crate::text::sha256;

pub struct Runtime {
    engine: Engine,
    linker: Linker<Data>,
    ticker: Ticker,
    cache: PathBuf,
}

/// A component that fits the contract and is ready to instantiate.
#[derive(Clone)]
pub struct Linked(AppPre<Data>);

impl Linked {
    /// The names of the imported interfaces, and of the functions in them.
    pub fn imports(&self) -> BTreeSet<String> {
        let (engine, component) = (self.0.engine(), self.0.instance_pre().component());
        let mut names = BTreeSet::new();
        for (interface, item) in component.component_type().imports(engine) {
            names.insert(interface.to_owned());
            if let ComponentItem::ComponentInstance(instance) = item.ty {
                names.extend(instance.exports(engine).map(|(name, _)| name.to_owned()));
            }
        }
        names
    }
}

impl Runtime {
    pub fn new(cache: PathBuf) -> Result<Self> {
        let engine = engine(false)?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        App::add_to_linker::<_, HasSelf<_>>(&mut linker, |data: &mut Data| &mut data.capabilities)?;
        Ok(Self {
            ticker: Ticker::start(engine.clone())?,
            engine,
            linker,
            cache,
        })
    }

    /// Compiles only a new component: a package whose other files changed keeps its code.
    pub async fn link(&self, name: &str, wasm: &[u8]) -> Result<Linked> {
        self.link_beside(name, wasm, || None).await
    }

    /// For a component that is only tried: the code of the `installed` one stays in the cache.
    pub async fn link_beside(
        &self,
        name: &str,
        wasm: &[u8],
        installed: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Result<Linked> {
        let entry_of =
            |wasm: &[u8]| cache::Entry::new(&self.cache, &self.engine, name, &sha256(wasm));
        let entry = entry_of(wasm);
        let component = match entry.load().await {
            Some(component) => component,
            None => {
                let compiled = compile::in_child(wasm).await?;
                let spared = installed().map(|wasm| entry_of(&wasm));
                entry.clone().store(compiled, spared).await?
            }
        };
        self.fit(&component).inspect_err(|_| entry.discard())
    }

    fn fit(&self, component: &Component) -> Result<Linked> {
        self.check_contract(component)?;
        let linked = self.linker.instantiate_pre(component).and_then(AppPre::new);
        let unfit = "module.wasm does not fit the world `app` of the contract; build it against wit/module.wit";
        Ok(Linked(linked.map_err(anyhow::Error::from).context(unfit)?))
    }

    /// The linker would take a newer 1.x for ours, and fail later with a missing function.
    fn check_contract(&self, component: &Component) -> Result<()> {
        let shape = component.component_type();
        let imports = shape.imports(&self.engine).map(|(name, _)| name);
        for name in imports.chain(shape.exports(&self.engine).map(|(name, _)| name)) {
            let Some((_, version)) = name
                .strip_prefix(contract::PACKAGE)
                .and_then(|rest| rest.split_once('@'))
            else {
                continue;
            };
            let mut numbers = version
                .split('.')
                .map(|number| number.parse().unwrap_or(u64::MAX));
            let wanted = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
            if wanted > contract::VERSION {
                let (major, minor) = contract::VERSION;
                bail!(
                    "module.wasm needs contract {}, newer than this hub's {major}.{minor}; upgrade libremodular-mcp",
                    crate::text::quoted(version)
                );
            }
        }
        Ok(())
    }
}

/// The hub and its compiler must agree on this, or the compiled code does not load.
fn engine(is_compiler: bool) -> Result<Engine> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_memory64(false)
        .parallel_compilation(is_compiler);
    // Only a native debugger or profiler would read these, but Windows requires the first.
    config
        .native_unwind_info(cfg!(windows))
        .generate_address_map(false);
    Ok(Engine::new(&config)?)
}
