use std::pin::pin;
use std::task::{Context, Poll, Waker};

use super::*;
use crate::event::Component;
use crate::reason::Reason;

/// Wants one step, for ever.
struct Insistent {
    settings: FlinkConfig,
    is_best_effort: bool,
    has_news: bool,
}

impl Planner for Insistent {
    type Status = ();
    type Memory = ();

    fn plan(&self, _: &Facts, _: &Retries) -> Ask<Plan<(), ()>> {
        let add = if self.is_best_effort { Effects::best_effort } else { Effects::steps };
        let interval = self.settings.get(&settings::RECONCILE_INTERVAL);
        Ok(Plan::new(self.has_news.then_some(()), add(Effects::none(), [Step::Fence]), Some(interval), ()))
    }

    fn plan_blind(&self, _: &str) -> Plan<(), ()> {
        Plan::idle(())
    }

    fn process_config(&self) -> &FlinkConfig {
        &self.settings
    }
}

#[derive(Default)]
struct Refusing {
    now: Uptime,
    attempts: Vec<Uptime>,
}

impl World<()> for Refusing {
    fn uptime(&self) -> Uptime {
        self.now
    }

    async fn observe(&mut self, _: &Query) -> Result<Answer, Fault> {
        Err(Fault::Failed("nothing is asked".into()))
    }

    async fn store(&mut self, (): ()) -> Result<(), Fault> {
        Ok(())
    }

    async fn confirm(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    async fn apply(&mut self, _: &Step) -> Result<(), Fault> {
        self.attempts.push(self.now);
        Err(Fault::Refused("exceeded quota".into()))
    }

    async fn emit(&mut self, _: &Event) {}
}

fn requeue(planner: &Insistent, world: &mut Refusing, retries: &mut Retries) -> Duration {
    match pin!(reconcile(planner, world, retries)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready((_, Some(delay))) => delay,
        outcome => panic!("{outcome:?}"),
    }
}

#[test]
fn a_refused_write_slows_to_five_minutes_while_polls_go_on_and_an_edit_tries_it_at_once() {
    for is_best_effort in [false, true] {
        let settings = [("kubernetes.operator.reconcile.interval", "15 s")].into_iter().collect();
        let mut planner = Insistent { settings, is_best_effort, has_news: false };
        let (mut world, mut retries) = (Refusing::default(), Retries::default());
        while world.now.0 < Duration::from_mins(40) {
            let delay = requeue(&planner, &mut world, &mut retries);
            assert!(delay <= Duration::from_secs(15) && retries.any());
            world.now = world.now.plus(delay);
        }
        let delays: Vec<_> = world.attempts.windows(2).map(|it| it[1].since(it[0]).as_secs()).collect();
        assert!(delays.is_sorted() && delays.starts_with(&[0, 5]) && delays.ends_with(&[300, 300]), "{delays:?}");
        assert_eq!(retries.is_stuck(), !is_best_effort);

        planner.has_news = true;
        requeue(&planner, &mut world, &mut retries);
        assert_eq!(world.attempts.last(), Some(&world.now));
    }
}

#[test]
fn an_event_hides_a_password_and_leaves_any_other_path_whole() {
    let shown = |message: &str| {
        let effects = Effects::none().events([Event::normal(Component::Job, Reason::Submit, message)]);
        Plan::<(), ()>::new(None, effects, None, ()).events.remove(0).message
    };
    assert_eq!(
        shown("From s3://key:secret@bucket/sp, not s3a://key:p@ss@bucket/a@b."),
        "From s3://***@bucket/sp, not s3a://***@bucket/a@b."
    );
    for path in [
        "file:///sp/savepoint-1",
        "hdfs://namenode:8020/user/me@example.com/sp",
        "abfss://container@account.dfs.core.windows.net/sp",
        "oci://bucket@namespace/sp?1",
    ] {
        assert_eq!(shown(path), path);
    }
}
