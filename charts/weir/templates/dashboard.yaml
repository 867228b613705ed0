{{- include "weir.readValues" . -}}
{{- if .Values.metrics.dashboard.create }}
{{- /* Grafana's sidecar looks for this label unless it is told otherwise. */}}
{{- $labels := merge (dict) (.Values.metrics.dashboard.labels | default dict) (dict "grafana_dashboard" "1") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboard" (include "weir.operator.name" .) | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "weir.operator.labels" . | fromYaml) $labels | toYaml | nindent 4 }}
data:
  weir.json: |
    {{- .Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
