//! Runs through a script in order, with the set of values that each expression may have in place
//! of a real one, and reports the guarded names and outside writes that it meets.

mod assignments;
mod calls;
mod collections;
mod expressions;
mod formatting;
mod functions;
mod library;
mod names;
mod scopes;
mod statements;
mod values;
mod writes;

use crate::paths::{Destination, Roots, Text};
use crate::policy::Policy;
use crate::report::Findings;
use crate::rules::{Rule, Rules};
use functions::Functions;
use rustpython_parser::ast::{Ranged, Stmt};
use scopes::{MODULE, ScopeId, Scopes};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use values::{Value, Values};

/// Bounds the time of any script to a fraction of a second. Ordinary code at the size limit
/// stays well below it.
const MAX_STEPS: usize = 4_000_000;
/// The hidden global that `os.chdir` assigns.
const CURRENT_DIR: &str = "<current directory>";

/// The limit that ended an analysis, and the offset at which it did.
pub enum Exhausted {
    Depth(usize),
    Steps(usize),
}

struct Analysis<'a> {
    policy: &'a Policy,
    rules: Rules<'a>,
    findings: Findings,
    scopes: Scopes<'a>,
    scope: ScopeId,
    functions: Functions<'a>,
    star_imports: Vec<Rc<str>>,
    /// Environment variables that the script has set.
    changed_environment: HashSet<Rc<str>>,
    in_loop: bool,
    /// Resolved at the first write: most scripts have none.
    roots: Option<Roots>,
    destinations: HashMap<Text, Destination>,
    rule_of_name: HashMap<Rc<str>, Option<Rule>>,
    depth: usize,
    max_depth: usize,
    steps: usize,
    exhausted: Option<Exhausted>,
}

pub fn analyse(
    body: &[Stmt],
    policy: &Policy,
    findings: Findings,
    max_depth: usize,
) -> Result<Findings, Exhausted> {
    let mut analysis = Analysis {
        policy,
        rules: Rules(&policy.application),
        findings,
        scopes: Scopes::new(),
        scope: MODULE,
        functions: Functions::default(),
        star_imports: Vec::new(),
        changed_environment: HashSet::new(),
        in_loop: false,
        roots: None,
        destinations: HashMap::new(),
        rule_of_name: HashMap::new(),
        depth: 0,
        max_depth,
        steps: 0,
        exhausted: None,
    };
    let path = |path: Option<&Path>| Values::from(Value::Text(text_of(path)));
    for name in &policy.application.names {
        analysis.bind(name, names::named(name).into());
    }
    analysis.bind("LMM_WORK_DIR", path(Some(&policy.work_dir)));
    for (name, value) in &policy.environment {
        if policy.application.names.contains(name) {
            analysis.bind(name, path(Some(value.as_ref())));
        }
    }
    analysis.bind(CURRENT_DIR, path(policy.current_dir.as_deref()));
    analysis.block(body);
    analysis.follow_uncalled_functions();
    analysis.exhausted.map_or(Ok(analysis.findings), Err)
}

impl<'a> Analysis<'a> {
    /// Goes one level down the tree, unless a limit is reached. All recursion passes through here.
    fn descend<T: Default>(&mut self, at: usize, visit: impl FnOnce(&mut Self) -> T) -> T {
        if !self.spend(1, at) {
            return T::default();
        }
        if self.depth == self.max_depth {
            self.exhausted = Some(Exhausted::Depth(at));
            return T::default();
        }
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        result
    }

    /// Counts work, and says whether the analysis may go on.
    fn spend(&mut self, steps: usize, at: usize) -> bool {
        self.steps += steps;
        if self.steps + self.scopes.steps > MAX_STEPS {
            self.exhausted.get_or_insert(Exhausted::Steps(at));
        }
        self.exhausted.is_none()
    }

    fn bind(&mut self, name: &'a str, values: Values) {
        self.scopes.bind(self.scope, name, values);
    }

    fn within<T>(&mut self, scope: ScopeId, visit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = visit(self);
        self.scope = outer;
        result
    }

    fn home(&self) -> Text {
        text_of(self.policy.home.as_deref())
    }
}

fn text_of(path: Option<&Path>) -> Text {
    path.and_then(Path::to_str)
        .map_or_else(Text::unknown, Text::new)
}

fn offset(node: &impl Ranged) -> usize {
    node.start().into()
}
