apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues, singular: queue, shortNames: [qu], categories: [messaging]}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Engine, type: string, jsonPath: .spec.engine}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [engine, maxWorkers]
            x-kubernetes-validations: [{rule: self.minWorkers <= self.maxWorkers, message: too few workers allowed}]
            properties:
              engine:
                type: string
                enum: [memory, disk]
                x-kubernetes-validations: [{rule: self == oldSelf, message: engine is immutable}]
              region: {type: string, maxLength: 20, pattern: "^[a-z0-9-]+$", x-kubernetes-validations: [{rule: self == oldSelf}]}
              minWorkers: {type: integer, minimum: 0, default: 1}
              maxWorkers: {type: integer, maximum: 100, x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]}
              port: {x-kubernetes-int-or-string: true}
              opens: {type: string, format: date-time}
              tags: {type: object, additionalProperties: {type: string}}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
              topics:
                type: array
                maxItems: 5
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string, minLength: 1}, durable: {type: boolean}}}
---
apiVersion: example.com/v1
kind: Queue
metadata: {name: orders, namespace: default, labels: {team: shop}}
spec:
  engine: disk
  region: north
  minWorkers: 2
  maxWorkers: 8
  port: amqp
  opens: "2020-01-01T00:00:00Z"
  tags: {owner: shop}
  extra: {anything: [goes]}
  topics: [{name: placed, durable: true}, {name: shipped}]
