//! Python's scopes, and what each variable may hold at the point that the analysis has reached.

use super::values::{Value, Values};
use std::collections::{BTreeMap, HashMap};

/// An index that only [`Scopes`] hands out, and so is always valid.
pub type ScopeId = usize;
pub const MODULE: ScopeId = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Module,
    Function,
    Comprehension,
    Class,
    /// The attributes of an object. Its parent is its class.
    Instance,
}

struct Scope<'a> {
    kind: Kind,
    parent: ScopeId,
    variables: HashMap<&'a str, usize>,
}

struct Variable {
    owner: Kind,
    now: Values,
    /// Every imported thing that it has held.
    imports: Values,
}

#[derive(Default)]
pub struct Scopes<'a> {
    scopes: Vec<Scope<'a>>,
    variables: Vec<Variable>,
    /// For each open branch, what the variables that it changed held before it.
    branches: Vec<Changes>,
    /// Work done here, for the analysis's budget.
    pub steps: usize,
}

pub type Changes = BTreeMap<usize, Values>;

impl<'a> Scopes<'a> {
    pub fn new() -> Self {
        let mut scopes = Self::default();
        scopes.open(Kind::Module, MODULE);
        scopes
    }

    pub fn open(&mut self, kind: Kind, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope {
            kind,
            parent,
            variables: HashMap::new(),
        });
        self.scopes.len() - 1
    }

    pub fn bind(&mut self, scope: ScopeId, name: &'a str, values: Values) {
        let variable = self.variable(scope, name);
        self.assign(variable, values);
    }

    /// Changes the variable that `name` refers to, in whichever scope it lives.
    pub fn update(&mut self, start: ScopeId, name: &str, change: impl FnOnce(&Values) -> Values) {
        let found = self
            .outwards(start)
            .chain([MODULE])
            .find_map(|id| self.scopes[id].variables.get(name).copied());
        if let Some(variable) = found {
            self.assign(variable, change(&self.variables[variable].now));
        }
    }

    /// What `name` may hold. `Unbound` among the values means that it may be a builtin.
    pub fn lookup(&mut self, start: ScopeId, name: &str) -> Values {
        let mut found = Values::default();
        let mut id = start;
        loop {
            self.steps += 1;
            let scope = &self.scopes[id];
            // Code inside a class's functions does not see the class's variables.
            let visible = scope.kind != Kind::Class || id == start;
            if let Some(variable) = scope.variables.get(name).filter(|_| visible) {
                let variable = &self.variables[*variable];
                found.merge(variable.now.clone());
                if variable.owner == Kind::Module
                    || !found.take(&Value::Unbound)
                    || variable.owner != Kind::Class
                {
                    return found;
                }
            }
            if id == MODULE {
                found.add(Value::Unbound);
                return found;
            }
            id = scope.parent;
        }
    }

    /// An attribute of one of the script's classes or objects; empty if it has none by that name.
    pub fn attribute(&self, object: ScopeId, name: &str) -> Values {
        let scope = &self.scopes[object];
        let variable = scope.variables.get(name).map(|id| &self.variables[*id]);
        let mut found = variable.map(|it| it.now.clone()).unwrap_or_default();
        if (found.take(&Value::Unbound) || found.is_empty()) && scope.kind == Kind::Instance {
            found.merge(self.attribute(scope.parent, name));
        }
        found
    }

    /// The nearest scope, from `id` outwards, that is not of the kind `skipped`.
    pub fn skipping(&self, skipped: Kind, mut id: ScopeId) -> ScopeId {
        while self.scopes[id].kind == skipped {
            id = self.scopes[id].parent;
        }
        id
    }

    pub fn declare_global(&mut self, scope: ScopeId, name: &'a str) {
        self.share(scope, MODULE, name);
    }

    pub fn declare_nonlocal(&mut self, scope: ScopeId, name: &'a str) {
        let nearest = self.skipping(Kind::Class, self.scopes[scope].parent);
        let owner = self.outwards(nearest).find(|id| {
            self.scopes[*id].kind == Kind::Function && self.scopes[*id].variables.contains_key(name)
        });
        self.share(scope, owner.unwrap_or(nearest), name);
    }

    pub fn global_names(&self) -> Vec<&'a str> {
        self.scopes[MODULE].variables.keys().copied().collect()
    }

    pub fn begin_branch(&mut self) {
        self.branches.push(Changes::new());
    }

    /// Undoes the branch and returns what it left in the variables that it changed.
    pub fn end_branch(&mut self) -> Changes {
        let mut changes = self.branches.pop().unwrap_or_default();
        for (variable, values) in &mut changes {
            std::mem::swap(&mut self.variables[*variable].now, values);
        }
        changes
    }

    /// Goes on after exactly one of `branches` ran.
    pub fn join(&mut self, branches: Vec<Changes>) {
        let total = branches.len();
        let mut merged = BTreeMap::<usize, (usize, Values)>::new();
        for (variable, values) in branches.into_iter().flatten() {
            let (count, all) = merged.entry(variable).or_default();
            *count += 1;
            all.merge(values);
        }
        for (variable, (count, mut values)) in merged {
            if count < total {
                values.merge(self.variables[variable].now.clone());
            }
            self.assign(variable, values);
        }
    }

    /// A callback may run at any time, so to it each variable may be any import that it ever held.
    pub fn recall_imports(&mut self) {
        for variable in &mut self.variables {
            variable.now.merge(variable.imports.clone());
        }
    }

    /// `start` and the scopes around it, short of the module.
    fn outwards(&self, start: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(start), |id| Some(self.scopes[*id].parent))
            .take_while(|id| *id != MODULE)
    }

    fn share(&mut self, scope: ScopeId, owner: ScopeId, name: &'a str) {
        let variable = self.variable(owner, name);
        self.scopes[scope].variables.insert(name, variable);
    }

    fn variable(&mut self, scope: ScopeId, name: &'a str) -> usize {
        let scope = &mut self.scopes[scope];
        *scope.variables.entry(name).or_insert_with(|| {
            self.variables.push(Variable {
                owner: scope.kind,
                now: Value::Unbound.into(),
                imports: Values::default(),
            });
            self.variables.len() - 1
        })
    }

    fn assign(&mut self, id: usize, values: Values) {
        self.steps += 1 + values.weight();
        let variable = &mut self.variables[id];
        for import in values.iter().filter(|value| value.is_imported()) {
            variable.imports.add(import.clone());
        }
        let before = std::mem::replace(&mut variable.now, values);
        if let Some(branch) = self.branches.last_mut() {
            branch.entry(id).or_insert(before);
        }
    }
}
