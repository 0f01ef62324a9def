//! The one place where a `Store` is made, with every limit.

use std::time::Duration;

use wasmtime::{Engine, ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::ticker::TICK;
use crate::capability::Capabilities;

/// All of a guest's memories together: room for a language runtime and the largest file, twice.
pub const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_TABLE_ELEMENTS: usize = 1 << 20;
/// A Python guest is a few dozen core instances.
const MAX_INSTANCES: usize = 200;
const MAX_MEMORIES: usize = 8;
const MAX_TABLES: usize = 100;
const MAX_HANDLES: usize = 1000;
/// What one call across the boundary may copy: the largest file, and a little.
const MAX_TRANSFER_BYTES: usize = 65 << 20;
const MAX_RANDOM_BYTES: u64 = 1 << 20;
/// Time spent computing. Waiting for the application is not counted.
pub const MAX_COMPUTE: Duration = Duration::from_secs(20);

pub struct Data {
    pub capabilities: Capabilities,
    wasi: WasiCtx,
    budget: Budget,
}

#[derive(Default)]
struct Budget {
    memory_bytes: usize,
    table_elements: usize,
    computed: Duration,
}

pub fn limited(engine: &Engine, mut capabilities: Capabilities) -> Store<Data> {
    capabilities.table.set_max_capacity(MAX_HANDLES);
    // No environment, arguments, preopens or network.
    let wasi = WasiCtx::builder()
        .stdout(capabilities.log.clone())
        .stderr(capabilities.log.clone())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .max_random_size(MAX_RANDOM_BYTES)
        .build();
    let mut store = Store::new(
        engine,
        Data {
            capabilities,
            wasi,
            budget: Budget::default(),
        },
    );
    store.limiter(|data| &mut data.budget);
    store.set_max_component_handles(MAX_HANDLES);
    store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|mut store| {
        let computed = &mut store.data_mut().budget.computed;
        *computed += TICK;
        wasmtime::ensure!(
            *computed <= MAX_COMPUTE,
            "it computed for more than {MAX_COMPUTE:?}"
        );
        // Tokio's own yield also lets the timers run, and with them the call's deadline.
        Ok(UpdateDeadline::YieldCustom(
            1,
            Box::pin(tokio::task::yield_now()),
        ))
    });
    store
}

impl WasiView for Data {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.capabilities.table,
        }
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_bytes = self
            .memory_bytes
            .saturating_add(desired.saturating_sub(current));
        wasmtime::ensure!(
            self.memory_bytes <= MAX_MEMORY_BYTES,
            "it asked for more than {} MiB of memory",
            MAX_MEMORY_BYTES >> 20
        );
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table_elements = self
            .table_elements
            .saturating_add(desired.saturating_sub(current));
        wasmtime::ensure!(
            self.table_elements <= MAX_TABLE_ELEMENTS,
            "it asked for more than {MAX_TABLE_ELEMENTS} table elements"
        );
        Ok(true)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
