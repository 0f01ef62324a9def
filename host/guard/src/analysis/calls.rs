//! Collects a call's arguments and hands it to whatever knows the function.

use super::names::STEPS_PER_SEARCH;
use super::values::{Value, Values};
use super::{Analysis, offset};
use crate::rules::Rule;
use crate::syntax::FSTRING;
use rustpython_parser::ast::{Expr, ExprCall};
use std::collections::HashMap;

const GROWING_METHODS: &[&str] = &["append", "extend", "insert", "add"];

#[derive(Clone, Default)]
pub struct Call<'a> {
    pub at: usize,
    /// Those whose position is known.
    pub positional: Vec<Values>,
    pub keywords: HashMap<&'a str, Values>,
    /// Whether `*args` or `**kwargs` may bring more.
    pub open_ended: bool,
}

impl Call<'_> {
    /// `None` if the argument is certainly not given.
    pub fn argument(&self, position: Option<usize>, keyword: Option<&str>) -> Option<Values> {
        let by_position = position.and_then(|position| self.positional.get(position));
        let given = by_position.or_else(|| self.keywords.get(keyword?)).cloned();
        given.or_else(|| self.open_ended.then(Values::unknown))
    }

    pub fn nth(&self, position: usize) -> Values {
        let given = self.positional.get(position).cloned();
        given.unwrap_or_else(Values::unknown)
    }

    /// The same call with the object of a method as its first argument.
    pub fn on(&self, object: Value) -> Self {
        let mut call = self.clone();
        call.positional.insert(0, object.into());
        call
    }
}

impl<'a> Analysis<'a> {
    pub fn call_expression(&mut self, expression: &'a ExprCall) -> Values {
        if matches!(&*expression.func, Expr::Name(name) if name.id.as_str() == FSTRING) {
            let parts = Vec::from_iter(expression.args.iter().map(|part| self.evaluate(part)));
            return self.concatenate(parts);
        }
        let functions = self.evaluate(&expression.func);
        let call = self.arguments(expression);
        if let Expr::Attribute(method) = &*expression.func {
            let grew = GROWING_METHODS.contains(&method.attr.as_str());
            if grew || method.attr.as_str() == "update" {
                self.forget_contents(&method.value, grew);
            }
        }
        self.call(&functions, &call)
    }

    fn arguments(&mut self, expression: &'a ExprCall) -> Call<'a> {
        let mut call = Call {
            at: offset(expression),
            ..Call::default()
        };
        for argument in &expression.args {
            let given = match argument {
                Expr::Starred(starred) => match self.evaluate(&starred.value).only() {
                    Some(Value::Collection(collection)) => collection.items(),
                    _ => None,
                },
                _ => Some(vec![self.evaluate(argument)]),
            };
            match given {
                Some(values) if !call.open_ended => call.positional.extend(values),
                _ => call.open_ended = true,
            }
        }
        for keyword in &expression.keywords {
            let values = self.evaluate(&keyword.value);
            match &keyword.arg {
                Some(name) => drop(call.keywords.insert(name, values)),
                None => call.open_ended = true,
            }
        }
        call
    }

    pub fn call(&mut self, functions: &Values, call: &Call<'a>) -> Values {
        let mut results = Values::default();
        for function in functions.iter() {
            self.steps += call.positional.len() + call.keywords.len();
            let result = self.descend(call.at, |this| this.call_one(function, call));
            results.merge(result.or_unknown());
        }
        results
    }

    fn call_one(&mut self, function: &Value, call: &Call<'a>) -> Values {
        match function {
            Value::Name(name) if name.starts_with('.') => self.call_on_unknown_object(name, call),
            Value::Name(name) => self.call_outside(name, call),
            Value::Method(name, it) => self.call_outside(name, &call.on(Value::Path(it.clone()))),
            Value::Function(id, None) => self.call_own(*id, call),
            Value::Function(id, Some(it)) => self.call_own(*id, &call.on(Value::Instance(*it))),
            Value::Class(class) => self.instantiate(*class, call),
            _ => Values::unknown(),
        }
    }

    /// Some calls give away that their object is a path. Other `unlink` methods take an argument.
    fn call_on_unknown_object(&mut self, name: &str, call: &Call<'a>) -> Values {
        let bare = call.positional.is_empty()
            && !call.open_ended
            && call.keywords.keys().all(|key| *key == "missing_ok");
        match name.rsplit('.').next().unwrap_or_default() {
            method @ ("unlink" | "rmdir") if bare => {
                self.findings
                    .refuse(call.at, Rule::Deletion, &format!("pathlib.Path.{method}"));
            }
            method @ ("write_text" | "write_bytes") => {
                self.findings.unchecked_write(call.at, method)
            }
            _ => {}
        }
        self.call_outside(name, call)
    }

    fn call_outside(&mut self, name: &str, call: &Call<'a>) -> Values {
        self.steps += STEPS_PER_SEARCH;
        self.check_writes(name, call);
        for argument in call.positional.iter().chain(call.keywords.values()) {
            self.note_files(argument, false);
        }
        if self.rules.wraps_a_path(name) {
            let only_keyword = call.keywords.values().find(|_| call.keywords.len() == 1);
            let path = call.positional.first().or(only_keyword);
            return path.cloned().unwrap_or_default();
        }
        self.library_call(name, call)
    }
}
