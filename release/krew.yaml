# release/dist adds the version, the homepage and the platforms.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: weir
spec:
  shortDescription: Inspect, check and operate Apache Flink jobs
  description: |
    Shows the Flink jobs in a cluster, says why one is stuck, and makes the
    everyday edits. It also checks manifests, and says what a change would do
    to a job and its state. It works on resources that are managed by Weir or
    by the Apache Flink Kubernetes Operator.
