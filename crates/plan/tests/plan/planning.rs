//! Runs a planner against answers that a test gives.

use weir_plan::{Answer, Facts, Plan, Planner, Query, Retries, Uptime};

pub fn plan<P: Planner>(planner: &P, answer: impl Fn(&Query) -> Answer) -> Plan<P::Status, P::Memory> {
    let mut facts = Facts::default();
    for _ in 0..100 {
        match planner.plan(&facts, &Retries::default()) {
            Ok(plan) => return plan,
            Err(query) => facts.insert(query.clone(), answer(&query), Uptime::default(), Uptime::default()),
        }
    }
    panic!("the planner keeps asking: {facts:?}");
}
