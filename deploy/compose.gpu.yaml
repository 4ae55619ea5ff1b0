# Laid over compose.yaml. The repository must have been exported with --target cuda.
services:
  triton:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
