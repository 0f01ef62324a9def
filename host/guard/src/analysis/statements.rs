//! Statements, and how branches and loops change what variables may hold.

use super::functions::Body;
use super::scopes::Changes;
use super::values::{Value, Values};
use super::{Analysis, offset};
use rustpython_parser::ast::{self, ExceptHandler, Expr, Pattern, Ranged, Stmt};

impl<'a> Analysis<'a> {
    pub fn block(&mut self, body: &'a [Stmt]) {
        for statement in body {
            self.descend(offset(statement), |this| this.statement(statement));
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(it) => it
                .names
                .iter()
                .for_each(|name| self.scopes.declare_global(self.scope, name)),
            Stmt::Nonlocal(it) => it
                .names
                .iter()
                .for_each(|name| self.scopes.declare_nonlocal(self.scope, name)),
            Stmt::FunctionDef(ast::StmtFunctionDef {
                name,
                args,
                body,
                decorator_list,
                returns,
                type_params,
                ..
            })
            | Stmt::AsyncFunctionDef(ast::StmtAsyncFunctionDef {
                name,
                args,
                body,
                decorator_list,
                returns,
                type_params,
                ..
            }) => {
                self.type_parameters(type_params);
                self.visit_all(decorator_list.iter().chain(returns.as_deref()));
                let function =
                    self.define(statement.range(), args, Body::Block(body), decorator_list);
                self.bind(name, function);
            }
            Stmt::ClassDef(class) => self.define_class(class),
            Stmt::Return(it) => {
                let values = it.value.as_ref().map(|value| self.evaluate(value));
                self.functions.returns(values.unwrap_or(Value::None.into()));
            }
            Stmt::Assign(it) => {
                let values = self.evaluate(&it.value);
                it.targets
                    .iter()
                    .for_each(|target| self.assign(target, values.clone()));
            }
            Stmt::AnnAssign(it) => {
                self.evaluate(&it.annotation);
                match &it.value {
                    Some(value) => self.assign_from(&it.target, value),
                    None if it.simple => {}
                    None => drop(self.evaluate(&it.target)),
                }
            }
            Stmt::AugAssign(it) => {
                let values = self.binary(&it.target, it.op, &it.value);
                self.assign(&it.target, values);
            }
            Stmt::TypeAlias(it) => {
                self.type_parameters(&it.type_params);
                self.assign_from(&it.name, &it.value);
            }
            Stmt::Delete(it) => it.targets.iter().for_each(|target| self.delete(target)),
            Stmt::For(it) => self.for_loop(&it.target, &it.iter, &it.body, &it.orelse),
            Stmt::AsyncFor(it) => self.for_loop(&it.target, &it.iter, &it.body, &it.orelse),
            Stmt::While(it) => self.repeat(&it.orelse, |this| {
                this.evaluate(&it.test);
                this.block(&it.body);
            }),
            Stmt::If(it) => self.conditional(it),
            Stmt::With(ast::StmtWith { items, body, .. })
            | Stmt::AsyncWith(ast::StmtAsyncWith { items, body, .. }) => {
                for item in items {
                    match &item.optional_vars {
                        Some(target) => self.assign_from(target, &item.context_expr),
                        None => drop(self.evaluate(&item.context_expr)),
                    }
                }
                self.block(body);
            }
            Stmt::Match(it) => self.match_cases(it),
            Stmt::Try(it) => self.try_block([&it.body, &it.orelse, &it.finalbody], &it.handlers),
            Stmt::TryStar(it) => {
                self.try_block([&it.body, &it.orelse, &it.finalbody], &it.handlers)
            }
            Stmt::Raise(it) => {
                self.visit_all(it.exc.as_deref().into_iter().chain(it.cause.as_deref()))
            }
            Stmt::Assert(it) => self.visit_all([&*it.test].into_iter().chain(it.msg.as_deref())),
            Stmt::Expr(it) => drop(self.evaluate(&it.value)),
            Stmt::Pass(_) | Stmt::Break(_) | Stmt::Continue(_) => {}
        }
    }

    fn branch(&mut self, visit: impl FnOnce(&mut Self)) -> Changes {
        self.scopes.begin_branch();
        visit(self);
        self.scopes.end_branch()
    }

    /// Follows code that may or may not run.
    pub fn perhaps(&mut self, visit: impl FnOnce(&mut Self)) {
        let changes = self.branch(visit);
        self.scopes.join(vec![changes, Changes::new()]);
    }

    fn for_loop(&mut self, target: &'a Expr, iter: &'a Expr, body: &'a [Stmt], orelse: &'a [Stmt]) {
        let elements = self.evaluate(iter).elements();
        self.repeat(orelse, |this| {
            this.assign(target, elements.clone());
            this.block(body);
        });
    }

    /// A second round sees what the first one left. Only the outermost loop has one, or the work
    /// would double with each level.
    fn repeat(&mut self, orelse: &'a [Stmt], round: impl Fn(&mut Self)) {
        let nested = std::mem::replace(&mut self.in_loop, true);
        self.perhaps(&round);
        if !nested {
            self.perhaps(&round);
        }
        self.in_loop = nested;
        self.perhaps(|this| this.block(orelse));
    }

    /// Takes a chain of `elif` as a flat list, which it is to the reader.
    fn conditional(&mut self, mut clause: &'a ast::StmtIf) {
        let mut branches = Vec::new();
        loop {
            self.evaluate(&clause.test);
            branches.push(self.branch(|this| this.block(&clause.body)));
            match clause.orelse.as_slice() {
                [Stmt::If(next)] => clause = next,
                _ => break,
            }
        }
        branches.push(self.branch(|this| this.block(&clause.orelse)));
        self.scopes.join(branches);
    }

    fn try_block(&mut self, [body, orelse, last]: [&'a [Stmt]; 3], handlers: &'a [ExceptHandler]) {
        self.perhaps(|this| {
            this.block(body);
            this.block(orelse);
        });
        for ExceptHandler::ExceptHandler(handler) in handlers {
            self.perhaps(|this| {
                this.visit_all(handler.type_.as_deref());
                this.capture(&handler.name, &Values::unknown());
                this.block(&handler.body);
            });
        }
        self.block(last);
    }

    fn match_cases(&mut self, statement: &'a ast::StmtMatch) {
        let subject = self.evaluate(&statement.subject);
        let mut branches = vec![Changes::new()];
        for case in &statement.cases {
            branches.push(self.branch(|this| {
                this.pattern(&case.pattern, &subject);
                this.visit_all(case.guard.as_deref());
                this.block(&case.body);
            }));
        }
        self.scopes.join(branches);
    }

    fn pattern(&mut self, pattern: &'a Pattern, subject: &Values) {
        let unknown = Values::unknown();
        let mut inner: Vec<&'a Pattern> = Vec::new();
        let mut expressions: Vec<&'a Expr> = Vec::new();
        match pattern {
            Pattern::MatchSingleton(_) => {}
            Pattern::MatchValue(it) => expressions.push(&it.value),
            Pattern::MatchSequence(it) => inner.extend(&it.patterns),
            Pattern::MatchOr(it) => inner.extend(&it.patterns),
            Pattern::MatchStar(it) => self.capture(&it.name, &unknown),
            Pattern::MatchAs(it) => {
                inner.extend(it.pattern.as_deref());
                self.capture(&it.name, subject);
            }
            Pattern::MatchMapping(it) => {
                expressions.extend(&it.keys);
                inner.extend(&it.patterns);
                self.capture(&it.rest, &unknown);
            }
            Pattern::MatchClass(it) => {
                expressions.push(&it.cls);
                inner.extend(it.patterns.iter().chain(&it.kwd_patterns));
            }
        }
        self.visit_all(expressions);
        for pattern in inner {
            self.descend(offset(pattern), |this| this.pattern(pattern, &unknown));
        }
    }

    fn capture(&mut self, name: &'a Option<ast::Identifier>, values: &Values) {
        if let Some(name) = name {
            self.bind(name, values.clone());
        }
    }

    pub fn type_parameters(&mut self, parameters: &'a [ast::TypeParam]) {
        let variables = parameters.iter().filter_map(ast::TypeParam::as_type_var);
        self.visit_all(variables.filter_map(|variable| variable.bound.as_deref()));
    }
}
