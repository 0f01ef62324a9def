//! The targets of assignments, loops and `del`.

use super::values::{Value, Values};
use super::{Analysis, offset};
use rustpython_parser::ast::Expr;

impl<'a> Analysis<'a> {
    pub fn assign_from(&mut self, target: &'a Expr, value: &'a Expr) {
        let values = self.evaluate(value);
        self.assign(target, values);
    }

    pub fn assign(&mut self, target: &'a Expr, values: Values) {
        self.descend(offset(target), |this| match target {
            Expr::Name(name) => this.bind(&name.id, values),
            Expr::Tuple(tuple) => this.unpack(&tuple.elts, &values),
            Expr::List(list) => this.unpack(&list.elts, &values),
            Expr::Starred(starred) => this.assign(&starred.value, Values::unknown()),
            Expr::Attribute(attribute) => {
                let objects = this.evaluate(&attribute.value);
                for object in objects.iter() {
                    if let Value::Class(scope) | Value::Instance(scope) = object {
                        this.scopes.bind(*scope, &attribute.attr, values.clone());
                    }
                }
                this.check_assigned_path(&objects, &attribute.attr, &values, offset(target));
            }
            Expr::Subscript(subscript) => {
                let objects = this.evaluate(&subscript.value);
                let key = this.evaluate(&subscript.slice);
                if let (Some(Value::Name(name)), Some(key)) = (objects.only(), key.literal())
                    && &**name == "os.environ"
                {
                    this.changed_environment.insert(key.into());
                }
                this.forget_contents(&subscript.value, false);
            }
            _ => drop(this.evaluate(target)),
        });
    }

    fn unpack(&mut self, targets: &'a [Expr], values: &Values) {
        // After a starred target, places are counted from the end.
        let mut index = 0;
        for (place, target) in targets.iter().enumerate() {
            let key = Value::Number(Some(index)).into();
            let item = values.each_collection(|collection| collection.item(&key));
            self.assign(target, item);
            index = if target.is_starred_expr() {
                place as i64 + 1 - targets.len() as i64
            } else {
                index + 1
            };
        }
    }

    pub fn delete(&mut self, target: &'a Expr) {
        self.descend(offset(target), |this| match target {
            Expr::Name(name) => this.bind(&name.id, Value::Unbound.into()),
            Expr::Tuple(tuple) => tuple.elts.iter().for_each(|target| this.delete(target)),
            Expr::List(list) => list.elts.iter().for_each(|target| this.delete(target)),
            _ => drop(this.evaluate(target)),
        });
    }

    /// A collection in a variable is being changed: it may now hold anything, and unless it only
    /// `grew`, no longer what it did.
    pub fn forget_contents(&mut self, collection: &'a Expr, grew: bool) {
        let Expr::Name(name) = collection else { return };
        self.scopes.update(self.scope, &name.id, |values| {
            let (collections, mut kept): (Vec<_>, Vec<_>) = values
                .iter()
                .cloned()
                .partition(|value| matches!(value, Value::Collection(_)));
            kept.extend((!collections.is_empty()).then_some(Value::Unknown));
            kept.extend(collections.into_iter().filter(|_| grew));
            kept.into_iter().collect()
        });
    }
}
