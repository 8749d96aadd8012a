package kube

// #Name is a DNS name in lower case: what most objects and all hosts are called.
#Name: =~"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"

// #Quantity is an amount such as "100m", "2" or "20Gi".
#Quantity: =~"^[0-9]+(\\.[0-9]+)?(m|k|[MGTPE]|[KMGTPE]i)?$"

// #Resources is a container's requests and limits, by resource name.
#Resources: {
	requests?: [string]: #Quantity
	limits?: [string]:   #Quantity
}

// #Objects is a bundle's output: manifests by kind, then name.
#Objects: [string]: [string]: {...}
