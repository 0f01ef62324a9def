//! Which names are guarded: Python's, then the application's.

pub mod pattern;
pub mod python;

use crate::policy::ApplicationRules;
use python::{Condition, Writer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    Deletion,
    Launch,
    Network,
    Write,
    Bypass,
}

impl Rule {
    pub fn id(self) -> &'static str {
        match self {
            Self::Deletion => "G-1",
            Self::Launch => "G-2",
            Self::Network => "G-3",
            Self::Write => "G-4",
            Self::Bypass => "G-5",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Deletion => "file deletion",
            Self::Launch => "process launch",
            Self::Network => "network access",
            Self::Write => "write outside the work directory",
            Self::Bypass => "analysis bypass",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rules<'a>(pub &'a ApplicationRules);

impl<'a> Rules<'a> {
    /// The rule that merely naming `name` breaks.
    pub fn forbidding(self, name: &str) -> Option<Rule> {
        self.forbidden()
            .find(|(_, guarded)| pattern::covers(guarded, name))
            .map(|(rule, _)| rule)
    }

    /// The paths that a call of `name` writes to.
    pub fn writers(self, name: &str) -> impl Iterator<Item = Writer<'a>> {
        self.all_writers()
            .filter(|writer| pattern::matches(writer.function, name))
    }

    pub fn wraps_a_path(self, name: &str) -> bool {
        self.wrappers().any(|it| pattern::matches(it, name))
    }

    /// Whether a rule speaks of `name` or of something inside it. This decides what a star import
    /// is taken to bring.
    pub fn mention(self, name: &str) -> bool {
        (self.forbidden().map(|(_, guarded)| guarded))
            .chain(self.all_writers().map(|writer| writer.function))
            .chain(self.wrappers().map(pattern::canonical))
            .chain(python::PATH_SOURCES.iter().copied())
            .any(|known| pattern::leads_to(known, name))
    }

    fn wrappers(self) -> impl Iterator<Item = &'a str> {
        self.0.path_wrappers.iter().map(String::as_str)
    }

    fn forbidden(self) -> impl Iterator<Item = (Rule, &'a str)> {
        [
            (Rule::Deletion, python::DELETES, &self.0.deletes),
            (Rule::Launch, python::LAUNCHES, &self.0.launches),
            (Rule::Network, python::NETWORK, &self.0.network),
            (Rule::Bypass, python::BYPASSES, &self.0.bypasses),
        ]
        .into_iter()
        .flat_map(|(rule, python, application)| {
            let application = application.iter().map(String::as_str);
            let patterns = python.iter().copied().chain(application);
            patterns.map(move |guarded| (rule, guarded))
        })
    }

    fn all_writers(self) -> impl Iterator<Item = Writer<'a>> {
        let application = self.0.writes.iter().map(|rule| Writer {
            function: &rule.function,
            position: rule.position,
            keyword: rule.keyword.as_deref(),
            condition: Condition::Application,
        });
        python::WRITERS.iter().copied().chain(application)
    }
}
