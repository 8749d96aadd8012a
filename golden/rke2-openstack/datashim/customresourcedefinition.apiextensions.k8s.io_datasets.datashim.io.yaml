apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datasets.datashim.io
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "100"
spec:
  group: datashim.io
  names:
    kind: Dataset
    listKind: DatasetList
    plural: datasets
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Data that pods mount by name.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              extract:
                description: "Whether to unpack the archive: true or false."
                type: string
              format:
                description: The archive's media type.
                type: string
              local:
                additionalProperties:
                  type: string
                description: Where the data is. The key type is COS, NFS, HOST or H3. COS takes endpoint, bucket, region, readonly, provision and secret-name.
                type: object
              remote:
                additionalProperties:
                  type: string
                description: An entry in a catalogue. The key type is CatalogEntry.
                type: object
              type:
                description: ARCHIVE downloads url into a bucket.
                type: string
              url:
                description: The archive's address.
                type: string
            type: object
          status:
            properties:
              caching:
                properties:
                  info:
                    description: The reason for the status.
                    type: string
                  status:
                    description: Initializing, Pending, OK, Disabled or Failed.
                    type: string
                type: object
              provision:
                properties:
                  info:
                    description: The reason for the status.
                    type: string
                  status:
                    description: Initializing, Pending, OK, Disabled or Failed.
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
