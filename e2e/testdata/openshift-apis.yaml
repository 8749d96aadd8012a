# A stand-in for OpenShift's Route API, which a plain API server lacks.
# It knows only the names and types of the fields that Sluice writes.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.route.openshift.io
spec:
  group: route.openshift.io
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [to]
              properties:
                host: {type: string}
                subdomain: {type: string}
                path: {type: string, pattern: ^/}
                wildcardPolicy: {type: string, enum: [None, Subdomain]}
                to:
                  type: object
                  required: [kind, name]
                  properties:
                    kind: {type: string, enum: [Service]}
                    name: {type: string}
                    weight: {type: integer}
                port:
                  type: object
                  required: [targetPort]
                  properties:
                    targetPort: {x-kubernetes-int-or-string: true}
                tls:
                  type: object
                  required: [termination]
                  properties:
                    termination: {type: string, enum: [edge, passthrough, reencrypt]}
                    insecureEdgeTerminationPolicy: {type: string, enum: [Allow, None, Redirect]}
