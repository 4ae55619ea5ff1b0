apiVersion: v2
name: claimctl
description: Patent claim generation and span relevancy scoring, on Triton
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
