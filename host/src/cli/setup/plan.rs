//! What `setup` would change, as text for the user and as wishes to fulfil.

use crate::desktop::files::{Content, Foreign, Record, Wish};
use crate::text::{one_line, shell_word};

pub struct Plan {
    pub record: Record,
    pub text: String,
    pub changes: usize,
    /// What cannot be done. It stops nothing else.
    pub problems: Vec<String>,
    /// What to try next.
    pub advice: Vec<String>,
    wishes: Vec<Wish>,
}

impl Plan {
    pub fn new(record: Record) -> Self {
        Self {
            record,
            text: String::new(),
            changes: 0,
            problems: Vec::new(),
            advice: Vec::new(),
            wishes: Vec::new(),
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

    /// For a wish whose file may not exist until `init` has run.
    pub fn add_unplanned(&mut self, wish: Wish, description: String) {
        self.change(description);
        self.wishes.push(wish);
    }

    /// `rival` says that a running application would overwrite a changed setting.
    pub fn add(&mut self, wishes: Vec<Wish>, rival: Option<&str>) {
        for wish in wishes {
            let is_setting = matches!(wish.content, Content::Value(..));
            let problem = match (wish.plan(&self.record), rival.filter(|_| is_setting)) {
                (Ok(None), _) => continue,
                (Ok(Some(change)), None) => {
                    let description = wish.describe(&change);
                    self.add_unplanned(wish, description);
                    continue;
                }
                (Ok(Some(_)), Some(rival)) => rival.to_owned(),
                (Err(error), _) => {
                    if is_setting {
                        self.remark(format!("by hand, add to {}:", wish.path.display()));
                        self.remark(wish.by_hand());
                    }
                    let word = shell_word(&wish.path);
                    match error.is::<Foreign>() && !is_setting {
                        true => format!("{error}. To replace it, first run: mv {word} {word}.old"),
                        false => format!("{error:#}"),
                    }
                }
            };
            self.left_alone(&wish, &problem);
        }
    }

    /// Says where the backups are.
    pub fn carry_out(&mut self, record: &mut Record) -> Vec<String> {
        let (mut backups, mut seen) = (Vec::new(), Vec::new());
        for wish in std::mem::take(&mut self.wishes) {
            match wish.fulfil(record) {
                Ok(Some(backup)) if !seen.contains(&wish.path) => {
                    let path = wish.path.display();
                    backups.push(format!("Backed up {path} as {}", backup.display()));
                    seen.push(wish.path);
                }
                Ok(_) => {}
                Err(error) => self.left_alone(&wish, &format!("{error:#}")),
            }
        }
        backups
    }

    fn left_alone(&mut self, wish: &Wish, why: &str) {
        let path = wish.path.display();
        self.problems
            .push(format!("{path} is left as it is: {why}"));
    }
}
