//! The default policy and the guards, against figures worked out by hand.

use weir_autoscaler::Outcome;
use weir_core::flink::{Input, Spread, VertexMetrics};

use crate::rig::{Rig, gauge, reasons};

const AT_ONCE: (&str, &str) = ("scale-down.interval", "0s");

#[test]
fn nothing_is_decided_before_a_full_window_after_the_warm_up() {
    let mut rig = Rig::new(700.0, &[("stabilization.interval", "3min")]);
    for minute in 1..8 {
        let report = rig.minute();
        assert_eq!((&report.outcome, report.gauges.len()), (&Outcome::WarmingUp, 24), "{minute}");
        assert!(gauge(&report, "keyed", "RECOMMENDED_PARALLELISM").is_nan());
    }
    let report = rig.minute();
    assert_eq!(report.outcome, Outcome::Scaled);
    // 300 records a second have piled up for 480 s: 80 more to catch up, 117 for the restart, and 700 at 70%.
    for (name, value) in [
        ("TRUE_PROCESSING_RATE", 400.0),
        ("TARGET_DATA_RATE", 700.0),
        ("CATCH_UP_DATA_RATE", 80.0),
        ("SCALE_UP_RATE_THRESHOLD", 780.0),
        ("RECOMMENDED_PARALLELISM", 12.0),
        ("EXPECTED_PROCESSING_RATE", 1200.0),
    ] {
        assert_eq!(gauge(&report, "keyed", name), value, "{name}");
    }
    assert_eq!(rig.state.encode()["parallelismOverrides"], "keyed:12,source:1");
    assert_eq!(rig.minute().outcome, Outcome::WarmingUp);
}

#[test]
fn a_job_inside_its_band_is_left_alone() {
    for arriving in [151.0, 399.0] {
        let mut rig = Rig::new(arriving, &[AT_ONCE]);
        let report = rig.until_judged();
        assert_eq!((gauge(&report, "keyed", "RECOMMENDED_PARALLELISM"), report.outcome), (4.0, Outcome::Balanced));
    }
}

#[test]
fn shrinking_waits_and_goes_no_lower_than_was_needed_meanwhile() {
    let mut rig = Rig::new(140.0, &[("scale-down.interval", "20min")]);
    assert_eq!(rig.rescales(10), []);
    rig.arriving = 0.0;
    assert_eq!(rig.rescales(45), [(16, 3), (43, 2)]);
}

#[test]
fn alignment_follows_the_mode() {
    let (mode, old) = ("scaling.parallelism-alignment.mode", "scaling.key-group.partitions.adjust.mode");
    // 1500 records a second call for 27 subtasks; 1900 for 34.
    for (arriving, entries, expected) in [
        (1500.0, &[(mode, "OFF")][..], 27),
        (1500.0, &[(mode, "EVENLY_SPREAD")], 30),
        (1500.0, &[(mode, "a-plugin")], 30),
        (1900.0, &[(mode, "EVENLY_SPREAD"), ("vertex.max-parallelism", "36")], 34),
        (1900.0, &[(old, "EVENLY_SPREAD"), ("vertex.max-parallelism", "36")], 30),
        (1900.0, &[("scale-up.max-factor", "0.5")], 6),
    ] {
        let mut rig = Rig::new(arriving, entries);
        let report = rig.until_judged();
        assert_eq!(rig.parallelism(), expected, "{entries:?}");
        assert_eq!(reasons(&report).contains(&"ScalingLimited"), entries[0].0 == old);
    }
}

#[test]
fn a_source_is_never_sized_above_its_partitions() {
    // The source is so idle or so busy that only these limits decide its target.
    let (to_180, to_50, to_10) = (
        (1000.0, ("scale-up.max-factor", "0.8")),
        (1.0, ("scale-down.max-factor", "0.5")),
        (1.0, ("scale-down.max-factor", "0.905")),
    );
    let size = |from: u32, (busy, limit): (f64, (&str, &str)), entry: (&str, &str)| {
        let mut rig =
            Rig::new(100.0, &[("vertex.exclude.ids", "keyed"), ("utilization.target", "0.5"), AT_ONCE, limit, entry]);
        let source = &mut rig.job.vertices[1];
        (source.parallelism, source.max_parallelism) = (from, 180);
        source.source.as_mut().unwrap().partitions = 15;
        let minute = |_| {
            rig.work();
            rig.job.vertices[1].busy = Some(Spread { min: busy, avg: busy, max: busy });
            rig.look().outcome
        };
        assert!((0..60).map(minute).any(|outcome| outcome != Outcome::WarmingUp));
        rig.job.vertices[1].parallelism
    };
    let (mode, old) = ("scaling.parallelism-alignment.mode", "scaling.key-group.partitions.adjust.mode");
    assert_eq!([to_180, to_50, to_10].map(|target| size(100, target, (mode, "OFF"))), [180, 50, 10]);
    for entry in [(mode, "BALANCED"), (mode, "EVENLY_SPREAD"), (old, "EVENLY_SPREAD"), (old, "MAXIMIZE_UTILISATION")] {
        assert_eq!([to_180, to_50, to_10].map(|target| size(100, target, entry)), [15; 3], "{entry:?}");
        assert_eq!([10, 15].map(|from| size(from, to_180, entry)), [15; 2], "{entry:?}");
    }
    assert_eq!(size(100, to_180, ("vertex.min-parallelism", "20")), 20);
}

#[test]
fn demand_is_split_by_edge() {
    let mut rig = Rig::new(100.0, &[]);
    let input = |from: &str| Input { from: from.into(), strategy: "REBALANCE".into() };
    let template = rig.job.vertices[0].clone();
    rig.job.vertices.push(VertexMetrics {
        id: "join".into(),
        inputs: vec![input("keyed"), input("source")],
        ..template
    });
    let mut minute = || {
        rig.work();
        let keyed = rig.job.vertices[0].clone();
        rig.job.vertices[0].records_out = keyed.records_in / 2.0;
        rig.job.vertices[1].records_out = keyed.records_in * 2.0;
        let join = &mut rig.job.vertices[2];
        (join.records_in, join.busy) = (keyed.records_in * 1.5, keyed.busy);
        rig.look()
    };
    minute();
    // The source's edge carries what the other does not: 100. The other counts its writer's output: 50.
    assert_eq!(gauge(&minute(), "join", "TARGET_DATA_RATE"), 150.0);
}

#[test]
fn a_source_with_a_backlog_is_judged_by_what_it_reads() {
    let mut rig = Rig::new(1000.0, &[]);
    rig.job.vertices[1].source.as_mut().unwrap().back_pressure = 500.0;
    assert_eq!(gauge(&rig.until_judged(), "source", "TRUE_PROCESSING_RATE"), 800.0);
}

#[test]
fn a_guard_holds_the_decision_back_and_says_so() {
    for (entry, reason) in [
        (("scaling.enabled", "false"), "ScalingReport"),
        (("excluded.periods", "01:00-02:00;08:00-09:00 && * * * * * ?"), "ScalingReport"),
        (("memory.heap-usage.threshold", "0.4"), "MemoryPressure"),
        (("quota.cpu", "11"), "ResourceQuotaReached"),
        (("quota.memory", "47g"), "ResourceQuotaReached"),
    ] {
        let mut rig = Rig::new(700.0, &[entry]);
        let report = rig.until_judged();
        assert_eq!((&report.outcome, report.events[0].reason), (&Outcome::Balanced, reason), "{entry:?}");
        assert_eq!(report.events[0].parallelism_map.is_some(), reason == "ScalingReport");
        assert!(rig.state.decided().is_empty());
    }
    assert_eq!(Rig::new(700.0, &[("quota.cpu", "12")]).until_judged().outcome, Outcome::Scaled);
}

#[test]
fn futile_growth_is_reported_and_blocked_until_it_is_forgotten() {
    let mut rig = Rig::new(500.0, &[("scaling.effectiveness.detection.enabled", "true"), ("history.max.age", "30min")]);
    rig.capacity = |_| 400.0;
    assert_eq!(rig.until_judged().outcome, Outcome::Scaled);
    assert_eq!(reasons(&rig.until_judged()), ["IneffectiveScaling"]);
    assert_eq!(rig.rescales(24).iter().map(|(minute, _)| *minute).collect::<Vec<_>>(), [24]);
}

#[test]
fn a_measured_restart_replaces_the_assumed_one() {
    let mut rig = Rig::new(700.0, &[("restart.time-tracking.enabled", "true")]);
    rig.until_judged();
    assert_eq!(
        gauge(&rig.until_judged(), "keyed", "SCALE_DOWN_RATE_THRESHOLD"),
        (700.0_f64 * 20.0 / 1800.0 + 1750.0).round()
    );
}

#[test]
fn sublinear_scaling_is_corrected_for_if_asked() {
    let third = |enabled| {
        let entries = [
            ("observed-scalability.enabled", enabled),
            ("observed-scalability.min-observations", "2"),
            ("scaling.parallelism-alignment.mode", "OFF"),
        ];
        let mut rig = Rig::new(700.0, &entries);
        rig.capacity = |count| 200.0 * count.sqrt();
        rig.until_judged();
        rig.until_judged();
        rig.arriving = 1300.0;
        rig.rescales(10)[0].1
    };
    assert!(f64::from(third("true")) > 1.4 * f64::from(third("false")));
}

#[test]
fn a_missing_metric_costs_one_cycle_and_is_no_error_while_warming_up() {
    let mut rig = Rig::new(700.0, &[("stabilization.interval", "2min")]);
    for minute in 1..=7 {
        rig.work();
        if minute % 2 == 1 {
            rig.job.vertices[0].busy = None;
        }
        let report = rig.look();
        assert_eq!(reasons(&report) == ["AutoscalerError"], [3, 5, 7].contains(&minute), "{minute}");
    }
    assert_eq!(rig.minute().outcome, Outcome::Scaled);
}

#[test]
fn a_count_that_was_reset_does_not_pass_for_idleness() {
    let mut rig = Rig::new(300.0, &[AT_ONCE]);
    assert_eq!(rig.rescales(20), []);
    rig.job.vertices.iter_mut().for_each(|vertex| vertex.records_in = 0.0);
    assert_eq!(rig.minute().outcome, Outcome::WarmingUp);
    assert_eq!(rig.rescales(20), []);
}

#[test]
fn a_setting_that_cannot_be_read_stops_decisions() {
    let report = Rig::new(700.0, &[("quota.cpu", "4 cores")]).minute();
    assert!(matches!(report.outcome, Outcome::Failed(cause) if cause.contains("job.autoscaler.quota.cpu must be")));
}
