# shellcheck shell=bash disable=SC2034
# What a release's files are called and where they go, for every script in release/.

# shellcheck source=e2e/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../e2e/lib/common.sh"
# shellcheck source=e2e/lib/tools.sh
source "$REPO/e2e/lib/tools.sh"

# Lists are sorted alike on every machine.
export LC_ALL=C

DIST=$(realpath --canonicalize-missing "$TARGET/dist")
VERSION=$(sed -n '/^\[workspace.package\]/,/^\[/s/^version = "\(.*\)"$/\1/p' "$REPO/Cargo.toml")
CHART=$DIST/weir-$VERSION.tgz
HOST_PLATFORM=linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

# A release lives with the repository whose workflow makes it. Anywhere else, its addresses lead nowhere unless given.
if [[ -n ${GITHUB_REPOSITORY:-} ]]; then
  HOMEPAGE=${GITHUB_SERVER_URL:-https://github.com}/$GITHUB_REPOSITORY
  REGISTRY=${WEIR_REGISTRY:-ghcr.io/${GITHUB_REPOSITORY,,}}
else
  HOMEPAGE=https://weir.invalid
  REGISTRY=${WEIR_REGISTRY:-weir.invalid}
fi
DOWNLOAD_URL=${WEIR_DOWNLOAD_URL:-$HOMEPAGE/releases/download/v$VERSION}
[[ $REGISTRY =~ ^[a-z0-9][a-z0-9.-]*(:[0-9]+)?(/[a-z0-9._-]+)*$ ]] ||
  die "WEIR_REGISTRY is '$REGISTRY'; give a host and a path in lower case, such as registry.example.com/team"

need_release_tools() {
  need_client_tools
  need_conda yq go-yq=4.53
  PATH=$TOOLS/yq/bin:$PATH
}

need_crane() {
  need_conda crane crane=0.21
  PATH=$TOOLS/crane/bin:$PATH
}

# artifact PROGRAM PLATFORM: prints the path of a program's files, less their endings.
artifact() { echo "$DIST/$1-$VERSION-$2"; }

# artifacts PROGRAM ENDING: prints a program's file for each platform that has been made.
artifacts() {
  compgen -G "$(artifact "$1" '*')$2" | sort || die "$DIST has no $1-$VERSION-*$2; run: release/dist"
}

# chart_image TARGET: prints the image that the packaged chart runs by default as its `operator` or `webhook`.
chart_image() {
  [[ -f $CHART ]] || die "there is no $CHART; run: release/dist"
  helm template weir "$CHART" | NAME=weir-$1 yq --exit-status --no-doc \
    'select(.kind == "Deployment" and .metadata.name == strenv(NAME)) | .spec.template.spec.containers[0].image'
}
