{{/*
Every template starts with this. It replaces .Values with a copy in which each value has its kind in value-kinds.yaml,
each group is a map, each switch is true or false, and whatever is empty or unknown is absent. It also sets .Weir, with
`notes` for the user and the `settings` in force.
*/}}
{{- define "weir.readValues" }}
{{- if not .Weir }}
{{- $kinds := .Files.Get "value-kinds.yaml" | fromYaml }}
{{- $reading := dict "kinds" $kinds "notes" list "errors" list }}
{{- $values := dict }}
{{- include "weir.read.group" (dict "reading" $reading "prefix" "" "kinds" $kinds "given" (deepCopy .Values.AsMap) "into" $values) }}
{{- with $reading.errors }}
{{- fail (join "\n" .) }}
{{- end }}
{{- $_ := set . "Values" $values }}
{{- $_ := set . "Weir" (pick $reading "notes") }}
{{- include "weir.config.choose" . }}
{{- include "weir.advise" . }}
{{- end }}
{{- end }}

{{/* Takes a dict with `notes`, and one more. */}}
{{- define "weir.note" }}
{{- $_ := set (first .) "notes" (append (first .).notes (last .)) }}
{{- end }}

{{/* Takes a value's `reading` and `path`, and what it must be. The value is not shown, since it may be a secret. */}}
{{- define "weir.read.expected" }}
{{- $reading := (first .).reading }}
{{- $_ := set $reading "errors" (append $reading.errors (printf "%s must be %s" (first .).path (last .))) }}
{{- end }}

{{- define "weir.read.group" }}
{{- range $key, $_ := .given }}
{{- if not (hasKey $.kinds $key) }}
{{- $path := print $.prefix $key }}
{{- $note := printf "%s is not a value of this chart, and is ignored." $path }}
{{- with include "weir.meant" (dict "key" $key "prefix" $.prefix "siblings" $.kinds "kinds" $.reading.kinds) }}
{{- $note = printf "%s Did you mean %s?" $note . }}
{{- if hasPrefix (print $path ".") . }}
{{- $note = printf "%s With --set, write a backslash before the dot in its name." $note }}
{{- end }}
{{- end }}
{{- include "weir.note" (list $.reading $note) }}
{{- end }}
{{- end }}

{{- range $key, $kind := .kinds }}
{{- /* Each reader takes this, and sets `value` in it if there is one. */}}
{{- $it := dict "reading" $.reading "path" (print $.prefix $key) "kind" $kind "given" (index $.given $key) }}
{{- if kindIs "map" $kind }}
{{- include "weir.read.subgroup" $it }}
{{- else if has $kind (list "switch" "optionalSwitch") }}
{{- include "weir.read.switch" $it }}
{{- else if has $kind (list "count" "countOrPercent" "port") }}
{{- include "weir.read.number" $it }}
{{- else if not $it.given }}
{{- /* Apache's templates test only for emptiness, so `{}`, `[]`, `""` and null can stand for each other. */}}
{{- else if kindIs "slice" $kind }}
{{- include "weir.read.choice" $it }}
{{- else if has $kind (list "text" "name" "digest" "duration") }}
{{- include "weir.read.text" $it }}
{{- else if has $kind (list "file" "pem") }}
{{- include "weir.read.file" $it }}
{{- else if has $kind (list "map" "textMap") }}
{{- include "weir.read.map" $it }}
{{- else }}
{{- include (print "weir.read." $kind) $it }}
{{- end }}
{{- if hasKey $it "value" }}
{{- $_ := set $.into $key $it.value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "weir.read.subgroup" }}
{{- $given := dict }}
{{- if kindIs "map" .given }}
{{- $given = .given }}
{{- /* Only there does `false` turn the whole group off. */}}
{{- else if or .given (and (kindIs "bool" .given) (ne .path "operatorHealth")) }}
{{- include "weir.read.expected" (list . (printf "a map, with any of %s" (keys .kind | sortAlpha | join ", "))) }}
{{- end }}
{{- $_ := set . "value" dict }}
{{- include "weir.read.group" (dict "reading" .reading "prefix" (print .path ".") "kinds" .kind "given" $given "into" .value) }}
{{- end }}

{{- define "weir.read.switch" }}
{{- $word := toString .given | trim | lower }}
{{- if has $word (list "true" "yes" "y" "on" "1") }}
{{- $_ := set . "value" true }}
{{- else if and .given (not (has $word (list "false" "no" "n" "off" "0"))) }}
{{- include "weir.read.expected" (list . "true or false") }}
{{- else if or (eq .kind "switch") (not (kindIs "invalid" .given)) }}
{{- $_ := set . "value" false }}
{{- if .given }}
{{- include "weir.note" (list .reading (printf "%s is %q in quotes, which this chart reads as false. Apache's reads it as true." .path $word)) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "weir.read.number" }}
{{- $text := ternary (toString .given | trim) (toJson .given) (kindIs "string" .given) }}
{{- $isWhole := regexMatch `^[0-9]{1,9}(\.0+)?$` $text }}
{{- $number := splitList "." $text | first | atoi }}
{{- if and (not .given) (or (eq .kind "port") (not $isWhole)) }}
{{- else if eq .kind "port" }}
{{- if and $isWhole (le 1 $number) (le $number 65535) }}
{{- $_ := set . "value" $number }}
{{- else }}
{{- include "weir.read.expected" (list . "a port, from 1 to 65535") }}
{{- end }}
{{- else if $isWhole }}
{{- $_ := set . "value" $number }}
{{- else if eq .kind "count" }}
{{- include "weir.read.expected" (list . "a whole number, 0 or more") }}
{{- else if regexMatch `^[0-9]+%$` $text }}
{{- $_ := set . "value" $text }}
{{- else }}
{{- include "weir.read.expected" (list . "a whole number or a percentage") }}
{{- end }}
{{- end }}

{{- define "weir.read.choice" }}
{{- $word := toString .given | trim }}
{{- if has $word .kind }}
{{- $_ := set . "value" $word }}
{{- else }}
{{- include "weir.read.expected" (list . (printf "one of %s" (join ", " .kind))) }}
{{- end }}
{{- end }}

{{/* Text as it is, or a number or boolean as text. */}}
{{- define "weir.read.scalar" }}
{{- $_ := set . "value" "" }}
{{- if kindIs "string" .given }}
{{- $_ := set . "value" .given }}
{{- else if or (kindIs "map" .given) (kindIs "slice" .given) }}
{{- include "weir.read.expected" (list . "text") }}
{{- else if not (kindIs "invalid" .given) }}
{{- $_ := set . "value" (toJson .given) }}
{{- include "weir.note" (list .reading (printf "%s is meant to be text. Put it in quotes, or 1.10 is read as 1.1, and yes as true." .path)) }}
{{- end }}
{{- end }}

{{- define "weir.read.text" }}
{{- include "weir.read.scalar" . }}
{{- $_ := set . "value" (trim .value) }}
{{- $forms := dict
  "name" (list `^[a-z0-9][-.a-z0-9]*$` "a name of lower-case letters, digits, - and .")
  "digest" (list `^[a-z0-9]+:[0-9a-f]{32,}$` "a digest, such as sha256: and 64 hexadecimal digits")
  "duration" (list `^([0-9]+(ms|s|m|h))+$` "a duration, such as 30s")
}}
{{- with get $forms .kind }}
{{- if not (regexMatch (first .) $.value) }}
{{- include "weir.read.expected" (list $ (last .)) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "weir.read.file" }}
{{- if not (kindIs "string" .given) }}
{{- include "weir.read.expected" (list . "a file's text; put | after the colon") }}
{{- else if and (eq .kind "pem") (not (contains "-----BEGIN CERTIFICATE-----" .given)) }}
{{- include "weir.read.expected" (list . "a certificate in PEM, not in base64") }}
{{- else }}
{{- $_ := set . "value" .given }}
{{- end }}
{{- end }}

{{- define "weir.read.map" }}
{{- if kindIs "map" .given }}
{{- $_ := set . "value" dict }}
{{- range $key, $given := .given }}
{{- /* Helm removes a null only where the chart has a default for it. */}}
{{- if not (kindIs "invalid" $given) }}
{{- $entry := dict "reading" $.reading "path" (print $.path "." $key) "given" $given "value" $given }}
{{- if eq $.kind "textMap" }}
{{- include "weir.read.scalar" $entry }}
{{- end }}
{{- $_ := set $.value $key $entry.value }}
{{- end }}
{{- end }}
{{- else }}
{{- include "weir.read.expected" (list . "a map of keys and values") }}
{{- end }}
{{- end }}

{{- define "weir.read.objects" }}
{{- $items := ternary .given (list .given) (kindIs "slice" .given) }}
{{- $_ := set . "value" list }}
{{- $isRight := kindIs "slice" .given }}
{{- range $items }}
{{- if kindIs "map" . }}
{{- $_ := set $ "value" (append $.value .) }}
{{- else if . }}
{{- $isRight = false }}
{{- end }}
{{- end }}
{{- if not $isRight }}
{{- $_ := set . "value" list }}
{{- include "weir.read.expected" (list . "a list of maps, each written like `- name: example`") }}
{{- end }}
{{- end }}

{{- define "weir.read.env" }}
{{- include "weir.read.objects" . }}
{{- $variables := list }}
{{- range $index, $given := .value }}
{{- $path := printf "%s[%d]" $.path $index }}
{{- $variable := dict }}
{{- $kinds := dict "name" "text" "value" "any" "valueFrom" "map" }}
{{- include "weir.read.group" (dict "reading" $.reading "prefix" (print $path ".") "kinds" $kinds "given" $given "into" $variable) }}
{{- if not $variable.name }}
{{- include "weir.read.expected" (list (dict "reading" $.reading "path" (print $path ".name")) "set") }}
{{- end }}
{{- /* Here 0 and false are values, and so are spaces. */}}
{{- if hasKey $given "value" }}
{{- $value := dict "reading" $.reading "path" (print $path ".value") "given" $given.value }}
{{- include "weir.read.scalar" $value }}
{{- $_ := set $variable "value" $value.value }}
{{- end }}
{{- $variables = append $variables $variable }}
{{- end }}
{{- $_ := set . "value" $variables }}
{{- end }}

{{- define "weir.read.namespaces" }}
{{- if kindIs "slice" .given }}
{{- $_ := set . "value" list }}
{{- range $index, $given := .given }}
{{- $item := dict "reading" $.reading "path" (printf "%s[%d]" $.path $index) "given" $given }}
{{- include "weir.read.scalar" $item }}
{{- if not (regexMatch `^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$` (trim $item.value)) }}
{{- include "weir.read.expected" (list $item "one namespace's name") }}
{{- end }}
{{- $_ := set $ "value" (append $.value (trim $item.value)) }}
{{- end }}
{{- else }}
{{- include "weir.read.expected" (list . "a list, such as [orders, payments], or {orders,payments} after --set") }}
{{- end }}
{{- end }}

{{- define "weir.read.any" }}
{{- $_ := set . "value" .given }}
{{- end }}

{{/* A value of Apache's chart that is about its JVM, or about a permission that Weir does without. */}}
{{- define "weir.read.unused" }}
{{- if or (not (kindIs "map" .given)) (values .given | compact) }}
{{- include "weir.note" (list .reading (printf "%s has no effect in Weir." .path)) }}
{{- end }}
{{- end }}
