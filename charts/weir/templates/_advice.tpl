{{/* Notes on values that are taken, but may not do what they did in Apache's chart. */}}
{{- define "weir.advise" }}
{{- $values := .Values }}
{{- if not (has $values.logging.framework (list nil "log4j2" "logback")) }}
{{- include "weir.note" (list .Weir "logging.framework is neither log4j2 nor logback, so log4j2 is used.") }}
{{- end }}
{{- range $values.jobNamespaces }}
{{- if and $values.watchNamespaces (not (has . $values.watchNamespaces)) }}
{{- include "weir.note" (list $.Weir (printf "jobNamespaces has %s, which Weir does not watch. Add it to watchNamespaces instead." .)) }}
{{- end }}
{{- end }}
{{- $port := include "weir.metrics.port" . }}
{{- if and $port (eq $port (include "weir.health.port" .)) }}
{{- include "weir.note" (list .Weir (printf "metrics.port and operatorHealth.port are both %s. The operator cannot serve both there, so change one." $port)) }}
{{- end }}
{{- $tag := $values.image.tag | default "" }}
{{- if and (regexMatch `^1\.([5-9]|1[0-9])\.[0-9]+$` $tag) (ne $tag .Chart.AppVersion) (not $values.image.isWeir) }}
{{- include "weir.note" (list .Weir (printf "image.tag is %s, like a release of Apache's operator. This chart is for Weir %s." $tag .Chart.AppVersion)) }}
{{- end }}
{{- if ($values.postStart).exec }}
{{- include "weir.note" (list .Weir "postStart runs a command, but Weir's image has no shell. If the hook fails, the operator cannot start.") }}
{{- end }}
{{- if not (hasKey ($values.podSecurityContext | default dict) "runAsUser") }}
{{- range concat ($values.operatorPod.initContainers | default list) ($values.operatorPod.sidecarContainers | default list) }}
{{- if not (hasKey (.securityContext | default dict) "runAsUser") }}
{{- include "weir.note" (list $.Weir (printf "the container %v runs as its image's user, which may be root. To choose one, set podSecurityContext.runAsUser." .name)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
