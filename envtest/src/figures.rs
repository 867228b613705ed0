//! Measurements that several benchmarks take, and how figures are printed.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use anyhow::Result;
use weir_envtest::{Call, ClusterId, Fleet, TestEnv};

/// Between two edits, so that each meets the operator as it is without the other.
const PAUSE: Duration = Duration::from_millis(100);

/// One row of the table, which alone goes to standard output.
pub fn row(measure: impl Display, result: impl Display) {
    println!("{:<58} {result}", measure.to_string());
}

/// A total and its parts, largest first, each divided by `per`.
pub fn breakdown(measure: &str, counts: BTreeMap<String, u64>, per: f64) {
    row(measure, format_args!("{:.1}", counts.values().sum::<u64>() as f64 / per));
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    for (part, count) in counts {
        row(format_args!("    {part}"), format_args!("{:.2}", count as f64 / per));
    }
}

/// By verb and resource. Calls that were refused count too, on a line of their own.
pub fn tally<'a>(calls: impl IntoIterator<Item = &'a Call>) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for Call { verb, resource, code, .. } in calls {
        let refusal = if *code >= 400 { format!(" ({code})") } else { String::new() };
        *counts.entry(format!("{verb} {resource}{refusal}")).or_default() += 1;
    }
    counts
}

#[derive(Clone, Copy)]
pub struct Delays {
    pub median: Duration,
    pub worst: Duration,
    count: usize,
}

impl Delays {
    pub fn of(mut delays: Vec<Duration>) -> Self {
        delays.sort();
        let at = |index| delays.get(index).copied().unwrap_or_default();
        Self { median: at(delays.len() / 2), worst: at(delays.len().saturating_sub(1)), count: delays.len() }
    }
}

impl Display for Delays {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "median {} ms, worst of {} {} ms", self.median.as_millis(), self.count, self.worst.as_millis())
    }
}

/// `count` of `members`, evenly spaced, with repeats if there are too few.
pub fn sample(members: &[usize], count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |index| members[index * members.len() / count])
}

pub struct Edits {
    /// From sending the edit until `observedGeneration` has followed.
    pub seen: Delays,
    /// The part of that which the API server took to store the edit.
    pub stored: Delays,
}

pub async fn time_edits(env: &TestEnv, fleet: &Fleet, members: impl Iterator<Item = usize>) -> Result<Edits> {
    let (mut seen, mut stored) = (Vec::new(), Vec::new());
    for member in members {
        let sent = Instant::now();
        let generation = fleet.edit(env, member).await?;
        stored.push(sent.elapsed());
        seen.push(fleet.moment(member, "to show its edit", |it| it.observed_generation >= generation).await? - sent);
        tokio::time::sleep(PAUSE).await;
    }
    Ok(Edits { seen: Delays::of(seen), stored: Delays::of(stored) })
}

/// The longest time between two polls of the same job.
pub fn longest_between(polls: &[(ClusterId, Instant)]) -> Duration {
    let mut last = HashMap::new();
    polls.iter().filter_map(|(id, time)| Some(*time - last.insert(id, *time)?)).max().unwrap_or_default()
}

/// The longest that any of `members` went without a poll between two moments.
pub fn longest_gap(polls: &[(ClusterId, Instant)], members: &[usize], from: Instant, to: Instant) -> Duration {
    let mut last: HashMap<_, _> = members.iter().map(|member| (Fleet::name(*member), from)).collect();
    let gaps = polls.iter().filter_map(|(id, time)| Some(*time - std::mem::replace(last.get_mut(&id.name)?, *time)));
    let between = gaps.max().unwrap_or_default();
    last.into_values().map(|time| to - time).fold(between, Duration::max)
}
