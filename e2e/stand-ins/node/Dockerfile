# A stand-in for kind's node image. The context is its file system, which `build_node` completes.
ARG BASE
FROM ${BASE}
COPY . /
RUN systemctl enable containerd kubelet && : >/etc/machine-id && systemctl mask getty.target timers.target \
    systemd-sysctl.service systemd-binfmt.service proc-sys-fs-binfmt_misc.automount systemd-modules-load.service \
    systemd-pstore.service systemd-random-seed.service sys-kernel-debug.mount sys-kernel-tracing.mount
ENV container=docker
STOPSIGNAL SIGRTMIN+3
ENTRYPOINT ["/usr/local/bin/boot"]
