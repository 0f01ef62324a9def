//! Evaluates expressions. Every part of one is visited, whether or not its value is of use.

use super::collections::{bag, dictionary, sequence};
use super::functions::Body;
use super::scopes::{Kind, MODULE};
use super::values::{Value, Values};
use super::{Analysis, offset};
use crate::paths::Text;
use rustpython_parser::ast::{self, Constant, Expr, Operator, UnaryOp};

impl<'a> Analysis<'a> {
    pub fn evaluate(&mut self, expression: &'a Expr) -> Values {
        let values = self.descend(offset(expression), |this| this.expression(expression));
        let values = values.or_unknown();
        self.steps += values.weight();
        values
    }

    pub fn visit_all(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        for expression in expressions {
            self.evaluate(expression);
        }
    }

    fn opaque(&mut self, parts: impl IntoIterator<Item = &'a Expr>) -> Values {
        self.visit_all(parts);
        Values::unknown()
    }

    fn expression(&mut self, expression: &'a Expr) -> Values {
        let at = offset(expression);
        match expression {
            Expr::Constant(it) => constant(&it.value).into(),
            Expr::Name(it) => self.variable(self.scope, &it.id, at),
            Expr::Attribute(it) => {
                let objects = self.evaluate(&it.value);
                self.attribute(&objects, &it.attr, at)
            }
            Expr::Subscript(it) => {
                let (objects, key) = (self.evaluate(&it.value), self.evaluate(&it.slice));
                if it.slice.is_slice_expr() {
                    Values::unknown()
                } else {
                    self.item(&objects, &key, at)
                }
            }
            Expr::Call(it) => self.call_expression(it),
            Expr::BinOp(it) => self.binary(&it.left, it.op, &it.right),
            Expr::UnaryOp(it) => self.evaluate(&it.operand).map(|value| unary(it.op, value)),
            Expr::BoolOp(it) => self.first_decisive(it),
            Expr::IfExp(it) => {
                self.evaluate(&it.test);
                let mut values = self.evaluate(&it.body);
                values.merge(self.evaluate(&it.orelse));
                values
            }
            Expr::NamedExpr(it) => {
                let values = self.evaluate(&it.value);
                let scope = self.scopes.skipping(Kind::Comprehension, self.scope);
                self.within(scope, |this| this.assign(&it.target, values.clone()));
                values
            }
            Expr::Lambda(it) => self.define(it.range, &it.args, Body::Lambda(&it.body), &[]),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                let items: Vec<_> = elts.iter().map(|item| self.evaluate(item)).collect();
                match elts.iter().any(Expr::is_starred_expr) {
                    true => bag(items.into_iter().flatten().collect()).into(),
                    false => sequence(items).into(),
                }
            }
            Expr::Dict(it) => self.dictionary(it),
            Expr::ListComp(it) => self.collected(&it.elt, &it.generators),
            Expr::SetComp(it) => self.collected(&it.elt, &it.generators),
            Expr::GeneratorExp(it) => self.collected(&it.elt, &it.generators),
            Expr::DictComp(it) => {
                self.comprehension(&it.generators, |this| this.opaque([&*it.key, &it.value]))
            }
            Expr::Starred(it) => self.evaluate(&it.value).elements(),
            Expr::Await(it) => self.evaluate(&it.value),
            Expr::Yield(it) => self.opaque(it.value.as_deref()),
            Expr::YieldFrom(it) => self.opaque([&*it.value]),
            Expr::Compare(it) => self.opaque([&*it.left].into_iter().chain(&it.comparators)),
            Expr::Slice(it) => {
                let bounds = [&it.lower, &it.upper, &it.step];
                self.opaque(bounds.into_iter().filter_map(Option::as_deref))
            }
            Expr::JoinedStr(it) => self.opaque(&it.values),
            Expr::FormattedValue(it) => {
                self.opaque([&*it.value].into_iter().chain(it.format_spec.as_deref()))
            }
        }
    }

    pub fn binary(&mut self, left: &'a Expr, operator: Operator, right: &'a Expr) -> Values {
        let (left, right) = (self.evaluate(left), self.evaluate(right));
        if let (Operator::Mod, Some(template)) = (operator, left.literal()) {
            return self.percent_format(template, &right);
        }
        if operator == Operator::BitOr && left.iter().chain(right.iter()).any(Value::is_imported) {
            // Flags: what matters is which ones are among them.
            return left.into_iter().chain(right).collect();
        }
        left.combine(&right, |left, right| match (left, operator, right) {
            (Value::Number(Some(left)), Operator::BitOr, Value::Number(Some(right))) => {
                Value::Number(Some(left | right))
            }
            (Value::Number(_), _, Value::Number(_)) => Value::Number(None),
            (Value::Text(text), Operator::Add, _) => Value::Text(text.plus(&right.text())),
            (Value::Path(_), Operator::Div, _) | (_, Operator::Div, Value::Path(_)) => {
                Value::Path(left.text().join(&right.text()))
            }
            _ => Value::Unknown,
        })
    }

    /// `objects[key]`, and `objects.get(key)` where that means the same.
    pub fn item(&mut self, objects: &Values, key: &Values, at: usize) -> Values {
        let mut values = Values::default();
        for object in objects.iter() {
            values.merge(match (object, key.literal()) {
                (Value::Collection(collection), _) => collection.item(key),
                (Value::Name(name), Some(key)) => match name.strip_suffix(".__dict__") {
                    Some("globals") => self.variable(MODULE, key, at),
                    Some(owner) => self.attribute(&Value::Name(owner.into()).into(), key, at),
                    None if &**name == "os.environ" => self.environment_variable(key).into(),
                    None => Values::unknown(),
                },
                _ => Values::unknown(),
            });
        }
        values
    }

    /// `a or b` and `a and b`. Of `LMM_WORK_DIR or "/tmp"` only the first can be the value.
    fn first_decisive(&mut self, operation: &'a ast::ExprBoolOp) -> Values {
        let mut values = Values::default();
        let mut decided = false;
        for operand in &operation.values {
            let operand = self.evaluate(operand);
            if !decided {
                let is_true = |value: &Value| matches!(value, Value::Text(text) | Value::Path(text) if !text.known.is_empty());
                decided = operation.op.is_or() && operand.iter().all(is_true);
                values.merge(operand);
            }
        }
        values
    }

    fn dictionary(&mut self, literal: &'a ast::ExprDict) -> Values {
        let pairs = literal.keys.iter().zip(&literal.values);
        let entries = pairs.map(|(key, value)| match key {
            Some(key) => (self.evaluate(key), self.evaluate(value)),
            None => (self.opaque([value]), Values::unknown()),
        });
        dictionary(entries.collect()).into()
    }

    fn collected(&mut self, item: &'a Expr, generators: &'a [ast::Comprehension]) -> Values {
        self.comprehension(generators, |this| bag(this.evaluate(item)).into())
    }

    fn comprehension(
        &mut self,
        generators: &'a [ast::Comprehension],
        result: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let outer = self.scope;
        let inner = self.scopes.open(Kind::Comprehension, outer);
        for generator in generators {
            // The first source is evaluated outside the new scope.
            let elements = self.evaluate(&generator.iter).elements();
            self.scope = inner;
            self.assign(&generator.target, elements);
            self.visit_all(&generator.ifs);
        }
        let values = result(self);
        self.scope = outer;
        values
    }
}

fn unary(operator: UnaryOp, operand: &Value) -> Value {
    match (operator, operand) {
        (UnaryOp::USub, Value::Number(number)) => Value::Number(number.and_then(i64::checked_neg)),
        (_, Value::Number(_)) => Value::Number(None),
        _ => Value::Unknown,
    }
}

fn constant(constant: &Constant) -> Value {
    match constant {
        Constant::None => Value::None,
        Constant::Str(text) => Value::Text(Text::new(text)),
        Constant::Bytes(bytes) => Value::Text(Text::new(&String::from_utf8_lossy(bytes))),
        Constant::Int(number) => Value::Number(number.try_into().ok()),
        Constant::Float(_) => Value::Number(None),
        _ => Value::Unknown,
    }
}
