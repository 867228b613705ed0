{{- include "weir.readValues" . -}}
{{- if .Values.metrics.alerts.create }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "weir.operator.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "weir.operator.labels" . | fromYaml) (.Values.metrics.alerts.labels | default dict) | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
