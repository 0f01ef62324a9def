//! The guard through its public interface. Scripts are only read here, never run.

mod names;
mod support;
