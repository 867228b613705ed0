{{- include "weir.readValues" . -}}
{{- $monitor := .Values.metrics.serviceMonitor }}
{{- if $monitor.create }}
{{- $operator := include "weir.operator.name" . }}
{{- $name := include "weir.service.name" (list $operator "metrics") }}
{{- $labels := include "weir.operator.labels" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: {{ quote $operator }}
  ports:
    - { name: metrics, port: {{ include "weir.metrics.port" . }}, targetPort: metrics }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- merge (fromYaml $labels) ($monitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ quote $operator }}
  endpoints:
    - port: metrics
      {{- with $monitor.interval }}
      interval: {{ quote . }}
      {{- end }}
{{- end }}
