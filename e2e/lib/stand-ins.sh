# shellcheck shell=bash
# Stand-ins for official images, for a machine that reaches package registries but no container registry. They hold the
# real programs, from Debian, conda-forge and PyPI. Each `stand_in_*` prints a tag, and needs root on Debian.

STAND_INS=$REPO/e2e/stand-ins

# debian_root SUITE VARIANT PACKAGES OUTPUT [OPTION...]
debian_root() {
  need_debian mmdebstrap=mmdebstrap debian-archive-keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  quietly mmdebstrap --variant="$2" --include="$3" --dpkgopt='force-unsafe-io' "${@:5}" "$1" "$4"
}

# debian_image NAME SUITE VARIANT PACKAGES
debian_image() { built "$1" build_debian "${@:2}"; }

build_debian() {
  debian_root "${@:2}" root
  tar -C root --create --exclude=./usr/share/{doc,man,locale} . | quietly docker import - "$1"
}

stand_in_distroless() { debian_image distroless bookworm extract base-files,libc6,libgcc-s1,libstdc++6,libssl3; }

# With every crate of Cargo.lock, since the build cannot fetch them.
stand_in_rust() {
  local debian
  need_compiler
  debian=$(debian_image compiler bookworm essential gcc,libc6-dev,pkg-config,libssl-dev)
  built rust build_rust "$debian" "$(rustc --version)" "$REPO/Cargo.lock"
}

build_rust() {
  cargo vendor --quiet --locked --manifest-path "$REPO/Cargo.toml" vendor
  printf '[source.crates-io]\nreplace-with = "vendor"\n[source.vendor]\ndirectory = "/vendor"\n' >config.toml
  docker_build --tag "$1" --build-context "toolchain=$(rustc --print sysroot)" --file - . <<END
FROM $2
COPY --from=toolchain bin /usr/local/bin
COPY --from=toolchain lib /usr/local/lib
COPY vendor /vendor
COPY config.toml /usr/local/cargo/
ENV CARGO_HOME=/usr/local/cargo
END
}

# stand_in_java VERSION: a runtime of 17, or a JDK of 11, which Debian lacks.
stand_in_java() {
  local debian
  debian=$(debian_image java-17 bookworm essential openjdk-17-jre-headless,mawk,curl)
  if [[ $1 == 17 ]]; then echo "$debian"; else built "java-$1" build_conda_java "$debian" "$1"; fi
}

build_conda_java() {
  need_conda "java-$3" "openjdk=$3"
  tar -C "$TOOLS/java-$3/lib/jvm" --create --exclude=jmods --exclude=src.zip --file java.tar .
  docker_build --tag "$1" --file - . <<END
FROM $2
ADD java.tar /opt/java/
ENV JAVA_HOME=/opt/java PATH=/opt/java/bin:\$PATH
END
}

# stand_in_flink RELEASE JAVA PYTHON: Apache's own jars and scripts, from its Python packages.
stand_in_flink() {
  local java
  java=$(stand_in_java "$2")
  built "stand-in-flink-$1" build_flink "$java" "$1" "$3" "$STAND_INS/flink-entrypoint"
}

build_flink() {
  fetch_flink "$3" "$4"
  mkdir -p root/opt/flink/log
  mv pyflink/{bin,conf,lib,opt,plugins} root/opt/flink
  cp "$5" root/docker-entrypoint.sh
  chmod +x root/opt/flink/bin/*
  docker_build --tag "$1" --file - root <<END
FROM $2
RUN echo flink:x:9999:9999::/opt/flink:/bin/sh >>/etc/passwd
COPY --chown=9999:9999 . /
ENV FLINK_HOME=/opt/flink PATH=/opt/flink/bin:\$PATH
USER 9999
WORKDIR /opt/flink
ENTRYPOINT ["/docker-entrypoint.sh"]
END
}

# It starts, and is asked, as the official one is.
stand_in_zookeeper() {
  local java
  java=$(stand_in_java 17)
  built zookeeper build_zookeeper "$java"
}

build_zookeeper() {
  local main=/usr/share/java/zookeeper.jar jar
  local java="java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m -cp $main"
  need_debian libzookeeper-java=$main unzip=unzip
  # The manifest names the jars that it needs, on folded lines.
  for jar in $main $(unzip -p $main META-INF/MANIFEST.MF | tr -d '\r' | sed -z 's/\n //g' | sed -n 's/^Class-Path://p'); do
    [[ ! -e $jar ]] || install -D "$jar" ".$jar"
  done
  printf '#!/bin/sh\nexec %s org.apache.zookeeper.ZooKeeperMain "$@"\n' "$java" | install -D /dev/stdin usr/local/bin/zkCli.sh
  docker_build --tag "$1" --file - . <<END
FROM $2
COPY . /
USER 9999
CMD exec $java -Dzookeeper.admin.enableServer=false org.apache.zookeeper.server.ZooKeeperServerMain 2181 /tmp/zookeeper
END
}

stand_in_node() {
  local node pods
  need_node_tools
  node=$(debian_image systemd trixie essential \
    systemd,systemd-sysv,dbus,containerd,runc,containernetworking-plugins,iptables,iproute2,mount,procps)
  pods=$(debian_image etcd trixie extract base-files,dash,coreutils,sed,iptables,conntrack,etcd-server)
  built node build_node "$node" "$pods" "$KUBERNETES_VERSION" "$STAND_INS"/{node,kubernetes}
}

build_node() {
  local image program images
  mapfile -t images < <(kubeadm config images list --kubernetes-version "$4")
  # The images that kubeadm expects, under its names for them.
  for image in "${images[@]}"; do
    program=${image##*/}
    docker_build --tag "$image" --target "${program%:*}" --build-arg "BASE=$3" \
      --build-context "programs=$TOOLS/node/bin" "$STAND_INS/kubernetes"
  done
  cp -r "$STAND_INS/node" root
  mkdir -p root/kind/{images,manifests}
  # Workers are spared the control plane's.
  printf '%s\n' "${images[@]}" | grep -E '/(kube-proxy|coredns|pause):' | xargs docker save -o root/kind/images/all.tar
  printf '%s\n' "${images[@]}" | grep -vE '/(kube-proxy|coredns|pause):' | xargs docker save -o root/kind/images/control-plane.tar
  quietly docker image rm "${images[@]}"

  install -D -t root/usr/bin "$TOOLS"/node/bin/kube{adm,let} "$TOOLS/client/bin/kubectl"
  sed -i "s|PAUSE_IMAGE|$(printf '%s\n' "${images[@]}" | grep /pause:)|" root/etc/containerd/config.toml
  # kind reads these two, and insists on a network manifest with at least one object.
  echo "v$4" >root/kind/version
  kubectl create configmap bridge-network --namespace kube-system --dry-run=client --output yaml >root/kind/manifests/default-cni.yaml
  docker_build --tag "$1" --build-arg "BASE=$2" root
}
