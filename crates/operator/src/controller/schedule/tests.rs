use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::core::ObjectMeta;

use super::*;
use crate::controller::queue::CATCH_UP;

const SECOND: Duration = Duration::from_secs(1);

fn object(uid: &str, version: u32, generation: i64) -> ConfigMap {
    let metadata = ObjectMeta {
        uid: Some(uid.into()),
        resource_version: Some(version.to_string()),
        generation: Some(generation),
        ..ObjectMeta::default()
    };
    ConfigMap { metadata, ..ConfigMap::default() }
}

fn key(name: &str) -> Key {
    Key::new("ns", name)
}

/// A schedule with a cache and a clock. A resource's memory counts its reconciles.
struct World {
    schedule: Schedule<ConfigMap, u32>,
    cache: HashMap<Key, Packed<ConfigMap>>,
    now: Instant,
    /// What each reconcile asks for.
    requeue_after: Duration,
}

impl World {
    fn with(names: &[&str]) -> Self {
        let rate = RateLimit { reconciles: 3, period: 15 * SECOND, routine: 60 * SECOND };
        let now = Instant::now();
        let schedule = Schedule::new(Backoff { first: SECOND, factor: 2.0, longest: 5 * SECOND }, rate, now);
        let mut world = Self { schedule, cache: HashMap::new(), now, requeue_after: SECOND };
        names.iter().for_each(|name| world.deliver(name, Some(object("u", 8, 1))));
        world
    }

    fn deliver(&mut self, name: &str, object: Option<ConfigMap>) {
        self.cache.remove(&key(name));
        self.cache.extend(object.map(|object| (key(name), Packed::new(object))));
        self.schedule.observe(key(name), self.cache.get(&key(name)).cloned(), self.now);
    }

    fn begin(&mut self) -> Option<Work<ConfigMap, u32>> {
        self.schedule.begin(Lane::Changes, self.now).or_else(|| self.schedule.begin(Lane::Polls, self.now))
    }

    fn next_requeue(&self) -> Option<Instant> {
        [Lane::Changes, Lane::Polls].into_iter().filter_map(|lane| self.schedule.next_requeue(lane)).min()
    }

    fn finish(&mut self, work: Work<ConfigMap, u32>, written: Option<ConfigMap>) {
        let cached = self.cache.get(&work.key).cloned();
        let result = Some((
            Outcome { written: written.map(Box::new), ..Outcome::after(Some(self.requeue_after)) },
            work.memory + 1,
        ));
        self.schedule.finish(Finished { key: work.key, result }, cached, self.now);
    }

    /// Notifies `a` again and again, and counts the reconciles.
    fn pester(&mut self) -> usize {
        let notify = |_| {
            self.schedule.notify(key("a"), Related::Changed, self.now);
            self.run().len()
        };
        (0..20).map(notify).sum()
    }

    /// Runs all that is due, and describes each reconcile.
    fn run(&mut self) -> Vec<String> {
        let mut reconciles = Vec::new();
        while let Some(work) = self.begin() {
            let version = work.resource.unpack().metadata.resource_version.unwrap();
            let notified = if work.related.is_news() { " notified" } else { "" };
            reconciles.push(format!("{} v{version} #{}{notified}", work.key.name, work.memory));
            self.finish(work, None);
        }
        reconciles
    }
}

#[test]
fn edits_go_before_events_and_events_before_polls() {
    let mut world = World::with(&["a", "b", "c"]);
    assert_eq!(world.run(), ["a v8 #0 notified", "b v8 #0 notified", "c v8 #0 notified"]);
    world.now += SECOND;
    world.schedule.notify(key("b"), Related::Changed, world.now);
    world.deliver("c", Some(object("u", 9, 2)));
    assert_eq!(world.run(), ["c v9 #1", "b v8 #1 notified", "a v8 #1"]);
}

#[test]
fn late_timers_and_a_rush_of_news_take_turns() {
    let old = Vec::from_iter((0..2 * CATCH_UP).map(|number| format!("old-{number}")));
    let mut world = World::with(&Vec::from_iter(old.iter().map(String::as_str)));
    world.run();
    world.now += 9 * SECOND;
    (0..4).for_each(|number| world.deliver(&format!("new-{number}"), Some(object("u", 8, 1))));
    let reconciles = world.run();
    let turns = Vec::from_iter((0..reconciles.len()).filter(|turn| reconciles[*turn].starts_with("new")));
    assert_eq!(turns, [0, CATCH_UP + 1, 2 * CATCH_UP + 2, 2 * CATCH_UP + 3]);
}

#[test]
fn a_routine_poll_waits_behind_nothing_else() {
    let mut world = World { requeue_after: 60 * SECOND, ..World::with(&["settled"]) };
    world.run();
    world.requeue_after = SECOND;
    world.deliver("in-flight", Some(object("u", 8, 1)));
    world.run();
    world.deliver("new", Some(object("u", 8, 1)));
    world.now += 60 * SECOND;
    let polls = std::iter::from_fn(|| world.schedule.begin(Lane::Polls, world.now));
    assert_eq!(Vec::from_iter(polls.map(|work| work.key.name)), ["settled"]);
    assert_eq!(world.run().len(), 2);
}

#[test]
fn news_at_the_back_of_a_rush_does_not_cost_a_resource_its_poll() {
    let mut world = World::with(&["z"]);
    world.run();
    ["a", "b"].into_iter().for_each(|name| world.deliver(name, Some(object("u", 8, 1))));
    world.schedule.notify(key("z"), Related::Changed, world.now);
    world.now += 9 * SECOND;
    assert_eq!(world.run(), ["a v8 #0 notified", "z v8 #1 notified", "b v8 #0 notified"]);
}

#[test]
fn a_known_change_goes_before_a_look_at_everything() {
    let mut world = World::with(&["a", "b"]);
    world.run();
    world.schedule.notify_all(None, world.now);
    world.schedule.notify(key("b"), Related::Changed, world.now);
    assert_eq!(world.run(), ["b v8 #1 notified", "a v8 #1 notified"]);
}

#[test]
fn notifications_during_a_reconcile_cause_one_more_after_it() {
    let mut world = World::with(&["a"]);
    let work = world.begin().unwrap();
    world.schedule.notify(key("a"), Related::Changed, world.now);
    world.schedule.notify_all(None, world.now);
    world.deliver("a", Some(object("u", 9, 2)));
    assert!(world.begin().is_none());
    world.finish(work, None);
    assert_eq!(world.run(), ["a v9 #1 notified"]);
}

#[test]
fn a_deletion_is_not_hidden_by_a_later_change() {
    let mut world = World::with(&["a"]);
    world.run();
    for (first, expected) in [(Related::Changed, Related::Changed), (Related::Deleted, Related::Deleted)] {
        world.schedule.notify(key("a"), first, world.now);
        world.schedule.notify(key("a"), Related::Changed, world.now);
        let work = world.begin().unwrap();
        assert_eq!(work.related, expected);
        world.finish(work, None);
    }
}

#[test]
fn notifications_reach_only_known_resources_in_the_namespace() {
    let mut world = World::with(&["a"]);
    world.run();
    world.schedule.notify(key("stranger"), Related::Changed, world.now);
    world.schedule.notify_all(Some("other"), world.now);
    assert!(world.begin().is_none());
    world.schedule.notify_all(Some("ns"), world.now);
    assert_eq!(world.run(), ["a v8 #1 notified"]);
}

#[test]
fn echoes_cause_no_reconcile_and_never_hide_the_last_write() {
    for echoes_before_the_end in 0..=2 {
        let mut world = World::with(&["a"]);
        let mut echoes = [9, 10].into_iter().map(|version| Some(object("u", version, 1)));
        let work = world.begin().unwrap();
        echoes.by_ref().take(echoes_before_the_end).for_each(|echo| world.deliver("a", echo));
        world.finish(work, Some(object("u", 10, 1)));
        assert!(world.begin().is_none());
        for echo in echoes {
            world.deliver("a", echo);
            assert!(world.begin().is_none());
            world.now += SECOND;
            assert!(world.run()[0].starts_with("a v10 "));
        }
    }
}

#[test]
fn an_edit_is_noticed_on_either_side_of_our_write() {
    let mut before = World::with(&["a"]);
    let work = before.begin().unwrap();
    before.finish(work, Some(object("u", 10, 2)));
    assert_eq!(before.run(), ["a v10 #1"]);

    let mut after = World::with(&["a"]);
    let work = after.begin().unwrap();
    after.deliver("a", Some(object("u", 10, 2)));
    after.finish(work, Some(object("u", 9, 1)));
    assert_eq!(after.run(), ["a v10 #1"]);
}

#[test]
fn a_namesake_waits_its_turn_and_inherits_nothing() {
    let mut world = World::with(&["a"]);
    let work = world.begin().unwrap();
    world.deliver("a", None);
    world.deliver("a", Some(object("new", 20, 1)));
    assert!(world.begin().is_none());
    world.finish(work, Some(object("u", 9, 1)));
    assert_eq!(world.run(), ["a v20 #0 notified"]);
}

#[test]
fn nothing_is_kept_of_a_resource_that_is_gone() {
    let mut world = World::with(&["running", "waiting"]);
    let work = world.begin().unwrap();
    world.deliver("running", None);
    world.deliver("waiting", None);
    world.finish(work, Some(object("u", 9, 1)));
    assert!(world.schedule.slots.is_empty());
    assert_eq!(world.next_requeue(), None);
}

#[test]
fn retries_after_panics_slow_down_but_never_stop() {
    let mut world = World::with(&["a"]);
    for seconds in [1, 2, 4].into_iter().chain([5; 2000]) {
        let work = world.begin().unwrap();
        assert_eq!(work.related, Related::Deleted);
        let cached = Some(work.resource);
        world.schedule.finish(Finished { key: work.key, result: None }, cached, world.now);
        world.now += seconds * SECOND;
        assert_eq!(world.next_requeue(), Some(world.now));
    }
}

#[test]
fn notifications_beyond_the_limit_wait_for_the_next_period_and_hold_nobody_else_up() {
    let mut world = World::with(&["b"]);
    world.run();
    world.requeue_after = 60 * SECOND;
    world.deliver("a", Some(object("u", 8, 1)));
    assert_eq!(world.pester(), 3);
    world.now += SECOND;
    assert_eq!(world.run(), ["b v8 #1"]);
    world.now += 14 * SECOND;
    assert_eq!(world.run(), ["a v8 #3 notified"]);
}

#[test]
fn the_limit_delays_neither_an_edit_nor_what_it_sets_in_flight() {
    let mut world = World { requeue_after: 60 * SECOND, ..World::with(&["a"]) };
    assert_eq!(world.pester(), 3);
    world.requeue_after = SECOND;
    world.deliver("a", Some(object("u", 9, 2)));
    assert_eq!(world.run(), ["a v9 #3 notified"]);
    world.now += SECOND;
    assert_eq!(world.run(), ["a v9 #4"]);
    assert_eq!(world.pester(), 20);
}

#[test]
fn a_limit_of_zero_is_none() {
    let mut world = World { requeue_after: 60 * SECOND, ..World::with(&["a"]) };
    world.schedule.rate.reconciles = 0;
    assert_eq!(world.pester(), 20);
}

#[test]
fn routine_polls_part_company_and_any_other_requeue_is_kept_to() {
    let names = ["a", "b", "c", "d"];
    let dues = |world: &mut World| {
        let next = |_| {
            world.now = world.next_requeue().unwrap();
            world.begin().map(|_| world.now).unwrap()
        };
        BTreeSet::from_iter((0..names.len()).map(next))
    };
    for (requeue_after, moments) in [(60 * SECOND, 4), (59 * SECOND, 1)] {
        let mut world = World { requeue_after, ..World::with(&names) };
        let latest = world.now + requeue_after;
        world.run();
        let dues = dues(&mut world);
        assert_eq!(dues.len(), moments);
        assert!(dues.last() <= Some(&latest));
    }
}
