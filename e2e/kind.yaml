# The test cluster. Its nodes are added at the end.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs:
        # Checks permissions on owner references, as OpenShift does.
        enable-admission-plugins: NodeRestriction,OwnerReferencesPermissionEnforcement
    # There is one of each, and JVMs that start on a small machine would cost them their leases.
    controllerManager:
      extraArgs: { leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400" }
    scheduler:
      extraArgs: { leader-elect: "false" }
    etcd:
      local:
        extraArgs: { unsafe-no-fsync: "true" }
  - |
    kind: KubeletConfiguration
    # How soon a changed ConfigMap reaches its pods.
    syncFrequency: 10s
nodes:
