{{/* Short enough to take a suffix within Kubernetes' 63 characters. */}}
{{- define "claimctl.name" -}}
{{- ternary .Release.Name (printf "%s-claimctl" .Release.Name) (contains "claimctl" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "claimctl.selector" -}}
app.kubernetes.io/name: claimctl
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "claimctl.labels" -}}
{{ include "claimctl.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "claimctl.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* A real inference, since Triton's health endpoints stay green when a model's process dies. */}}
{{- define "claimctl.probe" -}}
exec:
  command: [python, -m, claimctl.serving.probe, --port, "8000"]
timeoutSeconds: 30
{{- end }}
