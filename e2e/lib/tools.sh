# shellcheck shell=bash
# Installs the programs that the scripts need, or names those that it cannot.

KUBERNETES_VERSION=1.34.3

# need_debian PACKAGE=PROGRAM...: installs each package whose program, a command or a path, is missing.
need_debian() {
  local pair missing=()
  for pair; do
    [[ -e ${pair#*=} && ${pair#*=} == /* ]] || command -v "${pair#*=}" >/dev/null || missing+=("${pair%=*}")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    die "install these Debian packages, or their equivalents, and try again: ${missing[*]}"
  fi
  say "Installing Debian packages: ${missing[*]}"
  # An unrelated source that is out of reach must not stop us; the install fails if one that matters is.
  apt-get update -qq &>/dev/null || true
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y -qq "${missing[@]}" ||
    die "could not install these Debian packages: ${missing[*]}"
}

# need_conda NAME PACKAGE...: keeps exactly these conda-forge packages in a folder of their own.
need_conda() {
  local prefix=$TOOLS/$1 packages=("${@:2}")
  [[ $(cat "$prefix/installed" 2>/dev/null) != "${packages[*]}" ]] || return 0
  command -v micromamba >/dev/null ||
    die "install micromamba (https://mamba.readthedocs.io), which fetches these from conda-forge: ${packages[*]}"
  say "Installing from conda-forge: ${packages[*]}"
  rm -rf "$prefix"
  quietly micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" ||
    die "could not install these conda-forge packages: ${packages[*]}"
  echo "${packages[*]}" >"$prefix/installed"
  hash -r
}

need_linters() {
  need_conda linters actionlint=1.7 go-shfmt=3.13 clang-format=22.1 shellcheck=0.11
  PATH=$TOOLS/linters/bin:$PATH
}

# Whether `need_compiler` would succeed, and its Rust is new enough.
can_compile() {
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$REPO/Cargo.toml")
  found=$(cargo --version 2>/dev/null | cut -d' ' -f2) || return 1
  printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet && (need_compiler) 2>/dev/null
}

need_compiler() {
  command -v cargo >/dev/null || die "install Rust 1.95 or later (https://rustup.rs)"
  need_debian gcc=cc libc6-dev=/usr/include/stdio.h pkg-config=pkg-config libssl-dev=/usr/include/openssl/ssl.h
}

need_client_tools() {
  need_conda client "kubernetes-client=$KUBERNETES_VERSION" kubernetes-helm=4.2 jq=1.8 just=1.48
  need_conda helm3 kubernetes-helm=3.19
  ln -sf ../../helm3/bin/helm "$TOOLS/client/bin/helm3"
}

# With micromamba, the releases that the tests were run with. Without it, the user's own.
need_cluster_tools() {
  local program
  if command -v micromamba >/dev/null; then
    need_client_tools
    need_conda kind kubernetes-kind=0.31
  fi
  for program in kind kubectl helm; do
    command -v "$program" >/dev/null ||
      die "install kind, kubectl and helm, or else micromamba (https://mamba.readthedocs.io), which then fetches them"
  done
}

need_node_tools() {
  need_conda node "kubernetes-"{server,node}"=$KUBERNETES_VERSION" etcd=3.4 coredns=1.8 runc=1.4
}

# fetch_flink RELEASE PYTHON: unpacks Apache's own jars and scripts, from its Python packages, into ./pyflink.
fetch_flink() {
  local package pip=(/usr/bin/python3 -m pip download --no-cache-dir --no-deps --dest packages)
  need_debian unzip=unzip python3-pip=/usr/lib/python3/dist-packages/pip
  # Only scripts and jars are taken, so the wheel need not suit this machine.
  quietly "${pip[@]}" --python-version "$2" --platform manylinux1_x86_64 --platform manylinux2014_x86_64 "apache-flink==$1"
  quietly "${pip[@]}" "apache-flink-libraries==$1"
  mkdir pyflink
  for package in packages/*; do
    case $package in
      *.whl) unzip -qo "$package" ;;
      *) tar -xzf "$package" -C pyflink --strip-components=2 --wildcards '*/deps/*' ;;
    esac
  done
  rm -r packages
}
