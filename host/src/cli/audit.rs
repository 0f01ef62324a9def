//! `audit show` and `audit verify`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use libremodular_audit::{Approval, Entry, FORMAT_VERSION, Follower, Guard, Line, Record, Verdict};
use libremodular_sys::folders::Route;

#[derive(clap::Subcommand)]
pub enum AuditCommand {
    /// List the logged calls, oldest first
    #[command(after_help = "\
A TIME is an age (90s, 15m, 2h, 7d), a UTC date (2026-03-01), a UTC date and time \
(2026-03-01T14:30), or an RFC 3339 time with its offset.

Example:
  libremodular-mcp audit show --target inkscape --status refused --since 2h")]
    Show(Show),
    /// Check that no line was edited, removed, inserted or reordered
    #[command(after_help = "\
Lines cut from the end leave a valid chain. To notice that, keep the printed head elsewhere.

Example:
  libremodular-mcp audit verify >> /media/backup/audit-heads.txt")]
    Verify,
}

#[derive(clap::Args)]
pub struct Show {
    /// Only calls to this target
    #[arg(long)]
    target: Option<String>,
    /// Only lines with this status
    #[arg(long, ignore_case = true, value_parser = STATUSES)]
    status: Option<String>,
    /// Only lines from this time on
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, NaiveTime::MIN))]
    since: Option<DateTime<Utc>>,
    /// Only lines up to this time; a date includes its whole day
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, END_OF_DAY))]
    until: Option<DateTime<Utc>>,
    /// Only calls that worked on or wrote this file, a file of this name, or one in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Go on printing lines as they come
    #[arg(long, short)]
    follow: bool,
    /// Print the lines themselves, one JSON object each
    #[arg(long)]
    json: bool,
}

const STATUSES: [&str; 12] = [
    "started",
    "ok",
    "error",
    "timeout",
    "busy",
    "refused",
    "unavailable",
    "cancelled",
    "stopped",
    "restoring",
    "asked",
    "answered",
];
const END_OF_DAY: NaiveTime = NaiveTime::from_hms_milli_opt(23, 59, 59, 999).unwrap();

const FOLLOW_EVERY: Duration = Duration::from_millis(200);
const HEADER: [&str; 6] = ["TIME (UTC)", "TOOL", "TARGET", "STATUS", "MS", "NOTES"];

pub fn run(command: AuditCommand, log: &Path) -> Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match command {
        AuditCommand::Show(options) => show(&options, log, &mut stdout)?,
        AuditCommand::Verify => verify(log, &mut stdout)?,
    }
    Ok(stdout.flush()?)
}

fn verify(log: &Path, stdout: &mut impl Write) -> Result<()> {
    let intact = match libremodular_audit::verify(log)? {
        Verdict::Intact(intact) => intact,
        Verdict::Broken(fault) => bail!(
            "the audit log's chain is broken: {fault}\n\
             To start a new chain, move {} and its numbered files elsewhere.",
            log.display()
        ),
    };
    if intact.unchained_lines > 0 {
        let count = intact.unchained_lines;
        writeln!(
            stdout,
            "Not checked: {count} line(s) from before the chain began."
        )?;
    }
    if let Some(place) = intact.torn {
        writeln!(
            stdout,
            "Not checked: {place}, which is half written. The next call cuts it off."
        )?;
    }
    match intact.head {
        Some(head) => {
            writeln!(stdout, "The chain of {} line(s) is intact.", intact.lines)?;
            writeln!(stdout, "head: {} {}", head.seq, head.hash)?;
        }
        None => writeln!(stdout, "No call is logged in {}.", log.display())?,
    }
    Ok(())
}

fn show(options: &Show, log: &Path, stdout: &mut impl Write) -> Result<()> {
    // Opened first, so that no line falls between the two.
    let mut follower = options.follow.then(|| Follower::new(log)).transpose()?;
    let spellings = options
        .file
        .iter()
        .flat_map(|it| [std::path::absolute(it).ok(), Some(Route::to(it).end)]);
    let mut listing = Listing {
        options,
        files: spellings.flatten().collect(),
        has_rows: false,
    };
    let mut last = None;
    for line in libremodular_audit::read(log)? {
        let line = line?;
        if !(line.torn && options.follow) {
            last = listing.write(&line, stdout)?.max(last);
        }
    }
    while let Some(follower) = &mut follower {
        for line in follower.new_lines()? {
            if last.is_none() || line.record().and_then(|it| it.seq) > last {
                listing.write(&line, stdout)?;
            }
        }
        last = None;
        stdout.flush()?;
        std::thread::sleep(FOLLOW_EVERY);
    }
    if !listing.has_rows && !options.json {
        writeln!(stdout, "No matching call is logged in {}.", log.display())?;
    }
    Ok(())
}

struct Listing<'a> {
    options: &'a Show,
    /// What `--file` stands for.
    files: Vec<PathBuf>,
    has_rows: bool,
}

impl Listing<'_> {
    /// Gives the line's number in the chain.
    fn write(&mut self, line: &Line, stdout: &mut impl Write) -> Result<Option<u64>> {
        if let Some(found) = line.version().filter(|found| *found > FORMAT_VERSION) {
            crate::format::require(&line.place.to_string(), found, FORMAT_VERSION)?;
        }
        let Some(record) = line.record() else {
            writeln!(
                io::stderr(),
                "warning: {} is unreadable; run `audit verify`",
                line.place
            )?;
            return Ok(None);
        };
        if self.selects(&record) && self.options.json {
            writeln!(stdout, "{}", line.printable())?;
        } else if self.selects(&record) {
            if !std::mem::replace(&mut self.has_rows, true) {
                write_row(stdout, HEADER)?;
            }
            write_record(stdout, &record)?;
        }
        Ok(record.seq)
    }

    fn selects(&self, Record { ts, entry, .. }: &Record) -> bool {
        let (options, matches) = (self.options, |wanted: &String, found: &str| {
            wanted.eq_ignore_ascii_case(found)
        });
        let touched = || {
            entry
                .document
                .iter()
                .chain(&entry.files)
                .chain(&entry.replaced)
                .map(Path::new)
        };
        let is_meant = |wanted: &PathBuf, path: &Path| {
            let mut spellings = [path.to_owned(), Route::to(path).end]
                .into_iter()
                .filter(|_| path.is_absolute());
            path.file_name() == Some(wanted.as_os_str())
                || spellings.any(|it| self.files.iter().any(|file| it.starts_with(file)))
        };
        options
            .target
            .iter()
            .all(|it| matches(it, &entry.target_app))
            && options.status.iter().all(|it| matches(it, &entry.status))
            && options.since.is_none_or(|since| *ts >= since)
            && options.until.is_none_or(|until| *ts <= until)
            && options
                .file
                .iter()
                .all(|it| touched().any(|path| is_meant(it, path)))
    }
}

fn write_record(stdout: &mut impl Write, Record { ts, entry, .. }: &Record) -> io::Result<()> {
    let time = ts.format("%Y-%m-%d %H:%M:%S").to_string();
    let duration = match entry.status.as_str() {
        "started" | "asked" | "answered" | "restoring" => String::new(),
        _ => entry.duration_ms.to_string(),
    };
    let (tool, target, status) = (&entry.tool, &entry.target_app, &entry.status);
    let mut notes = notes(entry);
    // A call's other lines would repeat what its last one says.
    for (label, text) in details(entry).iter().filter(|_| !duration.is_empty()) {
        notes += &format!("; {label}: {text}");
    }
    write_row(stdout, [&time, tool, target, status, &duration, &notes])
}

fn details(entry: &Entry) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    let mut add = |label, texts: &mut dyn Iterator<Item = String>| {
        details.extend(texts.map(|it| (label, it)))
    };
    add("description", &mut entry.description.iter().cloned());
    add("document", &mut entry.document.iter().cloned());
    add(
        "went back to",
        &mut entry.restore.iter().map(|it| format!("version {it}")),
    );
    add(
        "wrote",
        &mut entry
            .files
            .iter()
            .filter(|it| !entry.replaced.contains(it))
            .cloned(),
    );
    add("replaced", &mut entry.replaced.iter().cloned());
    add(
        "wrote",
        &mut entry
            .files_incomplete
            .then(|| "perhaps more".into())
            .into_iter(),
    );
    add("asked", &mut entry.approvals.iter().map(asked));
    details
}

fn asked(it: &Approval) -> String {
    let subject =
        Vec::from_iter([it.question.clone()].into_iter().chain(it.folder.clone())).join(" ");
    format!(
        "{subject}: {}, through {}",
        it.decision.as_deref().unwrap_or("open"),
        it.by
    )
}

/// Fixed widths let rows stream; a longer cell only pushes its own row along.
fn write_row(stdout: &mut impl Write, cells: [&str; 6]) -> io::Result<()> {
    let [time, tool, target, status, duration, notes] = cells.map(printable);
    let row = format!("{time:19}  {tool:14}  {target:19}  {status:11}  {duration:>6}  {notes}");
    writeln!(stdout, "{}", row.trim_end())
}

/// Spells out what a terminal would act on. Quotes need no escape in a table.
fn printable(text: &str) -> String {
    let escaped = text.escape_debug().to_string();
    escaped.replace("\\\"", "\"").replace("\\'", "'")
}

fn notes(entry: &Entry) -> String {
    let mut notes = Vec::new();
    if !entry.call_id.is_empty() {
        notes.push(format!("call {}", entry.call_id));
    }
    if let Some(digest) = &entry.script_sha256 {
        notes.push(format!("script {digest:.8}"));
    }
    notes.extend(
        entry
            .approvals
            .last()
            .filter(|_| ["asked", "answered"].contains(&&*entry.status))
            .map(asked),
    );
    match &entry.guard {
        Guard::Checked(ids) if !ids.is_empty() => notes.push(format!("guard {}", ids.join(" "))),
        Guard::Bypassed => notes.push("guard bypassed".to_owned()),
        _ => {}
    }
    for (verb, tally) in [("launched", &entry.launches), ("denied", &entry.denials)] {
        if let Some(first) = tally.first().first() {
            notes.push(match tally.count().saturating_sub(1) {
                0 => format!("{verb} {first}"),
                more => format!("{verb} {first} and {more} more"),
            });
        }
    }
    notes.join("; ")
}

/// `time_of_day` completes a bare date.
fn parse_time(text: &str, time_of_day: NaiveTime) -> Result<DateTime<Utc>> {
    let text = text.trim().to_ascii_uppercase().replacen(' ', "T", 1);
    let without_offset = || {
        ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(&text, format).ok())
            .or_else(|| Some(text.parse::<NaiveDate>().ok()?.and_time(time_of_day)))
    };
    text.parse()
        .ok()
        .or_else(|| Some(without_offset()?.and_utc()))
        .or_else(|| Utc::now().checked_sub_signed(parse_age(&text)?))
        .context("expected an age (2h), a date (2026-03-01) or a time (2026-03-01T14:30)")
}

fn parse_age(text: &str) -> Option<TimeDelta> {
    [('S', 1), ('M', 60), ('H', 3600), ('D', 86_400)]
        .into_iter()
        .find_map(|(unit, seconds)| {
            let count: u32 = text.strip_suffix(unit)?.parse().ok()?;
            TimeDelta::try_seconds(i64::from(count) * seconds)
        })
}
