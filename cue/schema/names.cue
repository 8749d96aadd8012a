package schema

let label = "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"

// #Label is a DNS label.
#Label: =~label | error("must be at most 63 lower-case letters, digits and dashes, with no dash at either end")

// #Name names an environment or an instance. It becomes a folder and a branch,
// so the names that Windows keeps for devices are out.
#Name: =~label & !~"^(con|prn|aux|nul|com[0-9]|lpt[0-9])$" | error("must be at most 63 lower-case letters, digits and inner dashes, and no Windows device name such as \"con\" or \"aux\"")

#BundleName: =~"^([A-Za-z0-9][A-Za-z0-9_.-]*$|git[+]|oci://)" | error("must be the name of a folder in bundles/, not a path; or a location that starts with git+ or oci://")

#Location: =~"^(git[+]|oci://)" | error("must be git+URL#REF[:PATH] or oci://HOST/REPO[:TAG|@DIGEST][#PATH]")

#API: =~"^[a-z0-9][-a-z0-9.]*/[a-z][a-z0-9]*$" | error("must be GROUP/VERSION, such as \"monitoring.coreos.com/v1\"")

#Kind: =~"^[A-Z][A-Za-z0-9]*(\\.[a-z0-9][-a-z0-9.]*)?$" | error("must be KIND or KIND.GROUP, such as \"Secret\" or \"Issuer.cert-manager.io\"")

#ObjectName: =~"^[^/]+(/[^/]+)?$" | error("must be NAMESPACE/NAME, or NAME for a cluster-scoped object")

#Text: =~"\\S" | error("must not be empty")
