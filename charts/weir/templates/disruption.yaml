{{- include "weir.readValues" . -}}
{{- $budget := .Values.podDisruptionBudget }}
{{- $replicas := dict "operator" (include "weir.operator.replicas" .) }}
{{- if include "weir.webhook.enabled" . }}
{{- $_ := set $replicas "webhook" (include "weir.webhook.replicas" .) }}
{{- end }}
{{- range $component, $count := $replicas }}
{{- /* For one pod, a budget either does nothing or blocks every drain. */}}
{{- if and $budget.create (gt (int $count) 1) }}
{{- $name := include (printf "weir.%s.name" $component) $ }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ quote $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include (printf "weir.%s.labels" $component) $ | nindent 4 }}
spec:
  maxUnavailable: {{ dig "maxUnavailable" 1 $budget | toYaml }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ quote $name }}
{{- end }}
{{- end }}
