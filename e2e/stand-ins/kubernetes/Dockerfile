# Stand-ins for the images that kubeadm starts, a target each. They share one layer of Debian.
ARG BASE

FROM ${BASE} AS pause
ENTRYPOINT ["sleep", "infinity"]

FROM ${BASE} AS etcd
COPY etcd /usr/local/bin/

FROM ${BASE} AS kube-apiserver
COPY --from=programs kube-apiserver /usr/local/bin/

FROM ${BASE} AS kube-controller-manager
COPY --from=programs kube-controller-manager /usr/local/bin/

FROM ${BASE} AS kube-scheduler
COPY --from=programs kube-scheduler /usr/local/bin/

FROM ${BASE} AS kube-proxy
COPY --from=programs kube-proxy /usr/local/bin/
RUN for tool in iptables ip6tables; do for verb in "" -save -restore; do ln -s xtables-nft-multi /sbin/$tool$verb; done; done

# kubeadm's own Corefile is for a newer CoreDNS.
FROM ${BASE} AS coredns
COPY --from=programs coredns /usr/local/bin/
COPY Corefile /
ENTRYPOINT ["sh", "-c", "exec coredns -conf /Corefile"]
