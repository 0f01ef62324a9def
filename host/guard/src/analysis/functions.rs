//! The script's own functions and classes. A body is followed at each call, with that call's
//! arguments; one that is never seen called is followed at the end, with unknown ones.

use super::Analysis;
use super::calls::Call;
use super::scopes::{Kind, ScopeId};
use super::values::{BYTES_PER_STEP, Value, Values};
use rustpython_parser::ast::{self, Expr, Stmt};
use rustpython_parser::text_size::TextRange;
use std::collections::HashSet;
use std::rc::Rc;

/// Calls within calls that are followed with their arguments.
const MAX_CALL_DEPTH: usize = 8;
/// Calls are followed while the analysis has used fewer steps than this, which leaves it enough to
/// read each body once more.
const MAX_STEPS_FOR_CALLS: usize = super::MAX_STEPS / 4;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Block(&'a [Stmt]),
    Lambda(&'a Expr),
}

struct Function<'a> {
    /// Identifies the definition, which may be executed many times.
    range: TextRange,
    parameters: &'a ast::Arguments,
    defaults: Vec<Option<Values>>,
    body: Body<'a>,
    scope: ScopeId,
    /// The decorator, if any, that changes what it is as an attribute.
    descriptor: Option<&'a str>,
}

#[derive(Default)]
pub struct Functions<'a> {
    /// Indexed by `Value::Function`.
    all: Vec<Rc<Function<'a>>>,
    /// Not yet considered for the reading at the end.
    waiting: Vec<usize>,
    followed: HashSet<TextRange>,
    /// Definitions of which a call was not followed.
    skipped: HashSet<TextRange>,
    /// The calls being followed, and what each returns.
    stack: Vec<(TextRange, Values)>,
}

impl Functions<'_> {
    pub fn returns(&mut self, values: Values) {
        if let Some((_, returned)) = self.stack.last_mut() {
            returned.merge(values);
        }
    }

    /// What `value` becomes when it is read as an attribute of `object`.
    pub fn as_method_of(&self, object: &Value, value: &Value) -> Value {
        let Value::Function(id, None) = *value else {
            return value.clone();
        };
        let is = |wanted| self.all[id].descriptor == Some(wanted);
        match *object {
            _ if is("property") => Value::Unknown,
            Value::Instance(scope) if !is("staticmethod") => Value::Function(id, Some(scope)),
            Value::Class(scope) if is("classmethod") => Value::Function(id, Some(scope)),
            _ => value.clone(),
        }
    }
}

fn named_parameters(parameters: &ast::Arguments) -> impl Iterator<Item = &ast::ArgWithDefault> {
    let positional = parameters.posonlyargs.iter().chain(&parameters.args);
    positional.chain(&parameters.kwonlyargs)
}

fn starred_parameters(parameters: &ast::Arguments) -> impl Iterator<Item = &ast::Arg> {
    let starred = [&parameters.vararg, &parameters.kwarg];
    starred.into_iter().filter_map(Option::as_deref)
}

impl<'a> Analysis<'a> {
    pub fn define(
        &mut self,
        range: TextRange,
        parameters: &'a ast::Arguments,
        body: Body<'a>,
        decorators: &'a [Expr],
    ) -> Values {
        let all = named_parameters(parameters)
            .map(|it| &it.def)
            .chain(starred_parameters(parameters));
        self.visit_all(all.filter_map(|parameter| parameter.annotation.as_deref()));
        let defaults: Vec<_> = named_parameters(parameters)
            .map(|it| it.default.as_ref().map(|value| self.evaluate(value)))
            .collect();
        self.steps += defaults.len();
        let mut names = decorators
            .iter()
            .filter_map(|it| Some(it.as_name_expr()?.id.as_str()));
        let descriptor =
            names.find(|it| matches!(*it, "property" | "staticmethod" | "classmethod"));
        let id = self.functions.all.len();
        self.functions.all.push(Rc::new(Function {
            range,
            parameters,
            defaults,
            body,
            scope: self.scope,
            descriptor,
        }));
        self.functions.waiting.push(id);
        Value::Function(id, None).into()
    }

    pub fn define_class(&mut self, class: &'a ast::StmtClassDef) {
        self.type_parameters(&class.type_params);
        let keywords = class.keywords.iter().map(|keyword| &keyword.value);
        self.visit_all(class.decorator_list.iter().chain(&class.bases));
        self.visit_all(keywords);
        let scope = self.scopes.open(Kind::Class, self.scope);
        self.within(scope, |this| this.block(&class.body));
        self.bind(&class.name, Value::Class(scope).into());
    }

    pub fn instantiate(&mut self, class: ScopeId, call: &Call<'a>) -> Values {
        let instance = Value::Instance(self.scopes.open(Kind::Instance, class));
        let initializer = self.scopes.attribute(class, "__init__");
        self.call(&initializer, &call.on(instance.clone()));
        instance.into()
    }

    pub fn call_own(&mut self, id: usize, call: &Call<'a>) -> Values {
        let function = self.functions.all[id].clone();
        let stack = &self.functions.stack;
        let recursive = stack.iter().any(|(range, _)| *range == function.range);
        if recursive
            || stack.len() >= MAX_CALL_DEPTH
            || self.steps + self.scopes.steps > MAX_STEPS_FOR_CALLS
        {
            if self.functions.skipped.insert(function.range) {
                self.functions.followed.remove(&function.range);
                self.functions.waiting.push(id);
            }
            return Values::unknown();
        }
        if !self.functions.skipped.contains(&function.range) {
            self.functions.followed.insert(function.range);
        }
        // Long names and literals take time too, however few nodes they are.
        self.steps += function.range.len().to_usize() / BYTES_PER_STEP;
        self.follow(&function, call)
    }

    pub fn follow_uncalled_functions(&mut self) {
        self.scopes.recall_imports();
        // Last first: a helper is mostly defined before its callers, who know its arguments.
        while let Some(id) = self.functions.waiting.pop() {
            let function = self.functions.all[id].clone();
            if self.functions.followed.insert(function.range) {
                let call = Call {
                    open_ended: true,
                    ..Call::default()
                };
                self.perhaps(|this| drop(this.follow(&function, &call)));
            }
        }
    }

    fn follow(&mut self, function: &Function<'a>, call: &Call<'a>) -> Values {
        let scope = self.scopes.open(Kind::Function, function.scope);
        let parameters = function.parameters;
        let positional = parameters.posonlyargs.len() + parameters.args.len();
        let named = named_parameters(parameters).zip(&function.defaults);
        for (position, (parameter, default)) in named.enumerate() {
            let name = parameter.def.arg.as_str();
            let position = (position < positional).then_some(position);
            let mut values = call.argument(position, Some(name)).unwrap_or_default();
            if values.is_empty() || (call.open_ended && values == Values::unknown()) {
                values.merge(default.clone().unwrap_or_else(Values::unknown));
            }
            self.scopes.bind(scope, name, values);
        }
        for parameter in starred_parameters(parameters) {
            self.scopes.bind(scope, &parameter.arg, Values::unknown());
        }
        let frame = (function.range, Values::default());
        self.functions.stack.push(frame);
        self.within(scope, |this| match function.body {
            Body::Block(body) => this.block(body),
            Body::Lambda(body) => {
                let values = this.evaluate(body);
                this.functions.returns(values);
            }
        });
        let (_, returned) = self.functions.stack.pop().unwrap_or_default();
        returned
    }
}
