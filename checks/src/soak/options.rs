//! The soak's command line.

use std::str::FromStr;

pub const USAGE: &str = "\
usage: scripts/stress [OPTION VALUE]...
       scripts/stress --lopsided [--help]     count costs under one-sided loads instead

Loads one queue from many threads and checks its guarantees as it runs. Exit status: 0 if they held,
1 on a violation, 2 on bad usage.

  --threads N      half of them add and the rest work (default: the cores, and at least 4)
  --keys N         keys that are added again and again (default: 10000)
  --mix MIX        all (default), plain, events, timers, churn, batches, or weights such as add=8,retry=1
  --seconds N      stop after this long (default: 10, unless --operations is given)
  --operations N   stop after this many calls of the queue; k, M and G may follow a number
  --capacity N     limit the queue, so that producers are refused and wait (default: none)
  --groups N       share the queue fairly between this many groups of keys (default: none)
  --group-cap N    let so many of a group run at once; needs --groups (default: any number)
  --seed N         the seed of each thread's choices (default: random)

The weights of a mix. Producers choose among the first ten, and workers among the last six:
  add       a plain add                        timer     a short timer on a key
  payload   an add with a payload and a lane   cancel    a timer on a new key, then moved or cancelled
  event     an event                           remove    an add of a new key, then its removal
  new       an add of a key never seen before  look      a key's state and payload
  adds      a batch of plain adds              batch     a batch of events
  done      succeed (default: 100)             retry     fail
  requeue   succeed, and run again soon        defer     put the work off for a moment
  gather    take in the key's events first     many      take and finish a batch of work";

/// In the order of the weights.
const NAMES: [&str; 16] = [
    "add", "payload", "event", "new", "timer", "cancel", "remove", "look", "adds", "batch", "done",
    "retry", "requeue", "defer", "gather", "many",
];
/// The producers' weights come first.
const OFFERS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offer {
    Add,
    Payload,
    Event,
    New,
    Timer,
    Cancel,
    Remove,
    Look,
    Adds,
    Events,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done,
    Retry,
    Requeue,
    Defer,
    Gather,
    Many,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix([u32; NAMES.len()]);

fn pick<T: Copy>(options: &[T], weights: &[u32], rng: &mut fastrand::Rng) -> T {
    let mut left = rng.u32(..weights.iter().sum::<u32>());
    let chosen = weights.iter().position(|&weight| {
        let hit = left < weight;
        left = left.saturating_sub(weight);
        hit
    });
    options[chosen.expect("the draw is below the sum")]
}

impl Mix {
    pub fn offer(&self, rng: &mut fastrand::Rng) -> Offer {
        use Offer::*;
        pick(
            &[Add, Payload, Event, New, Timer, Cancel, Remove, Look, Adds, Events],
            &self.0[..OFFERS],
            rng,
        )
    }

    pub fn ending(&self, rng: &mut fastrand::Rng) -> Ending {
        use Ending::*;
        pick(&[Done, Retry, Requeue, Defer, Gather, Many], &self.0[OFFERS..], rng)
    }
}

impl FromStr for Mix {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = match text {
            "all" => {
                "add=50,payload=15,event=20,new=8,timer=3,cancel=2,remove=1,look=1,adds=1,batch=1,\
                 retry=3,requeue=1,defer=1,gather=5,many=5"
            }
            "plain" => "add=1",
            "events" => "event=30,batch=1,retry=2,defer=1,gather=5",
            "timers" => "add=2,timer=4,cancel=4,retry=20,requeue=20,defer=10",
            "churn" => "new=9,remove=1",
            "batches" => "adds=1,batch=1,many=400,retry=1",
            weights => weights,
        };
        let mut weights = NAMES.map(|name| if name == "done" { 100 } else { 0 });
        for part in text.split(',') {
            let (name, weight) = part.split_once('=').unwrap_or((part, "1"));
            let at = NAMES.iter().position(|known| *known == name);
            let at = at.ok_or_else(|| format!("{name:?} is neither a mix nor one of {NAMES:?}"))?;
            let weight: Result<u16, _> = weight.parse();
            weights[at] = weight.map_err(|_| format!("{name} needs a weight to 65535"))?.into();
        }
        if (0..OFFERS).all(|at| weights[at] == 0 || NAMES[at] == "look") {
            return Err("it adds nothing".into());
        } else if weights[OFFERS] == 0 {
            return Err("done needs a weight, or no work would ever end".into());
        }
        Ok(Self(weights))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub threads: usize,
    pub keys: usize,
    pub mix: Mix,
    pub seconds: Option<u64>,
    pub operations: Option<u64>,
    pub capacity: Option<usize>,
    pub groups: Option<usize>,
    pub group_cap: Option<usize>,
    pub seed: u64,
}

fn number(text: &str, least: u64, most: u64) -> Result<u64, String> {
    let scaled = [("k", 1_000), ("M", 1_000_000), ("G", 1_000_000_000), ("", 1)]
        .into_iter()
        .find_map(|(unit, scale)| text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(scale));
    let fits = scaled.filter(|number| (least..=most).contains(number));
    fits.ok_or_else(|| format!("{text:?} is not a whole number from {least} to {most}"))
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self {
            threads: std::thread::available_parallelism().map_or(0, usize::from).clamp(4, 1024),
            keys: 10_000,
            mix: "all".parse()?,
            seconds: None,
            operations: None,
            capacity: None,
            groups: None,
            group_cap: None,
            seed: fastrand::u32(..).into(),
        };
        while let Some(argument) = arguments.next() {
            let (name, value) = match argument.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (argument.as_str(), arguments.next()),
            };
            options.set(name, value).map_err(|problem| format!("{name}: {problem}"))?;
        }
        if options.keys * options.producers() > 1 << 28 {
            return Err("--keys times --threads is too large: the records would pass 2 GB".into());
        }
        if options.group_cap.is_some() && options.groups.is_none() {
            return Err("--group-cap: needs --groups".into());
        }
        options.seconds = options.seconds.or(options.operations.is_none().then_some(10));
        Ok(options)
    }

    fn set(&mut self, name: &str, value: Option<String>) -> Result<(), String> {
        let value = value.as_deref().ok_or("needs a value");
        match name {
            "--threads" => self.threads = number(value?, 2, 1024)? as usize,
            "--keys" => self.keys = number(value?, 1, 100_000_000)? as usize,
            "--mix" => self.mix = value?.parse()?,
            "--seconds" => self.seconds = Some(number(value?, 1, u32::MAX.into())?),
            "--operations" => self.operations = Some(number(value?, 1, i64::MAX as u64)?),
            "--capacity" => self.capacity = Some(number(value?, 1, u32::MAX.into())? as usize),
            "--groups" => self.groups = Some(number(value?, 1, 100_000_000)? as usize),
            "--group-cap" => self.group_cap = Some(number(value?, 1, 1024)? as usize),
            "--seed" => self.seed = number(value?, 0, u64::MAX)?,
            _ => return Err("no such option".into()),
        }
        Ok(())
    }

    pub fn producers(&self) -> usize {
        self.threads / 2
    }
}
