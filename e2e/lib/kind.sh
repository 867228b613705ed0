# shellcheck shell=bash
# The test cluster: kind, with one node or several.

KIND_NAME=weir-e2e

cluster_run() { on_docker_network "$@"; }

# Prints how many nodes the cluster has, if it is up.
cluster_size() { [[ -s $STATE/size ]] && cluster_run kubectl get --raw /readyz &>/dev/null && cat "$STATE/size"; }

# start_cluster NODES: with more than one, pods run on the workers.
start_cluster() {
  local image storage role=control-plane n
  remove_cluster
  image=$(official "kindest/node:v$KUBERNETES_VERSION" stand_in_node)
  say "Starting kind with $1 node(s)"
  mkdir -m 700 "$STATE"
  # A volume, since pods leave files there that the user could not delete.
  quietly docker volume create "$KIND_NAME-state"
  storage=$(docker volume inspect --format '{{.Mountpoint}}' "$KIND_NAME-state")
  cp "$REPO/e2e/kind.yaml" "$STATE"
  for ((n = 0; n < $1; n++)); do
    echo "  - { role: $role, extraMounts: [{ hostPath: '$storage', containerPath: /run/flink-state }] }" >>"$STATE/kind.yaml"
    role=worker
  done
  quietly cluster_run kind create cluster --name "$KIND_NAME" --image "$image" --config "$STATE/kind.yaml" --retain
  docker exec "$KIND_NAME-control-plane" chmod 777 /run/flink-state
  quietly cluster_run kubectl wait nodes --all --for=condition=Ready --timeout=3m
  echo "$1" >"$STATE/size"
}

# Also clears what a killed run left.
remove_cluster() {
  [[ ! -d $STATE ]] || say "Removing the cluster"
  quietly kind delete cluster --name "$KIND_NAME"
  quietly docker volume rm --force "$KIND_NAME-state"
  rm -rf "$STATE"
}

# load_image NAME COMMAND...: gives the nodes the image whose tag the command prints. Only they know it as NAME, so the
# user's own images stay as they are.
load_image() {
  local name=$1 image id node nodes
  image=$("${@:2}")
  id=$(docker image inspect --format '{{.Id}}' "$image")
  [[ $(cat "$STATE/loaded-$name" 2>/dev/null) != "$id" ]] || return 0
  say "Loading $name"
  nodes=$(kind get nodes --name "$KIND_NAME" | grep worker) || nodes=$KIND_NAME-control-plane
  [[ $image == */* ]] || image=library/$image
  quietly kind load docker-image --name "$KIND_NAME" --nodes "${nodes//$'\n'/,}" "${image#library/}"
  for node in $nodes; do
    quietly docker exec "$node" ctr --namespace k8s.io images tag --force "docker.io/$image" "docker.io/library/$name"
  done
  echo "$id" >"$STATE/loaded-$name"
}

save_node_logs() { quietly kind export logs --name "$KIND_NAME" "$1"; }
