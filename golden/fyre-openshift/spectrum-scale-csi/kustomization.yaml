apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- csidriver.storage.k8s.io_spectrumscale.csi.ibm.com.yaml
- storageclass.storage.k8s.io_spectrum-scale.yaml
- clusterrole.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver-ibm-spectrum-scale-csi-controller__7f4dde746133.yaml
- clusterrole.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver-ibm-spectrum-scale-csi-node__9a9d7012a06b.yaml
- role.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-controller-leader-election.yaml
- serviceaccount_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-controller.yaml
- serviceaccount_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-node.yaml
- clusterrolebinding.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver-ibm-spectrum-scale-csi-controll__203f8e0965de.yaml
- clusterrolebinding.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver-ibm-spectrum-scale-csi-node__e786124952e4.yaml
- rolebinding.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-controller-leader-election.yaml
- rolebinding.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-controller-scc-privileged.yaml
- rolebinding.rbac.authorization.k8s.io_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-node-scc-privileged.yaml
- configmap_ibm-spectrum-scale-csi-driver_spectrum-scale-config.yaml
- daemonset.apps_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-node.yaml
- deployment.apps_ibm-spectrum-scale-csi-driver_ibm-spectrum-scale-csi-controller.yaml
