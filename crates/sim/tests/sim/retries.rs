//! Writes that keep failing. The simulator itself checks that their retries slow down.

use weir_api::UpgradeMode::Savepoint;
use weir_plan::StepKind::{CreateJobManager, CreateSnapshot, PutIngress};
use weir_sim::Action::*;
use weir_sim::{Manifest, Scenario};

use crate::endings::release;

fn denied(edit: fn(&mut Manifest)) -> Scenario {
    let ingress = Edit(|it| it.ingress = Some("a.example.com"));
    let denials = [PutIngress, CreateSnapshot, CreateJobManager].map(Deny);
    Scenario::launched(Manifest::job(Savepoint)).then(denials.into_iter().chain([ingress, Edit(edit), Wait(120)]))
}

#[test]
fn two_best_effort_writes_each_back_off_and_are_both_reported() {
    let both = denied(|it| it.savepoint_nonce = Some(1));
    let message = both.transcript().unwrap().message;
    assert!(message.contains("write the Ingress") && message.contains("create a FlinkStateSnapshot"), "{message}");

    let outcome = both.then([AllowAll, Wait(60)]).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.has_ingress, outcome.savepoints), ("Running", true, 1));
}

#[test]
fn a_step_backs_off_beside_them() {
    let outcome = denied(release).then([AllowAll, Wait(60)]).calm().unwrap();
    assert_eq!((outcome.reason.as_str(), outcome.lineage, outcome.runs), ("Running", Some(1), 2));
}
