# shellcheck shell=bash
# Paths, progress lines and waiting, for every script.
((BASH_VERSINFO[0] >= 5)) || { echo "error: this needs bash 5; on macOS: brew install bash" >&2 && exit 1; }
set -euo pipefail
shopt -s inherit_errexit

REPO=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
REPO=${REPO%/e2e/lib}
export WEIR_E2E_HOME=${WEIR_E2E_HOME:-/var/tmp/weir-e2e-$EUID}
TOOLS=$WEIR_E2E_HOME/tools
STATE=$WEIR_E2E_HOME/state
# shellcheck disable=SC2034 # The scripts use it.
TARGET=${CARGO_TARGET_DIR:-$REPO/target}
# The last release, which every later build must be able to replace.
# shellcheck disable=SC2034
RELEASED=6acebab

# Everything started from here sees the test cluster alone, never the user's own context.
export KUBECONFIG=$STATE/kubeconfig
unset "${!HELM_KUBE@}" HELM_NAMESPACE
export PATH=$TOOLS/client/bin:$TOOLS/node/bin:$TOOLS/kind/bin:$PATH:/usr/sbin:/sbin

say() { printf '[%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2; }
die() { echo "error: $*" >&2 && exit 1; }

# Programs are run from this folder, and its parent is writable by everyone.
mkdir -p "$WEIR_E2E_HOME"
[[ -O $WEIR_E2E_HOME ]] || die "$WEIR_E2E_HOME belongs to another user; set WEIR_E2E_HOME to a folder of your own"

# await SECONDS COMMAND...: repeats a command until it succeeds.
await() {
  local deadline=$((SECONDS + $1)) output
  until output=$("${@:2}" 2>&1); do
    ((SECONDS < deadline)) || { echo "gave up after $1 s on: ${*:2}"$'\n'"$output" >&2 && return 1; }
    sleep 0.2
  done
}

# quietly COMMAND...: shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

need_commit() {
  git -C "$REPO" cat-file -e "$1^{commit}" 2>/dev/null || die "this clone lacks the commit $1; run: git fetch --unshallow"
}

# usage: prints the comment at the top of the script, and exits.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0" >&2 && exit 2; }

# Two runs would replace each other's cluster. macOS has no flock.
take_lock() {
  exec 9>"$WEIR_E2E_HOME/lock"
  ! command -v flock >/dev/null || flock --nonblock 9 ||
    die "another run is using $WEIR_E2E_HOME; wait for it to end"
}
