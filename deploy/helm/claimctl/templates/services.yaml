apiVersion: v1
kind: Service
metadata:
  name: {{ include "claimctl.name" . }}
  labels: {{- include "claimctl.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "claimctl.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8000, targetPort: http}
    - {name: grpc, port: 8001, targetPort: grpc, appProtocol: grpc}
---
# Apart, because the metrics port takes no token and must never follow service.type outside.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "claimctl.name" . }}-metrics
  labels:
    {{- include "claimctl.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "claimctl.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8002, targetPort: metrics}
