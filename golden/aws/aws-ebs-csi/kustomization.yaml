apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- csidriver.storage.k8s.io_ebs.csi.aws.com.yaml
- storageclass.storage.k8s.io_gp3.yaml
- clusterrole.rbac.authorization.k8s.io_kube-system-ebs-csi-controller__70a34be1f8e2.yaml
- clusterrole.rbac.authorization.k8s.io_kube-system-ebs-csi-node__e6f3bd7132e4.yaml
- role.rbac.authorization.k8s.io_kube-system_ebs-csi-controller.yaml
- serviceaccount_kube-system_ebs-csi-controller.yaml
- serviceaccount_kube-system_ebs-csi-node.yaml
- clusterrolebinding.rbac.authorization.k8s.io_kube-system-ebs-csi-controller__6cdfcd37cc70.yaml
- clusterrolebinding.rbac.authorization.k8s.io_kube-system-ebs-csi-node__94c9bc11b7e5.yaml
- rolebinding.rbac.authorization.k8s.io_kube-system_ebs-csi-controller.yaml
- daemonset.apps_kube-system_ebs-csi-node.yaml
- deployment.apps_kube-system_ebs-csi-controller.yaml
- poddisruptionbudget.policy_kube-system_ebs-csi-controller.yaml
