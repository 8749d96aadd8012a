// Package kube holds the Kubernetes shapes that most bundles repeat.
//
// There are two sorts. A shape that is one manifest, or part of one, takes its
// inputs as definitions and is used in place:
//
//	objects: Service: web: kube.#Service & {#app: "web", #port: 80, #target: "http"}
//
// A shape that makes several objects takes regular fields and has an output
// named like the bundle's own:
//
//	objects: (kube.#Account & {name: "web", namespace: #instance.namespace}).objects
//
// Manifests stay open, so a bundle can add any field. Sluice checks them against
// Kubernetes' schemas after the functions have run.
package kube
