apiVersion: v1
kind: Secret
metadata:
  name: aws.public-key
  namespace: flux-system
stringData:
  cosign.pub: |
    -----BEGIN PUBLIC KEY-----
    MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEmRF5v5lzSb/LXIUu7DGZVXq0sTqn
    2+H9dmVGjLT1Eh85uLD0frA1RWMj19zMTsFehCar12A+hvOHvyba8TjIbw==
    -----END PUBLIC KEY-----
