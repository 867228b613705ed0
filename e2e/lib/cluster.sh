# shellcheck shell=bash
# The test cluster with Weir and Flink in it.

# shellcheck source=e2e/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=e2e/lib/tools.sh
source "$REPO/e2e/lib/tools.sh"
# shellcheck source=e2e/lib/docker.sh
source "$REPO/e2e/lib/docker.sh"
# shellcheck source=e2e/lib/kind.sh
source "$REPO/e2e/lib/kind.sh"

export WEIR_E2E_LOGS=${WEIR_E2E_LOGS:-$TARGET/e2e-logs}
BINARIES=$TARGET/debug

load_flink() { load_image "flink:$1" flink_image "$1"; }

# load_conda_program PACKAGE VERSION PROGRAM: loads the image PACKAGE:dev, which runs one program from conda-forge.
load_conda_program() {
  need_conda "$1" "$1=$2"
  load_image "$1:dev" program_image "$1" "$TOOLS/$1/bin/$3"
}

# Naming the workspace and an example selects the features that `cargo test --workspace` does, so the two share a build.
compile() {
  need_compiler
  say "Compiling"
  cargo build --manifest-path "$REPO/Cargo.toml" --workspace --example create_deployment "${@/#/--bin=}"
}

# weir_image TARGET PROFILE: prints a tag. `release` compiles in the Dockerfile; `dev` takes what `compile` made.
weir_image() {
  local base arguments=()
  if [[ $2 == dev ]]; then
    base=$(host_libraries weir "$BINARIES"/weir-{operator,webhook})
    arguments=(--build-context "binaries=$BINARIES" --build-arg "BASE_IMAGE=$base")
  else
    say "Building the $1 with the Dockerfile"
  fi
  build_weir_image "$1" "weir-e2e/$1:$2" "${arguments[@]}"
  echo "weir-e2e/$1:$2"
}

# previous_image TARGET FOLDER: prints a tag, for the program in the folder that release/previous printed.
previous_image() {
  local base
  base=$(host_libraries previous "$2"/weir-{operator,webhook})
  build_weir_image "$1" "weir-e2e/$1:previous" --build-context "binaries=$2" --build-arg "BASE_IMAGE=$base"
  echo "weir-e2e/$1:previous"
}

# install_weir PROFILE VALUE...: each VALUE is as for `helm --set`.
install_weir() {
  local target values=("${@:2}")
  for target in operator webhook; do load_image "weir-$target:dev" weir_image "$target" "$1"; done
  if cluster_run helm status weir --namespace weir &>/dev/null; then
    # Helm installs CRDs but never upgrades them.
    quietly cluster_run kubectl apply --server-side --force-conflicts --filename "$REPO/charts/weir/crds"
  else
    quietly cluster_run kubectl apply --filename "$REPO/e2e/namespace.yaml"
  fi
  say "Installing the chart"
  # From its package, as a user gets it.
  rm -rf "$STATE/chart"
  quietly helm package "$REPO/charts/weir" --destination "$STATE/chart"
  # The annotation replaces the pods when an image changes under its tag.
  quietly cluster_run helm upgrade --install weir "$STATE"/chart/weir-*.tgz --namespace weir --wait --timeout 3m \
    --set image.tag=dev "${values[@]/#/--set=}" --set-string "operatorPod.annotations.build=$(fingerprint "$STATE"/loaded-weir-*:dev)"
  # The webhook's Service can lag its pod, and meanwhile everything is admitted.
  await 30 refuses_a_mistake
  quietly cluster_run kubectl apply --dry-run=server --filename "$REPO/examples"
}

refuses_a_mistake() {
  local answer
  answer=$(sed 's/parallelism: 1/parallelism: -1/' "$REPO/examples/counter.yaml" |
    cluster_run kubectl create --dry-run=server --filename - 2>&1) || true
  [[ $answer == *'denied the request'* ]]
}

save_logs() {
  mkdir -p "$WEIR_E2E_LOGS/cluster"
  cluster_run kubectl get pods,deployments,events --all-namespaces --output wide --request-timeout 10s \
    &>"$WEIR_E2E_LOGS/cluster/objects.txt" || true
  save_node_logs "$WEIR_E2E_LOGS/cluster" || true
  say "Logs are in $WEIR_E2E_LOGS"
}

# clean_up_on_exit KEEP: saves logs after a failure, then removes the cluster unless KEEP is true.
clean_up_on_exit() {
  KEEP=$1
  rm -rf "$WEIR_E2E_LOGS"/{cluster,scenarios}
  trap 'exit 130' INT
  trap 'exit 143' TERM
  trap '(($? == 0)) || [[ ! -d $STATE ]] || save_logs; $KEEP || { remove_cluster && release_docker; }' EXIT
}
