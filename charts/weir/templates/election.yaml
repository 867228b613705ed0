{{- include "weir.readValues" . -}}
{{- define "weir.election.rules" -}}
# Kubernetes cannot limit `create` by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  {{- with include "weir.election.lease" . }}
  resourceNames: [{{ quote . }}]
  {{- end }}
  verbs: [get, update]
# The Lease's owner.
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [{{ include "weir.operator.name" . | quote }}]
  verbs: [get]
{{- end }}

{{- if .Values.rbac.create }}
{{- $name := printf "%s-election" (include "weir.operator.name" .) }}
{{- $role := dict "name" $name "namespace" .Release.Namespace "labels" (include "weir.operator.labels" .) "rules" (include "weir.election.rules" .) }}
{{- include "weir.role" $role }}
{{- include "weir.binding" (merge (dict "role" $name "roleKind" "Role" "account" (include "weir.operator.account" .) "accountNamespace" .Release.Namespace) $role) }}
{{- end }}
