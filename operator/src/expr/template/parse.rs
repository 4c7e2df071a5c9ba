//! Turns tokens into a tree in which every name is already resolved.

use std::collections::HashMap;
use std::iter::Peekable;
use std::vec::IntoIter;

use keyq_kube::object::Path;

use super::functions::{self, Body, Function};
use super::lex::{Piece, Token};
use super::{Call, Expr, Node, Template, Uses, located, trace};
use crate::expr::value::Value;
use crate::expr::{Scope, did_you_mean};

/// How deep blocks, parentheses and calls of notes may nest, all together.
pub(in crate::expr) const DEEPEST: usize = 48;

pub(in crate::expr) const KEYWORDS: [&str; 13] = [
    "if", "else", "end", "range", "with", "break", "continue", "true", "false", "nil", "define",
    "template", "block",
];

type Tokens<'s> = Peekable<IntoIter<Token<'s>>>;

/// What ended a run of nodes.
enum Stop<'s> {
    Source,
    End(&'s str),
    Else(Tokens<'s>, &'s str),
}

pub(in crate::expr) fn parse(pieces: Vec<Piece>, scope: &Scope) -> Result<Template, String> {
    let mut parser = Parser {
        pieces: pieces.into_iter(),
        scope,
        uses: Uses::default(),
        in_sight: Vec::new(),
        variables: HashMap::new(),
        slots: 0,
        depth: 0,
        loops: 0,
    };
    match parser.nodes()? {
        (nodes, Stop::Source) => {
            parser.uses.reads = trace::reads(&nodes, parser.slots);
            parser.uses.settle();
            Ok(Template { nodes: nodes.into(), slots: parser.slots, uses: parser.uses })
        }
        (_, Stop::End(action) | Stop::Else(_, action)) => {
            Err(located(action, "there is no if, range or with before it"))
        }
    }
}

struct Parser<'s, 'c> {
    pieces: IntoIter<Piece<'s>>,
    scope: &'c Scope,
    uses: Uses,
    /// The variables in sight, innermost last.
    in_sight: Vec<&'s str>,
    /// The slots of each of those names, innermost last.
    variables: HashMap<&'s str, Vec<usize>>,
    slots: usize,
    depth: usize,
    loops: usize,
}

impl<'s> Parser<'s, '_> {
    fn reach(&mut self, depth: usize) -> Result<(), String> {
        self.uses.depth = self.uses.depth.max(depth);
        if depth > DEEPEST { Err(format!("it nests more than {DEEPEST} deep")) } else { Ok(()) }
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Stop<'s>), String> {
        let mut nodes = Vec::new();
        while let Some(piece) = self.pieces.next() {
            let (mut tokens, action) = match piece {
                Piece::Text(text) => {
                    nodes.push(Node::Text(text.into()));
                    continue;
                }
                Piece::Action(tokens, action) => (tokens.into_iter().peekable(), action),
            };
            let here = |why: &str| located(action, why);
            let keyword = keyword(&mut tokens);
            if matches!(keyword, "end" | "break" | "continue") && tokens.peek().is_some() {
                return Err(here(&format!("nothing may follow {keyword}")));
            }
            nodes.push(match keyword {
                "end" => return Ok((nodes, Stop::End(action))),
                "else" => return Ok((nodes, Stop::Else(tokens, action))),
                "break" | "continue" if self.loops == 0 => {
                    return Err(here("it is outside a range"));
                }
                "break" => Node::Break,
                "continue" => Node::Continue,
                "define" | "template" | "block" => {
                    return Err(here("there are no named templates: use a note"));
                }
                "" => match self.statement(&mut tokens).map_err(|why| here(&why))? {
                    set @ Expr::Set(..) => Node::Run(set),
                    value => Node::Print(value),
                },
                _ => self.block(keyword, tokens, action)?,
            });
        }
        Ok((nodes, Stop::Source))
    }

    /// An `if`, `with` or `range`, through its `end`.
    fn block(
        &mut self,
        kind: &str,
        mut tokens: Tokens<'s>,
        action: &'s str,
    ) -> Result<Node, String> {
        let here = |why: String| located(action, &why);
        let in_sight = self.in_sight.len();
        self.depth += 1;
        self.reach(self.depth).map_err(here)?;

        let (names, are_new) =
            if kind == "range" { range_variables(&mut tokens) } else { Default::default() };
        let head = self.statement(&mut tokens).map_err(here)?;
        let slot = |name| if are_new { Ok(self.declare(name)) } else { self.slot(name) };
        let mut slots = names.into_iter().map(slot).collect::<Result<Vec<_>, _>>().map_err(here)?;
        self.loops += usize::from(kind == "range");
        let (body, stop) = self.nodes()?;
        self.loops -= usize::from(kind == "range");

        let unended = || here("there is no {{ end }} for it".into());
        let otherwise = match stop {
            Stop::Source => return Err(unended()),
            Stop::End(_) => Vec::new(),
            Stop::Else(mut tokens, action) => match (keyword(&mut tokens), tokens.peek()) {
                (kind @ ("if" | "with"), _) => vec![self.block(kind, tokens, action)?],
                ("", None) => match self.nodes()? {
                    (nodes, Stop::End(_)) => nodes,
                    (_, Stop::Else(_, again)) => return Err(located(again, "it follows an else")),
                    (_, Stop::Source) => return Err(unended()),
                },
                _ => return Err(located(action, "only if or with may follow else")),
            },
        };
        self.depth -= 1;
        for name in self.in_sight.drain(in_sight..) {
            self.variables.get_mut(name).and_then(Vec::pop);
        }
        Ok(match kind {
            "range" => Node::Range { head, item: slots.pop(), key: slots.pop(), body, otherwise },
            _ => Node::Branch { head, moves_dot: kind == "with", body, otherwise },
        })
    }

    fn declare(&mut self, name: &'s str) -> usize {
        self.in_sight.push(name);
        self.variables.entry(name).or_default().push(self.slots);
        self.slots += 1;
        self.slots - 1
    }

    fn slot(&self, name: &str) -> Result<usize, String> {
        let found = self.variables.get(name).and_then(|slots| slots.last());
        found.copied().ok_or_else(|| format!("${name} is not declared"))
    }

    /// The whole of an action: a pipeline, perhaps assigned to a variable.
    fn statement(&mut self, tokens: &mut Tokens<'s>) -> Result<Expr, String> {
        let mut ahead = tokens.clone();
        let target = match (ahead.next(), ahead.next()) {
            (Some(Token::Variable(name, keys)), Some(how @ (Token::Declare | Token::Assign)))
                if keys.is_empty() =>
            {
                *tokens = ahead;
                Some((name, how))
            }
            _ => None,
        };
        let value = self.pipeline(tokens)?;
        if tokens.peek().is_some() {
            return Err("a ) has no (".into());
        }
        Ok(match target {
            Some((name, Token::Declare)) => Expr::Set(self.declare(name), value.into()),
            Some((name, _)) => Expr::Set(self.slot(name)?, value.into()),
            None => value,
        })
    }

    fn pipeline(&mut self, tokens: &mut Tokens<'s>) -> Result<Expr, String> {
        let first = match self.call(tokens, false)? {
            Some(call) => self.finish(call)?,
            None => {
                let word = match tokens.peek() {
                    Some(Token::Word(word, _)) => Some(*word),
                    _ => None,
                };
                let value = self.operand(tokens);
                match word {
                    _ if at_stage_end(tokens) => value?,
                    Some(word) => return Err(self.not_a_function(word)),
                    None => {
                        return Err(value
                            .err()
                            .unwrap_or("only a function takes arguments".into()));
                    }
                }
            }
        };
        let mut stages: Vec<Call> = Vec::new();
        while tokens.next_if(|token| matches!(token, Token::Pipe)).is_some() {
            stages.push(self.call(tokens, true)?.ok_or_else(|| match tokens.peek() {
                Some(Token::Word(word, _)) => self.not_a_function(word),
                _ => "a function must follow |".into(),
            })?);
        }
        if let Some(Call { function, arguments }) = stages.first() {
            self.check_default(function, arguments.first(), Some(&first));
        }
        Ok(if stages.is_empty() { first } else { Expr::Pipe(first.into(), stages) })
    }

    fn check_default(&mut self, function: &Function, first: Option<&Expr>, last: Option<&Expr>) {
        if function.name == "default"
            && first.is_some_and(|fallback| fallback.literal().is_none())
            && let Some(value) = last.and_then(Expr::literal).filter(|value| value.is_true())
        {
            let slip = format!("this `default` always gives {}", value.shown());
            self.uses.slips.push((slip, "the fallback comes first: `default FALLBACK VALUE`"));
        }
    }

    fn not_a_function(&self, word: &str) -> String {
        if self.scope.note(word).is_some() || self.scope.sentinels.iter().any(|name| name == word) {
            return format!("{word} takes no arguments");
        }
        format!("unknown function `{word}`{}", did_you_mean(word, functions::names()))
    }

    /// A function and its arguments, if a function comes next.
    fn call(&mut self, tokens: &mut Tokens<'s>, piped: bool) -> Result<Option<Call>, String> {
        let function = match tokens.peek() {
            Some(Token::Word(name, keys)) if keys.is_empty() => self.function(name),
            _ => None,
        };
        let Some(function) = function else { return Ok(None) };
        tokens.next();
        let mut arguments = Vec::new();
        while !at_stage_end(tokens) {
            arguments.push(self.operand(tokens)?);
        }
        self.checked(function, arguments, piped).map(Some)
    }

    /// A user's own note or sentinel hides a function, so that new functions break no file.
    fn function(&self, name: &str) -> Option<&'static Function> {
        let hidden =
            self.scope.note(name).is_some() || self.scope.sentinels.iter().any(|s| s == name);
        functions::find(name).filter(|_| !hidden)
    }

    fn checked(
        &mut self,
        function: &'static Function,
        arguments: Vec<Expr>,
        piped: bool,
    ) -> Result<Call, String> {
        let count = arguments.len() + usize::from(piped);
        function.check(&arguments, count).map_err(|why| format!("{}: {why}", function.name))?;
        self.check_default(function, arguments.first(), arguments.get(1));
        match function.body {
            Body::Clock(_) => self.uses.clock = true,
            Body::Enriched(what, _) => {
                self.uses.enrich.push((what, function.name));
            }
            _ => {}
        }
        Ok(Call { function, arguments })
    }

    /// Works out now a clock test whose arguments are all written down.
    fn finish(&mut self, call: Call) -> Result<Expr, String> {
        let literals: Option<Vec<_>> =
            call.arguments.iter().map(|a| a.literal().cloned()).collect();
        match (&call.function.body, literals) {
            (Body::Clock(read), Some(literals)) => {
                let (calendar, zone) =
                    read(&literals).map_err(|why| format!("{}: {why}", call.function.name))?;
                Ok(Expr::Clock(calendar, zone))
            }
            _ => Ok(Expr::Call(call)),
        }
    }

    fn operand(&mut self, tokens: &mut Tokens<'s>) -> Result<Expr, String> {
        let (base, keys) = match tokens.next() {
            Some(Token::Literal(value)) => (Expr::Literal(value), Vec::new()),
            Some(Token::Dot(keys)) => (Expr::Dot, keys),
            Some(Token::Variable("", keys)) => (Expr::Root, keys),
            Some(Token::Variable(name, keys)) => (Expr::Variable(self.slot(name)?), keys),
            Some(Token::Word(word, keys)) => self.word(word, keys)?,
            Some(Token::Open) => {
                self.depth += 1;
                self.reach(self.depth)?;
                let inner = self.pipeline(tokens)?;
                self.depth -= 1;
                match tokens.next() {
                    Some(Token::Close(keys)) => (inner, keys),
                    _ => return Err("a ( has no )".into()),
                }
            }
            Some(Token::Comma) => {
                return Err("arguments are set apart by spaces, not commas".into());
            }
            Some(Token::Declare | Token::Assign) => {
                return Err("only a variable at the start can be assigned to".into());
            }
            Some(Token::Close(_) | Token::Pipe) | None => return Err("a value is missing".into()),
        };
        // A key given to `index` counts too.
        let names =
            |key| keys.contains(&key) || base.literal().is_some_and(|text| text.text() == key);
        self.uses.managed_fields |= names("managedFields");
        self.uses.children |= names("children");
        Ok(if keys.is_empty() { base } else { Expr::Field(base.into(), Path::from_segments(keys)) })
    }

    fn word(&mut self, word: &str, keys: Vec<&'s str>) -> Result<(Expr, Vec<&'s str>), String> {
        let value = match word {
            "true" | "false" => Expr::Literal(Value::Bool(word == "true")),
            "nil" => Expr::Literal(Value::Missing),
            _ if KEYWORDS.contains(&word) => return Err(format!("{word} must start its action")),
            _ => {
                if let Some(note) = self.scope.note(word) {
                    self.reach(self.depth + 1 + note.uses.depth)?;
                    self.uses.absorb(&note.uses);
                    Expr::Note(word.into(), note.clone())
                } else if let Some(function) = self.function(word) {
                    let call = self.checked(function, Vec::new(), false)?;
                    self.finish(call)?
                } else {
                    return Ok((self.sentinel(word, &keys)?, Vec::new()));
                }
            }
        };
        Ok((value, keys))
    }

    /// Any other word. The scope says afterwards whether it is declared, since a note is compiled
    /// before anybody knows where it will be called.
    fn sentinel(&mut self, name: &str, keys: &[&str]) -> Result<Expr, String> {
        self.uses.sentinels.push(name.into());
        match keys {
            [] => Ok(Expr::Sentinel(name.into())),
            [end @ ("from" | "to")] => {
                self.uses.captures.push(name.into());
                Ok(Expr::Capture(format!("{name}.{end}").into()))
            }
            _ => Err(format!(
                "a field starts with a dot, as in .{name}.{}, and a sentinel has only .from and .to",
                keys.join(".")
            )),
        }
    }
}

fn at_stage_end(tokens: &mut Tokens) -> bool {
    matches!(tokens.peek(), None | Some(Token::Pipe | Token::Close(_)))
}

/// Takes the keyword that starts an action. Empty if there is none.
fn keyword<'s>(tokens: &mut Tokens<'s>) -> &'s str {
    let starts = |word: &str| KEYWORDS.contains(&word) && !matches!(word, "true" | "false" | "nil");
    match tokens
        .next_if(|t| matches!(t, Token::Word(word, keys) if keys.is_empty() && starts(word)))
    {
        Some(Token::Word(word, _)) => word,
        _ => "",
    }
}

/// Takes `$item :=` or `$key, $item :=`, or the same with `=`. Says whether they are declared.
fn range_variables<'s>(tokens: &mut Tokens<'s>) -> (Vec<&'s str>, bool) {
    use Token::{Assign, Comma, Declare, Variable};
    let (names, are_new) = match &tokens.clone().take(4).collect::<Vec<_>>()[..] {
        [Variable(item, _), how @ (Declare | Assign), ..] => (vec![*item], matches!(how, Declare)),
        [Variable(key, _), Comma, Variable(item, _), how @ (Declare | Assign)] => {
            (vec![*key, *item], matches!(how, Declare))
        }
        _ => Default::default(),
    };
    tokens.take(2 * names.len()).for_each(drop);
    (names, are_new)
}
