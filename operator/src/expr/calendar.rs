//! Tests on the clock: times of day, days of the week and cron windows.

use std::time::Duration;

use croner::parser::{CronParser, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;

const DAY: u32 = 86_400;

pub(super) const DAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// A set of instants, given a zone.
#[derive(Debug)]
pub(super) enum Calendar {
    /// Seconds since local midnight. The start is in and the end is out; a start after the end
    /// wraps past midnight.
    Window { start: u32, end: u32 },
    /// One bit a day, Monday lowest.
    Days(u8),
    /// Open for `length` from each time that the schedule fires.
    Cron { schedule: Box<croner::Cron>, length: Duration },
}

impl Calendar {
    pub const WEEKDAYS: u8 = 0b001_1111;
    pub const WEEKEND: u8 = 0b110_0000;

    pub fn window(start: u32, end: u32) -> Result<Self, String> {
        if start == end || (start, end) == (DAY, 0) {
            return Err("the window starts when it ends, so it is never open".into());
        }
        Ok(Self::Window { start, end })
    }

    pub fn contains(&self, now: Timestamp, zone: &TimeZone) -> Result<bool, String> {
        match self {
            &Self::Window { start, end } => {
                let time = zone.to_datetime(now).time();
                let at = time.hour() as u32 * 3600 + time.minute() as u32 * 60;
                let at = at + time.second() as u32;
                Ok(if start < end { (start..end).contains(&at) } else { at >= start || at < end })
            }
            Self::Days(days) => {
                Ok(days >> zone.to_datetime(now).weekday().to_monday_zero_offset() & 1 == 1)
            }
            Self::Cron { schedule, length } => {
                // Open if it has fired since `length` ago. It fires on whole seconds only.
                let since = now.checked_sub(*length).map_err(|error| error.to_string())?;
                let since = Timestamp::from_second(since.as_second()).unwrap_or(since);
                let fired = schedule
                    .find_next_occurrence(&since.to_zoned_datetime(zone.clone()), false)
                    .map_err(|error| format!("cron {:?}: {error}", schedule.as_str()))?;
                Ok(fired.timestamp() <= now)
            }
        }
    }
}

/// Reads `HH:MM` or `HH:MM:SS`, up to `24:00`, as seconds since midnight.
pub(super) fn time_of_day(text: &str) -> Result<u32, String> {
    let number = |part: &str, shortest| {
        let fits = (shortest..=2).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
        part.parse::<u32>().ok().filter(|n| fits && *n < 60)
    };
    let read = || {
        let mut parts = text.trim().splitn(3, ':');
        let (hour, minute) = (number(parts.next()?, 1)?, number(parts.next()?, 2)?);
        let second = parts.next().map_or(Some(0), |part| number(part, 2))?;
        Some(hour * 3600 + minute * 60 + second).filter(|seconds| *seconds <= DAY)
    };
    read().ok_or_else(|| format!("{text:?} is not a time of day: write HH:MM, from 00:00 to 24:00"))
}

/// The bit of a day that is named in full or by its first three letters, in any case.
pub(super) fn day(text: &str) -> Option<u8> {
    let named = |day: &&str| day.eq_ignore_ascii_case(text) || day[..3].eq_ignore_ascii_case(text);
    DAY_NAMES.iter().position(named).map(|index| 1 << index)
}

pub(super) fn zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        format!("unknown time zone {name:?}: use an IANA name, such as Europe/Lisbon")
    })
}

/// Reads five cron fields, or a name such as `@daily`.
pub(super) fn schedule(text: &str) -> Result<Box<croner::Cron>, String> {
    let fields = text.split_whitespace().count();
    if fields != 5 && !text.trim_start().starts_with('@') {
        return Err(format!(
            "bad cron {text:?}: it needs 5 fields (minute hour day month weekday), not {fields}"
        ));
    }
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .sloppy_ranges(true);
    let schedule =
        parser.build().parse(text).map_err(|error| format!("bad cron {text:?}: {error}"))?;
    // Otherwise every event would search thousands of years for the 30th of February.
    match schedule
        .find_next_occurrence(&jiff::civil::DateTime::constant(2000, 1, 1, 0, 0, 0, 0), true)
    {
        Ok(_) => Ok(Box::new(schedule)),
        Err(_) => Err(format!("bad cron {text:?}: no date ever matches it")),
    }
}
