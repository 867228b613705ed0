# shellcheck shell=bash
# A private Docker engine, for a machine that has none. It has its own network, mount, PID and cgroup namespaces, and no
# route off the machine.

ENGINE=$WEIR_E2E_HOME/engine

# The name keeps a stale pid, since reused, from being taken for the engine.
engine_pid() { [[ -s $ENGINE/pid ]] && pgrep -P "$(<"$ENGINE/pid")" -x dockerd; }

use_engine() {
  export PATH=$TOOLS/docker/bin:$PATH DOCKER_HOST=unix://$ENGINE/docker.sock DOCKER_CONFIG=$TOOLS/docker
  unset DOCKER_CONTEXT
}

# Unpacked, not installed, so that no daemon starts on the machine.
install_engine() {
  local root=$TOOLS/docker/root
  if ((EUID != 0)) || ! command -v apt-get >/dev/null || ! grep -qs :memory: /proc/self/cgroup; then
    die "Docker does not answer; start it, and check that \`docker info\` works for you"
  fi
  need_debian iptables=iptables iproute2=ip procps=pgrep
  # For runc: Debian 13's needs a newer glibc than Debian 12 has.
  need_node_tools
  [[ ! -e $TOOLS/docker/bin/dockerd ]] || return 0
  say "Docker does not answer, so fetching a private engine"
  rm -rf "$TOOLS/docker"
  mkdir -p "$TOOLS"/docker/{bin,cli-plugins}
  debian_root trixie extract docker.io,docker-cli,docker-buildx "$root"
  ln -s "$root/usr/libexec/docker/cli-plugins/docker-buildx" "$TOOLS/docker/cli-plugins"
  ln -s "$root"/usr/{bin/{docker,containerd,containerd-shim-runc-v2},sbin/docker{-proxy,d}} "$TOOLS/docker/bin"
}

# Every cgroup of the engine sits under the caller's, so the caller's limits still hold.
enter_new_cgroups() {
  local controller path group file
  while IFS=: read -r _ controller path; do
    controller=${controller#name=}
    [[ -d /sys/fs/cgroup/${controller:=unified} ]] || continue
    group=/sys/fs/cgroup/$controller${path%/}/${WEIR_E2E_HOME##*/}
    echo "$group" >>"$ENGINE/cgroups"
    mkdir -p "$group"
    for file in cpuset.cpus cpuset.mems; do
      [[ ! -e $group/$file ]] || cat "$group/../$file" >"$group/$file"
    done
    echo "$BASHPID" >"$group/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
}

start_engine() {
  install_engine
  stop_engine
  use_engine
  mkdir -m 700 "$ENGINE"
  (
    enter_new_cgroups
    echo "$BASHPID" >"$ENGINE/pid"
    exec setsid unshare --net --pid --mount --cgroup --uts --ipc --fork --mount-proc --kill-child \
      "$REPO/e2e/stand-ins/engine" --host "$DOCKER_HOST" --data-root "$WEIR_E2E_HOME/docker"
  ) </dev/null &>"$ENGINE/log" 9>&- &
  disown
  await 60 docker info || { tail "$ENGINE/log" >&2 && die "the private Docker engine did not start"; }
}

# Also clears what a killed engine left.
stop_engine() {
  local pid group
  if pid=$(engine_pid); then
    kill "$pid"
    await 60 test ! -e "/proc/$pid"
  fi
  [[ ! -f $ENGINE/cgroups ]] || while read -r group; do
    [[ ! -d $group ]] || await 30 find "$group" -depth -type d -delete
  done <"$ENGINE/cgroups"
  rm -rf "$ENGINE"
}

# on_docker_network COMMAND...: runs a command where the ports that Docker publishes can be reached.
on_docker_network() (
  local pid
  pid=$(engine_pid) || exec "$@"
  unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
  exec nsenter --target "$pid" --net "$@"
)
