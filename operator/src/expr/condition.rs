//! One entry of a `when:` or `or:` list.

use std::fmt;
use std::sync::Arc;

use jiff::tz::TimeZone;
use keyq_kube::object::Path;
use keyq_kube::{BoxError, Builtin, Facts};

use super::calendar::{self, Calendar, DAY_NAMES};
use super::field::{OPERATORS, Reader, Test};
use super::template::Uses;
use super::value::Value;
use super::{How, Input, Read, Scope, Template, format_duration, parse_duration};
use crate::text::excerpt;
use crate::yaml::{Block, Entry, Shape, Type, field};

const MANY: Type = Type::List(&Type::Scalar);

pub(crate) static CONDITION: Shape = Shape::new(
    "condition",
    &[
        field("field", Type::Text, "What to test: a dotted path into the object, or a template."),
        field("exists", Type::Bool, "The field is there, and not null."),
        field("notExists", Type::Bool, "The field is absent or null."),
        field("equals", Type::Scalar, "The field is this."),
        field("notEquals", Type::Scalar, "The field is anything else."),
        field("prefix", Type::Scalar, "The field starts with this."),
        field("notPrefix", Type::Scalar, "The field does not start with this."),
        field("suffix", Type::Scalar, "The field ends with this."),
        field("notSuffix", Type::Scalar, "The field does not end with this."),
        field(
            "contains",
            Type::Scalar,
            "This is part of the text, an item of the list or a key of the map.",
        ),
        field("notContains", Type::Scalar, "The opposite of `contains`."),
        field("regex", Type::Text, "This pattern matches somewhere in the field."),
        field("greaterThan", Type::Text, "The field is a number above this."),
        field("lessThan", Type::Text, "The field is a number below this."),
        field("greaterThanOrEqual", Type::Text, "The field is at least this."),
        field("lessThanOrEqual", Type::Text, "The field is at most this."),
        field("min", Type::Text, "The field is at least this."),
        field("max", Type::Text, "The field is at most this."),
        field("between", MANY, "The field is in this range, ends included: \"1,10\"."),
        field("notBetween", MANY, "The field is outside this range."),
        field("in", MANY, "The field is one of these: a list, or \"a,b\"."),
        field("notIn", MANY, "The field is none of these."),
        field("operator", Type::OneOf(&OPERATORS), "The test by name, to go with `value`."),
        field("value", MANY, "What `operator` holds the field against."),
        field("time", Type::Block(&TIME), "A window in each day, which may wrap past midnight."),
        field("dayOfWeek", Type::Block(&DAYS), "Some days of the week."),
        field("cron", Type::Text, "A window that opens whenever this five-field schedule fires."),
        field("duration", Type::Duration, "How long the `cron` window stays open. Default 1m."),
        field("timezone", Type::Text, "The IANA zone for a test on the clock. Default UTC."),
        field("negate", Type::Bool, "Inverts this condition."),
    ],
);

static TIME: Shape = Shape::new(
    "timeWindow",
    &[
        field("after", Type::Text, "HH:MM, included. Default 00:00."),
        field("before", Type::Text, "HH:MM, not included. Default 24:00."),
        field("timezone", Type::Text, "The IANA zone, if it is not given beside `time`."),
    ],
);

static DAYS: Shape = Shape::new(
    "dayOfWeek",
    &[
        field("weekday", Type::Bool, "Monday to Friday."),
        field("weekend", Type::Bool, "Saturday and Sunday."),
        field("in", Type::List(&Type::Text), "These days, such as Monday or Mon."),
        field("notIn", Type::List(&Type::Text), "All but these days."),
        field("timezone", Type::Text, "The IANA zone, if it is not given beside `dayOfWeek`."),
    ],
);

/// One compiled test. It prints as words.
#[derive(Clone, Debug)]
pub(crate) struct Condition(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    kind: Kind,
    inverted: bool,
    zone: Option<TimeZone>,
    uses: Uses,
    words: String,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each condition, behind an Arc")]
enum Kind {
    Field(Subject, Test),
    Clock(Calendar),
}

#[derive(Debug)]
enum Subject {
    Path(Path),
    Template(Template),
}

/// A test as read: what it is, whether its answer is inverted, and its words.
type Found = Option<(Kind, bool, String)>;

impl Condition {
    /// Compiles one item of a `when:` or `or:` list, or reports all that is wrong with it.
    pub fn read(entry: Entry, scope: &Scope) -> Option<Self> {
        let block = entry.block(&CONDITION)?;
        let negate = block.get("negate").map_or(Some(false), Entry::boolean);
        let mut zone_entry = block.get("timezone");
        let mut reader = Reader { scope, uses: Uses::default() };

        let read = the_one_test(&block).and_then(|(name, test)| {
            let shape = match name {
                "time" => &TIME,
                "dayOfWeek" => &DAYS,
                "cron" => return read_cron(test, block.get("duration")),
                _ => return read_field(&block, name, test, &mut reader),
            };
            let inner = test.block(shape)?;
            if let Some(again) = inner.get("timezone")
                && zone_entry.replace(again).is_some()
            {
                again.error("`timezone` is given twice");
            }
            if name == "time" { read_time(&inner) } else { read_days(&inner) }
        });
        let zone = zone_entry.map(|entry| entry.parse(calendar::zone));
        let (kind, inverted, mut words) = read?;

        let mut uses = reader.uses;
        scope.take_in(&mut uses);
        scope.review(&uses, entry);
        uses.clock |= matches!(kind, Kind::Clock(_));
        if let Some(entry) = zone_entry {
            if !uses.clock {
                entry.error("`timezone` does nothing here: this condition does not read the clock");
            }
            words = format!("{words} in {}", entry.scalar()?);
        }
        if negate? {
            words = format!("not ({words})");
        }
        let zone = zone.map_or(Some(None), |zone| zone.map(Some))?;
        Some(Self(Arc::new(Compiled { kind, inverted: inverted != negate?, zone, uses, words })))
    }

    pub fn evaluate(&self, input: &Input) -> Result<bool, String> {
        let input = &Input { zone: self.0.zone.as_ref(), ..*input };
        let holds = match &self.0.kind {
            Kind::Field(Subject::Path(path), test) => {
                test.holds(&Value::Root(input).get(path), input)
            }
            Kind::Field(Subject::Template(template), Test::Exists) => {
                template.evaluate(input).map(|value| !value.is_blank())
            }
            Kind::Field(Subject::Template(template), test) => {
                template.evaluate(input).and_then(|value| test.holds(&value, input))
            }
            Kind::Clock(calendar) => input.is_in(calendar, None),
        };
        holds.map(|holds| holds != self.0.inverted).map_err(|why| self.0.uses.discreet(why))
    }

    /// The sentinels that it mentions, even through a note.
    pub fn sentinels(&self) -> &[String] {
        &self.0.uses.sentinels
    }

    pub fn uses(&self) -> &Uses {
        &self.0.uses
    }

    pub fn uses_clock(&self) -> bool {
        self.0.uses.clock
    }

    pub fn reads_children(&self) -> bool {
        self.0.uses.children
    }

    /// Whether it reads `metadata.managedFields`, which a watch keeps only when asked to.
    pub fn reads_managed_fields(&self) -> bool {
        self.0.uses.managed_fields
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.words)
    }
}

impl keyq_kube::Condition for Condition {
    fn holds(&self, facts: &Facts<'_>) -> Result<bool, BoxError> {
        Ok(self.evaluate(&Input::new(facts))?)
    }

    fn sentinels(&self) -> &[String] {
        self.sentinels()
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Finds the key that names the test, and reports keys that do not go with it.
fn the_one_test<'a>(block: &Block<'a>) -> Option<(&'static str, Entry<'a>)> {
    let on_clock = |name| matches!(name, "time" | "dayOfWeek" | "cron");
    let is_test = |name| on_clock(name) || name == "operator" || OPERATORS.contains(&name);
    let mut tests = block.fields().filter(|(name, _)| is_test(*name));
    let Some((name, entry)) = tests.next() else {
        // A misspelt test has been reported already.
        if ["time", "dayOfWeek", "cron", "operator"]
            .iter()
            .chain(&OPERATORS)
            .all(|n| block.lacks(n))
        {
            block.entry().error("this condition has no test").help(
                "give `field` with a test such as `equals` or `exists`, or `time`, `dayOfWeek` or `cron`",
            );
        }
        return None;
    };
    let on_field = block.get("field").filter(|_| on_clock(name)).map(|entry| ("field", entry));
    if let Some((other, place)) = tests.next().or(on_field) {
        place
            .error(format_args!("two tests in one condition: `{name}` and `{other}`"))
            .help("make each an item of its own");
        return None;
    }
    for (key, partner) in [("value", "operator"), ("duration", "cron")] {
        if let Some(stray) = block.get(key).filter(|_| name != partner) {
            stray.error(format_args!("`{key}` goes only with `{partner}`"));
        }
    }
    Some((name, entry))
}

fn read_field(block: &Block, key: &'static str, entry: Entry, reader: &mut Reader) -> Found {
    let place = block.require("field");
    let subject = place.and_then(|place| {
        place.parse(|text| match text.contains("{{") {
            true => reader.template(text.trim_end_matches('\n')).map(Subject::Template),
            false => Path::parse(text).map(Subject::Path).map_err(|error| error.to_string()),
        })
    });

    let operator = if key == "operator" { OPERATORS[entry.one_of(&OPERATORS)?] } else { key };
    let on_existence = matches!(operator, "exists" | "notExists");
    let value = match key {
        "operator" if on_existence => block.get("value"),
        "operator" => Some(block.require("value")?),
        _ => Some(entry),
    };
    let (test, inverted) = match value {
        Some(value) => reader.test(operator, value)?,
        None => (Test::Exists, operator == "notExists"),
    };

    let source = place?.scalar()?.trim_end();
    let words = match value.filter(|_| !on_existence) {
        Some(value) => {
            format!("{} {operator} {}", excerpt(source), excerpt(&value.texts().join(",")))
        }
        None => {
            format!("{} {}", excerpt(source), if inverted { "does not exist" } else { "exists" })
        }
    };
    if let Some(Subject::Path(path)) = &subject {
        let named = source.trim_start_matches('.');
        let scope = reader.scope;
        if Builtin::from_name(named).is_some() || scope.sentinels.iter().any(|s| s == named) {
            place?
                .warn(format_args!("`{named}` is read as a field of the object here"))
                .help(format_args!("for the sentinel, write \"{{{{ {named} }}}}\""));
        } else {
            let how = if on_existence { How::Glance } else { How::Test };
            reader.uses.reads.add(Read::new(path.segments(), how));
        }
        reader.uses.children |= path.segments().next() == Some("children");
        reader.uses.managed_fields |= path.reads_managed_fields();
    }
    Some((Kind::Field(subject?, test), inverted, words))
}

fn read_time(block: &Block) -> Found {
    if block.lacks("after") && block.lacks("before") {
        block.entry().error("`time` needs `after`, `before` or both");
        return None;
    }
    let [start, end] = [("after", "00:00"), ("before", "24:00")].map(|(key, default)| {
        let read = |text| calendar::time_of_day(text).map(|seconds| (seconds, text));
        block.get(key).map_or(read(default).ok(), |entry| entry.parse(read))
    });
    let ((start, from), (end, until)) = (start?, end?);
    let window = Calendar::window(start, end).map_err(|why| block.entry().error(why)).ok()?;
    Some((Kind::Clock(window), false, format!("the time is from {from} until {until}")))
}

fn read_days(block: &Block) -> Found {
    let tests: Vec<_> = block.fields().filter(|(name, _)| *name != "timezone").collect();
    let (name, entry) = match tests[..] {
        [one] => one,
        [(first, _), (second, place), ..] => {
            place.error(format_args!("two tests in one condition: `{first}` and `{second}`"));
            return None;
        }
        [] => {
            if ["weekday", "weekend", "in", "notIn"].iter().all(|name| block.lacks(name)) {
                block.entry().error("`dayOfWeek` needs `weekday`, `weekend`, `in` or `notIn`");
            }
            return None;
        }
    };
    let days = match name {
        "weekday" | "weekend" if entry.boolean()? == (name == "weekday") => Calendar::WEEKDAYS,
        "weekday" | "weekend" => Calendar::WEEKEND,
        _ => {
            let mut days = Some(0);
            for item in entry.list() {
                for word in item.text()?.split(',').map(str::trim) {
                    let day = calendar::day(word);
                    if day.is_none() {
                        let message = format!("`{}` is not a day of the week", excerpt(word));
                        item.error(message).suggest(word, DAY_NAMES);
                    }
                    days = days.zip(day).map(|(days, day)| days | day);
                }
            }
            if name == "in" { days? } else { !days? & 0b111_1111 }
        }
    };
    let names = (0..7).filter(|day| days >> day & 1 == 1).map(|day| DAY_NAMES[day]);
    let words = match days {
        0 => {
            entry.error("this leaves no day of the week");
            return None;
        }
        Calendar::WEEKDAYS => "it is a weekday".into(),
        _ => format!("it is {}", names.collect::<Vec<_>>().join(" or ")),
    };
    Some((Kind::Clock(Calendar::Days(days)), false, words))
}

fn read_cron(cron: Entry, duration: Option<Entry>) -> Found {
    let schedule = cron.parse(calendar::schedule);
    let length = duration.map_or(Some(std::time::Duration::from_secs(60)), |entry| {
        entry.parse(|text| match parse_duration(text)? {
            length if length.is_zero() => Err("a window of no length is never open".to_owned()),
            length => Ok(length),
        })
    })?;
    let words =
        format!("it is within {} after cron \"{}\"", format_duration(length), cron.scalar()?);
    Some((Kind::Clock(Calendar::Cron { schedule: schedule?, length }), false, words))
}
