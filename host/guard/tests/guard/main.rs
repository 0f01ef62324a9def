//! The guard through its public interface. Scripts are only read here, never run.

mod application;
mod corpus;
mod files;
mod limits;
mod names;
mod properties;
mod support;
mod syntax;
mod writes;
