use anyhow::Result;

use super::environment::Environment;
use super::terminal::say;
use crate::config::template;
use crate::desktop::addon::renew_token_copies;
use crate::user::Token;
use libremodular_sys::private_file;

/// Create the configuration and the token
#[derive(clap::Args)]
#[command(after_help = "\
Every application starts disabled, and a configuration that exists is never overwritten.

Example:
  libremodular-mcp init")]
pub struct Init {
    /// Replace the token; the old one stops working at once
    #[arg(long)]
    rotate: bool,
}

impl Init {
    pub fn run(self, environment: &Environment) -> Result<()> {
        let lines = initialise(environment, self.rotate)?;
        lines.iter().try_for_each(say)?;
        let copies = renew_token_copies(&environment.catalog()?, &environment.paths)?;
        (copies.iter()).try_for_each(|copy| say(format!("replaced {}", copy.display())))
    }
}

/// Says, a line each, what became of the two files.
pub fn initialise(environment: &Environment, rotate: bool) -> Result<[String; 2]> {
    let (config, token) = (environment.paths.config_file(), environment.paths.token());
    let word = |is_new| if is_new { "created" } else { "kept" };
    let text = template::initial(&environment.catalog()?);
    let config_word = word(private_file::write_new(&config, text.as_bytes())?);
    let secret = Token::generate();
    let token_word = if rotate {
        private_file::write(&token, secret.as_bytes())?;
        "replaced"
    } else {
        word(private_file::write_new(&token, secret.as_bytes())?)
    };
    Token::load(&token)?;
    Ok([
        format!("{config_word} {}", config.display()),
        format!("{token_word} {}", token.display()),
    ])
}
