//! `audit show` and `audit verify`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use libremodular_audit::{Entry, FORMAT_VERSION, Guard, Record, Verdict};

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
    /// Print the lines themselves, one JSON object each
    #[arg(long)]
    json: bool,
}

const STATUSES: [&str; 10] = [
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
];
const END_OF_DAY: NaiveTime = NaiveTime::from_hms_milli_opt(23, 59, 59, 999).unwrap();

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
    let mut shown = false;
    for line in libremodular_audit::read(log)? {
        let line = line?;
        if let Some(found) = line.version().filter(|found| *found > FORMAT_VERSION) {
            crate::format::require(&line.place.to_string(), found, FORMAT_VERSION)?;
        }
        let Some(record) = line.record() else {
            writeln!(
                io::stderr(),
                "warning: {} is unreadable; run `audit verify`",
                line.place
            )?;
            continue;
        };
        if !options.selects(&record) {
            continue;
        }
        if options.json {
            writeln!(stdout, "{}", line.printable())?;
            continue;
        }
        if !shown {
            write_row(stdout, HEADER)?;
            shown = true;
        }
        write_record(stdout, &record)?;
    }
    if !shown && !options.json {
        writeln!(stdout, "No matching call is logged in {}.", log.display())?;
    }
    Ok(())
}

impl Show {
    fn selects(&self, Record { ts, entry, .. }: &Record) -> bool {
        let matches = |wanted: &String, found: &str| wanted.eq_ignore_ascii_case(found);
        self.target.iter().all(|it| matches(it, &entry.target_app))
            && self.status.iter().all(|it| matches(it, &entry.status))
            && self.since.is_none_or(|since| *ts >= since)
            && self.until.is_none_or(|until| *ts <= until)
    }
}

fn write_record(stdout: &mut impl Write, Record { ts, entry, .. }: &Record) -> io::Result<()> {
    let time = ts.format("%Y-%m-%d %H:%M:%S").to_string();
    let duration = match entry.status.as_str() {
        "started" => String::new(),
        _ => entry.duration_ms.to_string(),
    };
    let (tool, target, status) = (&entry.tool, &entry.target_app, &entry.status);
    let notes = notes(entry);
    write_row(stdout, [&time, tool, target, status, &duration, &notes])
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
