//! The functions that templates can call.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;

use super::{Expr, printf};
use crate::expr::Enrich;
use crate::expr::calendar::{self, Calendar};
use crate::expr::value::{LONGEST_TEXT, Value, too_long};

type Answer<'a> = Result<Value<'a>, String>;
type Plain = for<'a> fn(&[Value<'a>]) -> Answer<'a>;
type ClockTest = Result<(Calendar, Option<TimeZone>), String>;

#[derive(Debug)]
pub(in crate::expr) struct Function {
    pub name: &'static str,
    /// Checked at load, so a body may index its arguments freely.
    arity: RangeInclusive<usize>,
    pub(super) body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    Plain(Plain),
    /// `and` and `or`: gives the first argument with this truth, and evaluates no more.
    StopsAt(bool),
    /// Reads its arguments as a test on the clock.
    Clock(fn(&[Value]) -> ClockTest),
    /// Reads what `enrich` attached to a child.
    Enriched(Enrich, Plain),
}

const ANY: usize = usize::MAX;

const fn plain(name: &'static str, arity: RangeInclusive<usize>, run: Plain) -> Function {
    Function { name, arity, body: Body::Plain(run) }
}

const fn clock(
    name: &'static str,
    arity: RangeInclusive<usize>,
    read: fn(&[Value]) -> ClockTest,
) -> Function {
    Function { name, arity, body: Body::Clock(read) }
}

const fn enriched(name: &'static str, what: Enrich, run: Plain) -> Function {
    Function { name, arity: 1..=1, body: Body::Enriched(what, run) }
}

static FUNCTIONS: &[Function] = &[
    Function { name: "and", arity: 1..=ANY, body: Body::StopsAt(false) },
    Function { name: "or", arity: 1..=ANY, body: Body::StopsAt(true) },
    plain("not", 1..=1, |a| Ok(Value::Bool(!a[0].is_true()))),
    plain("eq", 2..=ANY, |a| Ok(Value::Bool(a[1..].iter().any(|other| a[0].equals(other))))),
    plain("ne", 2..=2, |a| Ok(Value::Bool(!a[0].equals(&a[1])))),
    plain("lt", 2..=2, |a| ordered(a, Ordering::is_lt)),
    plain("le", 2..=2, |a| ordered(a, Ordering::is_le)),
    plain("gt", 2..=2, |a| ordered(a, Ordering::is_gt)),
    plain("ge", 2..=2, |a| ordered(a, Ordering::is_ge)),
    plain("len", 1..=1, |a| Ok(Value::Int(a[0].length()? as i64))),
    plain("index", 1..=ANY, |a| a[1..].iter().try_fold(a[0].clone(), |at, key| at.index(key))),
    plain("get", 1..=ANY, |a| {
        a[1..].iter().try_fold(a[0].clone(), |at, key| match at.type_name() {
            "map" => at.index(key),
            _ => Ok(Value::Missing),
        })
    }),
    plain("default", 2..=2, |a| Ok(a[usize::from(a[1].is_true())].clone())),
    plain("print", 0..=ANY, print),
    plain("printf", 1..=ANY, |a| printf::printf(&a[0].text(), &a[1..]).map(Value::from)),
    plain("toInt", 1..=1, |a| a[0].truncated().map(Value::Int)),
    plain("toFloat", 1..=1, |a| a[0].float().map(Value::Float)),
    plain("toBool", 1..=1, |a| a[0].boolean().map(Value::Bool)),
    plain("toString", 1..=1, |a| Ok(Value::Text(a[0].clone().into_text()))),
    plain("toJson", 1..=1, |a| Ok(a[0].to_json()?.to_string().into())),
    plain("toLower", 1..=1, |a| Ok(a[0].text().to_lowercase().into())),
    plain("toUpper", 1..=1, |a| Ok(a[0].text().to_uppercase().into())),
    plain("add", 2..=2, |a| arithmetic(a, i64::checked_add, |x, y| x + y)),
    plain("sub", 2..=2, |a| arithmetic(a, i64::checked_sub, |x, y| x - y)),
    plain("mul", 2..=2, |a| arithmetic(a, i64::checked_mul, |x, y| x * y)),
    plain("div", 2..=2, |a| arithmetic(a, i64::checked_div, |x, y| x / y)),
    clock("weekday", 0..=1, |a| Ok((Calendar::Days(Calendar::WEEKDAYS), zone(a.first())?))),
    clock("weekend", 0..=1, |a| Ok((Calendar::Days(Calendar::WEEKEND), zone(a.first())?))),
    clock("timeInWindow", 2..=3, |a| {
        let time = |value: &Value| calendar::time_of_day(&value.text());
        Ok((Calendar::window(time(&a[0])?, time(&a[1])?)?, zone(a.get(2))?))
    }),
    plain("allReplicasReady", 1..=1, |a| {
        let number =
            |part: &str, key: &str, absent| match a[0].index(&part.into())?.index(&key.into())? {
                Value::Missing => Ok(absent),
                found => found.whole(),
            };
        Ok(Value::Bool(number("status", "readyReplicas", 0)? == number("spec", "replicas", 1)?))
    }),
    enriched("podNames", Enrich::Pods, |a| Ok(listed(of_pods(&a[0], "name")?))),
    enriched("podMaxRestarts", Enrich::Pods, |a| {
        let mut counts = of_pods(&a[0], "restartCount")?.into_iter();
        counts.try_fold(0, |most, count| Ok(count.whole()?.max(most))).map(Value::Int)
    }),
    enriched("podContainerReasons", Enrich::Pods, |a| {
        let mut all = Vec::new();
        for reasons in of_pods(&a[0], "reasons")? {
            all.extend(reasons.members()?.map(|(_, reason)| reason));
        }
        Ok(listed(all))
    }),
    enriched("hasWarnings", Enrich::Events, |a| {
        Ok(Value::Bool(count(&a[0], Enrich::Events, None)?.is_true()))
    }),
    enriched("podCount", Enrich::Pods, |a| count(&a[0], Enrich::Pods, None)),
    enriched("readyPodCount", Enrich::Pods, |a| count(&a[0], Enrich::Pods, Some("ready"))),
    enriched("hasCrashingPod", Enrich::Pods, |a| {
        Ok(Value::Bool(count(&a[0], Enrich::Pods, Some("crashing"))?.is_true()))
    }),
    enriched("warningCount", Enrich::Events, |a| count(&a[0], Enrich::Events, None)),
    enriched("firstWarning", Enrich::Events, |a| {
        let mut warnings = a[0].index(&Enrich::Events.key().into())?.members()?;
        let first = warnings.next().map_or(Value::Missing, |(_, first)| first);
        Ok(Value::Text(first.index(&"message".into())?.into_text()))
    }),
];

pub(in crate::expr) fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.name == name)
}

pub(in crate::expr) fn names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS.iter().map(|function| function.name)
}

impl Function {
    /// Finds at load what it can of a bad call. `count` includes a piped value.
    pub(super) fn check(&self, arguments: &[Expr], count: usize) -> Result<(), String> {
        if !self.arity.contains(&count) {
            let wanted = match (*self.arity.start(), *self.arity.end()) {
                (1, 1) => "1 argument".to_owned(),
                (least, ANY) => format!("{least} or more arguments"),
                (least, most) if least == most => format!("{least} arguments"),
                (least, most) => format!("{least} or {most} arguments"),
            };
            return Err(format!("it takes {wanted}, not {count}"));
        }
        match (self.name, arguments.first().and_then(Expr::literal)) {
            ("printf", Some(format)) => printf::check(&format.text(), count - 1),
            _ => Ok(()),
        }
    }
}

fn ordered<'a>(pair: &[Value<'a>], wanted: fn(Ordering) -> bool) -> Answer<'a> {
    let order = match pair {
        [Value::Text(left), Value::Text(right)] => left.cmp(right),
        // A captured `1.1` beside `1.1.2`.
        [left, right]
            if pair.iter().all(|one| one.as_text().is_some())
                && pair.iter().any(|one| one.as_number().is_none()) =>
        {
            left.as_text().cmp(&right.as_text())
        }
        _ => pair[0].compare(&pair[1])?,
    };
    Ok(Value::Bool(wanted(order)))
}

/// As in Go, a space goes between two values when neither is text.
fn print<'a>(values: &[Value<'a>]) -> Answer<'a> {
    let mut out = String::new();
    for (at, value) in values.iter().enumerate() {
        let is_text = |value: &Value| value.is_blank() || value.as_text().is_some();
        if at > 0 && !is_text(value) && !is_text(&values[at - 1]) {
            out.push(' ');
        }
        out.push_str(&value.text());
        if out.len() > LONGEST_TEXT {
            return Err(too_long());
        }
    }
    Ok(out.into())
}

fn arithmetic<'a>(
    pair: &[Value<'a>],
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(f64, f64) -> f64,
) -> Answer<'a> {
    match (pair[0].number()?, pair[1].number()?) {
        (Value::Int(left), Value::Int(right)) => whole(left, right).map(Value::Int),
        (left, right) => {
            Some(real(left.float()?, right.float()?)).filter(|n| n.is_finite()).map(Value::Float)
        }
    }
    .ok_or_else(|| format!("{} and {} give no number", pair[0].shown(), pair[1].shown()))
}

fn zone(name: Option<&Value>) -> Result<Option<TimeZone>, String> {
    let name = name.map(Value::text).filter(|name| !name.is_empty());
    name.map(|name| calendar::zone(&name)).transpose()
}

/// This field of each of a child's pods.
fn of_pods<'a>(child: &Value<'a>, field: &str) -> Result<Vec<Value<'a>>, String> {
    let pods = child.index(&Enrich::Pods.key().into())?.members()?;
    pods.map(|(_, pod)| pod.index(&field.into())).collect()
}

/// Each different text once, with commas between.
fn listed<'a>(values: Vec<Value>) -> Value<'a> {
    let mut seen = HashSet::new();
    let texts = values.into_iter().map(Value::into_text);
    let texts = texts.filter(|text| !text.is_empty() && seen.insert(text.clone()));
    texts.collect::<Vec<_>>().join(", ").into()
}

/// How many of a child's pods or warnings there are, or how many have `flag` set.
fn count<'a>(child: &Value<'a>, what: Enrich, flag: Option<&'static str>) -> Answer<'a> {
    let mut total = 0;
    for (_, item) in child.index(&what.key().into())?.members()? {
        total +=
            i64::from(flag.map_or(Ok(true), |flag| item.index(&flag.into()).map(|v| v.is_true()))?);
    }
    Ok(Value::Int(total))
}
