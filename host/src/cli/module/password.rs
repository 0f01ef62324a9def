//! A secret key's password: typed unseen on a terminal, or else the first line of standard input.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};

pub fn ask() -> Result<String> {
    read("Password of the key: ")
}

/// For a new key, which a slip of the finger would lock for good.
pub fn choose() -> Result<String> {
    let password = read("Password for the new key: ")?;
    ensure!(
        !io::stdin().is_terminal() || read("The same again: ")? == password,
        "the two passwords differ; no key was made"
    );
    Ok(password)
}

fn read(prompt: &str) -> Result<String> {
    let line = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(prompt),
        false => io::stdin().lines().next().unwrap_or(Ok(String::new())),
    };
    let password = line.context("cannot read the password")?;
    ensure!(
        !password.is_empty(),
        "no password was given; type it on a terminal, or pass it on standard input"
    );
    Ok(password)
}
