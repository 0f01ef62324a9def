//! The arguments that name a file, and whether the target takes an argument at all.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use libremodular_sys::folders::Route;

use super::files::Roots;
use super::{Hub, Target, denied_path};
use crate::call::Call;
use crate::instance::CheckpointFolder;
use crate::outcome::Failure;
use crate::package::manifest::Argument;
use crate::user::Token;

impl Hub {
    pub fn honoured(&self, target: &str) -> &[Argument] {
        self.target(target).map_or(&[], Target::honoured)
    }
}

impl Target {
    pub(super) fn honoured(&self) -> &[Argument] {
        let declared = self.policy.manifest().target(self.name());
        declared.map_or(&[], |it| &it.honours)
    }

    /// Refuses what the manifest does not list. A bridge on a port is held to its greeting too.
    pub(super) fn require(&self, asked: Vec<Argument>, call: &Call) -> Result<(), Failure> {
        let honoured = self.honoured();
        if let Some(argument) = asked.iter().find(|it| !honoured.contains(it)) {
            let others: Vec<_> = honoured.iter().map(|it| it.name()).collect();
            let takes = match others.join(", ") {
                none if none.is_empty() => "a newer version of its module may take it".into(),
                some => format!("it takes: {some}"),
            };
            let (name, argument) = (self.name(), argument.name());
            return Err(Failure::Denied(format!(
                "`{name}` does not take `{argument}`; leave that out; {takes}"
            )));
        }
        call.record().must_honour = asked.into_iter().map(Argument::name).collect();
        Ok(())
    }

    /// A relative path starts in the work directory.
    pub(super) fn absolute(&self, words: &str) -> PathBuf {
        self.policy
            .work_dir
            .join(self.policy.paths.expand(Path::new(words)))
    }

    pub(super) fn log_document(&self, mut text: String, call: &Call) {
        let token = Token::load(&self.policy.paths.token()).ok();
        token.inspect(|token| token.redact(&mut text));
        call.record().entry.document = Some(text);
    }

    /// The file that `document` names, if there is one and no root holds it.
    pub(super) fn file_outside(&self, words: &str) -> Option<PathBuf> {
        let real = Route::to(&self.absolute(words)).end;
        (Roots(self.policy.rights()).holding(&real).is_none() && real.is_file()).then_some(real)
    }

    /// Whether a private instance has that file open, as it may after a folder was allowed once.
    pub(super) fn has_open(&self, real: &Path) -> bool {
        let open = self
            .keeper()
            .map(|_| CheckpointFolder::of(&self.policy.work_dir).open_files());
        open.iter()
            .flatten()
            .any(|file| Route::to(file).end == real)
    }

    /// Puts `document` on the call's record, with the file that it may open.
    pub(super) fn choose_document(
        &self,
        words: Option<String>,
        call: &Call,
    ) -> Result<(), Failure> {
        let Some(words) = words else { return Ok(()) };
        let (roots, named) = (Roots(self.policy.rights()), self.absolute(&words));
        let real = Route::to(&named).end;
        let is_path = words.contains(std::path::is_separator) || real.exists();
        let is_whole = Path::new(&words).has_root() || words.starts_with('~');
        self.log_document(
            if is_path {
                real.to_string_lossy().into()
            } else {
                words.clone()
            },
            call,
        );
        if is_path && real.is_dir() && is_whole {
            let name = named.display();
            return Err(Failure::Denied(format!(
                "{name} is a folder; `document` takes a file. A script can list the folder, with os.listdir"
            )));
        }
        let is_granted = roots.holding(&real).is_some();
        let is_restored = self.working_file().is_some() && call.record().entry.restore.is_some();
        let refusal = match roots.open(&real) {
            Ok(_) if real.to_str().is_some() => None,
            // Going back brings a deleted one back.
            Err(error) if is_granted && is_restored && error.kind() == ErrorKind::NotFound => None,
            _ if is_granted => Some(format!("There is no file {}.", named.display())),
            _ => Some(denied_path::outside(&self.policy, &real)),
        };
        // Elsewhere the words may still name a document that is open.
        let is_final = self.working_file().is_some()
            || (self.is_confined() && !is_granted && is_whole && !self.has_open(&real));
        if let Some(refusal) = refusal.clone().filter(|_| is_final) {
            return Err(Failure::Denied(refusal));
        }
        let choice = &mut call.record().choice;
        // The bridge need not know the user's home to find an open document by its path.
        let words = if words.starts_with('~') {
            named.to_string_lossy().into()
        } else {
            words
        };
        choice.path = refusal.is_none().then_some(real);
        (choice.document, choice.refusal) = (Some(words), refusal);
        Ok(())
    }
}
