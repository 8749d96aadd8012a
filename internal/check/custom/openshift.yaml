# Schemas for the two OpenShift kinds that most bundles need, by "apiVersion kind".
route.openshift.io/v1 Route:
  type: object
  required: [spec]
  properties:
    status: {x-kubernetes-preserve-unknown-fields: true}
    spec:
      type: object
      required: [to]
      properties:
        host: &string {type: string}
        subdomain: *string
        path: *string
        wildcardPolicy: {type: string, enum: [None, Subdomain, ""]}
        to: &backend
          type: object
          required: [name]
          properties:
            kind: {type: string, enum: [Service, ""]}
            name: {type: string, minLength: 1}
            weight: {type: integer, minimum: 0, maximum: 256}
        alternateBackends: {type: array, maxItems: 3, items: *backend}
        port:
          type: object
          required: [targetPort]
          properties:
            targetPort: {x-kubernetes-int-or-string: true}
        tls:
          type: object
          properties:
            termination: *string
            insecureEdgeTerminationPolicy: {type: string, enum: [Allow, None, Redirect, ""]}
            certificate: *string
            key: *string
            caCertificate: *string
            destinationCACertificate: *string
            externalCertificate: {type: object, properties: {name: *string}}
        httpHeaders:
          type: object
          properties:
            actions:
              type: object
              properties:
                request: &headers
                  type: array
                  maxItems: 20
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, action]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 255}
                      action:
                        type: object
                        required: [type]
                        properties:
                          type: {type: string, enum: [Set, Delete]}
                          set:
                            type: object
                            required: [value]
                            properties:
                              value: {type: string, minLength: 1, maxLength: 16384}
                response: *headers

# OpenShift fills in the booleans and the group strategies, so they are not required.
security.openshift.io/v1 SecurityContextConstraints:
  type: object
  required: [runAsUser, seLinuxContext]
  properties:
    priority: {type: integer, minimum: 0}
    allowHostDirVolumePlugin: &boolean {type: boolean}
    allowHostIPC: *boolean
    allowHostNetwork: *boolean
    allowHostPID: *boolean
    allowHostPorts: *boolean
    allowPrivilegeEscalation: *boolean
    allowPrivilegedContainer: *boolean
    defaultAllowPrivilegeEscalation: *boolean
    readOnlyRootFilesystem: *boolean
    allowedCapabilities: &strings {type: array, items: *string}
    defaultAddCapabilities: *strings
    requiredDropCapabilities: *strings
    allowedUnsafeSysctls: *strings
    forbiddenSysctls: *strings
    seccompProfiles: *strings
    volumes: *strings
    users: *strings
    groups: *strings
    userNamespaceLevel: {type: string, enum: [AllowHostLevel, RequirePodLevel]}
    allowedFlexVolumes:
      type: array
      items: {type: object, required: [driver], properties: {driver: *string}}
    runAsUser:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [MustRunAs, MustRunAsNonRoot, MustRunAsRange, RunAsAny]}
        uid: &id {type: integer, minimum: 0}
        uidRangeMin: *id
        uidRangeMax: *id
    seLinuxContext:
      type: object
      required: [type]
      properties:
        type: &strategy {type: string, enum: [MustRunAs, RunAsAny]}
        seLinuxOptions:
          type: object
          properties: {user: *string, role: *string, type: *string, level: *string}
    fsGroup: &groups
      type: object
      properties:
        type: *strategy
        ranges:
          type: array
          items: {type: object, properties: {min: *id, max: *id}}
    supplementalGroups: *groups
