apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- clusterrole.rbac.authorization.k8s.io_kube-system-openstack-cloud-controller-manager__3673d93a4fd1.yaml
- role.rbac.authorization.k8s.io_kube-system_openstack-cloud-controller-manager.yaml
- serviceaccount_kube-system_openstack-cloud-controller-manager.yaml
- clusterrolebinding.rbac.authorization.k8s.io_kube-system-openstack-cloud-controller-manager__6a2fb19f9100.yaml
- rolebinding.rbac.authorization.k8s.io_kube-system_kube-system-openstack-cloud-controller-manager-authentic__a8c2d4bf9e8b.yaml
- rolebinding.rbac.authorization.k8s.io_kube-system_openstack-cloud-controller-manager.yaml
- daemonset.apps_kube-system_openstack-cloud-controller-manager.yaml
