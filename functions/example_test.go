package functions_test

import (
	"fmt"
	"log"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"sluice.dev/sluice/functions"
)

func ExampleNew() {
	filter, err := functions.New(yaml.MustParse(`{kind: Images, spec: {images: [{name: web, newTag: v2}]}}`))
	if err != nil {
		log.Fatal(err)
	}
	items, err := filter.Filter([]*yaml.RNode{yaml.MustParse(`
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  containers:
  - name: web
    image: web:v1 # the shop's front
`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(items[0].MustString())
	// Output:
	// apiVersion: v1
	// kind: Pod
	// metadata:
	//   name: web
	// spec:
	//   containers:
	//   - name: web
	//     image: web:v2 # the shop's front
}

func ExampleProcessor() {
	list := &framework.ResourceList{
		FunctionConfig: yaml.MustParse(`{kind: Remove, spec: {target: Service/wbe}}`),
		Items:          []*yaml.RNode{yaml.MustParse(`{apiVersion: v1, kind: Service, metadata: {name: web}}`)},
	}
	if err := (functions.Processor{}).Process(list); err != nil {
		fmt.Println(list.Results[0])
	}
	// Output:
	// [error]: The target "Service/wbe" matches no object. Fix: did you mean "Service/web"?
}
