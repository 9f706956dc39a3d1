{{/*
A shard's resources, from its number of clusters and any resources that were given.
The request is 100 MiB and 0.4 MiB a cluster (docs/performance.md#sizing). The limit leaves room for an oversized spoke on top.
*/}}
{{- define "poolkeeper.sizing" -}}
{{- $request := add 100 (div (mul .clusters 4) 10) }}
{{- $limit := max 512 (add $request 324) }}
{{- with dig "limits" "memory" "" .given }}
{{- $limit = mul (regexFind "[0-9]+" . | atoi) (hasSuffix "Gi" . | ternary 1024 1) }}
{{- $request = min $request $limit }}
{{- end }}
{{- $computed := dict
  "requests" (dict "cpu" (printf "%dm" (max 100 (div .clusters 10))) "memory" (printf "%dMi" $request))
  "limits" (dict "memory" (mod $limit 1024 | eq 0 | ternary (printf "%dGi" (div $limit 1024)) (printf "%dMi" $limit))) -}}
{{- mergeOverwrite $computed .given | toYaml }}
{{- end }}
