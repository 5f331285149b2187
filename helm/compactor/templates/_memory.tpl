{{/* Takes (list NAME QUANTITY), and gives whole MiB. */}}
{{- define "compactor.mebibytes" -}}
{{- $quantity := toString (last .) }}
{{- if not (regexMatch "^[0-9]+(\\.[0-9]+)?[MG]i?$" $quantity) }}
{{- fail (printf "%s must be a size in Mi, Gi, M or G, such as 2Gi" (first .)) }}
{{- end }}
{{- $unit := regexFind "[MG]i?" $quantity }}
{{- $bytes := get (dict "M" 1000000 "G" 1000000000 "Mi" 1048576 "Gi" 1073741824) $unit }}
{{- div (mulf (trimSuffix $unit $quantity) $bytes | int64) 1048576 }}
{{- end }}

{{/* Of a role, in MiB. A share of the limit would not do: the JVM does not know of RocksDB's memory. */}}
{{- define "compactor.heap" -}}
{{- $pod := get .root.Values .role }}
{{- $heap := include "compactor.mebibytes" (list (print .role ".resources.limits.memory") (dig "limits" "memory" "" ($pod.resources | default dict))) }}
{{- $others := eq .role "processor" | ternary (list "rocksdbMemory" "nativeMemory") (list "nativeMemory") }}
{{- range $others }}
{{- $heap = sub $heap (include "compactor.mebibytes" (list (print $.role "." .) (get $pod .))) }}
{{- end }}
{{- if lt $heap 384 }}
{{- fail (printf "%s.resources.limits.memory leaves %dMi for the heap after %s, and 384Mi is the least" .role $heap (join " and " $others)) }}
{{- end }}
{{- $heap }}
{{- end }}
