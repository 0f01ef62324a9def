//! The folders that a target was granted, exactly as the kernel gets them.

use super::{Consent, Topic};
use crate::policy::{Purpose, Rights};

impl Consent {
    pub fn folders(&mut self, target: &str, rights: &Rights) {
        for folder in &rights.folders {
            let verb = match folder.purpose.is_written() {
                true => "reads and writes",
                false => "reads",
            };
            let mut text = format!("`{target}` {verb} {}", folder.real.display());
            if folder.real != folder.named {
                text += &format!(" (named as {})", folder.named.display());
            }
            text += &match &folder.purpose {
                Purpose::Profile(recipe) => format!(" (the private profile of `{recipe}`)"),
                Purpose::Replaced => " (the earlier bytes of files that it wrote over)".into(),
                Purpose::Package => " (its package)".into(),
                Purpose::Installation(file) => format!(" (to run {})", file.display()),
                _ => String::new(),
            };
            self.add(Topic::Folders, text);
        }
        for (_, why) in &rights.refused {
            let text = format!("`{target}` is refused a folder: {why}");
            self.add(Topic::Folders, text);
        }
    }
}
