{{- define "weir.operator.name" -}}
{{ .Values.nameOverride | default "weir-operator" | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* Takes a name and a suffix. Unlike a Deployment's name, a Service's has no dots and starts with a letter. */}}
{{- define "weir.service.name" -}}
{{ regexReplaceAll "^[0-9]" (first . | replace "." "-") "weir-${0}" | trunc 55 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "weir.webhook.name" -}}
{{ include "weir.service.name" (list (.Values.nameOverride | default "weir") "webhook") }}
{{- end }}

{{- define "weir.fullname" -}}
{{ .Values.fullnameOverride | default (printf "%s-%s" .Release.Name (include "weir.operator.name" .)) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "weir.operator.account" -}}
{{- with .Values.operatorServiceAccount -}}
{{ .name | default (ternary (include "weir.fullname" $) "default" .create) }}
{{- end }}
{{- end }}

{{- define "weir.job.account" -}}
{{- with .Values.jobServiceAccount -}}
{{ .name | default (ternary (printf "%s-job" (include "weir.fullname" $)) "default" .create) }}
{{- end }}
{{- end }}

{{/* Prints, as a JSON list, the namespaces that get the account for Flink's pods. */}}
{{- define "weir.job.namespaces" -}}
{{ concat (.Values.watchNamespaces | default (list .Release.Namespace)) (.Values.jobNamespaces | default list) | uniq | toJson }}
{{- end }}

{{/* Takes the root and the component's name. */}}
{{- define "weir.labels" -}}
{{- $root := index . 0 -}}
app.kubernetes.io/name: {{ index . 1 | quote }}
app.kubernetes.io/part-of: weir
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{- define "weir.operator.labels" -}}
{{ include "weir.labels" (list . (include "weir.operator.name" .)) }}
{{- end }}

{{- define "weir.webhook.labels" -}}
{{ include "weir.labels" (list . (include "weir.webhook.name" .)) }}
{{- end }}

{{- define "weir.config.name" -}}
{{ .Values.defaultConfiguration.name | default "flink-operator-config" }}
{{- end }}
