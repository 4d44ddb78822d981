//! Writes each condition and computation again from the tree alone: abbreviations filled in, and all in parentheses.
//! A program then gives the same answers only if the tree has the structure that the compiler sees.

use yang_syntax::{Arithmetic, Connective, Edits, Expression, Form, Literal, Outcome, Tree, Verb};

pub fn edits(tree: &Tree) -> Edits {
    let mut edits = Edits::default();
    for statement in tree.statements().filter(|statement| !statement.is_doubtful) {
        let whens = statement.branches.iter().filter(|it| it.outcome == Outcome::When).flat_map(|it| &it.phrases);
        let is_restated = |expression: &&Expression| match statement.verb {
            // The conditions of `SEARCH ALL` have a form of their own.
            Verb::Search if statement.has("ALL") => false,
            _ => !matches!(
                expression.form,
                Form::Literal(_) | Form::Reference(_) | Form::Procedure(_) | Form::Function { .. }
            ),
        };
        for expression in statement.phrases.iter().chain(whens).flat_map(|it| it.expressions()).filter(is_restated) {
            if let Some(text) = restate(tree, expression) {
                edits.replace(expression.span.clone(), text);
            }
        }
    }
    edits
}

/// Nothing for a `WHEN` that leaves its subject to the `EVALUATE`.
pub fn restate(tree: &Tree, expression: &Expression) -> Option<String> {
    let text = |inner: &Expression| restate(tree, inner);
    Some(match &expression.form {
        // In `A -1` the sign is the operator. Leading zeros stay, since they count against text.
        Form::Literal(Literal::Number(number)) if !number.is_negative() => {
            tree.source.text(expression.span.clone()).trim_start_matches(['+', '-']).to_owned()
        }
        Form::Reference(_) | Form::Function { .. } | Form::Literal(_) | Form::Procedure(_) => {
            let printed = tree.source.text(expression.span.clone());
            printed.strip_prefix("+ ").unwrap_or(&printed).to_owned()
        }
        Form::Negative(inner) => format!("(0 - {})", text(inner)?),
        Form::Arithmetic { operator, operands, .. } => {
            let symbol = match operator {
                Arithmetic::Add => "+",
                Arithmetic::Subtract => "-",
                Arithmetic::Multiply => "*",
                Arithmetic::Divide => "/",
                Arithmetic::Power => "**",
            };
            format!("({} {symbol} {})", text(&operands[0])?, text(&operands[1])?)
        }
        Form::Relation(it) => {
            format!("({} {} {})", text(it.subject.as_ref()?)?, it.operator.symbol(), text(&it.object)?)
        }
        Form::Class { subject, is_negated, class } => {
            format!("({} IS {}{class})", text(subject.as_ref()?)?, if *is_negated { "NOT " } else { "" })
        }
        Form::Not(inner) if matches!(inner.form, Form::Literal(_) | Form::Arithmetic { .. }) => return None,
        Form::Not(inner) if tree.item_of(inner).is_some() => return None,
        Form::Not(inner) => format!("(NOT {})", text(inner)?),
        Form::Combined(connective, parts) => {
            let parts: Option<Vec<_>> = parts.iter().map(text).collect();
            format!("({})", parts?.join(if *connective == Connective::And { " AND " } else { " OR " }))
        }
    })
}
