// Package kube holds the Kubernetes shapes that most bundles repeat.
package kube
