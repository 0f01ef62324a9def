//! The part of the back end that any Unix has.

pub mod channel;
pub mod control;
pub mod files;
pub mod inherited;
pub mod names;
pub mod session;

/// Turns the C convention of -1 and `errno` into a `Result`.
pub fn checked(result: impl Into<i64>) -> std::io::Result<i64> {
    match result.into() {
        -1 => Err(std::io::Error::last_os_error()),
        value => Ok(value),
    }
}
