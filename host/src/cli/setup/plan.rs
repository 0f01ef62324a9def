//! What `setup` would change, as text for the user and as edits to apply.

use libremodular_sys::private_file::rename_command;

use crate::desktop::files::{Content, Foreign, Owner, PlannedEdit, Record};
use crate::text::one_line;

#[derive(Default)]
pub struct Plan {
    pub record: Record,
    pub text: String,
    pub changes: usize,
    /// What cannot be done. It stops nothing else.
    pub problems: Vec<String>,
    /// What to try next.
    pub advice: Vec<String>,
    edits: Vec<PlannedEdit>,
}

impl Plan {
    pub fn new(record: Record) -> Self {
        Self {
            record,
            ..Self::default()
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.text += &format!("{}\n", one_line(text));
    }

    pub fn remark(&mut self, text: impl AsRef<str>) {
        self.text
            .extend(text.as_ref().lines().map(|line| format!("  {line}\n")));
    }

    pub fn change(&mut self, description: String) {
        self.changes += 1;
        self.remark(one_line(&description));
    }

    /// For an edit whose file may not exist until `init` has run.
    pub fn add_unplanned(&mut self, planned: PlannedEdit, description: String) {
        self.change(description);
        self.edits.push(planned);
    }

    /// `rival` says that a running application would overwrite a changed setting.
    pub fn add(&mut self, edits: Vec<PlannedEdit>, rival: Option<&str>) {
        for planned in edits {
            let is_setting = matches!(planned.content, Content::Value(..));
            let problem = match (planned.plan(&self.record), rival.filter(|_| is_setting)) {
                (Ok(None), _) => continue,
                (Ok(Some(change)), None) => {
                    let description = planned.describe(&change);
                    self.add_unplanned(planned, description);
                    continue;
                }
                (Ok(Some(_)), Some(rival)) => rival.to_owned(),
                (Err(error), _) => {
                    if is_setting {
                        self.remark(format!("by hand, add to {}:", planned.path.display()));
                        self.remark(planned.by_hand());
                    }
                    let rename = rename_command(&planned.path);
                    match error.is::<Foreign>() && !is_setting {
                        true => format!("{error}. To replace it, first run: {rename}"),
                        false => format!("{error:#}"),
                    }
                }
            };
            self.left_alone(&planned, &problem);
        }
    }

    /// Says where the backups are.
    pub fn carry_out(&mut self, record: &mut Record) -> Vec<String> {
        let (mut backups, mut seen) = (Vec::new(), Vec::new());
        let mut has_programs = true;
        for planned in std::mem::take(&mut self.edits) {
            if !has_programs && matches!(planned.owner, Owner::Client(_)) {
                self.left_alone(&planned, "the programs that it would start were not copied");
                continue;
            }
            match planned.apply(record) {
                Ok(Some(backup)) if !seen.contains(&planned.path) => {
                    let path = planned.path.display();
                    backups.push(format!("Backed up {path} as {}", backup.display()));
                    seen.push(planned.path);
                }
                Ok(_) => {}
                Err(error) => {
                    has_programs &= planned.owner != Owner::Hub;
                    self.left_alone(&planned, &format!("{error:#}"));
                }
            }
        }
        backups
    }

    fn left_alone(&mut self, planned: &PlannedEdit, why: &str) {
        let path = planned.path.display();
        self.problems
            .push(format!("{path} is left as it is: {why}"));
    }
}
