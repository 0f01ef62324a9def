//! Follows the chain, and names the first place where it breaks.

use std::{fmt, path::Path};

use crate::{
    Error, generations,
    line::{Circumstances, Head, Link},
    reader::{self, Line, Lines, Place},
};

/// Whether each line follows from the one before. Lines cut from the end do not show.
#[derive(Debug)]
pub enum Verdict {
    Intact(Intact),
    Broken(Fault),
}

/// A chain with no break, and what lies outside it.
#[derive(Debug, Default)]
pub struct Intact {
    /// How many lines the chain vouches for.
    pub lines: u64,
    /// None in an empty log.
    pub head: Option<Head>,
    /// Lines before the chain's start, from a program that kept none. Nothing vouches for them.
    pub unchained_lines: u64,
    /// A last line that a crash left half written.
    pub torn: Option<Place>,
}

/// The first break in the chain. Nothing after it is vouched for.
#[derive(Debug)]
pub struct Fault {
    pub place: Place,
    pub damage: Damage,
}

/// The simplest change that explains a break.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Damage {
    Edited,
    Inserted,
    /// This many lines are missing before the place.
    Removed(u64),
    Reordered,
    /// No line of the log has a chain.
    Unchained,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = &self.place;
        match self.damage {
            Damage::Edited => write!(f, "{place} was edited"),
            Damage::Inserted => write!(f, "{place} was inserted"),
            Damage::Removed(1) => write!(f, "a line was removed before {place}"),
            Damage::Removed(count) => write!(f, "{count} lines were removed before {place}"),
            Damage::Reordered => write!(f, "{place} was reordered"),
            Damage::Unchained => write!(
                f,
                "{place} has no hash: it was edited, or another program wrote it"
            ),
        }
    }
}

/// Checks every generation and changes nothing. It fails only if the log cannot be read.
pub fn verify(log: &Path) -> Result<Verdict, Error> {
    let broken = |place, damage| Ok(Verdict::Broken(Fault { place, damage }));
    let mut lines = reader::read(log)?;
    let mut intact = Intact::default();
    let mut first_unchained = None;
    let mut last_chained = None;

    while let Some(line) = lines.next().transpose()? {
        if line.torn {
            intact.torn = Some(line.place);
            continue;
        }
        let head = match intact.head.take() {
            Some(head) => head,
            None => {
                let Some(link) = Link::parse(&line.bytes) else {
                    intact.unchained_lines += 1;
                    first_unchained.get_or_insert(line.place);
                    continue;
                };
                let found: Circumstances = serde_json::from_slice(&line.bytes).unwrap_or_default();
                match first_unchained.take().filter(|_| !found.after_unchained) {
                    Some(place) if found.opens_file => return broken(place, Damage::Inserted),
                    Some(place) => return broken(place, Damage::Edited),
                    None => {}
                }
                // Rotation drops whole files, and only past the oldest generation.
                let rotated = found.opens_file && line.place.generation == generations::OLDEST;
                if rotated {
                    link.previous()
                } else {
                    Head::origin()
                }
            }
        };
        let Some(link) = Link::verified(&line.bytes) else {
            return match resumes(&head, &mut lines)? {
                true => broken(line.place, Damage::Inserted),
                false => broken(line.place, Damage::Edited),
            };
        };
        if link.previous() != head {
            let fault = misplaced(&line, &link, &head, last_chained, &mut lines)?;
            return Ok(Verdict::Broken(fault));
        }
        intact.lines += 1;
        intact.head = Some(link.head());
        last_chained = Some(line.place);
    }
    match first_unchained {
        Some(place) => broken(place, Damage::Unchained),
        None => Ok(Verdict::Intact(intact)),
    }
}

/// Explains a line that matches its own hash but does not follow `head`.
fn misplaced(
    line: &Line,
    link: &Link,
    head: &Head,
    head_place: Option<Place>,
    rest: &mut Lines,
) -> Result<Fault, Error> {
    let mut place = line.place.clone();
    let damage = match link.previous().seq.checked_sub(head.seq) {
        None => Damage::Inserted,
        Some(0) if resumes(head, rest)? => Damage::Inserted,
        Some(0) => {
            // The line before was given a new hash, which this one does not know.
            place = head_place.unwrap_or(place);
            Damage::Edited
        }
        Some(missing) => {
            let skipped = head.seq + 1..link.seq;
            match any_link(rest, |later| skipped.contains(&later.seq))? {
                true => Damage::Reordered,
                false => Damage::Removed(missing),
            }
        }
    };
    Ok(Fault { place, damage })
}

/// Whether the chain goes on from `head` further down, so that what came between is foreign.
fn resumes(head: &Head, rest: &mut Lines) -> Result<bool, Error> {
    any_link(rest, |later| later.previous() == *head)
}

fn any_link(lines: &mut Lines, wanted: impl Fn(&Link) -> bool) -> Result<bool, Error> {
    for line in lines {
        if Link::parse(&line?.bytes).is_some_and(|link| wanted(&link)) {
            return Ok(true);
        }
    }
    Ok(false)
}
