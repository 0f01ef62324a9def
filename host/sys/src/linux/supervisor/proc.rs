//! Reads `/proc`. A process can vanish at any moment, and then reads as empty.

use std::fs::{self, File};
use std::io::Read;

/// The entries of a folder whose names are numbers.
pub fn numbers(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

/// A file in the folder of a process or thread.
pub struct Text(String);

impl Text {
    pub fn read(id: i32, name: &str) -> Self {
        let mut bytes = Vec::with_capacity(4096);
        if let Ok(file) = File::open(format!("/proc/{id}/{name}")) {
            // `take` spares two calls that ask for a size, which procfs does not know.
            let _ = file.take(u64::MAX).read_to_end(&mut bytes);
        }
        // A process chooses its own name, which need not be UTF-8.
        Self(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The number on the line that starts with `label`.
    pub fn field<T: std::str::FromStr>(&self, label: &str) -> Option<T> {
        let rest = self.0.lines().find_map(|line| line.strip_prefix(label))?;
        rest.split_whitespace().next()?.parse().ok()
    }

    /// The sum of fields that are given in kilobytes, in bytes.
    pub fn bytes(&self, labels: &[&str]) -> Option<u64> {
        labels
            .iter()
            .map(|label| Some(self.field::<u64>(label)? * 1024))
            .sum()
    }

    pub fn numbers(&self) -> impl Iterator<Item = i32> {
        self.0
            .split_whitespace()
            .filter_map(|word| word.parse().ok())
    }
}
