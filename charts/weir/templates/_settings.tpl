{{/* What the chart needs to know of the user's settings, and those that it adds. */}}

{{/* Sets .Weir.settings to the user's `text`, the `value` that it came from, and the `file` that holds it in the ConfigMap. */}}
{{- define "weir.config.choose" }}
{{- $given := .Values.defaultConfiguration }}
{{- $value := ternary "config.yaml" "flink-conf.yaml" (hasKey $given "config.yaml") }}
{{- if and $given.create (hasKey $given "config.yaml") (hasKey $given "flink-conf.yaml") }}
{{- $value = or $given.prefer (include "weir.config.inUse" .) }}
{{- $ignored := without (list "config.yaml" "flink-conf.yaml") $value | first }}
{{- $cure := ternary "Remove one, or choose with defaultConfiguration.prefer." "That follows defaultConfiguration.prefer." (not $given.prefer) }}
{{- include "weir.note" (list .Weir (printf "defaultConfiguration has both flink-conf.yaml and config.yaml, and %s is ignored. %s" $ignored $cure)) }}
{{- end }}
{{- $settings := dict "value" $value "file" $value "text" (get $given $value) }}
{{- /* Apache's 1.16 reads either value as YAML. The flat format has no nesting, so Weir would not start on it. */}}
{{- if and $given.create (eq $value "flink-conf.yaml") (regexMatch `(?m)^[^\s#][^\s#]*:[ \t]*(#.*)?\r?\n(\s*(#.*)?\n)*[ ]+[^\s#]` $settings.text) }}
{{- $_ := set $settings "file" "config.yaml" }}
{{- include "weir.note" (list .Weir "defaultConfiguration.flink-conf.yaml has nested keys, so it is read as YAML. Rename it to config.yaml.") }}
{{- end }}
{{- $_ := set .Weir "settings" $settings }}
{{- end }}

{{/* Which of two files to take. An install keeps its own, since a switch would change every job's defaults. */}}
{{- define "weir.config.inUse" }}
{{- $namespace := .Release.Namespace }}
{{- $name := include "weir.config.name" . }}
{{- /* This upgrade may be renaming the ConfigMap. */}}
{{- range ((((lookup "apps/v1" "Deployment" $namespace (include "weir.operator.name" .)).spec).template).spec).volumes }}
{{- if eq .name "flink-operator-config-volume" }}
{{- $name = (.configMap).name | default $name }}
{{- end }}
{{- end }}
{{- $live := lookup "v1" "ConfigMap" $namespace $name }}
{{- if $live.data }}
{{- $file := ternary "flink-conf.yaml" "config.yaml" (hasKey $live.data "flink-conf.yaml") }}
{{- dig "metadata" "annotations" "weir.flink.apache.org/settings-from" $file $live }}
{{- else }}
{{- /* A list has an answer even when it is empty, unless the chart cannot look. */}}
{{- ternary "flink-conf.yaml" "config.yaml" (or .Release.IsUpgrade (empty (lookup "v1" "ConfigMap" $namespace ""))) }}
{{- end }}
{{- end }}

{{/* Takes a prefix and a map, and prints a `key: value` line for each leaf. */}}
{{- define "weir.flatten" -}}
{{- $prefix := index . 0 }}
{{- range $key, $value := index . 1 }}
{{- if kindIs "map" $value }}
{{- include "weir.flatten" (list (printf "%s%s." $prefix $key) $value) }}
{{- else }}
{{ $prefix }}{{ $key }}: {{ toString $value | replace "\n" " " }}
{{- end }}
{{- end }}
{{- end }}

{{/* Prints the user's settings as flat `key: value` lines. */}}
{{- define "weir.settings.flat" -}}
{{- if not .Values.defaultConfiguration.create }}
{{- else if eq .Weir.settings.file "config.yaml" }}
{{- include "weir.flatten" (list "" (fromYaml .Weir.settings.text)) }}
{{- else }}
{{- .Weir.settings.text }}
{{- end }}
{{- end }}

{{/* Takes the root and a pattern for a key under `kubernetes.operator.`. Prints the user's values for it, one a line. */}}
{{- define "weir.settings" -}}
{{- range regexFindAll (printf `(?m)^[ \t]*kubernetes\.operator\.%s: [^#\n]*` (index . 1)) (include "weir.settings.flat" (index . 0)) -1 }}
{{ regexSplit ": " . 2 | last | trim }}
{{- end }}
{{- end }}

{{/* A checksum of all that the pods read only at start-up, so that a change to any of it replaces them. */}}
{{- define "weir.settings.checksum" -}}
{{- $once := .Files.Get "start-up-settings.yaml" | fromYaml }}
{{- $values := .Values }}
{{- $read := dict "append" $values.defaultConfiguration.append "reporter" (include "weir.metrics.addsReporter" .) }}
{{- $_ := set $read "kubernetes.operator.watched.namespaces" $values.watchNamespaces }}
{{- range regexFindAll `(?m)^[ \t]*[^\s#]+: [^#\n]*` (include "weir.settings.flat" .) -1 }}
{{- $pair := regexSplit ": " (trim .) 2 }}
{{- $isReadOnce := has (first $pair) $once.keys }}
{{- range $once.prefixes }}
{{- $isReadOnce = or $isReadOnce (hasPrefix . (first $pair)) }}
{{- end }}
{{- if $isReadOnce }}
{{- $_ := set $read (printf "file %s" (first $pair)) (last $pair | trim) }}
{{- end }}
{{- end }}
{{- if eq (include "weir.switch" (list . `dynamic\.namespaces\.enabled`)) "true" }}
{{- $read = omit $read "kubernetes.operator.watched.namespaces" "file kubernetes.operator.watched.namespaces" }}
{{- end }}
{{- if eq (include "weir.switch" (list . `dynamic\.config\.enabled`)) "false" }}
{{- $_ := set $read "all" (pick $values "defaultConfiguration" "watchNamespaces" "logging") }}
{{- end }}
{{- toJson $read | sha256sum }}
{{- end }}

{{/* Takes the same. Prints the value in force, in lower case. */}}
{{- define "weir.switch" -}}
{{ include "weir.settings" . | splitList "\n" | last | lower }}
{{- end }}

{{/* An emptied value means Kubernetes' default. */}}
{{- define "weir.operator.replicas" -}}
{{ dig "replicas" 1 .Values }}
{{- end }}

{{/*
`required` if two operators are meant to be alive at once. Otherwise `default` if they may use a Lease, since an
eviction or `kubectl scale` still makes two.
*/}}
{{- define "weir.election.mode" -}}
{{- if or (gt (include "weir.operator.replicas" . | int) 1) (ne (toString .Values.strategy.type) "Recreate") }}
{{- if not (has (include "weir.switch" (list . `leader-election\.enabled`)) (list "" "true")) }}
{{- fail "defaultConfiguration turns kubernetes.operator.leader-election.enabled off, but two operators could run at once; remove that setting, or use replicas: 1 with strategy.type: Recreate" }}
{{- end -}}
required
{{- else if .Values.rbac.create -}}
default
{{- end }}
{{- end }}

{{/* Empty if the name could be set somewhere that the chart cannot read. */}}
{{- define "weir.election.lease" -}}
{{- $hidden := or (not .Values.defaultConfiguration.create) .Values.operatorPod.envFrom }}
{{- range .Values.operatorPod.env }}
{{- $hidden = or $hidden (has .name (list "CONF_OVERRIDE_DIR" "FLINK_CONF_DIR" "OPERATOR_NAME")) }}
{{- end }}
{{- if not $hidden -}}
{{ include "weir.switch" (list . `leader-election\.lease-name`) | trimAll `"'` | default (printf "%s-leadership-token" (include "weir.operator.name" .)) }}
{{- end }}
{{- end }}

{{/* Non-empty if a ServiceMonitor is wanted and the user's settings may leave it nothing to scrape. */}}
{{- define "weir.metrics.addsReporter" -}}
{{- $reporters := include "weir.settings" (list . `metrics\.reporter\.[^.:]+\.(factory\.)?class`) }}
{{- $exists := regexMatch `(?m)^org\.apache\.flink\.metrics\.prometheus\.PrometheusReporter(Factory)?$` $reporters }}
{{- if and .Values.metrics.serviceMonitor.create .Values.defaultConfiguration.create (not $exists) }}true{{ end -}}
{{- end }}

{{- define "weir.metrics.port" -}}
{{- if .Values.metrics.port -}}
{{ .Values.metrics.port }}
{{- else if include "weir.metrics.addsReporter" . -}}
9249
{{- else if .Values.metrics.serviceMonitor.create -}}
{{ fail "metrics.serviceMonitor needs metrics.port; set it to the port of the Prometheus reporter in your configuration" }}
{{- end }}
{{- end }}
