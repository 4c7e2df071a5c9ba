//! Follows the dot and the variables through a template, to find what it reads.

use super::functions::{Body, Function};
use super::{Call, Expr, Node};
use crate::expr::reads::{ANY, CAPTURED, How, Read, Reads};

/// Keys below this depth are dropped, so that a chain of variables costs no more than its length.
const DEEPEST: usize = 16;

/// Where in the object a value stands, if it is a part of it as it is.
type Origin = Option<Vec<Box<str>>>;

pub(super) fn reads(nodes: &[Node], slots: usize) -> Reads {
    let mut trace = Trace { reads: Reads::default(), variables: vec![None; slots] };
    trace.nodes(nodes, &Some(Vec::new()));
    trace.reads
}

struct Trace {
    reads: Reads,
    /// What each was declared as. A later assignment counts as a copy of all that it assigns.
    variables: Vec<Option<Origin>>,
}

fn below<'k>(mut origin: Origin, keys: impl IntoIterator<Item = &'k str>) -> Origin {
    let path = origin.as_mut()?;
    path.extend(keys.into_iter().map(Into::into));
    path.truncate(DEEPEST);
    origin
}

/// How a function takes in its arguments, given how its result is used.
fn of_arguments(function: &Function, result: How) -> How {
    match (function.name, &function.body) {
        ("not" | "len", _) => How::Glance,
        (_, Body::StopsAt(_)) => result,
        ("eq" | "ne" | "lt" | "le" | "gt" | "ge", _) | (_, Body::Clock(_)) => How::Test,
        _ => result.max(How::Test),
    }
}

impl Trace {
    fn note(&mut self, origin: &Origin, how: How) {
        if let Some(keys) = origin {
            self.reads.add(Read { keys: keys.as_slice().into(), how });
        }
    }

    fn assign(&mut self, slot: usize, origin: &Origin) {
        match self.variables[slot] {
            None => self.variables[slot] = Some(origin.clone()),
            Some(_) => self.note(origin, How::Copy),
        }
    }

    fn nodes(&mut self, nodes: &[Node], dot: &Origin) {
        for node in nodes {
            match node {
                Node::Print(expr) => drop(self.used(expr, dot, How::Copy, How::Copy)),
                Node::Run(expr) => drop(self.used(expr, dot, How::Copy, How::Glance)),
                Node::Branch { head, moves_dot, body, otherwise } => {
                    let further = if *moves_dot { How::Copy } else { How::Glance };
                    let origin = self.used(head, dot, further, How::Glance);
                    self.nodes(body, if *moves_dot { &origin } else { dot });
                    self.nodes(otherwise, dot);
                }
                Node::Range { head, key, item, body, otherwise } => {
                    let each = below(self.used(head, dot, How::Copy, How::Glance), [ANY]);
                    key.inspect(|key| self.assign(*key, &None));
                    item.inspect(|item| self.assign(*item, &each));
                    self.nodes(body, &each);
                    self.nodes(otherwise, dot);
                }
                Node::Text(_) | Node::Break | Node::Continue => {}
            }
        }
    }

    /// Notes `expr` as used `now`. If it is computed, its parts count as used `further`, since
    /// they cannot be followed.
    fn used(&mut self, expr: &Expr, dot: &Origin, further: How, now: How) -> Origin {
        let origin = self.origin(expr, dot, further);
        self.note(&origin, now);
        origin
    }

    fn origin(&mut self, expr: &Expr, dot: &Origin, how: How) -> Origin {
        match expr {
            Expr::Literal(_) | Expr::Sentinel(_) | Expr::Clock(..) => None,
            Expr::Dot => dot.clone(),
            Expr::Root => Some(Vec::new()),
            Expr::Variable(slot) => self.variables[*slot].clone().flatten(),
            Expr::Capture(name) => {
                below(Some(Vec::new()), [CAPTURED].into_iter().chain(name.split('.').next()))
            }
            Expr::Set(slot, value) => {
                let origin = self.origin(value, dot, How::Copy);
                self.assign(*slot, &origin);
                origin
            }
            Expr::Field(base, path) => {
                below(self.origin(base, dot, how.max(How::Test)), path.segments())
            }
            Expr::Note(_, note) => {
                self.reads.absorb(&note.uses.reads, how.max(How::Test));
                None
            }
            Expr::Call(call) => self.call(call, None, dot, how),
            Expr::Pipe(first, stages) => {
                let mut results = vec![how; stages.len() + 1];
                for (at, stage) in stages.iter().enumerate().rev() {
                    results[at] = of_arguments(stage.function, results[at + 1]);
                }
                let mut origin = self.origin(first, dot, results[0]);
                for (stage, how) in stages.iter().zip(&results[1..]) {
                    origin = self.call(stage, Some(origin), dot, *how);
                }
                origin
            }
        }
    }

    fn call(&mut self, call: &Call, piped: Option<Origin>, dot: &Origin, how: How) -> Origin {
        let how = of_arguments(call.function, how);
        let mut origins: Vec<_> =
            call.arguments.iter().map(|argument| self.origin(argument, dot, how)).collect();
        origins.extend(piped);
        match (call.function.name, &call.function.body) {
            ("index" | "get", _) => {
                let mut origin = origins[0].take();
                for (at, key) in origins.iter().enumerate().skip(1) {
                    self.note(key, How::Test);
                    let written = call.arguments.get(at).and_then(Expr::literal);
                    origin = below(origin, [&*written.map_or(ANY.into(), |key| key.text())]);
                }
                return origin;
            }
            (_, Body::Enriched(what, _)) => self.note(&below(origins.remove(0), [what.key()]), how),
            ("allReplicasReady", _) => self.note(&below(origins.remove(0), ["status"]), How::Test),
            _ => origins.iter().for_each(|origin| self.note(origin, how)),
        }
        None
    }
}
