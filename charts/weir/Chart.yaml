apiVersion: v2
name: weir
description: A Kubernetes operator and admission webhook for Apache Flink
type: application
version: 0.1.0
appVersion: 0.1.0
# The webhook needs matchConditions. The -0 admits vendors' suffixes, such as -eks-a5df82a.
kubeVersion: ">=1.28.0-0"
keywords: [flink, operator, streaming]
