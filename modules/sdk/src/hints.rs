//! The one rule for a failed script's hint: the module's advice, then what the bridge found, then
//! the application's version. Nothing is dropped.

use crate::{Outcome, Versions};

impl Outcome {
    /// Puts `advice`, in whole sentences, before the hint that is there, which stays as it is.
    ///
    /// A module knows the cause of a usual mistake, while a bridge often only guesses at a name.
    pub fn advise(&mut self, advice: &str) {
        self.hint = Some(match self.hint.take() {
            Some(hint) => format!("{advice} {hint}"),
            None => advice.to_owned(),
        });
    }

    /// Ends the hint with "This is `title` 1.4.", for a hint that holds only in some versions.
    ///
    /// Does nothing if there is no hint, if the version is unknown, or if the hint names it already.
    pub fn name_version(&mut self, title: &str, versions: &Versions) {
        if let (Some(hint), Some(version)) = (&mut self.hint, &versions.application) {
            let application = format!("{title} {version}");
            if !hint.contains(&application) {
                hint.push_str(&format!(" This is {application}."));
            }
        }
    }
}
