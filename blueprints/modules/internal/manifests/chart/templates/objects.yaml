{{- range .Values.documents }}
---
{{- if $.Values.keep }}
{{ mergeOverwrite (fromYaml .) (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- else }}
{{ . }}
{{- end }}
{{- end }}
