//! Whatever Flink reports, decisions stay within their limits.

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};
use weir_autoscaler::{Outcome, Settings, State, cycle};
use weir_core::config::MemorySize;
use weir_core::flink::{Input, JobMetrics, MemoryMetrics, SourceMetrics, Spread, VertexMetrics};

use crate::rig::{ADAPTIVE, START, cluster, config};

#[derive(Clone, Debug)]
struct Case {
    adaptive: bool,
    floor: u32,
    ceiling: u32,
    down: f64,
    up: f64,
    quota: u32,
    others: Vec<(&'static str, &'static str)>,
    /// For each vertex: parallelism, how far its maximum is above that, a mask of its inputs, and partitions.
    vertices: Vec<(u32, u32, u8, u32)>,
    /// For each cycle, a row of numbers for each vertex.
    readings: Vec<Vec<[f64; 8]>>,
}

fn number() -> impl Strategy<Value = f64> {
    let odd = vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0, f64::MAX, f64::MIN_POSITIVE, 1000.0, 1e18];
    prop_oneof![12 => 0.0..1100.0, 2 => select(odd), 1 => any::<u64>().prop_map(f64::from_bits)]
}

fn case() -> impl Strategy<Value = Case> {
    let others = vec![
        ("scale-down.interval", "0s"),
        ("catch-up.duration", "0s"),
        ("utilization.target", "0"),
        ("target.utilization.boundary", "0"),
        ("metrics.busy-time.aggregator", "AVG"),
        ("observed-scalability.enabled", "true"),
        ("observed-scalability.min-observations", "0"),
        ("restart.time-tracking.enabled", "true"),
        ("memory.tuning.enabled", "true"),
        ("history.max.count", "0"),
        ("vertex.exclude.ids", "1"),
        ("scaling.parallelism-alignment.mode", "EVENLY_SPREAD"),
        ("scaling.key-group.partitions.adjust.mode", "EVENLY_SPREAD"),
    ];
    let limits = (any::<bool>(), 1..8_u32, 1..60_u32, 0.0..1.2, 0.0..6.0, 1..80_u32);
    let vertices = prop::collection::vec((1..40_u32, 0..100_u32, any::<u8>(), 0..20_u32), 1..5);
    let readings = prop::collection::vec(prop::collection::vec(prop::array::uniform8(number()), 4), 14);
    (limits, prop::sample::subsequence(others, 0..6), vertices, readings).prop_map(
        |((adaptive, floor, ceiling, down, up, quota), others, vertices, readings)| Case {
            adaptive,
            floor,
            ceiling,
            down,
            up,
            quota,
            others,
            vertices,
            readings,
        },
    )
}

fn reading(case: &Case, parallelism: &[u32], minute: f64, rows: &[[f64; 8]]) -> JobMetrics {
    let vertex = |(index, &(first, above, mask, partitions)): (usize, &(u32, u32, u8, u32))| {
        let [read, written, total, avg, max, rate, back_pressure, pending] = rows[index];
        let input = |from: usize| Input { from: from.to_string(), strategy: ["HASH", "FORWARD"][from % 2].into() };
        VertexMetrics {
            id: index.to_string(),
            parallelism: parallelism[index],
            max_parallelism: first + above,
            slot_group: None,
            inputs: (0..index).filter(|from| mask & (1 << from) != 0).map(input).collect(),
            finished: mask > 240,
            records_in: minute * 2e4 + read,
            records_out: minute * 2e4 + written,
            busy_total: minute * 1e5 + total,
            busy: Some(Spread { min: avg, avg, max }),
            input_rate: Some(rate),
            source: Some(SourceMetrics { back_pressure, pending: pending * minute * 30.0, partitions }),
        }
    };
    let [heap, metaspace, managed, slots, ..] = rows[3];
    let (heap, metaspace) = (heap * 1e6, metaspace * 1e6);
    JobMetrics {
        running_since: Some(START * 1000),
        vertices: case.vertices.iter().enumerate().map(vertex).collect(),
        slots_used: Some(slots),
        memory: Some(MemoryMetrics { heap_limit: f64::MAX, heap, metaspace, managed, garbage_collection: None }),
    }
}

/// The outcome of each cycle, with whether the widest vertex grew.
fn play(case: &Case) -> Result<Vec<(Outcome, bool)>, TestCaseError> {
    let numbers =
        [case.floor.into(), case.ceiling.into(), case.down, case.up, case.quota.into()].map(|it| it.to_string());
    let keys = [
        "vertex.min-parallelism",
        "vertex.max-parallelism",
        "scale-down.max-factor",
        "scale-up.max-factor",
        "quota.cpu",
    ];
    let mut entries =
        vec![("metrics.window", "2min"), ("stabilization.interval", "0s"), ("scale-down.interval", "1min")];
    entries.extend(keys.into_iter().zip(numbers.iter().map(String::as_str)));
    entries.extend(case.others.iter().copied().chain(case.adaptive.then_some(ADAPTIVE)));
    let (settings, cluster) = (Settings::read(&config(&entries)), cluster(config(&entries)));
    // Alignment may round growth up beyond its factor, the deprecated modes may round shrinking down, and a source
    // drops to its partition count in one step.
    let is_set = |part: &str| case.others.iter().any(|(key, _)| key.contains(part));

    let (mut state, mut outcomes) = (State::default(), Vec::new());
    let mut parallelism: Vec<_> = case.vertices.iter().map(|vertex| vertex.0).collect();
    for (minute, rows) in (1..).zip(&case.readings) {
        let (job, before) = (reading(case, &parallelism, minute.into(), rows), state.decided().clone());
        let now = Timestamp::from_second(START + 60 * i64::from(minute)).unwrap();
        let outcome = cycle(&settings, &mut state, &job, &cluster, now).outcome;
        if outcome != Outcome::Scaled {
            prop_assert_eq!(state.decided(), &before);
            outcomes.push((outcome, false));
            continue;
        }
        let decided: Vec<_> = job.vertices.iter().map(|vertex| state.overrides()[&vertex.id]).collect();
        prop_assert_ne!(&decided, &parallelism);
        for (vertex, &to) in job.vertices.iter().zip(&decided) {
            let from = vertex.parallelism;
            prop_assert!((case.floor.min(from)..=case.ceiling.max(from).min(vertex.max_parallelism)).contains(&to));
            let is_sharded =
                vertex.source.unwrap().partitions > 0 || vertex.inputs.iter().any(|it| it.strategy == "HASH");
            let aligned = is_sharded && (!case.adaptive || is_set("mode"));
            prop_assert!(aligned || f64::from(to) <= (f64::from(from) * (1.0 + case.up)).ceil());
            let partitions = vertex.source.unwrap().partitions;
            let is_capped = !case.adaptive && partitions > 0;
            prop_assert!(!is_capped || to == from || to <= partitions.max(case.floor));
            let unbounded = (aligned && is_set("adjust")) || (is_capped && to >= partitions);
            prop_assert!(unbounded || f64::from(to) >= f64::from(from) * (1.0 - case.down));
            let excluded =
                vertex.finished || !vertex.busy.unwrap().max.is_finite() || (vertex.id == "1" && is_set("exclude"));
            prop_assert!(!excluded || to == from);
        }
        let grew = decided.iter().max() > parallelism.iter().max();
        prop_assert!(!(case.adaptive && grew) || decided.iter().max() <= Some(&case.quota));
        if let Some(size) = state.memory().overrides.get("taskmanager.memory.process.size") {
            prop_assert!(MemorySize::parse(size).unwrap() <= MemorySize(4 << 30));
        }
        parallelism = decided;
        outcomes.push((outcome, grew));
    }
    prop_assert_eq!(State::decode(&state.encode()), state);
    Ok(outcomes)
}

#[test]
fn decisions_stay_within_their_limits_for_any_metrics() {
    let decisions = std::cell::RefCell::new([[0; 2]; 2]);
    let config = Config { cases: Config::default().cases * 4, failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&case(), |case| {
        for (_, grew) in play(&case)?.into_iter().filter(|(outcome, _)| *outcome == Outcome::Scaled) {
            decisions.borrow_mut()[usize::from(case.adaptive)][usize::from(grew)] += 1;
        }
        Ok(())
    });
    outcome.unwrap();
    let decisions = decisions.into_inner();
    assert!(decisions.as_flattened().iter().all(|count| *count > 10), "too few decisions to tell: {decisions:?}");
}

proptest! {
    #[test]
    fn any_stored_text_can_be_decoded(line in 0..400_usize, text in "[ -~\n]{0,12}") {
        let mut lines: Vec<_> = include_str!("recorded.yaml").lines().map(str::to_owned).collect();
        let at = line % lines.len();
        lines[at].push_str(&text);
        let data = serde_saphyr::from_str(&lines.join("\n")).unwrap_or_default();
        let state = State::decode(&data);
        prop_assert_eq!(State::decode(&state.encode()), state);
    }
}
