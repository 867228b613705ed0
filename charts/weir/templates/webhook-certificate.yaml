{{- include "weir.readValues" . -}}
{{- if and (include "weir.webhook.enabled" .) (eq (include "weir.webhook.issuer" .) "cert-manager") }}
{{- $name := include "weir.webhook.name" . }}
{{- $authority := printf "%s-ca" $name }}
{{- $given := .Values.webhook.certificate.issuerRef }}
{{- $objects := list (dict "kind" "Certificate" "name" $name "spec" (dict
  "secretName" (include "weir.webhook.mountedSecret" .)
  "dnsNames" (list (printf "%s.%s.svc" $name .Release.Namespace))
  "issuerRef" ($given | default (dict "kind" "Issuer" "name" $authority))
)) }}
{{- if not $given }}
{{- /* A CA that keeps its key. A self-signed certificate would be distrusted at each renewal, until the pods had it. */}}
{{- $root := printf "%s-root" $name }}
{{- $objects = concat $objects (list
  (dict "kind" "Issuer" "name" $root "spec" (dict "selfSigned" dict))
  (dict "kind" "Certificate" "name" $authority "spec" (dict
    "isCA" true "commonName" "Weir webhook CA" "secretName" $authority "duration" "87600h0m0s"
    "privateKey" (dict "rotationPolicy" "Never") "issuerRef" (dict "kind" "Issuer" "name" $root)
  ))
  (dict "kind" "Issuer" "name" $authority "spec" (dict "ca" (dict "secretName" $authority)))
) }}
{{- end }}
{{- range $objects }}
---
apiVersion: cert-manager.io/v1
kind: {{ .kind }}
metadata:
  name: {{ quote .name }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "weir.webhook.labels" $ | nindent 4 }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}
{{- end }}
