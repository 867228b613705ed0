//! What Weir's chart does that only an API server can show. `e2e/chart` checks the rest.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use weir_envtest::{Progress, TestEnv, repository, say, wait_for};

const OLD_RELEASE: &str = "flink-kubernetes-operator";

enum Way {
    Helm(&'static str),
    /// `helm template`, and then `kubectl apply` with this flag, as Argo CD does.
    Template(&'static str),
}

/// Another release left the account, and running JobManagers hold its tokens.
pub async fn keeps_the_job_account(env: &mut TestEnv) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (old_chart, chart) = (folder.path().display().to_string(), repository("charts/weir").display().to_string());
    // Weir's release, and whether it moves to a namespace of its own and watches a list.
    let cases = [
        (Way::Helm("helm"), OLD_RELEASE, false),
        (Way::Helm("helm"), "weir", false),
        (Way::Helm("helm"), "weir", true),
        (Way::Helm("helm3"), OLD_RELEASE, false),
        (Way::Helm("helm3"), "weir", true),
        (Way::Template("--server-side=false"), "weir", true),
        (Way::Template("--server-side=true"), "weir", true),
    ];
    for (number, (way, release, moves)) in cases.into_iter().enumerate() {
        let all = ["flink", "orders", "fresh", "weir"].map(|name| format!("{name}-{number}"));
        for namespace in &all {
            env.control.kubectl(&["create", "namespace", namespace]).await?;
        }
        let (inherited, watched, home) =
            if moves { (&all[..2], &all[..3], &all[3]) } else { (&all[..1], &all[..0], &all[0]) };

        let old_helm = if let Way::Helm(helm) = way { helm } else { "helm3" };
        write_old_chart(folder.path(), inherited)?;
        helm(env, old_helm, &["install", OLD_RELEASE, &old_chart, "--namespace", &all[0]]).await?;
        helm(env, old_helm, &["uninstall", OLD_RELEASE, "--namespace", &all[0]]).await?;
        let before = uids(env, inherited).await?;

        let values = format!("--set-json=watchNamespaces={}", json!(watched));
        let arguments = |verb| [verb, release, &chart, "--namespace", home, &values];
        match way {
            Way::Helm(program) => {
                for verb in ["install", "upgrade"] {
                    helm(env, program, &arguments(verb)).await?;
                    ensure!(uids(env, inherited).await? == before, "{program} {verb} replaced the account");
                }
                helm(env, program, &["uninstall", release, "--namespace", home]).await?;
            }
            Way::Template(flag) => {
                let rendered = tempfile::NamedTempFile::new()?;
                fs::write(&rendered, helm(env, "helm", &arguments("template")).await?)?;
                let file = format!("--filename={}", rendered.path().display());
                let mut apply = vec!["apply", flag, &file];
                apply.extend(flag.ends_with("true").then_some("--force-conflicts"));
                env.control.kubectl(&apply).await?;
            }
        }
        ensure!(uids(env, inherited).await? == before, "the account in {inherited:?} was replaced");
        for namespace in inherited.iter().chain(watched) {
            let account = format!("--as=system:serviceaccount:{namespace}:flink");
            env.control.kubectl(&["auth", "can-i", "create", "pods", "--namespace", namespace, &account]).await?;
        }
        say(format_args!("kept the account in {}", inherited.join(" and ")));
    }
    Ok(())
}

pub async fn keeps_the_settings_file_in_use(env: &mut TestEnv) -> Result<()> {
    const FLAT: &str = "flink-conf.yaml";
    const YAML: &str = "config.yaml";
    let both = |name, prefer| json!({ FLAT: "from: flink-conf.yaml", YAML: "from: config.yaml", "name": name, "prefer": prefer });
    let nested = "nested:\n  from: flink-conf.yaml";
    // Each release's values, from its install to its last upgrade, and the value that each must leave in force.
    let histories = [
        vec![(both("a", ""), YAML), (both("a", ""), YAML), (both("renamed", ""), YAML), (both("a", FLAT), FLAT)],
        vec![
            (json!({ FLAT: "from: flink-conf.yaml", "name": "a" }), FLAT),
            (both("a", ""), FLAT),
            (both("renamed", ""), FLAT),
            (both("a", YAML), YAML),
            (both("a", ""), YAML),
        ],
        vec![
            (json!({ FLAT: nested, "name": "a" }), FLAT),
            (json!({ FLAT: nested, YAML: "from: config.yaml", "name": "a" }), FLAT),
            (both("a", ""), FLAT),
        ],
    ];
    for program in ["helm", "helm3"] {
        for (number, history) in histories.iter().enumerate() {
            let namespace = format!("{program}-{number}");
            for (given, file) in history {
                let values = json!({ "defaultConfiguration": given, "webhook": { "create": false }, "rbac": { "create": false } });
                let printed = install(env, program, &namespace, &file_of(&values)?, &["--create-namespace"]).await?;

                let name = given["name"].as_str().context("the values name no ConfigMap")?;
                let data = &get(env, &["configmap", name, "--namespace", &namespace]).await?["data"];
                let ignored = if *file == FLAT { YAML } else { FLAT };
                // Only config.yaml can hold nested keys.
                let (key, other) = if given[file] == nested { (ignored, *file) } else { (*file, ignored) };
                let is_in_force = data[key].as_str().is_some_and(|text| text.contains(&format!("from: {file}")));
                ensure!(is_in_force && data[other].is_null(), "{program} with {given} wrote {data}");
                let is_noted = printed.contains(&format!("and {ignored} is ignored"));
                ensure!(is_noted == given[ignored].is_string(), "{program} with {given} printed {printed}");
            }
        }
    }
    Ok(())
}

pub async fn takes_apaches_values(env: &mut TestEnv) -> Result<()> {
    env.control.kubectl(&["create", "namespace", "orders"]).await?;
    let notes = [
        ("for-apaches-chart", "Note: jvmArgs has no effect"),
        ("values-quoted-numbers", "Weir manages the Flink resources in every namespace"),
        ("values-unknown-keys", "Note: watchNamespace is not a value of this chart, and is ignored. Did you mean"),
    ];
    for program in ["helm", "helm3"] {
        for (name, note) in notes {
            let values = repository(&format!("testdata/values/{name}.yaml"));
            let printed = install(env, program, program, &values, &["--create-namespace"]).await?;
            ensure!(printed.contains(note), "{program} with {name} printed {printed}");
            helm(env, program, &["uninstall", "weir", "--namespace", program]).await?;
        }
    }
    Ok(())
}

/// Neither OpenShift, AKS nor Argo CD runs here. The API server takes the part of each that concerns the chart.
pub async fn suits_each_platform(env: &mut TestEnv) -> Result<()> {
    for namespace in ["weir", "orders"] {
        env.control.kubectl(&["create", "namespace", namespace]).await?;
    }
    let values = file_of(&json!({ "watchNamespaces": ["orders"] }))?;
    install(env, "helm", "weir", &values, &[]).await?;
    opts_out_of_the_enforcer(env, &values).await?;
    leaves_the_user_to_the_cluster(env, &values).await?;
    adds_to_argo_cds_settings(env).await
}

async fn opts_out_of_the_enforcer(env: &TestEnv, values: &Path) -> Result<()> {
    const OPT_OUT: &str = "admissions.enforcer/disabled";
    let configurations =
        ["validating", "mutating"].map(|half| format!("{half}webhookconfiguration/weir-webhook.weir.chart"));
    let mut selectors = Vec::new();
    for name in &configurations {
        let stored = get(env, &[name]).await?;
        ensure!(stored["metadata"]["annotations"][OPT_OUT] == "true", "{name} has {}", stored["metadata"]);
        selectors.push(stored["webhooks"][0]["namespaceSelector"].clone());

        // As AKS leaves one that was installed without the annotation.
        env.control.kubectl(&["annotate", name, &format!("{OPT_OUT}-")]).await?;
        let term = json!({ "key": "control-plane", "operator": "DoesNotExist" });
        let patch = json!([{ "op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": term }]);
        let patch = format!("--patch={patch}");
        env.control.kubectl(&["patch", name, "--type=json", "--field-manager=admissionsenforcer", &patch]).await?;
    }

    let conflict = install(env, "helm", "weir", values, &[]).await.err().context("the upgrade met no conflict")?;
    ensure!(conflict.to_string().contains("admissionsenforcer"), "{conflict}");
    install(env, "helm", "weir", values, &["--force-conflicts"]).await?;
    install(env, "helm", "weir", values, &[]).await?;
    for (name, selector) in configurations.iter().zip(selectors) {
        let stored = get(env, &[name]).await?;
        let is_restored = stored["webhooks"][0]["namespaceSelector"] == selector;
        ensure!(is_restored && stored["metadata"]["annotations"][OPT_OUT] == "true", "{name} is {stored}");
    }
    Ok(())
}

/// Under the restricted Pod Security Standard, and a policy that allows only one range of users, as OpenShift does.
async fn leaves_the_user_to_the_cluster(env: &TestEnv, values: &Path) -> Result<()> {
    env.control.kubectl(&["label", "namespace", "weir", "pod-security.kubernetes.io/enforce=restricted"]).await?;
    let pods = json!({ "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"] });
    let expression = "([object.spec.securityContext] + object.spec.containers.map(it, it.securityContext))\
                      .all(it, !has(it.runAsUser) || it.runAsUser >= 1000650000 && it.runAsUser < 1000660000)";
    let validations = json!([{ "expression": expression, "message": "the user is out of range" }]);
    for (kind, spec) in [
        (
            "ValidatingAdmissionPolicy",
            json!({ "matchConstraints": { "resourceRules": [pods] }, "validations": validations }),
        ),
        ("ValidatingAdmissionPolicyBinding", json!({ "policyName": "users", "validationActions": ["Deny"] })),
    ] {
        let version = "admissionregistration.k8s.io/v1";
        create(env, json!({ "apiVersion": version, "kind": kind, "metadata": { "name": "users" }, "spec": spec }), &[])
            .await?;
    }
    let admit = async |deployment: &str| {
        let spec = get(env, &["deployment", deployment, "--namespace=weir"]).await?["spec"]["template"]["spec"].take();
        let pod = json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "trial" }, "spec": spec });
        create(env, pod, &["--namespace=weir", "--dry-run=server"]).await
    };

    install(env, "helm", "weir", values, &["--set=podSecurityContext.runAsUser=9999"]).await?;
    wait_for("the policy refuses a fixed user", async || {
        let answer = format!("{:?}", admit("weir-operator").await.map_err(|error| error.to_string()));
        Ok(Progress::when(answer.contains("the user is out of range"), answer))
    })
    .await?;
    for flags in [&[][..], &["--set=podSecurityContext.runAsUser=1000650000"]] {
        install(env, "helm", "weir", values, flags).await?;
        for deployment in ["weir-operator", "weir-webhook"] {
            admit(deployment).await?;
        }
    }
    Ok(())
}

async fn adds_to_argo_cds_settings(env: &TestEnv) -> Result<()> {
    env.control.kubectl(&["create", "configmap", "argocd-cm", "--from-literal=theirs=kept"]).await?;
    let patch = format!("--patch-file={}", repository("charts/weir/argocd/argocd-cm.yaml").display());
    env.control.kubectl(&["patch", "configmap", "argocd-cm", &patch]).await?;

    let data = &get(env, &["configmap", "argocd-cm"]).await?["data"];
    ensure!(data["theirs"] == "kept", "the patch left {data}");
    for kind in ["FlinkDeployment", "FlinkSessionJob", "FlinkStateSnapshot", "FlinkBlueGreenDeployment"] {
        let check = data[format!("resource.customizations.health.flink.apache.org_{kind}")].as_str();
        ensure!(check.is_some_and(|check| check.contains("Degraded")), "there is no check for {kind} in {data}");
    }
    Ok(())
}

/// Installs or upgrades the release `weir`, and returns what Helm printed.
async fn install(env: &TestEnv, program: &str, namespace: &str, values: &Path, flags: &[&str]) -> Result<String> {
    let (chart, values) = (repository("charts/weir").display().to_string(), format!("--values={}", values.display()));
    let upgrade = ["upgrade", "--install", "weir", &chart, "--skip-crds", "--namespace", namespace, &values];
    helm(env, program, &[&upgrade[..], flags].concat()).await
}

async fn get(env: &TestEnv, object: &[&str]) -> Result<Value> {
    Ok(serde_json::from_str(&env.control.kubectl(&[&["get", "--output=json"][..], object].concat()).await?)?)
}

async fn create(env: &TestEnv, object: Value, flags: &[&str]) -> Result<()> {
    let file = file_of(&object)?;
    let file_flag = format!("--filename={}", file.display());
    env.control.kubectl(&[&["create", &file_flag][..], flags].concat()).await.map(drop)
}

fn file_of(value: &Value) -> Result<tempfile::TempPath> {
    let file = tempfile::NamedTempFile::new()?.into_temp_path();
    fs::write(&file, value.to_string())?;
    Ok(file)
}

/// A chart that leaves what Apache's does.
fn write_old_chart(folder: &Path, namespaces: &[String]) -> Result<()> {
    let rbac = "rbac.authorization.k8s.io";
    let objects = namespaces.iter().flat_map(|namespace| {
        let metadata = |name| {
            let labels = json!({ "app.kubernetes.io/name": OLD_RELEASE, "app.kubernetes.io/version": "1.15.0" });
            let annotations = json!({ "helm.sh/resource-policy": "keep" });
            json!({ "name": name, "namespace": namespace, "labels": labels, "annotations": annotations })
        };
        let rules = json!([{ "apiGroups": [""], "resources": ["pods", "configmaps"], "verbs": ["get", "create"] }]);
        [
            json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata("flink") }),
            json!({ "apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": metadata("flink"), "rules": rules }),
            json!({
                "apiVersion": format!("{rbac}/v1"), "kind": "RoleBinding", "metadata": metadata("flink-role-binding"),
                "roleRef": { "apiGroup": rbac, "kind": "Role", "name": "flink" },
                "subjects": [{ "kind": "ServiceAccount", "name": "flink", "namespace": namespace }],
            }),
        ]
    });
    let documents = objects.map(|object: Value| serde_saphyr::to_string(&object)).collect::<Result<Vec<_>, _>>()?;
    fs::create_dir_all(folder.join("templates"))?;
    fs::write(folder.join("templates/account.yaml"), documents.join("---\n"))?;
    Ok(fs::write(folder.join("Chart.yaml"), format!("apiVersion: v2\nname: {OLD_RELEASE}\nversion: 1.15.0\n"))?)
}

async fn uids(env: &TestEnv, namespaces: &[String]) -> Result<Vec<String>> {
    let mut uids = Vec::new();
    for namespace in namespaces {
        let objects = ["serviceaccount/flink", "role/flink", "rolebinding/flink-role-binding"];
        let get = ["get", "--namespace", namespace, "--output=jsonpath={.items[*].metadata.uid}"];
        uids.extend(env.control.kubectl(&[&get[..], &objects].concat()).await?.split_whitespace().map(str::to_owned));
    }
    ensure!(uids.len() == 3 * namespaces.len(), "{namespaces:?} have only {uids:?}");
    Ok(uids)
}

async fn helm(env: &TestEnv, program: &str, arguments: &[&str]) -> Result<String> {
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env("KUBECONFIG", env.control.kubeconfig()).kill_on_drop(true);
    let output = command.output().await.with_context(|| format!("running {program}"))?;
    ensure!(output.status.success(), "{program} {arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
