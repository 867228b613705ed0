{{- include "weir.readValues" . -}}
{{- define "weir.job.rules" -}}
# A JobManager starts its TaskManagers, keeps HA data in ConfigMaps, and makes its Deployment their owner.
- apiGroups: [""]
  resources: [pods, configmaps]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [apps]
  resources: [deployments, deployments/finalizers]
  verbs: [get, list, watch, create, update, patch, delete]
{{- end }}

{{/*
Takes the root, a kind, a namespace and a name. Non-empty if that object exists and is not this chart's, like those
that Apache's chart leaves behind. Jobs depend on it, so it stays as it is. One that an upgrade from another chart
would delete is taken over instead.
*/}}
{{- define "weir.inherited" -}}
{{- $release := (index . 0).Release }}
{{- $kind := index . 1 }}
{{- with lookup (ternary "v1" "rbac.authorization.k8s.io/v1" (eq $kind "ServiceAccount")) $kind (index . 2) (index . 3) }}
{{- $notes := .metadata.annotations | default dict }}
{{- $sameRelease := and (eq (get $notes "meta.helm.sh/release-name") $release.Name) (eq (get $notes "meta.helm.sh/release-namespace") $release.Namespace) }}
{{- $sameChart := eq (get (.metadata.labels | default dict) "app.kubernetes.io/part-of") "weir" }}
{{- if or (not $sameRelease) (and (not $sameChart) (eq (get $notes "helm.sh/resource-policy") "keep")) }}true{{ end }}
{{- end }}
{{- end }}

{{- $account := include "weir.job.account" . }}
{{- $labels := include "weir.operator.labels" . }}
{{- $rbac := .Values.rbac }}
{{- $role := $rbac.jobRole.name | default (printf "%s-job" (include "weir.fullname" .)) }}
{{- $binding := $rbac.jobRoleBinding.name | default (printf "%s-job" (include "weir.fullname" .)) }}
{{- range $namespace := include "weir.job.namespaces" . | fromJsonArray }}
{{- if and $.Values.jobServiceAccount.create (not (include "weir.inherited" (list $ "ServiceAccount" $namespace $account))) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $account }}
  namespace: {{ quote $namespace }}
  labels:
    {{- $labels | nindent 4 }}
  {{- with $.Values.jobServiceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- /* Kept, because running jobs need them after Weir is uninstalled. */}}
{{- $common := dict "namespace" $namespace "labels" $labels "keep" true }}
{{- if and $rbac.create $rbac.jobRole.create (not (include "weir.inherited" (list $ "Role" $namespace $role))) }}
{{- include "weir.role" (merge (dict "name" $role "rules" (include "weir.job.rules" $)) $common) }}
{{- end }}
{{- if and $rbac.create $rbac.jobRoleBinding.create (not (include "weir.inherited" (list $ "RoleBinding" $namespace $binding))) }}
{{- $kind := ternary "ClusterRole" "Role" (and (contains ":" $role) (not $rbac.jobRole.create)) }}
{{- include "weir.binding" (merge (dict "name" $binding "role" $role "roleKind" $kind "account" $account "accountNamespace" $namespace) $common) }}
{{- end }}
{{- end }}
