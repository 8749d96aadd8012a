apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec:
  type: ClusterIP
  selector: {app: web}
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  internalTrafficPolicy: Cluster
  ipFamilyPolicy: SingleStack
  ports: [{name: http, port: 80, targetPort: http, protocol: TCP, appProtocol: http}, {name: metrics, port: 9090, targetPort: 9090}]
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: default}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: agent, namespace: default}
spec:
  type: NodePort
  externalTrafficPolicy: Cluster
  externalIPs: [192.0.2.10]
  selector: {app: agent}
  ports: [{name: metrics, port: 9100, nodePort: 30010}]
---
apiVersion: v1
kind: Service
metadata: {name: edge, namespace: default}
spec:
  type: LoadBalancer
  loadBalancerClass: example.com/balancer
  loadBalancerSourceRanges: [192.0.2.0/24]
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  healthCheckNodePort: 30020
  selector: {app: web}
  ports: [{name: https, port: 443, targetPort: 8080}, {name: quic, port: 443, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: mail, namespace: default}
spec: {type: ExternalName, externalName: mail.example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: default}
spec:
  ingressClassName: edge
  defaultBackend: {service: {name: web, port: {number: 80}}}
  tls: [{hosts: [shop.example.com], secretName: tls}]
  rules:
  - host: shop.example.com
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]}
  - host: "*.example.com"
    http: {paths: [{path: /logo, pathType: Exact, backend: {resource: {apiGroup: example.com, kind: Bucket, name: assets}}}]}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec:
  controller: example.com/edge
  parameters: {apiGroup: example.com, kind: Tuning, name: edge, scope: Namespace, namespace: default}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db, namespace: default}
spec:
  podSelector: {matchLabels: {app: db}}
  policyTypes: [Ingress, Egress]
  ingress:
  - from: [{podSelector: {matchLabels: {app: web}}, namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [guests]}]}}]
    ports: [{port: sql, protocol: TCP}]
  egress:
  - to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
    ports: [{port: 8000, endPort: 8100, protocol: UDP}]
