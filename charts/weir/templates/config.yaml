{{- include "weir.readValues" . -}}
{{- $given := .Values.defaultConfiguration }}
{{- if $given.create }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "weir.config.name" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "weir.operator.labels" . | nindent 4 }}
  {{- if ne .Weir.settings.value .Weir.settings.file }}
  annotations:
    weir.flink.apache.org/settings-from: {{ .Weir.settings.value }}
  {{- end }}
data:
  {{ .Weir.settings.file }}: |
    {{- if $given.append }}
    {{- .Files.Get "conf/flink-conf.yaml" | nindent 4 }}
    {{- end }}
    {{- with .Weir.settings.text }}
    {{- /* YAML may open with a document marker, which must not follow the built-in lines. */}}
    {{- trimPrefix "---\n" . | nindent 4 }}
    {{- end }}
    {{- with .Values.watchNamespaces }}
    kubernetes.operator.watched.namespaces: {{ join "," . }}
    {{- end }}
    {{- if include "weir.metrics.addsReporter" . }}
    kubernetes.operator.metrics.reporter.prom.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    kubernetes.operator.metrics.reporter.prom.port: {{ include "weir.metrics.port" . }}
    {{- end }}
    {{- with include "weir.health.port" . }}
    kubernetes.operator.health.probe.enabled: true
    kubernetes.operator.health.probe.port: {{ . }}
    {{- end }}
  {{- if ne (toString .Values.logging.framework) "logback" }}
  {{- $builtIn := ternary (.Files.Get "conf/log4j-console.properties") "" $given.append }}
  {{- with list $builtIn (get $given "log4j-console.properties") | compact }}
  log4j-console.properties: {{ join "\n" . | toYaml | indent 2 | trim }}
  {{- end }}
  {{- else }}
  {{- with get $given "logback-console.xml" | default (ternary (.Files.Get "conf/logback-console.xml") "" $given.append) }}
  logback-console.xml: {{ toYaml . | indent 2 | trim }}
  {{- end }}
  {{- end }}
{{- end }}
