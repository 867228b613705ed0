//! Which of a namespace's restarts would wait for their turn, were they all asked for at once.

use std::collections::BTreeMap;

use jiff::Timestamp;
use weir_core::config::OperatorConfig;
use weir_plan::rollout::{Groups, Member, explain};
use weir_plan::{Turn, TurnRequest};

use crate::Forecast;
use crate::index::Index;

pub fn add_waits(
    forecasts: &mut [(Forecast, Option<TurnRequest>)],
    index: &Index,
    operator: &OperatorConfig,
    now: Timestamp,
) {
    let dump = index.dump;
    let cluster = |name: &Option<String>| index.deployments.get(name.as_deref()?).copied();
    let deployments = dump.deployments.iter().map(|it| Member::of_deployment(operator, it));
    let jobs =
        dump.session_jobs.iter().map(|it| Member::of_session_job(operator, it, cluster(&it.spec.deployment_name)));
    let members: Vec<_> = deployments.chain(jobs).collect();
    let mut groups = Groups::default();
    members.iter().for_each(|member| groups.insert(member.clone()));
    let by_name: BTreeMap<(&str, bool), &Member> =
        members.iter().rev().map(|it| ((&*it.id.name, it.id.is_session_job), it)).collect();

    let mut asking: Vec<_> =
        forecasts.iter_mut().filter_map(|(forecast, request)| Some(((*request)?, forecast))).collect();
    asking.sort_by_key(|(request, _)| request.rank);
    for (request, forecast) in asking {
        let is_session_job = forecast.kind == "FlinkSessionJob";
        let own = by_name.get(&(forecast.name.as_str(), is_session_job)).copied();
        let turn = own.map_or(Turn::Unlimited, |member| groups.ask(member.clone(), request, now.as_millisecond()));
        forecast.wait = explain(&turn, None).map(|readiness| readiness.message.into());
    }
}
