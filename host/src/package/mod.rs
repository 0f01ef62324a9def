//! Packages: a manifest, a component and a bridge adapter, identified by one digest.

mod admission;
pub mod archive;
mod arguments;
mod assemble;
mod catalog;
pub mod desktop;
mod files;
mod grant;
mod keys;
pub mod manifest;
mod placeholder;
pub mod protocol;
mod signing;
mod systems;
mod validate;
mod validate_desktop;
mod validate_protocol;

pub use arguments::{Signature, word};
pub use assemble::BridgeSettings;
pub use catalog::{Catalog, Module, Origin};
pub use files::{COMPONENT, MANIFEST, Package};
pub use grant::Grant;
pub use keys::{PublicKey, SecretKey};
pub use manifest::Manifest;
pub use placeholder::{fill, prefixes};
pub use systems::{THIS_SYSTEM, check_every_system};
pub use validate::name as check_name;

/// Files by their path in a package.
type Embedded = &'static [(&'static str, &'static [u8])];

/// What is built into the programs.
pub struct Bundle {
    pub bootstrap: &'static str,
    pub core: Embedded,
    pub packages: &'static [Embedded],
    /// What `module new` writes: `common/`, and a folder for each kind and each language.
    pub templates: Embedded,
}
