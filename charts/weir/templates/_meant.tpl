{{/*
Prints the value that an unknown one may have been meant for, if any. Takes its `key` and `prefix`, the kinds of its
`siblings`, and all `kinds`.
*/}}
{{- define "weir.meant" }}
{{- $key := include "weir.meant.fold" .key }}
{{- $nearest := "" }}
{{- $least := 1000 }}
{{- range $sibling, $_ := .siblings }}
{{- with include "weir.meant.distance" (list $key (include "weir.meant.fold" $sibling)) }}
{{- if lt (atoi .) $least }}
{{- $nearest = print $.prefix $sibling }}
{{- $least = atoi . }}
{{- end }}
{{- end }}
{{- end }}
{{- /* The right name at the wrong depth, or a whole path as one key. */}}
{{- $elsewhere := list }}
{{- range include "weir.meant.paths" (list "" .kinds) | trim | splitList "\n" }}
{{- $path := splitList " " . }}
{{- if or (eq $key (include "weir.meant.fold" (last $path))) (eq (include "weir.meant.fold" (print $.prefix $.key)) (include "weir.meant.fold" .)) }}
{{- $meant := join "." $path }}
{{- /* With dots, it would look just like what was given. */}}
{{- if eq $meant (print $.prefix $.key) }}
{{- $meant = printf "%s: ...%s" (join ": {" $path) (repeat (len (rest $path)) "}") }}
{{- end }}
{{- $elsewhere = append $elsewhere $meant }}
{{- end }}
{{- end }}
{{- if and (has $key (list "enabled" "enable")) (hasKey .siblings "create") }}
{{- print .prefix "create" }}
{{- else if and (gt $least 2) $elsewhere (le (len $elsewhere) 3) }}
{{- join " or " $elsewhere }}
{{- else }}
{{- $nearest }}
{{- end }}
{{- end }}

{{- define "weir.meant.fold" }}
{{- regexReplaceAll `[^a-z0-9]` (lower .) "" }}
{{- end }}

{{/* Takes a prefix and kinds. Prints a line for each value, with spaces between its keys. */}}
{{- define "weir.meant.paths" }}
{{- $prefix := first . }}
{{- range $key, $kind := last . }}
{{ $prefix }}{{ $key }}
{{- if kindIs "map" $kind }}
{{- include "weir.meant.paths" (list (print $prefix $key " ") $kind) }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Takes two words. Prints how many letters are left once their common start and end are taken off, if they are near: the
same letters in another order, a slip of a letter or two, or one word with something added.
*/}}
{{- define "weir.meant.distance" }}
{{- $one := splitList "" (first .) }}
{{- $other := splitList "" (last .) }}
{{- $sameLetters := eq (splitList "" (first .) | sortAlpha | join "") (splitList "" (last .) | sortAlpha | join "") }}
{{- $shared := 0 }}
{{- range until 2 }}
{{- range $one }}
{{- if and $one $other (eq (first $one) (first $other)) }}
{{- $one = rest $one }}
{{- $other = rest $other }}
{{- $shared = add1 $shared }}
{{- end }}
{{- end }}
{{- $one = reverse ($one | default list) }}
{{- $other = reverse ($other | default list) }}
{{- end }}
{{- $most := max (len $one) (len $other) }}
{{- $fewest := min (len $one) (len $other) }}
{{- if or $sameLetters (and (le $most 2) (ge $shared (mul 2 $most))) (and (le $fewest 1) (ge $shared 6)) }}
{{- add $most $fewest }}
{{- end }}
{{- end }}
