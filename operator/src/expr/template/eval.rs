//! Runs a compiled template, within fixed bounds on work and output.

use std::borrow::Cow;

use keyq_kube::object::Path;

use super::functions::Body;
use super::lookup::Lookup;
use super::{Call, Expr, Node, Template};
use crate::expr::Input;
use crate::expr::value::{LONGEST_TEXT, Value, too_long};

/// The work that one run may do. A step is one node, or [`BYTES_PER_STEP`] of data handled.
const STEPS: usize = 2_000_000;
const BYTES_PER_STEP: usize = 32;

enum Flow {
    Next,
    Break,
    Continue,
}

pub(super) struct Run<'a> {
    input: &'a Input<'a>,
    steps: usize,
    variables: Vec<Value<'a>>,
    /// There from the first loop on.
    lookup: Option<Lookup<'a>>,
}

impl<'a> Run<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        Self { input, steps: 0, variables: Vec::new(), lookup: None }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let read = self.lookup.as_mut().map_or(0, |lookup| std::mem::take(&mut lookup.bytes));
        self.steps += 1 + (bytes + read) / BYTES_PER_STEP;
        if self.steps > STEPS { Err(format!("it takes more than {STEPS} steps")) } else { Ok(()) }
    }

    pub fn template(&mut self, template: &'a Template) -> Result<Value<'a>, String> {
        let outer = std::mem::replace(&mut self.variables, vec![Value::Missing; template.slots]);
        let dot = Value::Root(self.input);
        let value = match &template.nodes[..] {
            [Node::Text(text)] => Value::Text(Cow::Borrowed(text)),
            [Node::Print(expr)] => self.expr(expr, &dot)?,
            nodes => {
                let mut out = String::new();
                self.nodes(nodes, &dot, &mut out)?;
                out.into()
            }
        };
        self.variables = outer;
        Ok(value)
    }

    fn nodes(
        &mut self,
        nodes: &'a [Node],
        dot: &Value<'a>,
        out: &mut String,
    ) -> Result<Flow, String> {
        for node in nodes {
            let before = out.len();
            let mut flow = Flow::Next;
            match node {
                Node::Text(text) => out.push_str(text),
                Node::Print(expr) => out.push_str(&self.expr(expr, dot)?.text()),
                Node::Run(expr) => drop(self.expr(expr, dot)?),
                Node::Break => flow = Flow::Break,
                Node::Continue => flow = Flow::Continue,
                Node::Branch { head, moves_dot, body, otherwise } => {
                    let value = self.expr(head, dot)?;
                    flow = if value.is_true() {
                        self.nodes(body, if *moves_dot { &value } else { dot }, out)?
                    } else {
                        self.nodes(otherwise, dot, out)?
                    };
                }
                Node::Range { head, key, item, body, otherwise } => {
                    let over = self.expr(head, dot)?;
                    self.spend(over.size())?;
                    self.lookup.get_or_insert_default();
                    // As in Go, which shows in an `else`.
                    for slot in key.iter().chain(item) {
                        self.variables[*slot] = over.clone();
                    }
                    let mut empty = true;
                    for (name, value) in over.members().map_err(|why| format!("range: {why}"))? {
                        empty = false;
                        self.spend(0)?;
                        if let Some(slot) = key {
                            self.variables[*slot] = name;
                        }
                        if let Some(slot) = item {
                            self.variables[*slot] = value.clone();
                        }
                        if let Flow::Break = self.nodes(body, &value, out)? {
                            break;
                        }
                    }
                    // In Go, a `break` in the `else` ends this loop, not the one around it.
                    if empty && let Flow::Continue = self.nodes(otherwise, dot, out)? {
                        flow = Flow::Continue;
                    }
                }
            }
            self.spend(out.len() - before)?;
            if out.len() > LONGEST_TEXT {
                return Err(too_long());
            }
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn expr(&mut self, expr: &'a Expr, dot: &Value<'a>) -> Result<Value<'a>, String> {
        let value = match expr {
            Expr::Literal(Value::Text(text)) => Value::Text(Cow::Borrowed(text)),
            Expr::Literal(value) => value.clone(),
            Expr::Dot => dot.clone(),
            Expr::Root => Value::Root(self.input),
            Expr::Variable(slot) => self.variables[*slot].clone(),
            Expr::Set(slot, value) => {
                self.variables[*slot] = self.expr(value, dot)?;
                self.variables[*slot].clone()
            }
            Expr::Field(base, path) => {
                let base = self.expr(base, dot)?;
                self.field(base, path)?
            }
            Expr::Sentinel(name) => Value::Bool(self.input.facts.flag(name)),
            Expr::Capture(name) => {
                self.input.facts.sentinel(name).map_or(Value::Missing, Value::captured)
            }
            Expr::Note(name, note) => {
                match self.template(note).map_err(|why| format!("note {name}: {why}"))? {
                    // A note that prints a boolean, perhaps from a YAML block, can be tested.
                    Value::Text(text) if matches!(text.trim(), "true" | "false") => {
                        Value::Bool(text.trim() == "true")
                    }
                    value => value,
                }
            }
            Expr::Clock(calendar, zone) => Value::Bool(self.input.is_in(calendar, zone.as_ref())?),
            Expr::Call(call) => self.call(call, None, dot)?,
            Expr::Pipe(first, stages) => {
                let mut value = self.expr(first, dot)?;
                for stage in stages {
                    value = self.call(stage, Some(value), dot)?;
                    self.spend(value.cost())?;
                }
                value
            }
        };
        self.spend(value.cost())?;
        Ok(value)
    }

    fn field(&mut self, mut value: Value<'a>, path: &Path) -> Result<Value<'a>, String> {
        for (at, key) in path.segments().enumerate() {
            match self.lookup.as_mut().and_then(|lookup| lookup.find(&value, key)) {
                Some(found) => value = found,
                None => {
                    self.spend(value.size())?;
                    let rest = (at > 0).then(|| Path::from_segments(path.segments().skip(at)));
                    return Ok(value.get(rest.as_ref().unwrap_or(path)));
                }
            }
        }
        Ok(value)
    }

    /// Answers a call that looks into a large value, or takes the first steps off its arguments.
    fn look_up(&mut self, function: &str, arguments: &mut &mut [Value<'a>]) -> Option<Value<'a>> {
        let lookup = self.lookup.as_mut()?;
        match function {
            "len" => return Some(Value::Int(lookup.length(&arguments[0])? as i64)),
            "index" | "get" => {
                while let [of, key, ..] = &arguments[..]
                    && (function == "index" || of.type_name() == "map")
                    && let Some(found) = lookup.find(of, &key.text())
                {
                    *arguments = &mut std::mem::take(arguments)[1..];
                    arguments[0] = found;
                }
            }
            _ => {}
        }
        None
    }

    fn call(
        &mut self,
        call: &'a Call,
        piped: Option<Value<'a>>,
        dot: &Value<'a>,
    ) -> Result<Value<'a>, String> {
        if let Body::StopsAt(wanted) = call.function.body {
            let mut value = Value::Missing;
            for argument in &call.arguments {
                value = self.expr(argument, dot)?;
                if value.is_true() == wanted {
                    return Ok(value);
                }
            }
            return Ok(piped.unwrap_or(value));
        }

        // Most calls have few arguments, and those stay off the heap.
        let count = call.arguments.len() + usize::from(piped.is_some());
        let (mut few, mut many) = ([const { Value::Missing }; 3], Vec::new());
        let mut arguments = few.get_mut(..count).unwrap_or_else(|| {
            many.resize(count, Value::Missing);
            &mut many
        });
        for (place, argument) in arguments.iter_mut().zip(&call.arguments) {
            *place = self.expr(argument, dot)?;
        }
        if let Some(piped) = piped {
            arguments[count - 1] = piped;
        }

        let name = call.function.name;
        if let Some(known) = self.look_up(name, &mut arguments) {
            return Ok(known);
        }
        if !matches!((name, arguments.len()), ("not" | "default", _) | ("index" | "get", 1)) {
            self.spend(arguments.iter().map(|value| value.size() - value.cost()).sum())?;
        }

        let value = match call.function.body {
            Body::Plain(run) | Body::Enriched(_, run) => run(arguments),
            Body::Clock(read) => read(arguments)
                .and_then(|(calendar, zone)| self.input.is_in(&calendar, zone.as_ref()))
                .map(Value::Bool),
            Body::StopsAt(_) => unreachable!("answered above"),
        };
        match value {
            Ok(Value::Text(text)) if text.len() > LONGEST_TEXT => Err(too_long()),
            value => value,
        }
        .map_err(|why| format!("{name}: {why}"))
    }
}
