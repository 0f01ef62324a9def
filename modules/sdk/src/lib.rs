//! Write a LibreModular module in Rust: implement [`Module`], then [`export!`] it.
//!
//! The types, and the functions that reach the hub, come from the contract in `wit/module.wit`,
//! with its comments. This crate adds methods to them for the steps that most modules take.

mod hints;
#[doc(hidden)]
pub mod panics;
mod shortcuts;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "app",
        pub_export_macro: true,
        export_macro_name: "export_app",
    });
}

pub use bindings::exports::libremodular::module::application::{Grants, Guest as Module};
pub use bindings::libremodular::module::bridges::Socket;
pub use bindings::libremodular::module::choices;
pub use bindings::libremodular::module::endpoints::{Connection, connect};
pub use bindings::libremodular::module::files::{Entry, WorkDir};
pub use bindings::libremodular::module::log::write as log;
pub use bindings::libremodular::module::programs::{Launcher, Process};
pub use bindings::libremodular::module::types::{
    Failure, Outcome, Page, Picture, Reply, Rollback, RunOptions, Script, ScriptError, Snapshot,
    Versions,
};
pub use serde_json::{self, Value, json};

/// The result of anything that the hub may refuse. A module can return the [`Failure`] as it is.
pub type Result<T> = std::result::Result<T, Failure>;

/// Makes a type that implements [`Module`] the component's export. Use it once in a crate.
#[macro_export]
macro_rules! export {
    ($module:ident) => {
        // A native linker rejects the export names, and unit tests are native.
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type __Exported = $crate::panics::Logged<$module>;
    $crate::bindings::export_app!(__Exported with_types_in $crate::bindings);
        };
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn($crate::Grants) -> $crate::Result<$crate::Versions> =
            <$module as $crate::Module>::probe;
    };
}
