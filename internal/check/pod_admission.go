package check

// podAdmission finds a pod that Pod Security, or every SCC open to its account, refuses.
func podAdmission(x *index) {
	for _, w := range x.workloads {
		if finding, refused := x.admission().Check(w.Object); refused {
			x.report(finding)
		}
	}
}
