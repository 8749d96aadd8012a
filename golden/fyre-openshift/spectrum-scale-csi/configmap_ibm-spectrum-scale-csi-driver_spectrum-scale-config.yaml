apiVersion: v1
kind: ConfigMap
metadata:
  name: spectrum-scale-config
  namespace: ibm-spectrum-scale-csi-driver
  annotations:
    argocd.argoproj.io/sync-wave: "100"
data:
  spectrum-scale-config.json: |-
    {
      "localScaleCluster": "7118073361626808055",
      "clusters": [
        {
          "cacert": "scale-gui-ca",
          "id": "7118073361626808055",
          "secrets": "scale-gui",
          "secureSslMode": true,
          "restApi": [
            {
              "guiHost": "scale-gui.example.com",
              "guiPort": 443
            }
          ]
        }
      ]
    }
