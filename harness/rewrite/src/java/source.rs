//! The conditions in Java source, in the order in which a compiler makes jumps of them.

use std::ops::RangeInclusive;

use tree_sitter::{Node, Parser};

use crate::decisions::{Arm, Lines};

/// What becomes one conditional jump, or one switch.
pub struct Condition {
    pub line: u32,
    /// The lines of its statement's head. A compiler may put its jump down to any of them.
    pub lines: RangeInclusive<u32>,
    pub is_in_lambda: bool,
    pub text: String,
    pub kind: Kind,
}

pub enum Kind {
    /// A test that is true where this comparison of the JVM's holds: `eq`, `ne`, `lt`, `ge`, `gt` or `le`, from 0.
    /// It comes with the statements that it leads to when it is true, and when it is false.
    Test(u8, [Lines; 2]),
    /// The test of a loop over a collection.
    Each,
    /// A switch, with its arms and the index of any default.
    Switch(Vec<Arm>, Option<usize>),
}

/// One file.
#[derive(Default)]
pub struct Source {
    pub conditions: Vec<Condition>,
    /// The line of each method's name, and its last.
    pub methods: Vec<RangeInclusive<u32>>,
    pub package: String,
    /// The classes at its top, each with whether it is public.
    pub classes: Vec<(String, bool)>,
}

/// Deeper than this, code is passed over. Only generated code nests so far.
const DEEPEST: usize = 400;

fn lines(node: Node) -> RangeInclusive<u32> {
    node.start_position().row as u32 + 1..=node.end_position().row as u32 + 1
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The lines of some statements, without the braces of a block.
fn statements(nodes: &[Node]) -> Lines {
    match nodes {
        [block] if block.kind() == "block" => statements(&children(*block)),
        _ => Some((*lines(*nodes.first()?).start(), *lines(*nodes.last()?).end())),
    }
}

struct Reader<'a> {
    text: &'a str,
    found: Source,
}

/// What lies around a node.
#[derive(Clone, Copy, Default)]
struct Around {
    /// The first line of the innermost statement.
    first: u32,
    /// The last line of the whole expression.
    last: u32,
    is_in_lambda: bool,
    /// The statements that it leads to when it is true, and when it is false.
    leads: [Lines; 2],
    depth: usize,
}

impl Source {
    pub fn read(text: &str) -> Self {
        let mut parser = Parser::new();
        let tree = parser.set_language(&tree_sitter_java::LANGUAGE.into()).ok().and_then(|()| parser.parse(text, None));
        let mut reader = Reader { text, found: Self::default() };
        for top in tree.iter().flat_map(|tree| children(tree.root_node())) {
            let name = top.child_by_field_name("name").or(children(top).pop()).map(|it| reader.text(it).to_owned());
            let is_public =
                children(top).iter().any(|it| it.kind() == "modifiers" && reader.text(*it).contains("public"));
            match top.kind() {
                "package_declaration" => reader.found.package = name.unwrap_or_default(),
                "class_declaration" | "record_declaration" | "enum_declaration" | "interface_declaration" => {
                    reader.found.classes.extend(name.map(|name| (name, is_public)))
                }
                _ => {}
            }
            reader.visit(top, false, Around::default());
        }
        reader.found
    }
}

impl Reader<'_> {
    fn text(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn add(&mut self, node: Node, around: Around, text: String, kind: Kind) {
        let (line, last) = lines(node).into_inner();
        let lines = around.first.min(line)..=around.last.max(last);
        self.found.conditions.push(Condition { line, lines, is_in_lambda: around.is_in_lambda, text, kind });
    }

    /// A node `is_tested` where control, and not a value, depends on it.
    fn visit(&mut self, node: Node, is_tested: bool, mut around: Around) {
        let (kind, field) = (node.kind(), |name| node.child_by_field_name(name));
        around.depth += 1;
        let is_statement = kind.ends_with("_statement") || kind.ends_with("_declaration") || kind == "switch_rule";
        if is_statement || (kind == "switch_expression" && node.parent().is_some_and(|it| it.kind() == "block")) {
            (around.first, around.last) = (*lines(node).start(), 0);
        } else if around.last == 0 && kind.ends_with("_expression") && kind != "switch_expression" {
            around.last = *lines(node).end();
        }
        let operator = field("operator").map_or("", |it| it.kind());
        let comparison = ["==", "!=", "<", ">=", ">", "<="].iter().position(|it| *it == operator);
        let is_logical = matches!(operator, "&&" | "||" | "!");
        let passes_on = matches!(kind, "parenthesized_expression" | "ternary_expression");
        match kind {
            _ if around.depth > DEEPEST => return,
            "assert_statement" | "true" | "false" => return,
            "lambda_expression" => {
                around = Around { is_in_lambda: true, first: *lines(node).start(), last: 0, ..around }
            }
            "method_declaration" | "constructor_declaration" | "compact_constructor_declaration" => {
                around.is_in_lambda = false;
                self.found.methods.extend(field("name").map(|name| *lines(name).start()..=*lines(node).end()));
            }
            _ => {}
        }
        let mut parts = children(node);
        // A loop's step is written before its body, and comes after it.
        if let (Some(body), "for_statement") = (field("body"), kind) {
            parts.sort_by_key(|part| {
                field("update").is_some_and(|step| part.start_byte() >= step.start_byte()) && *part != body
            });
        }
        for part in parts {
            let is_condition = kind == "guard" || (kind != "switch_expression" && Some(part) == field("condition"));
            match (kind, field("value").or(field("condition"))) {
                ("enhanced_for_statement", Some(head)) if Some(part) == field("body") => {
                    self.add(head, around, String::new(), Kind::Each)
                }
                ("switch_expression", Some(head)) if Some(part) == field("body") => self.switch(head, part, around),
                _ => {}
            }
            let ([then, otherwise], is_last) = (around.leads, Some(part) != field("left"));
            let leads = match operator {
                _ if is_condition && kind.ends_with("_statement") => {
                    [field("consequence").or(field("body")), field("alternative")].map(|it| statements(&[it?]))
                }
                "!" => [otherwise, then],
                "&&" => [then.filter(|_| is_last), otherwise],
                "||" => [then, otherwise.filter(|_| is_last)],
                _ => {
                    if kind == "parenthesized_expression" {
                        around.leads
                    } else {
                        [None; 2]
                    }
                }
            };
            self.visit(part, is_condition || is_logical || (is_tested && passes_on), Around { leads, ..around });
        }
        if comparison.is_some() || (is_tested && !is_logical && !passes_on) {
            // Any other is true where it is not zero.
            self.add(node, around, self.text(node).to_owned(), Kind::Test(comparison.unwrap_or(1) as u8, around.leads));
        }
    }

    fn switch(&mut self, head: Node, body: Node, around: Around) {
        let (mut arms, mut labels, mut default) = (Vec::new(), Vec::new(), None);
        for group in children(body) {
            let (own, rest): (Vec<_>, Vec<_>) = children(group).into_iter().partition(|it| it.kind() == "switch_label");
            labels.extend(own);
            if let (Some(first), false) = (labels.first(), rest.is_empty()) {
                let (line, texts) = (*lines(*first).start(), Vec::from_iter(labels.drain(..).map(|it| self.text(it))));
                default = default.or(texts.iter().any(|it| it.ends_with("default")).then_some(arms.len()));
                arms.push((texts.join(": "), line, statements(&rest)));
            }
        }
        self.add(head, around, format!("switch {}", self.text(head)), Kind::Switch(arms, default));
    }
}
