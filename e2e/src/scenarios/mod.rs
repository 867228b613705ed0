//! One module a subject. A scenario's name starts with its module's, which makes a handy filter.

mod api;
mod application;
mod autoscaler;
mod blue_green;
mod causes;
mod crash;
mod deletions;
mod disruptions;
mod fleet;
mod hand_over;
mod history;
mod ingress;
mod inspections;
mod launches;
mod leadership;
mod matrix;
mod nodes;
mod plugin;
mod preflight;
mod previous;
mod recipes;
mod recovery;
mod repairs;
mod restores;
mod review;
mod rollback;
mod scaling;
mod secrets;
mod session;
mod session_jobs;
mod snapshots;
mod sql;
mod standby;
mod stops;
mod storage;
mod support;
mod tls;
mod upgrades;
mod webhook;
mod zookeeper;

pub fn all() -> Vec<weir_e2e::Scenario> {
    [
        api::scenarios(),
        application::scenarios(),
        session::scenarios(),
        session_jobs::scenarios(),
        standby::scenarios(),
        ingress::scenarios(),
        causes::scenarios(),
        upgrades::scenarios(),
        preflight::scenarios(),
        inspections::scenarios(),
        secrets::scenarios(),
        sql::scenarios(),
        recovery::scenarios(),
        storage::scenarios(),
        history::scenarios(),
        repairs::scenarios(),
        restores::scenarios(),
        stops::scenarios(),
        deletions::scenarios(),
        review::scenarios(),
        rollback::scenarios(),
        scaling::scenarios(),
        launches::scenarios(),
        autoscaler::scenarios(),
        snapshots::scenarios(),
        plugin::scenarios(),
        support::scenarios(),
        fleet::scenarios(),
        disruptions::scenarios(),
        recipes::scenarios(),
        blue_green::scenarios(),
        hand_over::scenarios(),
        zookeeper::scenarios(),
        webhook::scenarios(),
        tls::scenarios(),
        crash::scenarios(),
        leadership::scenarios(),
        previous::scenarios(),
        nodes::scenarios(),
        matrix::scenarios(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
